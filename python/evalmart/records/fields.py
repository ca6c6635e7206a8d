"""What a scorer is given of a call or a record, read as `evalmart__records` reads it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evalmart.scorers.judged_record import as_given
from evalmart_udfs.conventions import records
from evalmart_udfs.conventions.fields import fields_of as object_fields
from evalmart_udfs.conventions.fields import parsed
from evalmart_udfs.conventions.messages import ASSISTANT, USER
from evalmart_udfs.conventions.spans import span_content, trulens

Attributes = Mapping[str, Any]
# A row of `evalmart__events`, with its JSON columns parsed.
EventRow = Mapping[str, Any]

# What any record may offer a scorer, beside the columns of its row.
FIELDS = ("output", "input", "inputs", "query_text", "retrieved_contexts")


def arguments_of(attributes: Attributes) -> dict[str, Any]:
    """An instrumented function's arguments by name."""
    return trulens.arguments_in(attributes)


def input_of(attributes: Attributes) -> Any:
    """What a span with no named arguments was given."""
    content = span_content(attributes)
    if content.input is not None or content.given is not None:
        return content.given if content.input is None else content.input
    return _alone(attributes).input


def output_of(attributes: Attributes) -> Any:
    """What a call returned. The tracer stores it under one key only."""
    keys = (trulens.RETURN, trulens.KEYS["output"], trulens.KEYS["contexts"])
    if (key := next((key for key in keys if key in attributes), None)) is not None:
        return attributes[key]
    answer = _alone(attributes).output
    return span_content(attributes).returned if answer is None else answer


def fields_of(own: Attributes, inner: Iterable[Attributes]) -> dict[str, Any]:
    """A call's fields, from its span's attributes and those of the spans in it, oldest first."""
    is_marked = trulens.is_own(own) or bool(arguments_of(own))
    root = records.Span("", None, None, is_marked, 0, 0, own)
    spans = [records.Span(str(n), None, None, False, n, n, one) for n, one in enumerate(inner, 1)]
    fields = _fields(root, [root, *spans])
    # A call inside a record has no question and answer of its own, only arguments and a result.
    if fields["input"] is None and trulens.KEYS["input"] not in own:
        fields["input"] = next(iter(fields["inputs"].values()), None)
    if fields["output"] is None and trulens.KEYS["output"] not in own:
        fields["output"] = output_of(own)
    return fields | {"query_text": fields["query_text"] or fields["input"]}


def record_fields(rows: Sequence[EventRow]) -> dict[str, Any]:
    """A record's fields, from all of its spans."""
    spans = list(map(_span, rows))
    fields = _fields(records.root_of(spans), spans)
    return fields | {"query_text": fields["query_text"] or fields["input"]}


def root_of(rows: Sequence[EventRow]) -> EventRow:
    """The one of a record's spans that stands for all of it."""
    event_id = records.root_of(map(_span, rows)).event_id
    return next(row for row in rows if row["event_id"] == event_id)


def _span(row: EventRow) -> records.Span:
    place = (row["event_id"], row["span_id"], row["parent_span_id"], bool(row["is_root"]))
    times = (row["start_timestamp"], row["timestamp"])
    return records.Span(*place, *times, row["record_attributes"], row["record"])


def _alone(attributes: Attributes) -> records.RecordTexts:
    return records.read_record([records.Span("", None, None, False, 0, 0, attributes)])


def _fields(root: records.Span, spans: Sequence[records.Span]) -> dict[str, Any]:
    texts, own = records.read_record(spans, root), root.attributes
    fields = {
        "output": as_given(own.get(trulens.KEYS["output"]), texts.output, ASSISTANT),
        "input": as_given(own.get(trulens.KEYS["input"]), texts.input, USER),
        "inputs": arguments_of(own) or dict(object_fields(parsed(texts.arguments))),
        "query_text": texts.query_text,
    }
    if trulens.KEYS["ground_truth_output"] in own:
        fields["ground_truth_output"] = own[trulens.KEYS["ground_truth_output"]]
    if texts.retrieved_contexts is not None:
        fields["retrieved_contexts"] = texts.retrieved_contexts
    return fields
