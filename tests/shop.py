"""One built data folder with something for every page of the viewer."""

import json
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pandas as pd

import evalmart
from evalmart import App, RunConfig, SpanAttributes, instrument
from evalmart.attributes import ScoreAttributes
from evalmart.datasets.rows import rows_of
from evalmart.events import EventType, new_event
from evalmart.feedback.ratings import add_feedback
from evalmart.importers import import_file
from evalmart.landing.batches import write_batch
from evalmart.warehouses import connect
from tests.judge_server import JudgeServer
from tests.workspace import root, span, workspace

# It closes whatever it is written into: an element, an attribute, SVG, a fence or a table cell.
MARKUP = "\"'></title></textarea></svg><img src=x id=injected> ``` | 100%_ {{ 7*7 }}"
ODD_ID = "a/b?c=d#e é"
DAY_MS = 86_400_000
QUESTIONS = {
    "When do you open?": "We open at nine.",
    "Can I return shoes?": "Returns are free for 30 days.",
    "Is there parking?": "There is no car park.",
    "Do you ship abroad?": "We ship to most countries.",
    MARKUP: MARKUP,
}
GROUNDED = "run_name = 'second' and metric_name = 'groundedness' and source = 'judge'"
INVENTED = "Valet parking is free."
TOOL_CALL = {"id": "1", "function": {"name": "find_order", "arguments": '{"number": 1042}'}}
MESSAGES = [
    {"role": "system", "content": "You help the shop's customers."},
    {"role": "user", "content": f"Where is order 1042? {MARKUP}"},
    {"role": "assistant", "content": None, "tool_calls": [TOOL_CALL]},
    {"role": "tool", "name": "find_order", "content": '{"status": "shipped"}'},
]


class Shop:
    def __init__(self, is_worse=False):
        self.is_worse = is_worse

    @instrument(
        span_type=SpanAttributes.SpanType.RETRIEVAL,
        attributes={
            SpanAttributes.RETRIEVAL.QUERY_TEXT: "query",
            SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return",
        },
    )
    def retrieve(self, query):
        return [QUESTIONS[query], "Our logo is green."]

    @instrument(span_type=SpanAttributes.SpanType.RECORD_ROOT)
    def answer(self, query):
        answer = self.retrieve(query)[0]
        if self.is_worse and "abroad" in query:
            raise TimeoutError("the model did not answer")
        return f"{answer} {INVENTED}" if self.is_worse and "parking" in query else answer


def length(output):
    return len(output)


def verdict(request):
    if '{"contexts"' in request.prompt:
        return [3, 0]
    if INVENTED in request.prompt:
        return [3, 0] if '{"claims"' in request.prompt else 1
    return 3


def score(record_id, metric, value, app_name="shop", source="imported"):
    attributes = {
        ScoreAttributes.METRIC_NAME: metric,
        ScoreAttributes.SCORE: value,
        ScoreAttributes.SOURCE: source,
        ScoreAttributes.EXPLANATION: MARKUP,
    }
    return new_event(EventType.SCORE, metric, attributes, app_name=app_name, record_id=record_id)


def agent_trace():
    """agent > (plan > chat, find_order, which failed)"""
    named = {"app_name": "agent", "resource": {"collection": "orders", "host.name": "web-1"}}
    chat = {
        "~span_type": "generation",
        "~call.kwargs.messages": MESSAGES,
        "~call.return": {"choices": [{"message": {"role": "assistant", "content": "It shipped."}}]},
        "~cost.model": "gpt-4o",
        "~cost.num_prompt_tokens": 1200,
        "~cost.num_completion_tokens": 34,
        MARKUP: MARKUP,
    }
    tool = span(ODD_ID, {"~span_type": "tool"}, span_id="tool", parent="root", name="find_order",
                start_ms=700, ms=200, error="KeyError: 1042", **named)  # fmt: skip
    exception = {"exception.type": "KeyError", "exception.stacktrace": "in find_order, line 7"}
    logs = [
        {"name": "cache miss", "timestamp": tool.timestamp * 1000, "attributes": {"key": MARKUP}},
        {"name": "exception", "timestamp": tool.timestamp * 1000, "attributes": exception},
    ]
    return [
        root(ODD_ID, "Where is order 1042?", "It shipped.", name="agent", ms=1000, **named),
        span(ODD_ID, span_id="plan", parent="root", name="plan", start_ms=50, ms=600, **named),
        span(
            ODD_ID, chat, span_id="chat", parent="plan", name="chat", start_ms=99, ms=500, **named
        ),
        tool._replace(record=json.dumps(json.loads(tool.record) | {"events": logs}).encode()),
    ]


