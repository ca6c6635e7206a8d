"""OpenInference, which flattens lists of objects into numbered keys."""

from collections.abc import Sequence
from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, parsed, word
from evalmart_udfs.conventions.messages import ASSISTANT, USER, Message, answer_in, question_in
from evalmart_udfs.conventions.providers import messages_in, read
from evalmart_udfs.conventions.spans.content import (
    EMBEDDING,
    GENERATION,
    RETRIEVAL,
    UNKNOWN,
    Content,
    Events,
    Facts,
    in_order,
    numbered,
)

_KIND = "openinference.span.kind"
PREFIXES = (_KIND, "llm.")
_TYPES = {"llm": GENERATION, "retriever": RETRIEVAL, "embedding": EMBEDDING, "chain": UNKNOWN}
_COUNTS = {
    "prompt": "llm.token_count.prompt",
    "cached": "llm.token_count.prompt_details.cache_read",
    "cache_write": "llm.token_count.prompt_details.cache_write",
    "completion": "llm.token_count.completion",
    "reasoning": "llm.token_count.completion_details.reasoning",
    "total": "llm.token_count.total",
}


def facts(attributes: Fields) -> Facts:
    kind = word(attributes.get(_KIND)).lower()
    return Facts(
        span_type=_TYPES.get(kind, kind or None),
        model=first(attributes, "llm.model_name", "embedding.model_name"),
        counts={name: attributes.get(key) for name, key in _COUNTS.items()},
        cost=attributes.get("llm.cost.total"),
        session_id=attributes.get("session.id"),
        user_id=attributes.get("user.id"),
    )


def content(attributes: Fields, events: Events) -> Content:
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    asked = _messages(attributes, "llm.input_messages", USER)
    answered = _messages(attributes, "llm.output_messages", ASSISTANT)
    if word(attributes.get(_KIND)).upper() == "LLM":
        prompts = attributes.get("llm.prompts") or numbered(attributes, "llm.prompts")
        asked = asked or _completion(prompts, "prompt", USER)
        answered = answered or _completion(
            numbered(attributes, "llm.choices"), "completion", ASSISTANT
        )
    elif given is not None:
        # LangChain's chains list only the first message of their state.
        asked = []
    return Content(
        asked=_whole(asked, question_in(asked), given, USER),
        answered=_whole(answered, answer_in(answered), returned, ASSISTANT),
        given=given,
        returned=returned,
        documents=numbered(attributes, "retrieval.documents") or None,
        tool_name=attributes.get("tool.name"),
        tool_call_id=first(attributes, "tool.id", "tool_call.id"),
    )


def _whole(listed: list[Message], text: str | None, value: Any, role: str) -> Sequence[Message]:
    """The request or reply itself wins: a span keeps only so many keys, and lists every choice."""
    if not listed:
        return ()
    reading = read(value, role)
    return listed if reading.text in (None, text) else reading.messages


def _completion(entries: Any, holder: str, role: str) -> list[Message]:
    entry = at(entries, 0)
    return messages_in(word(entry) or at(entry, holder, "text"), role)


def _messages(attributes: Fields, key: str, role: str) -> list[Message]:
    entries = numbered(attributes, key) or in_order(parsed(attributes.get(key)))
    return messages_in([_message(entry) for entry in entries], role)


def _message(entry: Any) -> dict[str, Any]:
    fields = fields_of(at(entry, "message") or entry)
    blocks = [_block(fields_of(item)) for item in in_order(fields.get("contents"))]
    calls = [at(call, "tool_call") or call for call in in_order(fields.get("tool_calls"))]
    if name := fields.get("function_call_name"):
        calls.append({"name": name, "arguments": fields.get("function_call_arguments_json")})
    text = fields.get("content")
    # Some write the text under both keys, and some put it beside the blocks of other kinds.
    if text and blocks and not any(block["type"] == "text" for block in blocks):
        blocks.append({"type": "text", "text": text})
    is_text_alone = text and all(block["type"] == "text" for block in blocks)
    return {**fields, "content": text if is_text_alone else blocks, "tool_calls": calls}


def _block(item: Fields) -> dict[str, Any]:
    block = fields_of(item.get("message_content"))
    kind = word(block.get("type")) or "text"
    if kind in ("image", "audio", "video"):
        return {"type": "blob", "modality": kind}
    if kind in ("reasoning", "thinking"):
        return {"type": "reasoning", "content": block.get("text")}
    # A call is listed under `tool_calls` too.
    is_text = kind.endswith("text") and "text" in block
    return {"type": "text", "text": block["text"]} if is_text else {"type": None}
