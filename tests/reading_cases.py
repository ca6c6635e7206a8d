"""Small records with their right reading, each as (events, the columns that they must give)."""

import base64
import json
import random
import re
from pathlib import Path

from evalmart_udfs.conventions import spans
from tests.workspace import root, span

Q, A = "When does the pool open?", "The pool opens at seven."
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(3000)).decode()
EXCHANGE = {"input": Q, "output": A}
UNREAD = {"output": None, "unread_reason": "No answer could be read"}
STATE = {"messages": [{"type": "human", "content": Q}, {"type": "ai", "content": A}]}
LANGCHAIN = "openinference.instrumentation.langchain"

CASES = {}
_SOURCES = "".join(path.read_text() for path in sorted(Path(spans.__file__).parent.glob("*.py")))
# Every key that a convention's file spells out, and more besides.
KEYS = sorted(
    {*re.findall(r'"([a-z][\w.]+)"', _SOURCES), *spans.trulens.KEYS.values()}
    | {f"gen_ai.usage.{name}_tokens" for name in ("input", "output", "total")}
    | {"gcp.vertex.agent.llm_request", "llm.input_messages.0.message", "gen_ai.prompt.0"}
)


def case(name, expected, *steps):
    """Each of `steps` is attributes, or attributes and options. The first is the outermost."""
    events = []
    for number, given in enumerate(steps):
        attributes, options = given if isinstance(given, tuple) else (given, {})
        place = {"parent": "root", "start_ms": number} if number else {"span_id": "root", "ms": 99}
        options = {"scope": "app", **place, **options}
        happenings = options.pop("events", [])
        event = span(name, attributes, **options)
        events.append(with_events(event, happenings))
    CASES[name] = (events, expected)


def own(name, expected, question=Q, answer=A, attributes=(), inner=()):
    steps = [span(name, one, parent="root", start_ms=n) for n, one in enumerate(inner, 1)]
    CASES[name] = ([root(name, question, answer, attributes), *steps], expected)


def with_events(event, happenings):
    listed = [{"name": name, "attributes": attributes} for name, attributes in happenings]
    return event._replace(record=json.dumps(json.loads(event.record) | {"events": listed}).encode())


def text(content):
    return {"type": "text", "content": content}


def chat(*replies, asked=Q, **more):
    """Each reply is a list of parts."""
    parts = [text(asked)] if isinstance(asked, str) else asked
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": parts}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": p} for p in replies]),
        **more,
    }


def chain(given, returned, kind="CHAIN"):
    values = [v if isinstance(v, str) else json.dumps(v) for v in (given, returned)]
    return {"openinference.span.kind": kind, "input.value": values[0], "output.value": values[1]}


def retrieval(documents):
    return {"~span_type": "retrieval", "~retrieval.retrieved_contexts": documents}


def tokens(prompt, completion, **more):
    return {"prompt_tokens": prompt, "completion_tokens": completion, **more}


case("thinking", EXCHANGE, chat([{"type": "reasoning", "content": "Hours, then."}, text(A)]))
case("two texts", EXCHANGE, chat([text("The pool opens "), text("at seven.")]))
case("two choices", EXCHANGE, chat([text(A)], [text("At eight.")]))
case(
    "picture",
    {"input": f"[image]\n{Q}", "output": A},
    chat([text(A)], asked=[{"type": "blob", "modality": "image", "content": PICTURE}, text(Q)]),
)
case("only a tool call", UNREAD, chat([{"type": "tool_call", "name": "hours", "arguments": {}}]))
case(
    "numbered keys",
    EXCHANGE,
    {},
    {
        "llm.request.type": "chat",
        **{f"gen_ai.prompt.{n}.role": "user" for n in (2, 10)},
        **{"gen_ai.prompt.2.content": "Hello", "gen_ai.prompt.10.content": Q},
        **{"gen_ai.completion.0.role": "thinking", "gen_ai.completion.0.content": "Hours, then."},
        **{"gen_ai.completion.1.role": "assistant", "gen_ai.completion.1.content": A},
    },
)
for name, happenings in {
    "an event a message": [
        ("gen_ai.system.message", {"content": "Be brief."}),
        ("gen_ai.user.message", {"content": Q}),
        ("gen_ai.choice", {"index": 0, "message.content": A}),
        ("gen_ai.choice", {"index": 1, "message.content": "At eight."}),
    ],
    "events with a body": [
        ("gen_ai.user.message", {"gen_ai.event.content": json.dumps({"content": Q})}),
        ("gen_ai.choice", {"gen_ai.event.content": json.dumps({"message": {"content": A}})}),
    ],
    "prompt and completion events": [
        ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps([{"role": "user", "content": Q}])}),
        ("gen_ai.content.completion", {"gen_ai.completion": A}),
    ],
    "one event": [("gen_ai.client.inference.operation.details", chat([text(A)]))],
}.items():
    case(name, EXCHANGE, ({"gen_ai.operation.name": "chat"}, {"events": happenings}))
