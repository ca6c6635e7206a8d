"""What SQL calls to read spans and cells. Each takes text, gives JSON text and never raises."""

import json
from collections.abc import Callable
from typing import Any

from evalmart_udfs.conventions import records
from evalmart_udfs.conventions.documents import contexts_in, written_list
from evalmart_udfs.conventions.exchange import Found, found_in, text_of
from evalmart_udfs.conventions.fields import Fields, fields_of, parsed
from evalmart_udfs.conventions.messages import ASSISTANT, USER
from evalmart_udfs.conventions.spans import is_retrieval, span_content, span_facts
from evalmart_udfs.jsontext import to_json


def read_span(attributes_json: str) -> str:
    """A span's type, model, error, tokens and cost, and whether it is a retrieval."""
    attributes = _object(attributes_json)
    facts = span_facts(attributes)
    # Reading the messages would take far longer than all the rest.
    documents = {key: value for key, value in attributes.items() if "retriev" in key}
    retrieves = is_retrieval(facts, span_content(documents)) if documents else False
    return to_json({**facts._asdict(), **facts.usage._asdict(), "has_contexts": retrieves})


def outline_span(attributes_json: str, record_json: str, is_root: str) -> str:
    """What a span can give to its record, for `read_record`."""
    outline = records.outline_of(_object(attributes_json), _object(record_json), is_root == "true")
    return to_json(outline)


def read_record(spans_json: str) -> str:
    """A record's texts, from an array of its spans' places and outlines."""
    spans, outlines = [], {}
    for entry in json.loads(spans_json):
        spans.append(records.Span(*(entry[name] for name in records.Span._fields[:6])))
        outline = records.Outline(*json.loads(entry["outline"]))
        outlines[entry["event_id"]] = outline._replace(
            question=outline.question and Found(*outline.question),
            answer=outline.answer and Found(*outline.answer),
        )
        if entry["is_root"]:
            root = spans[-1]
    return to_json(records.record_texts(spans, root, outlines)._asdict())


def read_row(row_json: str) -> str:
    """The same for a table's row, given its input, output and the items of its contexts."""
    row = _object(row_json)
    question, answer = found_in(row.get("input"), USER), found_in(row.get("output"), ASSISTANT)
    return to_json(
        {
            "input": text_of(question),
            "output": text_of(answer),
            "retrieved_contexts": contexts_in(_cell(row.get("retrieved_contexts"))),
            "unread_reason": records.unread_reason(question, answer),
        }
    )


def _cell(items: list[str | None] | None) -> Any:
    """SQL takes a cell that is not JSON for one item, though Python may have written a list."""
    listed = written_list(items[0] or "") if items and len(items) == 1 else None
    return items if listed is None else listed


def _object(text: str) -> Fields:
    return fields_of(parsed(text))


READING_FUNCTIONS: tuple[Callable[..., str], ...] = (read_span, outline_span, read_record, read_row)
