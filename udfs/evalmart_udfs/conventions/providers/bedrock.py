"""Amazon Bedrock's Converse, and the bodies of InvokeModel that are not another provider's."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, parsed, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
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
    text_piece,
)

_METRICS = "amazon-bedrock-invocationMetrics"
_HEADERS = {
    "x-amzn-bedrock-input-token-count": "inputTokenCount",
    "x-amzn-bedrock-output-token-count": "outputTokenCount",
    "x-amzn-bedrock-cache-read-input-token-count": "cacheReadInputTokenCount",
    "x-amzn-bedrock-cache-write-input-token-count": "cacheWriteInputTokenCount",
}


def part(fields: Fields, kind: str) -> Part | None:
    """A block has one field, whose name is its type. Text is spelt as Gemini's is."""
    if use := fields_of(fields.get("toolUse")):
        return tool_call(use.get("toolUseId"), use.get("name"), use.get("input"))
    if result := fields_of(fields.get("toolResult")):
        is_error = word(result.get("status")) == "error"
        return tool_result(result.get("toolUseId"), None, result.get("content"), is_error)
    if "reasoningContent" in fields:
        return text_part(at(fields, "reasoningContent", "reasoningText", "text"), REASONING)
    if "guardContent" in fields:
        return text_part(at(fields, "guardContent", "text", "text"))
    if isinstance(cited := at(fields, "citationsContent", "content"), list):
        return text_part("".join(word(at(block, "text")) for block in cited))
    for name in ("image", "video", "audio", "document"):
        if at(fields, name, "source") is not None:
            return media_part(name)
    return None


def payload(fields: Fields) -> Fields:
    """An event of InvokeModel's stream holds the model's own chunk, as bytes of JSON."""
    return (
        fields_of(parsed(at(fields, "chunk", "bytes"))) or fields if "chunk" in fields else fields
    )


def counts(fields: Fields) -> Fields:
    """Token counts that are outside an object of usage."""
    if _METRICS in fields:
        return fields_of(fields[_METRICS])
    if "generation_token_count" in fields:
        return fields
    if "inputTextTokenCount" in fields:
        return {**fields, "outputTokenCount": at(fields, "results", 0, "tokenCount")}
    headers = fields_of(at(fields, "ResponseMetadata", "HTTPHeaders"))
    return {name: headers[header] for header, name in _HEADERS.items() if header in headers}


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    if at(fields, "output", "message", "role") is not None:
        return [Thread(at(fields, "output", "message"), ASSISTANT)]
    if (text := _model_text(fields)) is not None:
        return [Said(ASSISTANT, text)]
    if "body" in fields and ("modelId" in fields or "contentType" in fields):
        # A reply's body is a stream, which only the app may read.
        return [body] if isinstance(body := parsed(fields["body"]), dict) else []
    return [] if "ResponseMetadata" in fields and "stream" in fields else None


def request(fields: Fields) -> list[Any] | None:
    """Titan's and Llama's."""
    if "inputText" in fields or ("prompt" in fields and "max_gen_len" in fields):
        return [Said(USER, first(fields, "inputText", "prompt"))]
    return None


def _model_text(fields: Fields) -> Any:
    """Llama's, Titan's, Mistral's and Cohere's."""
    if "generation" in fields and "stop_reason" in fields:
        return fields["generation"]
    if "inputTextTokenCount" in fields:
        return at(fields, "results", 0, "outputText") or fields.get("outputText")
    if "stop_reason" in (output := fields_of(at(fields, "outputs", 0))):
        return output.get("text")
    return fields.get("text") if "generation_id" in fields and "finish_reason" in fields else None


def pieces(fields: Fields, kind: str) -> list[Piece] | None:
    if event := fields_of(fields.get("contentBlockDelta")):
        delta = fields_of(event.get("delta"))
        if "toolUse" in delta:
            fragment = at(delta, "toolUse", "input")
            return [call_piece(event.get("contentBlockIndex"), fragment=fragment)]
        thought = at(delta, "reasoningContent", "text")
        return text_piece(delta.get("text")) + text_piece(thought, REASONING)
    if event := fields_of(fields.get("contentBlockStart")):
        use = fields_of(at(event, "start", "toolUse"))
        slot = event.get("contentBlockIndex")
        return [call_piece(slot, use.get("toolUseId"), use.get("name"))] if use else []
    if (text := _model_text(fields)) is not None:
        return text_piece(text)
    is_event = any(name in fields for name in ("messageStart", "contentBlockStop", "messageStop"))
    is_usage = at(fields, "metadata", "usage", "inputTokens") is not None
    return [] if is_event or is_usage else None
