"""What one span's event holds: input, output, messages, documents, logs and exception."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from evalmart.datasets.rows import Row
from evalmart.viewer.traced_json import as_text, parsed
from evalmart_udfs.conventions.documents import contexts_in
from evalmart_udfs.conventions.messages import REASONING, TOOL_CALL, Message
from evalmart_udfs.conventions.spans import span_content, with_messages


class ShownMessage(NamedTuple):
    role: str
    name: str | None
    thoughts: list[str]
    # Media is named and never loaded: its address is the traced app's, not ours.
    texts: list[str]
    # The tool's name and its arguments.
    tool_calls: list[tuple[str, str]]


def span_details(event: Row) -> dict[str, Any]:
    """`event` has its JSON columns parsed."""
    attributes, happenings = event["record_attributes"], event["record"].get("events") or []
    content = with_messages(span_content(attributes, happenings))
    given = _first(content.given, content.input, content.query)
    if isinstance(given, dict):
        given = {name: parsed(value) for name, value in given.items()}
    return {
        "input": given,
        "output": _first(content.returned, content.output, content.documents),
        "messages": [shown_message(message) for message in (*content.asked, *content.answered)],
        "documents": contexts_in(content.documents) or [],
        "attributes": dict(sorted(attributes.items())),
        "resource": dict(sorted(event["resource_attributes"].items())),
        "exceptions": [e.get("attributes") or {} for e in happenings if e["name"] == "exception"],
        "logs": [
            {
                "name": e["name"],
                "at": _time(e.get("timestamp")),
                "fields": e.get("attributes") or {},
            }
            for e in happenings
        ],
    }


def _first(*values: Any) -> Any:
    return next((parsed(value) for value in values if value is not None), None)


def shown_message(message: Message) -> ShownMessage:
    shown = ShownMessage(message.role, message.name, [], [], [])
    for part in message.parts:
        if part.type == TOOL_CALL:
            shown.tool_calls.append((part.name or "tool", as_text(part.arguments)))
        elif part.text:
            (shown.thoughts if part.type == REASONING else shown.texts).append(part.text)
    return shown


def _time(nanoseconds: Any) -> datetime | None:
    is_time = isinstance(nanoseconds, int) and 0 < nanoseconds < 2**64
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC) if is_time else None
