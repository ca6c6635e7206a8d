"""The messages of Pydantic AI, LlamaIndex and Haystack, which each have a form of their own."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    SYSTEM,
    TEXT,
    TOOL,
    TOOL_CALL,
    USER,
    Part,
    media_part,
    role_named,
    text_part,
    tool_call,
    tool_result,
)
from evalmart_udfs.conventions.providers import openai
from evalmart_udfs.conventions.providers.entries import Piece, Said, call_piece, text_piece

_REQUEST_ROLES = {"system-prompt": SYSTEM, "user-prompt": USER}


def part(fields: Fields, kind: str) -> Part | None:
    return _pydantic_part(fields) or _llama_block(fields) or _haystack_content(fields)


def _pydantic_part(fields: Fields) -> Part | None:
    kind = word(fields.get("part_kind")).removeprefix("builtin-")
    call = (fields.get("tool_call_id"), fields.get("tool_name"))
    if kind in ("text", "thinking"):
        return text_part(fields.get("content"), TEXT if kind == "text" else REASONING)
    if kind == "tool-call":
        return tool_call(*call, fields.get("args"))
    if kind in ("tool-return", "retry-prompt"):
        return tool_result(*call, fields.get("content"), is_error=kind == "retry-prompt")
    media = word(fields.get("kind"))
    if kind == "file" or media == "binary" or media.endswith("-url"):
        return media_part(first(fields, "media_type", "_media_type") or media)
    return None


def _llama_block(fields: Fields) -> Part | None:
    kind = word(fields.get("block_type"))
    if kind == "text":
        return text_part(fields.get("text"))
    if kind == "thinking":
        return text_part(fields.get("content"), REASONING)
    if kind == "tool_call":
        return tool_call(*map(fields.get, ("tool_call_id", "tool_name", "tool_kwargs")))
    return media_part(kind) if kind in ("image", "audio", "video", "document") else None


def _haystack_content(fields: Fields) -> Part | None:
    fields = fields_of(first(fields, "tool_call", "tool_call_result", "reasoning")) or fields
    if "tool_name" in fields and "arguments" in fields:
        return tool_call(fields.get("id"), fields["tool_name"], fields["arguments"])
    if "result" in fields and (call := fields_of(fields.get("origin"))):
        is_error = fields.get("error") is True
        return tool_result(call.get("id"), call.get("tool_name"), fields["result"], is_error)
    if "reasoning_text" in fields:
        return text_part(fields["reasoning_text"], REASONING)
    is_image = "base64_image" in fields or at(fields, "image", "base64_image") is not None
    return media_part("image") if is_image else None


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if "parts" in fields and (direction := word(fields.get("kind"))) in ("request", "response"):
        if direction == "response":
            return [Said(ASSISTANT, fields["parts"])]
        return [_request_part(fields_of(entry)) for entry in items_of(fields["parts"])]
    if "_content" in fields and (role := role_named(fields.get("_role"))):
        return [Said(role, fields["_content"], fields.get("_name"))]
    if "blocks" in fields and (role := role_named(fields.get("role"))):
        more, blocks = fields_of(fields.get("additional_kwargs")), items_of(fields["blocks"])
        if role == TOOL:
            text = "\n".join(word(at(block, "text")) for block in blocks)
            return [Said(TOOL, tool_result(more.get("tool_call_id"), more.get("name"), text))]
        return [Said(role, [*blocks, *openai.beside_content(more)[1]])]
    return None


def _request_part(fields: Fields) -> Said:
    role = _REQUEST_ROLES.get(word(fields.get("part_kind")))
    return Said(role, fields.get("content")) if role else Said(TOOL, [fields])


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if "delta" in fields and "raw" in fields:
        # LlamaIndex repeats the whole message so far beside each delta.
        blocks = map(fields_of, items_of(at(fields, "message", "blocks")))
        calls = [call for call in map(_llama_block, blocks) if call and call.type == TOOL_CALL]
        return text_piece(fields["delta"]) + [Piece(call, call.id) for call in calls]
    event = word(fields.get("event_kind"))
    if event == "part_start" and (started := _pydantic_part(fields_of(fields.get("part")))):
        if started.type != TOOL_CALL:
            return [Piece(started)]
        arguments = at(fields, "part", "args")
        return [call_piece(fields.get("index"), started.id, started.name, arguments)]
    if event == "part_delta":
        delta = fields_of(fields.get("delta"))
        if "args_delta" in delta:
            return [call_piece(fields.get("index"), fragment=delta["args_delta"])]
        is_text = word(delta.get("part_delta_kind")) == "text"
        return text_piece(delta.get("content_delta"), TEXT if is_text else REASONING)
    return [] if event else None
