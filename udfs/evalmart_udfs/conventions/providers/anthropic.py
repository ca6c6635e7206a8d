"""Anthropic's Messages. A reply is a message with a role, so it needs no unwrapping."""

from evalmart_udfs.conventions.fields import Fields, fields_of, first, word
from evalmart_udfs.conventions.messages import (
    REASONING,
    TOOL_CALL,
    TOOL_RESULT,
    Part,
    media_part,
    text_part,
    tool_call,
    tool_result,
)
from evalmart_udfs.conventions.providers.entries import Piece, call_piece, text_piece

_EVENTS = ("message_start", "message_delta", "message_stop", "content_block_stop", "ping")
# The client's `stream` helper repeats each delta as one of these events.
_HELPER_EVENTS = ("text", "input_json", "thinking", "citation")


def part(fields: Fields, kind: str) -> Part | None:
    if kind in ("thinking", "redacted_thinking"):
        return text_part(first(fields, "thinking", "content", "text"), REASONING)
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use") and "name" in fields:
        return tool_call(fields.get("id"), fields["name"], fields.get("input"))
    if kind.endswith("tool_result") and "tool_use_id" in fields:
        is_error = fields.get("is_error") is True
        return tool_result(fields["tool_use_id"], None, fields.get("content"), is_error)
    if kind in ("image", "document", "search_result", "container_upload"):
        return media_part(kind)
    return None


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if kind == "content_block_start":
        block = fields_of(fields.get("content_block"))
        started = part(block, word(block.get("type")))
        if started and started.type in (TOOL_CALL, TOOL_RESULT):
            return [Piece(started, fields.get("index"))]
        return text_piece(block.get("text"))
    if kind == "content_block_delta":
        delta = fields_of(fields.get("delta"))
        if (fragment := delta.get("partial_json")) is not None:
            return [call_piece(fields.get("index"), fragment=fragment)]
        return text_piece(delta.get("text")) + text_piece(delta.get("thinking"), REASONING)
    is_repeat = (kind in _HELPER_EVENTS and "snapshot" in fields) or kind == "signature"
    return [] if kind in _EVENTS or is_repeat else None