def live_traffic():
    """60 calls over the three days before the agent's, with a gap, under names that are markup."""
    events = []
    for number in range(60):
        record_id, day = f"live-{number:02}", (-4, -3, -1)[number % 3]
        call = root(
            record_id,
            f"Question {number}",
            attributes={"~app_version": MARKUP},
            name=MARKUP,
            app_name=MARKUP,
            start_ms=day * DAY_MS + number,
            ms=100 + number,
            resource={"collection": MARKUP, "host.name": MARKUP},
        )
        events += [call, score(record_id, MARKUP, (number + 0.2) / 100, app_name=MARKUP)]
    return events


def record_id(run_name, question):
    query = "select record_id from evalmart__records where run_name = ? and input = ?"
    return evalmart.query(query, [run_name, question])["record_id"][0]


def stored_intervals(table, condition, sign=""):
    """The table's own 95% intervals, as pages write them."""
    found = evalmart.query(f"select ci_low, ci_high from {table} where {condition} order by all")
    return [f"{a:{sign}.2f} to {b:{sign}.2f}".replace("-", "−") for a, b in found.to_numpy()]


def run_ids():
    found = rows_of(evalmart.query("select run_name, run_id from evalmart__runs"))
    return {row["run_name"]: row["run_id"] for row in found}


def fill():
    """The runs `first`, `second` (worse) and MARKUP, which is left unjudged, and other traces."""
    write_batch([*agent_trace(), *live_traffic()])
    for name in ("genai", "openinference", "promptflow"):
        file = Path(__file__).parent / "fixtures" / "traces" / f"{name}_otlp.json.gz"
        import_file(file, app_name=name)
    runs = []
    for name, version, label in (("first", "v1", "faq"), ("second", "v2", "faq"), (MARKUP,) * 3):
        config = RunConfig(
            run_name=name,
            label=label,
            description=f"About {name}",
            dataset_spec={"RECORD_ROOT.INPUT": "question"},
            llm_judge_name="openai/gpt-4o",
        )
        app = App(Shop(name == "second"), app_name="shop", app_version=version)
        runs.append(app.add_run(run_config=config))
        runs[-1].start(pd.DataFrame({"question": list(QUESTIONS)}))
    roots = "select record_id, record_attributes from evalmart__events where is_root and run_id = ?"
    for rated, text in connect().query_events(roots, [runs[1].run_id]).to_numpy():
        add_feedback(rated, "groundedness", INVENTED not in text, rater="kim", app_name="shop")
    for run in runs[:2]:
        run.compute_metrics([length, "groundedness", "context_relevance", "answer_relevance"])
    for run in runs[:2]:
        run.wait()


@cache
def _built(folder):
    folder.mkdir()
    with JudgeServer(verdict) as server, workspace(folder, server.env):
        fill()
    return folder


@contextmanager
def working_in(folder, tmp_path_factory, is_copy, **dbt_vars):
    if is_copy:
        folder = shutil.copytree(folder, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    with workspace(folder, **dbt_vars):
        yield folder


def shop(tmp_path_factory, *, is_copy=False):
    """Work in the folder, which is built once a session. A test that writes takes a copy."""
    folder = _built(tmp_path_factory.getbasetemp() / "built-shop")
    return working_in(folder, tmp_path_factory, is_copy)
