"""evalmart on DuckDB."""

from pathlib import Path

import evalmart
from benchmarks.peers.scoring import METRICS, VERSIONS, measured, verdict
from benchmarks.rounds import one_round, records
from benchmarks.tracer import Traced
from evalmart import settings


def trace(count, seed):
    return one_round(Traced(), records(count, seed))


def stored():
    from pyarrow.parquet import read_metadata

    batches = list(settings.landing_dir().glob("*.parquet"))
    count = sum(read_metadata(batch).num_rows for batch in batches)
    return count, sum(batch.stat().st_size for batch in batches)


class Replayed(Traced):
    def __init__(self, rows):
        self._rows = {query: rest for query, *rest in rows}

    def ask(self, query):
        self.contexts, self.reply = self._rows[query]
        return self.generate(query, self.retrieve(query))


def scorer(name):
    def score(question, output):
        value, reason = verdict(name, question)
        return {"score": value, "reason": reason}

    score.__name__ = score.__qualname__ = name
    return score


def fill(count):
    from evalmart.runs.run_scoring import score_run

    for version, seed in VERSIONS.items():
        rows = records(count, seed)
        app = evalmart.App(Replayed(rows).ask, app_name="benchmark", app_version=version)
        run = app.add_run(evalmart.RunConfig(run_name=version, dataset_spec={"input": "question"}))
        run.start([{"question": query} for query, *_ in rows])
        score_run(
            run.warehouse, run.state(), [scorer(name) for name in METRICS]
        )  # `compute_metrics` would also build.
    assert evalmart.flush()


def build():
    """A whole `dbt build` from the events alone, with start-up, tests and publishing."""
    from benchmarks.build import dbt_build

    for database in settings.landing_dir().parent.glob("*.duckdb*"):
        database.unlink()
    return dbt_build(Path.cwd())


def leaderboard():
    import pandas  # noqa: F401  As for TruLens, imports are not timed.

    from evalmart import warehouses
    from evalmart.runs.leaderboard import read_leaderboard

    warehouse = warehouses.connect()
    runs, cost = measured(lambda: read_leaderboard(warehouse))
    return {
        run["app_version"]: {
            name: run["metrics"][f"{name}.score"]["mean_score"] for name in METRICS
        }
        for run in runs
    }, cost