case(
    "a workflow",
    EXCHANGE,
    {
        "traceloop.span.kind": "workflow",
        "traceloop.entity.input": json.dumps({"args": [Q], "kwargs": {}}),
        "traceloop.entity.output": json.dumps(A),
    },
)
case(
    "a tool ends last",
    EXCHANGE,
    {},
    chat([text(A)]),
    (chain("log it", "logged", "TOOL"), {"span_id": "tool", "ms": 50}),
    (chat([text("A note for the log.")], asked="Summarise"), {"parent": "tool", "ms": 40}),
)
case(
    "a graph's own state",
    EXCHANGE,
    (chain({"question": Q}, {"question": Q, "notes": ["n"], "answer": A}), {"scope": LANGCHAIN}),
)
case("a function's dictionary", {"output": '{"a": 1, "b": 2}'}, chain(Q, {"a": 1, "b": 2}))
case(
    "a dictionary of reprs",
    EXCHANGE,
    chain({"ctx": "<app.Context object at 0x7f51>", "n": 1}, "StopEvent(result=AgentOutput(r..."),
    chain({"a": 1, "b": 2}, "a step's own result"),
    chat([text(A)], asked=Q),
)

own("a stored state", EXCHANGE, {"messages": STATE["messages"][:1]}, STATE)
own("a stream that was not read", UNREAD, answer="<StreamingResponse>")
own("the same with a model call", EXCHANGE, answer="<StreamingResponse>", inner=[chat([text(A)])])
own(
    "nothing returned",
    {"output": None, "unread_reason": None},
    answer=None,
    inner=[chat([text(A)])],
)
own("a picture in text", {"input": "See [image]"}, f"See data:image/png;base64,{PICTURE}")
own(
    "data keeps its bytes",
    {"input": '{"q":"é\\u001F"}', "output": "[1e-7,0.00001,1e21,1.0,true]"},
    {"q": "é\x1f"},
    [1e-7, 1e-5, 1e21, 1.0, True],
)
own("text in brackets", {"output": "[1] Smith {2}"}, answer="[1] Smith {2}")

for name, (documents, contexts) in {
    "objects": ([{"page_content": "a"}, {"id": 2, "metadata": {"text": "b"}}], ["a", "b"]),
    "objects as text": (['{"text": "a", "score": 1}', "b"], ["a", "b"]),
    "a list that Python wrote": ("['a', \"b's\"]", ["a", "b's"]),
    "ids and scores": ([{"id": "d1", "score": 0.9}], None),
    "some with text": (["a", {"id": "d1", "score": 0.9}], ["a"]),
    "rows": ([{"sku": "x", "price": 3}], ['{"sku":"x","price":3}']),
    "one text": ("a", ["a"]),
}.items():
    own(f"documents: {name}", {"retrieved_contexts": contexts}, inner=[retrieval(documents)])
own(
    "a gen_ai retrieval",
    {"query_text": "pool", "retrieved_contexts": ["a", "b"]},
    inner=[
        {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.query.text": "pool",
            "gen_ai.retrieval.documents": json.dumps([{"id": 1, "score": 1, "content": "a"}]),
        },
        retrieval(["b", "a"]),
    ],
)

for name, (counts, expected) in {
    "cache reads beside": (
        {"input_tokens": 100, "cache_read.input_tokens": 10_000, "output_tokens": 10},
        tokens(10_100, 10),
    ),
    "cache reads inside": (
        {"input_tokens": 100, "cache_read.input_tokens": 80, "output_tokens": 10},
        tokens(100, 10),
    ),
    "cache writes beside, by the total": (
        {"input_tokens": 100, "cache_creation.input_tokens": 80, "output_tokens": 10}
        | {"total_tokens": 190},
        tokens(180, 10),
    ),
    "reasoning beside": (
        {"input_tokens": 100, "output_tokens": 10, "reasoning.output_tokens": 500},
        tokens(100, 510),
    ),
}.items():
    case(name, expected, {f"gen_ai.usage.{key}": count for key, count in counts.items()})
own(
    "our keys, with reasoning beside",
    tokens(100, 40, total_tokens=140),
    attributes={"~cost.num_prompt_tokens": 100, "~cost.num_completion_tokens": 10}
    | {"~cost.num_reasoning_tokens": 30, "~cost.num_tokens": 140},
)
own(
    "our cache writes",
    tokens(1000, 10),
    attributes={"~cost.num_prompt_tokens": 1000, "~cost.num_completion_tokens": 10}
    | {"~cost.num_cache_write_tokens": 900, "~cost.model": "claude-sonnet-4-5"},
)
case(
    "the AI SDK 5 with Anthropic",
    tokens(180, 10, input=Q, output='{"hour":7}'),
    {
        "ai.operationId": "ai.generateObject.doGenerate",
        "ai.model.provider": "anthropic.messages",
        "ai.prompt.messages": json.dumps([{"role": "user", "content": Q}]),
        "ai.response.object": '{"hour":7}',
        **{"ai.usage.inputTokens": 100, "ai.usage.cachedInputTokens": 80},
        **{"ai.usage.outputTokens": 10, "ai.usage.totalTokens": 110},
    },
)
