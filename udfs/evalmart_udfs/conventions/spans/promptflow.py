"""promptflow, whose values are all JSON text."""

from evalmart_udfs.conventions.fields import Fields, word
from evalmart_udfs.conventions.messages import ASSISTANT
from evalmart_udfs.conventions.providers import messages_in
from evalmart_udfs.conventions.spans.content import (
    GENERATION,
    UNKNOWN,
    Content,
    Events,
    Facts,
    decoded,
)

PREFIXES = ("span_type", "llm.")
_TYPES = {"llm": GENERATION, **dict.fromkeys(("function", "flow", "langchain"), UNKNOWN)}


def facts(attributes: Fields) -> Facts:
    kind = word(attributes.get("span_type")).lower()
    names = ("prompt", "completion", "total")
    return Facts(
        span_type=_TYPES.get(kind, kind or None),
        model=attributes.get("llm.response.model"),
        counts={name: attributes.get(f"llm.usage.{name}_tokens") for name in names},
        session_id=attributes.get("session_id"),
    )


def content(attributes: Fields, events: Events) -> Content:
    return Content(
        output=decoded(attributes.get("output")),
        answered=messages_in(decoded(attributes.get("llm.generated_message")), ASSISTANT),
        given=attributes.get("inputs"),
        arguments=attributes.get("inputs"),
        query=attributes.get("retrieval.query"),
        documents=attributes.get("retrieval.documents"),
    )
