"""The parts of OpenTelemetry's `gen_ai` messages."""

from evalmart_udfs.conventions.fields import Fields, first, word
from evalmart_udfs.conventions.messages import (
    REASONING,
    Part,
    media_part,
    text_part,
    tool_call,
    tool_result,
)

_MEDIA = ("blob", "uri", "file", "binary", "media", "audio", "video", "text-plain")
_MEDIA_TYPES = ("modality", "mime_type", "media_type", "mediaType", "mimeType")


def part(fields: Fields, kind: str) -> Part | None:
    """Text and reasoning are read here for all who give them these types."""
    if kind == "text":
        text = first(fields, "text", "content")
        # OpenAI's Assistants wrap the text with its annotations.
        text = text.get("value") if isinstance(text, dict) else text
        return text_part(text) if isinstance(text, str) else None
    if kind == "reasoning":
        return text_part(first(fields, "content", "text", "reasoning"), REASONING)
    if kind in ("tool_call", "server_tool_call") and "name" in fields:
        arguments = first(fields, "arguments", "input", "server_tool_call")
        return tool_call(fields.get("id"), fields["name"], arguments)
    if kind in ("tool_call_response", "server_tool_call_response", "tool_result"):
        result = first(fields, "response", "result", "content", "server_tool_call_response")
        is_error = fields.get("is_error") is True
        return tool_result(fields.get("id"), fields.get("name"), result, is_error)
    if kind in _MEDIA or kind.endswith("-url"):
        return media_part(word(first(fields, *_MEDIA_TYPES)) or kind)
    return None
