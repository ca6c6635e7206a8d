"""One table of cases for the two places that derive a run's status."""

import pytest

from evalmart import App
from evalmart.events import now
from evalmart.landing.batches import write_batch
from evalmart.runs.log import run_event
from evalmart_udfs.metrics import resolve_metric
from tests.judge_server import JudgeServer
from tests.workspace import build, enter, root, rows, workspace

STARTED = ("invocation_started", {"input_count": 1})
ENDED = ("invocation_ended", {"input_count": 1, "is_complete": True})
ENDED_SHORT = ("invocation_ended", {"input_count": 2, "is_complete": False})
CANCELLED = ("cancelled", {})
SILENCE = ("silence", {})
# What follows was stored with a clock that had stepped back.
STEP_BACK = ("step back", {})
# What follows is written after the only build that judges.
BUILD = ("build", {})


def asked(name, request_id="first"):
    definition = resolve_metric(name, {}).to_json()
    request = {"request_id": request_id, "metric_name": name, "judge_name": "openai/gpt-4o"}
    return "metrics_requested", {**request, "metric": definition}


def scored(failed_count):
    return "scored", {"scorer_name": "exact", "failed_count": failed_count}


CASES = {
    "new": ([], "CREATED"),
    "started": ([STARTED], "INVOCATION_IN_PROGRESS"),
    "beating": ([STARTED, SILENCE, ("heartbeat", {"input_count": 1})], "INVOCATION_IN_PROGRESS"),
    "silent": ([STARTED, SILENCE], "INVOCATION_PARTIALLY_COMPLETED"),
    "ended": ([STARTED, ENDED], "INVOCATION_COMPLETED"),
    "ended short": ([STARTED, ENDED_SHORT], "INVOCATION_PARTIALLY_COMPLETED"),
    "resumed": ([STARTED, ENDED_SHORT, asked("coherence"), STARTED], "INVOCATION_IN_PROGRESS"),
    "asked": ([STARTED, ENDED, BUILD, asked("coherence")], "COMPUTATION_IN_PROGRESS"),
    "judged": ([STARTED, ENDED, asked("coherence")], "COMPLETED"),
    "asked again": (
        [STARTED, ENDED, asked("coherence"), BUILD, asked("answer_relevance", "second")],
        "COMPUTATION_IN_PROGRESS",
    ),
    "a score is missing": ([STARTED, ENDED, asked("correctness")], "PARTIALLY_COMPLETED"),
    "a record is missing": (
        [
            STARTED,
            ("invocation_ended", {"input_count": 2, "is_complete": True}),
            asked("coherence"),
        ],
        "PARTIALLY_COMPLETED",
    ),
    "judged short": ([STARTED, ENDED_SHORT, asked("coherence")], "PARTIALLY_COMPLETED"),
    "scored": ([STARTED, ENDED, scored(0)], "COMPLETED"),
    "a scorer failed": ([STARTED, ENDED, asked("coherence"), scored(1)], "PARTIALLY_COMPLETED"),
    "a scorer recovered": ([STARTED, ENDED, scored(1), scored(0)], "COMPLETED"),
    "ended before it started": ([STARTED, STEP_BACK, ENDED], "INVOCATION_COMPLETED"),
    "and was taken for dead": ([STARTED, STEP_BACK, ENDED, ENDED_SHORT], "INVOCATION_COMPLETED"),
    "started again": ([STARTED, ENDED, STARTED], "INVOCATION_IN_PROGRESS"),
    "cancelled before it was made": ([STEP_BACK, CANCELLED], "CANCELLED"),
    "cancelled": ([STARTED, CANCELLED, ENDED, asked("coherence")], "CANCELLED"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    before, after, records = [], [], []
    for name, (steps, _) in CASES.items():
        created = (
            "created",
            {"run_name": name, "app_version": "v1", "judge_name": "openai/gpt-4o"},
        )
        events, at = before, now()
        for place, step in enumerate([created, *steps]):
            if step == BUILD:
                events = after
            elif step == STEP_BACK:
                at -= 30_000_000
            elif step != SILENCE:
                is_long_ago = SILENCE in steps[place:]
                timestamp = at + place - is_long_ago * 600_000_000
                events.append(run_event("shop", name, *step)._replace(timestamp=timestamp))
        records.append(root(name, run_id=name))
    with (
        JudgeServer() as server,
        workspace(tmp_path_factory.mktemp("status"), server.env) as folder,
    ):
        write_batch(records)
        write_batch(before)
        build()
        write_batch(after)
        build(judging=False)
    return folder


@pytest.mark.parametrize("name", CASES)
def test_python_and_sql_agree(built, name, monkeypatch):
    enter(monkeypatch, built)
    expected = CASES[name][1]
    assert App(app_name="shop").get_run(name).get_status() == expected
    assert rows("select status from evalmart__runs where run_id = ?", name) == [(expected,)]
