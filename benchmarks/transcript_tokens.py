"""Tokens of the transcript that agent metrics send, beside the same records' raw spans.

    python -m benchmarks.transcript_tokens

The traces are those of tests/fixtures/frameworks: a refund with two tool calls, then a question.
A raw span is its name, attributes and events as compact JSON, with no ids or times. The tokenizer
is SmolLM2's.
"""

import json
from collections import defaultdict

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.targets import check
from evalmart.importers.files import read_spans
from evalmart_udfs import planning, prompts, steps
from evalmart_udfs.conventions import records
from evalmart_udfs.conventions.conversations import conversation_of
from evalmart_udfs.metrics import BUILT_IN
from tests.traces import FRAMEWORKS

TARGET = 0.2
METRIC = BUILT_IN["task_completion"]


def traces_in(path):
    traces = defaultdict(list)
    for arrival in read_spans(path):
        span = arrival.span
        place = (span.span_id, span.span_id, span.parent_span_id, False)
        record = {"name": span.name, "scope": span.scope, "events": span.events}
        times = (span.start_time, span.end_time)
        traces[span.trace_id].append(records.Span(*place, *times, span.attributes, record))
    return list(traces.values())


def texts_of(spans):
    """The raw spans, the transcript and the whole prompt. None if there is nothing to judge."""
    root = records.root_of(spans)
    outlines = records.outlines_of(spans, root)
    texts = records.record_texts(spans, root, outlines)
    record = texts._asdict() | conversation_of(spans, root, outlines, texts).as_data()
    plan = planning.plan(METRIC, "openai/benchmark", record)
    if not isinstance(plan, planning.Plan):
        return None
    raw = [[span.record["name"], span.attributes, span.record["events"]] for span in spans]
    return (
        json.dumps(raw, ensure_ascii=False, separators=(",", ":"), default=str),
        steps.numbered(plan.fields["conversation"]),
        prompts.render_prompt(METRIC, plan.fields),
    )


def main() -> None:
    file = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(file)
    counts = {}
    for name, path in FRAMEWORKS.items():
        if judged := list(filter(None, map(texts_of, traces_in(path)))):
            sides = zip(*judged, strict=True)
            counts[name] = [sum(len(tokenizer.encode(t).ids) for t in side) for side in sides]
    total = [sum(column) for column in zip(*counts.values(), strict=True)]
    print(f"{'':22}{'spans':>8}{'transcript':>12}{'prompt':>8}{'share':>8}")
    for name, (raw, transcript, prompt) in (counts | {"all": total}).items():
        print(f"{name:22}{raw:8,}{transcript:12,}{prompt:8,}{transcript / raw:8.1%}")
    check("transcript over raw spans", total[1] / total[0], most=TARGET)
    check(
        "the same, where it is largest", max(t / raw for raw, t, _ in counts.values()), most=TARGET
    )


if __name__ == "__main__":
    main()
