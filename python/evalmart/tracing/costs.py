"""A model call's usage as attributes of its span."""

from typing import Any

from evalmart.attributes import SpanAttributes
from evalmart.tracing import readers
from evalmart.tracing.encoding import to_jsonable

_COST = SpanAttributes.COST


def cost_attributes(meter: "readers.usage.UsageMeter", asked_for: object) -> dict[str, Any]:
    """`asked_for` is the call's `model` argument, for a reply that names no model."""
    if meter.is_empty:
        return {}
    usage = meter.usage
    model = to_jsonable(meter.model) or (asked_for if isinstance(asked_for, str) else None)
    found = {
        _COST.MODEL: f"cortex/{model}" if model and meter.is_cortex else model,
        _COST.NUM_PROMPT_TOKENS: usage.prompt_tokens,
        _COST.NUM_CACHED_TOKENS: usage.cached_tokens,
        _COST.NUM_CACHE_WRITE_TOKENS: usage.cache_write_tokens,
        _COST.NUM_COMPLETION_TOKENS: usage.completion_tokens,
        _COST.NUM_TOKENS: usage.total_tokens,
    }
    return {key: value for key, value in found.items() if value is not None}
