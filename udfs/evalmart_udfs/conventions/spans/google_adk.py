"""Google's Agent Development Kit, which keeps Gemini's request and reply beside `gen_ai` keys."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields
from evalmart_udfs.conventions.messages import ASSISTANT, USER
from evalmart_udfs.conventions.providers import messages_in
from evalmart_udfs.conventions.spans.content import GENERATION, Content, Events, Facts

_ADK = "gcp.vertex.agent."
PREFIXES = (_ADK,)
# The tool name of a span that only sums up parallel calls, which have spans of their own.
MERGED_TOOLS = "(merged tools)"


def facts(attributes: Fields) -> Facts:
    return Facts(
        span_type=GENERATION if _kept(attributes, "llm_request") else None,
        session_id=attributes.get(_ADK + "session_id"),
    )


def content(attributes: Fields, events: Events) -> Content:
    return Content(
        asked=messages_in(_kept(attributes, "llm_request"), USER),
        answered=messages_in(_kept(attributes, "llm_response"), ASSISTANT),
        given=_kept(attributes, "tool_call_args"),
        returned=_kept(attributes, "tool_response"),
    )


def _kept(attributes: Fields, name: str) -> Any:
    """It writes an empty object for a value that does not apply, or that it may not capture."""
    value = attributes.get(_ADK + name)
    return None if value == "{}" else value
