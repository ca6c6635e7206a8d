"""The fixed cost of a build, on a few records with a judge that answers at once.

    python -m benchmarks.latency [--runs 5]

Each measure is taken from an empty cache folder, as after installing, and again from a full one.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

from benchmarks.targets import check
from evalmart import App, RunConfig
from tests.judge_server import JudgeServer

JUDGE = "openai/gpt-4o"
METRICS = ["answer_relevance", "coherence"]
PROGRAMS = Path(sys.executable).parent
ONE_MODEL_PROJECT = {
    "dbt_project.yml": "{name: one, profile: one, flags: {send_anonymous_usage_stats: false}}",
    "profiles.yml": "one: {target: dev, outputs: {dev: {type: duckdb, path: one.duckdb}}}",
    "models/one.sql": "select 1 as one",
}


def seconds_to_judge(app, name):
    """From `compute_metrics` to `wait()`, on 10 records."""
    run = app.add_run(RunConfig(run_name=name, dataset_spec={"input": "q"}, llm_judge_name=JUDGE))
    run.start([{"q": f"Question {number} of {name}?"} for number in range(10)])
    began = time.perf_counter()
    run.compute_metrics(METRICS)
    assert run.wait() == "COMPLETED"
    return time.perf_counter() - began


def seconds_of(program, args, folder, **env):
    began = time.perf_counter()
    command = [PROGRAMS / program, *args]
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
    return time.perf_counter() - began


def seconds_to_evaluate(cache):
    """`evalmart eval` of 20 rows, in a new process and a new data folder."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "rows.csv").open("w", newline="") as file:
            rows = [[f"Question {number}?", f"Answer {number}."] for number in range(20)]
            csv.writer(file).writerows([["input", "output"], *rows])
        args = ["eval", "rows.csv", "--app", "benchmark", "--run", "first", "--judge", JUDGE]
        args += ["--metric", ",".join(METRICS)]
        return seconds_of("evalmart", args, folder, EVALMART_HOME=folder, EVALMART_CACHE_DIR=cache)


def seconds_to_build_one_model():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "models").mkdir()
        for name, text in ONE_MODEL_PROJECT.items():
            Path(folder, name).write_text(text)
        return seconds_of("dbt", ["build"], folder)


def listed(seconds):
    return ", ".join(f"{each:.1f}" for each in seconds)


def measure_commands(count):
    with tempfile.TemporaryDirectory() as cache:
        # By turns, so that a machine that slows down does so for both.
        pairs = [(seconds_to_evaluate(cache), seconds_to_build_one_model()) for _ in range(count)]
    (first, *later), plain = zip(*pairs, strict=True)
    print(f"evalmart eval: {first:.1f} s with an empty cache, then {listed(later)}")
    print(f"dbt build of one model: {listed(plain)} s")
    check("cold eval over one model", median(later) / median(plain), most=1.6)
    check("the same, with an empty cache", first / median(plain), most=1.6)


def measure_waiting(count):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(EVALMART_HOME=f"{folder}/data", EVALMART_CACHE_DIR=f"{folder}/cache")
        app = App(lambda question: f"You asked: {question}", app_name="benchmark")
        first, *later = [seconds_to_judge(app, f"run {number}") for number in range(count)]
    print(f"compute_metrics to wait(): {first:.1f} s with an empty cache, then {listed(later)}")
    check("warm, seconds", median(later), most=1.65)
    check("warm over the first", median(later) / first, most=0.16)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    count = max(parser.parse_args().runs, 2)
    with JudgeServer() as server:
        os.environ.update(server.env)
        measure_commands(count)
        measure_waiting(count)


if __name__ == "__main__":
    main()
