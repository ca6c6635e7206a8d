"""The Vercel AI SDK's parts, of model messages and of UI messages, and its UI message stream."""

from evalmart_udfs.conventions.fields import Fields, at, first, word
from evalmart_udfs.conventions.messages import REASONING, Part, tool_call, tool_result
from evalmart_udfs.conventions.providers.entries import Piece, text_piece

_OUTPUT_TYPES = ("text", "json", "error-text", "error-json", "content")
_SILENT_EVENTS = (
    *("start", "finish", "start-step", "finish-step", "text-start", "text-end"),
    *("reasoning-start", "reasoning-end", "tool-input-start", "tool-input-delta"),
    *("source-url", "source-document", "message-metadata"),
)


def part(fields: Fields, kind: str) -> Part | list[Part] | None:
    if kind in ("step-start", "source-url", "source-document"):
        return []
    if kind == "tool-invocation" and isinstance(fields.get("toolInvocation"), dict):
        fields = fields["toolInvocation"]
    if "toolCallId" not in fields:
        return None
    if kind in ("tool-result", "tool-error"):
        return _result(fields, fields.get("toolName"))
    # A UI message has one part for a call and its result, whose type names the tool.
    name = fields.get("toolName") or kind.removeprefix("tool-")
    call = tool_call(fields["toolCallId"], name, first(fields, "input", "args"))
    is_done = first(fields, "output", "result", "errorText") is not None
    return [call, _result(fields, name)] if is_done else call


def _result(fields: Fields, name: object) -> Part:
    output = first(fields, "output", "result", "errorText", "error")
    is_error = fields.get("isError") is True or first(fields, "errorText", "error") is not None
    if (kind := word(at(output, "type"))) in _OUTPUT_TYPES and at(output, "value") is not None:
        output, is_error = at(output, "value"), is_error or kind.startswith("error")
    return tool_result(fields.get("toolCallId"), name, output, is_error)


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if kind == "text-delta":
        return text_piece(first(fields, "delta", "text", "textDelta"))
    if kind == "reasoning-delta":
        return text_piece(first(fields, "delta", "text"), REASONING)
    if kind == "tool-input-available":
        call = tool_call(fields.get("toolCallId"), fields.get("toolName"), fields.get("input"))
        return [Piece(call)]
    if kind in ("tool-output-available", "tool-output-error"):
        return [Piece(_result(fields, None))]
    return [] if kind in _SILENT_EVENTS else None
