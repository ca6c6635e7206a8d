"""Time to evaluate 10,000 rows with three trivial scorers, until all of it is on disk.

    python -m benchmarks.scorers [--rows N]

The same dataset is first run with no scorers, and with none of evalmart's scoring (`Run.start`),
so that the cost of scoring shows as a ratio. No build is included.
"""

import argparse
import asyncio
import os
import tempfile
import time
from collections.abc import Callable
from typing import Any

from evalmart import App, Evaluation, RunConfig, flush, instrument
from evalmart.records import event_queries
from evalmart.runs.run_scoring import score_run

TARGET_SECONDS_PER_10_000 = 15


def model(question: str) -> str:
    return question.upper()


def exact(output: str, expected: str) -> bool:
    return output == expected


def length(output: str) -> int:
    return len(output)


def shape(output: str) -> dict[str, Any]:
    return {"is_upper": output.isupper(), "reason": "Every letter was checked."}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    count = parser.parse_args().rows
    rows = [{"question": f"question {n}", "expected": f"QUESTION {n}"} for n in range(count)]
    scorers = [exact, length, shape]

    def evaluation(scorers: list[Any]) -> Callable[[], object]:
        return lambda: asyncio.run(Evaluation(rows, scorers).evaluate(model))

    with tempfile.TemporaryDirectory() as home:
        os.environ["EVALMART_HOME"] = home
        asyncio.run(Evaluation(rows[:1], scorers).evaluate(model))  # Imports are not timed.
        config = RunConfig(run_name="plain", dataset_spec={"input": "question"})
        run = App(model, app_name="benchmark").add_run(config)
        cases = {
            "Run.start, no scoring": lambda: run.start(rows),
            "Evaluation, 3 scorers": evaluation(scorers),
            "Evaluation, 3 traced scorers": evaluation([instrument(one) for one in scorers]),
            "3 scorers on the existing run": lambda: score_run(run.warehouse, run.state(), scorers),
        }
        measured = {name: measure(case) for name, case in cases.items()}
        (stored,) = event_queries.select(
            "select count(distinct event_id) as n from evalmart__events where event_type = 'score'"
        )

    assert stored["n"] == 3 * (3 * count + 1), f"{stored['n']} scores were stored"
    _, base = next(iter(measured.values()))
    print(f"{count:,} rows; the target is {TARGET_SECONDS_PER_10_000 * count / 10_000:g} s")
    for name, (wall, cpu) in measured.items():
        print(f"{name:32}{wall:6.1f} s wall {cpu:6.1f} s CPU {cpu / base:5.1f} x")


def measure(case: Callable[[], object]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    case()
    flush()
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    main()
