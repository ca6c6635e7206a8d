"""LangChain's messages and results: as objects, as their fields, and in both serialised forms."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    TOOL,
    USER,
    Part,
    role_named,
    text_part,
    tool_call,
    tool_result,
)
from evalmart_udfs.conventions.providers import openai
from evalmart_udfs.conventions.providers.entries import (
    Piece,
    Said,
    Thread,
    call_piece,
    text_piece,
)

_TYPES = ("human", "ai", "system", "tool", "function")
_OWN_FIELDS = ("additional_kwargs", "response_metadata", "tool_call_id")


def constructed(fields: Fields) -> Fields:
    """The fields of an object that `dumpd` or `messages_to_dict` serialised."""
    if "lc" in fields and (arguments := fields_of(fields.get("kwargs"))):
        return {"type": at(fields, "id", -1), **arguments}
    if len(fields) == 2 and "type" in fields and "content" in fields_of(fields.get("data")):
        return {"type": fields["type"], **fields_of(fields["data"])}
    return fields


def streamed_message(chunk: Any) -> Any:
    """LangGraph streams each message in a pair with where it came from."""
    is_pair = isinstance(chunk, (tuple, list)) and len(chunk) == 2
    return chunk[0] if is_pair and at(chunk[1], "langgraph_node") is not None else chunk


def part(fields: Fields, kind: str) -> Part | None:
    if kind in ("tool_call", "invalid_tool_call", "server_tool_call") and "args" in fields:
        return tool_call(fields.get("id"), fields.get("name"), fields["args"])
    if kind == "server_tool_result":
        is_error = word(fields.get("status")) == "error"
        return tool_result(fields.get("tool_call_id"), None, fields.get("output"), is_error)
    if kind == "reasoning_content":
        return text_part(at(fields, "reasoning_content", "text"), REASONING)
    return None


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if role := _role(fields, kind):
        return [_message(fields, role)]
    if isinstance(generations := fields.get("generations"), list):
        # One list of candidates for each prompt of a batch.
        best = constructed(fields_of(at(generations, 0, 0) or at(generations, 0)))
        if "message" in best or "generation_info" in best:
            message = best.get("message")
            return [Thread(message, ASSISTANT) if message else Said(ASSISTANT, best.get("text"))]
    if kind == "StringPromptValue":
        return [Said(USER, fields.get("text"))]
    if kind == "AgentFinish":
        return [Said(ASSISTANT, at(fields, "return_values", "output"))]
    return None


def _role(fields: Fields, kind: str) -> str | None:
    if "content" not in fields or role_named(fields.get("role")):
        return None
    if kind.endswith(("Message", "MessageChunk")):
        return role_named(kind.removesuffix("Chunk").removesuffix("Message"))
    if kind in _TYPES:
        # An app's own events may be `{"type": "tool", "content": ...}` too.
        is_ours = kind in ("human", "ai", "system") or any(name in fields for name in _OWN_FIELDS)
        return role_named(kind) if is_ours else None
    return ASSISTANT if "response_metadata" in fields and "usage_metadata" in fields else None


def _message(fields: Fields, role: str) -> Said:
    content, name = fields.get("content"), fields.get("name")
    if role == TOOL:
        is_error = word(fields.get("status")) == "error"
        return Said(TOOL, tool_result(fields.get("tool_call_id"), name, content, is_error), name)
    calls = [*items_of(fields.get("tool_calls")), *items_of(fields.get("invalid_tool_calls"))]
    # The provider's own spelling of the calls is kept there too.
    provided = fields_of(fields.get("additional_kwargs"))
    if calls:
        provided = {**provided, "tool_calls": calls, "function_call": None}
    before, after = openai.beside_content(provided)
    return Said(role, [*before, *(items_of(content) or [word(content)]), *after], name)


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if kind != "AIMessageChunk":
        return None
    content = fields.get("content")
    found = text_piece(at(fields, "additional_kwargs", "reasoning_content"), REASONING)
    for block in items_of(content) or [content]:
        is_text = word(at(block, "type")) in ("text", "text_delta", "")
        found += text_piece(word(block) or at(block, "text")) if is_text else []
        found += text_piece(first(fields_of(block), "thinking", "reasoning"), REASONING)
    calls = items_of(fields.get("tool_call_chunks")) or items_of(fields.get("tool_calls"))
    for call in map(fields_of, calls):
        found.append(call_piece(*map(call.get, ("index", "id", "name", "args"))))
    return found
