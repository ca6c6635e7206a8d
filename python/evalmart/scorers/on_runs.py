"""Moved."""

from typing import Any

from evalmart.runs import run_scoring


def score_run(run: Any, scorers: Any) -> Any:
    return run_scoring.score_run(run.warehouse, run.state(), scorers)
