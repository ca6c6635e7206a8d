"""Writes a small data folder with every kind of stored thing in it.

An archive is made once for each stored format, and never changed afterwards:

    python -m tests.compatibility.stored_home tests/compatibility/homes/format-2.tar.xz
"""

import asyncio
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import evalmart
from evalmart import App, Evaluation, RunConfig, instrument
from tests.judge_server import JudgeServer
from tests.workspace import rows, workspace

QUERIES = [
    "select event_type, count(*) from evalmart__events group by all order by all",
    "select record_id, run_name, input, output, retrieved_contexts, is_error, span_count, "
    "total_tokens from evalmart__records order by record_id",
    "select record_id, metric_name, source, score, status, explanation from evalmart__scores "
    "order by all",
    "select run_name, status, label, record_count from evalmart__runs order by all",
    "select call_id, raw_reply from evalmart__judge_calls order by all",
]
KEPT = ["landing", "journal.sqlite", "journal.sqlite-wal", "work.duckdb"]


def contents():
    return json.loads(json.dumps([rows(query) for query in QUERIES]))


@instrument(attributes={evalmart.SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return"})
def retrieve(question):
    return ["Öffnet um neun.", "Closed on Sundays."]


@instrument
def answer(question):
    if question == "Crash?":
        raise ValueError("no answer")
    return retrieve(question)[0]


def is_short(output):
    return {"ok": len(output) < 20}


def write_everything():
    evalmart.init("stored", instrumentors=False, resource_attributes={"host.name": "host"})
    app = App(answer, app_name="shop", app_version="v1")
    for name, questions in [("whole", ["Hours?", "Days?"]), ("partial", ["Crash?", "Hours?"])]:
        config = RunConfig(
            run_name=name, dataset_spec={"input": "q"}, llm_judge_name="openai/gpt-4o"
        )
        run = app.add_run(config)
        run.start([{"q": question} for question in questions])
        run.compute_metrics(["groundedness", "answer_relevance"])
        run.wait()
    run.update(label="kept")
    app.add_run(RunConfig(run_name="cancelled")).cancel()
    app.add_run(RunConfig(run_name="deleted")).delete()
    asyncio.run(Evaluation(dataset=[{"question": "Hours?"}], scorers=[is_short]).evaluate(answer))
    with app:
        _, call = answer.call("Live?")
    evalmart.add_feedback(call.record_id, "answer_relevance", 1, comment="Good")
    evalmart.build()


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with (
        tempfile.TemporaryDirectory() as folder,
        JudgeServer(lambda request: 2) as server,
        workspace(Path(folder), server.env),
        tarfile.open(target, "x:xz") as archive,
    ):
        write_everything()
        Path("expected.json").write_text(json.dumps(contents(), indent=1))
        archive.add("expected.json")
        for path in (Path(".evalmart", name) for name in KEPT):
            if path.exists():
                archive.add(path)
