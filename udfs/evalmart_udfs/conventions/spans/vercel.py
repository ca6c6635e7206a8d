"""The Vercel AI SDK's telemetry, from version 3 on."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, parsed, word
from evalmart_udfs.conventions.messages import ASSISTANT, REASONING, SYSTEM, USER, text_part
from evalmart_udfs.conventions.providers import messages_in
from evalmart_udfs.conventions.spans.content import (
    EMBEDDING,
    GENERATION,
    TOOL,
    Content,
    Events,
    Facts,
    decoded,
)

PREFIXES = ("ai.operationId",)
# By the last word of the operation. The spans around these only repeat their tokens.
_TYPES = {"doGenerate": GENERATION, "doStream": GENERATION, "doEmbed": EMBEDDING, "toolCall": TOOL}
_COUNTS = {
    "prompt": ("inputTokens", "promptTokens", "tokens"),
    "cached": ("inputTokenDetails.cacheReadTokens", "cachedInputTokens"),
    "cache_write": ("inputTokenDetails.cacheWriteTokens",),
    "completion": ("outputTokens", "completionTokens"),
    "reasoning": ("outputTokenDetails.reasoningTokens", "reasoningTokens"),
    "total": ("totalTokens",),
}
_COUNT_KEYS = {count: [f"ai.usage.{name}" for name in names] for count, names in _COUNTS.items()}
_METADATA = "ai.telemetry.metadata."


def facts(attributes: Fields) -> Facts:
    return Facts(
        span_type=_TYPES.get(word(attributes.get("ai.operationId")).rpartition(".")[2]),
        model=first(attributes, "ai.response.model", "ai.model.id"),
        counts=_counts(attributes),
        session_id=first(attributes, _METADATA + "sessionId", _METADATA + "session_id"),
        user_id=first(attributes, _METADATA + "userId", _METADATA + "user_id"),
    )


def _counts(attributes: Fields) -> dict[str, Any]:
    counts = {name: first(attributes, *keys) for name, keys in _COUNT_KEYS.items()}
    is_anthropics = word(attributes.get("ai.model.provider")).startswith("anthropic")
    if is_anthropics and "ai.usage.inputTokenDetails.noCacheTokens" not in attributes:
        # Before version 6, its cache is in neither the input nor the total.
        own = fields_of(at(parsed(attributes.get("ai.response.providerMetadata")), "anthropic"))
        counts["cached"] = counts["cached"] or own.get("cacheReadInputTokens")
        counts["cache_write"] = counts["cache_write"] or own.get("cacheCreationInputTokens")
        counts |= {"total": None, "is_cache_beside": True}
    return counts


def content(attributes: Fields, events: Events) -> Content:
    prompt = fields_of(parsed(attributes.get("ai.prompt")))
    thread = attributes.get("ai.prompt.messages") or first(prompt, "messages", "prompt")
    text = first(attributes, "ai.response.text", "ai.result.text") or None
    text = text or first(attributes, "ai.response.object", "ai.result.object")
    thought = word(attributes.get("ai.response.reasoning"))
    calls = items_of(parsed(first(attributes, "ai.response.toolCalls", "ai.result.toolCalls")))
    parts = [text_part(thought, REASONING)] if thought else []
    reply = {"content": [*parts, word(text)], "tool_calls": calls}
    return Content(
        asked=messages_in(prompt.get("system"), SYSTEM) + messages_in(thread, USER),
        answered=messages_in(reply, ASSISTANT) if text or thought or calls else (),
        given=first(attributes, "ai.toolCall.args", "ai.toolCall.input"),
        returned=decoded(first(attributes, "ai.toolCall.result", "ai.toolCall.output")),
        tool_name=attributes.get("ai.toolCall.name"),
        tool_call_id=attributes.get("ai.toolCall.id"),
    )
