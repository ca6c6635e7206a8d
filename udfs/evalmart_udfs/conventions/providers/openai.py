"""OpenAI's Chat Completions and Responses, and the servers that imitate them."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    SYSTEM,
    TOOL,
    USER,
    Part,
    media_part,
    text_part,
    tool_call,
    tool_result,
)
from evalmart_udfs.conventions.providers.entries import (
    Piece,
    Said,
    Thread,
    call_piece,
    said_if_any,
    text_piece,
)

_MEDIA = ("image_url", "input_image", "input_audio", "output_audio", "input_file", "video_url")
_OWN_CALLS = ("function_call", "custom_tool_call")
_HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "computer", "mcp", "shell")
_CALLS = (*_OWN_CALLS, *(f"{tool}_call" for tool in (*_HOSTED_TOOLS, "local_shell", "apply_patch")))
_OUTPUTS = tuple(f"{call}_output" for call in _CALLS)
# The client's `stream` helper repeats each chunk as these events.
_HELPER_EVENTS = ("content.d", "refusal.d", "tool_calls.function.", "logprobs.")


def part(fields: Fields, kind: str) -> Part | None:
    if kind in ("input_text", "output_text"):
        return text_part(fields.get("text"))
    if kind == "refusal":
        return text_part(fields.get("refusal"))
    if kind in _MEDIA:
        return media_part(kind)
    if kind == "image_generation_call":
        return media_part("image")
    if kind in ("function", "custom", "") and (called := _called(fields)):
        arguments = first(called, "arguments", "input")
        return tool_call(fields.get("id"), called.get("name"), arguments)
    if kind in _CALLS:
        name = fields.get("name") or kind.removesuffix("_call")
        arguments = first(fields, "arguments", "input", "action", "queries", "code", "operation")
        return tool_call(first(fields, "call_id", "id"), name, arguments)
    if kind in _OUTPUTS:
        return tool_result(fields.get("call_id"), None, fields.get("output"))
    if kind == "reasoning" and "summary" in fields:
        blocks = items_of(fields.get("content")) or items_of(fields["summary"])
        return text_part("\n".join(word(at(block, "text")) for block in blocks), REASONING)
    return None


def _called(fields: Fields) -> Fields | None:
    """A tool's definition has the same shape as its call, but for the arguments."""
    called = fields_of(first(fields, "function", "custom"))
    is_call = "arguments" in called or "input" in called or ("name" in called and "id" in fields)
    return called if is_call else None


def beside_content(fields: Fields) -> tuple[list[Any], list[Any]]:
    """What a chat message holds outside `content`: the parts before it, and those after it."""
    thought = word(first(fields, "reasoning_content", "reasoning", "thinking"))
    after = [word(fields.get("refusal")), word(at(fields, "audio", "transcript"))]
    calls = [*items_of(first(fields, "tool_calls", "toolCalls"))]
    if (legacy := fields.get("function_call")) is not None:
        calls.append(legacy)
    before = [text_part(thought, REASONING)] if thought else []
    return before, [*filter(None, after), *map(_listed_call, calls)]


def _listed_call(call: Any) -> Part:
    fields = fields_of(call)
    called = fields_of(first(fields, "function", "custom")) or fields
    return tool_call(
        first(fields, "id", "toolCallId", "tool_call_id"),
        first(called, "name", "toolName", "tool_name"),
        first(called, "arguments", "args", "input"),
    )


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if (choice := _first_choice(fields)) is not None:
        if fields_of(message := first(choice, "message", "delta")):
            return [Thread(message, ASSISTANT)]
        # A quiz has choices with texts too.
        is_reply = "finish_reason" in choice or ("model" in fields and "usage" in fields)
        if is_reply:
            return said_if_any(ASSISTANT, choice.get("text"))
    name = word(fields.get("object"))
    is_response = name == "response" or ("model" in fields and "usage" in fields)
    if is_response and isinstance(fields.get("output"), list):
        return [Thread(fields["output"], ASSISTANT)]
    if name in ("response", "chat.completion", "chat.completion.chunk"):
        return []
    if kind in ("response.completed", "response.incomplete"):
        return [fields.get("response")]
    if kind in _OUTPUTS:
        return [Said(TOOL, [fields])]
    if kind in _CALLS or (kind == "reasoning" and "summary" in fields):
        return [Said(ASSISTANT, [fields])]
    return None


def request(fields: Fields) -> list[Any] | None:
    """A request of the Responses API or of the older Completions."""
    asked = first(fields, "input", "prompt")
    if not (word(fields.get("model")) and isinstance(asked, (str, list))):
        return None
    return [*said_if_any(SYSTEM, fields.get("instructions")), Thread(asked, USER)]


def _first_choice(fields: Fields) -> Fields | None:
    """With `n` above 1, a chunk may hold any of the choices."""
    choices = map(fields_of, items_of(fields.get("choices")))
    return next((choice for choice in choices if not choice.get("index")), None)


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if kind.startswith("response."):
        return _response_pieces(fields, kind)
    if kind.startswith(_HELPER_EVENTS):
        return []
    if kind == "chunk":
        fields = fields_of(fields.get("chunk"))
    if not isinstance(fields.get("choices"), list):
        return None
    choice = _first_choice(fields)
    if choice is None:
        return []
    delta = fields_of(first(choice, "delta", "message"))
    if not (delta or "delta" in choice or "text" in choice or "finish_reason" in choice):
        return None
    content = delta.get("content")
    if isinstance(content, list):
        content = "".join(word(at(block, "text")) for block in content)
    found = text_piece(first(delta, "reasoning_content", "reasoning"), REASONING)
    found += text_piece(content or delta.get("refusal") or delta.get("text") or choice.get("text"))
    found += text_piece(at(delta, "audio", "transcript"))
    for call in map(fields_of, items_of(delta.get("tool_calls"))):
        called = fields_of(first(call, "function", "custom"))
        fragment = first(called, "arguments", "input")
        found.append(call_piece(call.get("index"), call.get("id"), called.get("name"), fragment))
    if legacy := fields_of(delta.get("function_call")):
        found.append(call_piece(0, None, legacy.get("name"), legacy.get("arguments")))
    return found


def _response_pieces(fields: Fields, kind: str) -> list[Piece]:
    event, delta = kind.removeprefix("response."), fields.get("delta")
    slot = first(fields, "output_index", "item_id")
    if event in ("output_text.delta", "refusal.delta"):
        return text_piece(delta)
    if event in ("reasoning_text.delta", "reasoning_summary_text.delta"):
        return text_piece(delta, REASONING)
    if event in ("function_call_arguments.delta", "custom_tool_call_input.delta"):
        return [call_piece(slot, fragment=delta)]
    item = fields_of(fields.get("item"))
    if (item_kind := word(item.get("type"))) in _CALLS and (call := part(item, item_kind)):
        return [Piece(call, item.get("id") if slot is None else slot)]
    return []
