"""What OpenLLMetry adds to the `gen_ai` keys: workflows, tasks and the kind of a request."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, fields_of, items_of, parsed, word
from evalmart_udfs.conventions.spans.content import (
    AGENT,
    EMBEDDING,
    GENERATION,
    TOOL,
    Content,
    Events,
    Facts,
    decoded,
)

PREFIXES = ("traceloop.", "llm.")
_TYPES = {
    **dict.fromkeys(("chat", "completion"), GENERATION),
    **{"embedding": EMBEDDING, "tool": TOOL, "agent": AGENT},
}
_PROPERTY = "traceloop.association.properties."


def facts(attributes: Fields) -> Facts:
    kind = word(attributes.get("llm.request.type") or attributes.get("traceloop.span.kind"))
    return Facts(
        span_type=_TYPES.get(kind),
        counts={"reasoning": attributes.get("llm.usage.reasoning_tokens")},
        session_id=attributes.get(_PROPERTY + "session_id"),
        user_id=attributes.get(_PROPERTY + "user_id"),
    )


def content(attributes: Fields, events: Events) -> Content:
    is_tool = attributes.get("traceloop.span.kind") == TOOL
    returned = decoded(attributes.get("traceloop.entity.output"))
    # LangChain's callbacks are stored with all of their arguments.
    if (fields := fields_of(returned)).keys() in ({"outputs", "kwargs"}, {"output", "kwargs"}):
        returned = fields.get("outputs", fields.get("output"))
    return Content(
        given=_given(parsed(attributes.get("traceloop.entity.input"))),
        returned=returned,
        tool_name=attributes.get("traceloop.entity.name") if is_tool else None,
    )


def _given(value: Any) -> Any:
    fields = fields_of(value)
    if fields.keys() == {"args", "kwargs"}:
        by_position = items_of(fields["args"])
        return by_position[0] if by_position else fields["kwargs"] or None
    return fields["inputs"] if {"inputs", "kwargs"} <= fields.keys() else value
