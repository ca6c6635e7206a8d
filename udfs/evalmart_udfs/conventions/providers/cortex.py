"""Snowflake Cortex: COMPLETE and AI_COMPLETE in SQL, and the REST API's `content_list`."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import ASSISTANT, Part, tool_call, tool_result
from evalmart_udfs.conventions.providers.entries import (
    Piece,
    Said,
    call_piece,
    final_answer,
    text_piece,
)


def only_cell(value: Any) -> Any:
    """SQL returns a reply as JSON text, perhaps as the one cell of one row."""
    for _ in ("rows", "cells"):
        if isinstance(value, (list, tuple)) and len(value) == 1:
            value = value[0]
    return value


def is_reply(fields: Fields) -> bool:
    choice = fields_of(at(fields, "choices", 0))
    delta = fields_of(choice.get("delta"))
    marks = (
        choice.get("messages"),
        at(choice, "message", "content_list"),
        first(delta, "content_list", "text"),
        fields.get("structured_output"),
    )
    return any(mark is not None for mark in marks)


def part(fields: Fields, kind: str) -> Part | None:
    if use := fields_of(fields.get("tool_use")):
        return tool_call(use.get("tool_use_id"), use.get("name"), use.get("input"))
    if result := fields_of(first(fields, "tool_results", "tool_result")):
        is_error = word(result.get("status")) == "error"
        return tool_result(
            result.get("tool_use_id"), result.get("name"), result.get("content"), is_error
        )
    return None


def beside_content(fields: Fields) -> list[Any]:
    """`content_list` repeats the text of `content`, and adds tools' calls and results."""
    blocks = items_of(fields.get("content_list"))
    has_text = bool(word(fields.get("content")))
    return [block for block in blocks if not (has_text and word(at(block, "type")) == "text")]


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if isinstance(text := at(fields, "choices", 0, "messages"), str):
        return [Said(ASSISTANT, text)]
    if isinstance(fields.get("structured_output"), list) and "usage" in fields:
        return final_answer(at(fields, "structured_output", 0, "raw_message"))
    return None


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    """Only a tool's use is spelt otherwise than in OpenAI's stream."""
    delta = fields_of(at(fields, "choices", 0, "delta"))
    blocks = [fields_of(block) for block in items_of(delta.get("content_list"))]
    uses = [
        call_piece(0, block.get("tool_use_id"), block.get("name"), block.get("input"))
        for block in ([delta] if word(delta.get("type")) == "tool_use" else blocks)
        if "tool_use_id" in block or "input" in block
    ]
    return text_piece(delta.get("content")) + uses if uses else None
