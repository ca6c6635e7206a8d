"""Gemini's `generateContent`, in the REST API's camel case and in the clients' snake case."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    SYSTEM,
    TEXT,
    USER,
    Part,
    media_part,
    text_part,
    tool_call,
    tool_result,
)
from evalmart_udfs.conventions.providers.entries import Piece, Said, Thread

_REPLY_FIELDS = ("usage_metadata", "usageMetadata", "prompt_feedback", "promptFeedback")
_CANDIDATE_FIELDS = ("finish_reason", "finishReason")


def part(fields: Fields, kind: str) -> Part | None:
    """A part has no type: the one field that is set says what it is."""
    if kind:
        return None
    if call := fields_of(first(fields, "function_call", "functionCall")):
        return tool_call(call.get("id"), call.get("name"), call.get("args"))
    if result := fields_of(first(fields, "function_response", "functionResponse")):
        response = result.get("response")
        is_error = at(response, "error") is not None
        if len(values := fields_of(response)) == 1 and ("result" in values or "output" in values):
            response = first(values, "result", "output")
        return tool_result(result.get("id"), result.get("name"), response, is_error)
    if media := fields_of(first(fields, "inline_data", "inlineData", "file_data", "fileData")):
        return media_part(first(media, "mime_type", "mimeType"))
    if code := fields_of(first(fields, "executable_code", "executableCode")):
        return tool_call(None, "code_execution", {"code": code.get("code")})
    if ran := fields_of(first(fields, "code_execution_result", "codeExecutionResult")):
        return tool_result(None, "code_execution", ran.get("output"))
    if isinstance(fields.get("text"), str):
        return text_part(fields["text"], REASONING if fields.get("thought") is True else TEXT)
    return None


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if (parts := _reply_parts(fields)) is not None:
        return [Said(ASSISTANT, parts)]
    # The Agent Development Kit's replies and events hold one content, with its role.
    content = fields.get("content")
    return [content] if at(content, "parts") is not None and "role" not in fields else None


def request(fields: Fields) -> list[Any] | None:
    contents = fields.get("contents")
    is_request = word(fields.get("model")) or at(contents, 0, "parts") is not None
    if contents is None or not is_request:
        return None
    names = ("system_instruction", "systemInstruction")
    system = first(fields, *names) or first(fields_of(fields.get("config")), *names)
    entries = [Said(SYSTEM, at(system, "parts") or system)] if system else []
    # A list of bare texts and parts is one turn.
    is_one_turn = items_of(contents) and all(at(item, "parts") is None for item in contents)
    return [*entries, Said(USER, contents) if is_one_turn else Thread(contents, USER)]


def _reply_parts(fields: Fields) -> Any:
    candidate = fields_of(at(fields, "candidates", 0))
    if (parts := at(candidate, "content", "parts")) is not None:
        return items_of(parts)
    is_empty = first(candidate, *_CANDIDATE_FIELDS) is not None
    is_blocked = first(fields, *_REPLY_FIELDS[2:]) is not None
    usage = fields_of(first(fields, *_REPLY_FIELDS[:2]))
    is_usage = "promptTokenCount" in usage or (
        "prompt_token_count" in usage and "candidates" in fields
    )
    return () if is_empty or is_blocked or is_usage else None


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if (blocks := _reply_parts(fields)) is None:
        return None
    if at(fields, "candidates", 0, "index"):
        return []
    return [Piece(found) for block in blocks if (found := part(fields_of(block), ""))]
