"""The one reader of token counts, for the tracer, the judges and the attributes of spans.

Providers count cached input inside the prompt or beside it, and reasoning inside the completion or
beside it. Here both always end up inside.
"""

from itertools import product
from typing import Any, NamedTuple

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, parsed, word
from evalmart_udfs.conventions.providers import bedrock, cortex, langchain

# Each count's names: OpenAI's and its imitators', Anthropic's, LangChain's, Gemini's, Bedrock's and
# the frameworks'. A dot leads into an object of details.
_SPELLINGS = {
    "prompt": """prompt_tokens input_tokens prompt_token_count promptTokenCount inputTokens
        promptTokens inputTokenCount inputTextTokenCount prompt_eval_count""",
    "tool_prompt": "tool_use_prompt_token_count toolUsePromptTokenCount",
    "completion": """completion_tokens output_tokens candidates_token_count candidatesTokenCount
        outputTokens completionTokens outputTokenCount generation_token_count eval_count""",
    "total": "total_tokens total_token_count totalTokenCount totalTokens",
    "cached": """prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens
        input_token_details.cache_read cache_read_input_tokens prompt_cache_hit_tokens
        cached_content_token_count cachedContentTokenCount cacheReadInputTokens
        cacheReadInputTokenCount cachedInputTokens inputTokenDetails.cacheReadTokens
        cache_read_tokens cached_tokens""",
    "cache_write": """prompt_tokens_details.cache_write_tokens cache_creation_input_tokens
        input_tokens_details.cache_write_tokens prompt_tokens_details.cache_creation_tokens
        input_token_details.cache_creation cacheWriteInputTokens cacheWriteInputTokenCount
        inputTokenDetails.cacheWriteTokens cache_write_tokens""",
    "reasoning": """completion_tokens_details.reasoning_tokens reasoning_tokens
        output_tokens_details.reasoning_tokens output_token_details.reasoning thoughts_token_count
        thoughtsTokenCount reasoningTokens outputTokenDetails.reasoningTokens""",
}
_COUNTS = {name: count for count, names in _SPELLINGS.items() for name in names.split()}
_DETAILS = {name.partition(".")[0] for name in _COUNTS if "." in name}
# Anthropic's and Bedrock's names. A gateway that adds them to `prompt_tokens` has counted them in.
_CACHE_BESIDE = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cacheReadInputTokens",
    "cacheWriteInputTokens",
    "cacheReadInputTokenCount",
    "cacheWriteInputTokenCount",
)
_CACHE_INSIDE = ("prompt_tokens", "input_tokens_details", "input_token_details")
_USAGE_FIELDS = ("usage", "usage_metadata", "usageMetadata", "token_usage")
_MODEL_FIELDS = ("model", "model_name", "model_version", "modelVersion", "model_id")
# Where a stream's event or a framework's message keeps the reply, or what it knows of it.
_HOLDERS = ("response", "message", "metadata", "response_metadata", "llm_output", "raw", "_meta")


class Usage(NamedTuple):
    """None is a count that was not reported."""

    # With cache reads and writes.
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    # With reasoning.
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    total_tokens: int | None = None


def usage_from_counts(
    *,
    prompt: Any = None,
    completion: Any = None,
    total: Any = None,
    cached: Any = None,
    cache_write: Any = None,
    reasoning: Any = None,
    is_cache_beside: bool = False,
    is_reasoning_beside: bool = False,
) -> Usage:
    """Settle what is inside and what is beside. Whatever is not a count is taken as unreported.

    A part that is larger than its whole is beside it. Otherwise the total decides, and without a
    total the flags, which say what the source is known to do.
    """
    prompt, completion, total = _count(prompt), _count(completion), _count(total)
    cached, cache_write, reasoning = _count(cached), _count(cache_write), _count(reasoning)
    cache, thought = (cached or 0) + (cache_write or 0), reasoning or 0
    more_prompt = cache if is_cache_beside else 0
    more_completion = thought if is_reasoning_beside else 0
    if prompt is not None and total is not None and total >= prompt + (completion or 0):
        gap = total - prompt - (completion or 0)
        ways = product((0, cache, cache_write or 0), (thought, 0))
        # Gemini's OpenAI endpoint shows reasoning in the total alone, and bills it as output.
        unexplained = cache if cache <= gap and (is_cache_beside or cache > prompt) else 0
        more_prompt = next((more for more, other in ways if more + other == gap), unexplained)
        more_completion = gap - more_prompt
    if prompt is not None:
        prompt += cache if cache > prompt + more_prompt else more_prompt
    if completion is not None or more_completion:
        completion = completion or 0
        completion += thought if thought > completion + more_completion else more_completion
    if prompt is not None and completion is not None:
        total = prompt + completion
    return Usage(prompt, cached, cache_write, completion, reasoning, total)


def usage_in(reply: Any) -> Usage:
    """The usage of a whole reply, given as a client's object, as data or as JSON text."""
    meter = UsageMeter()
    meter.read(reply)
    return meter.usage


class UsageMeter:
    """Reads a reply, or each chunk of a stream. It never raises."""

    __slots__ = ("_counts", "_earlier", "_reply_id", "is_cortex", "model")

    def __init__(self) -> None:
        self.model: str | None = None
        self.is_cortex = False
        self._counts: dict[str, Any] = {}
        self._earlier: Usage | None = None
        self._reply_id = ""

    @property
    def is_empty(self) -> bool:
        return not (self._counts or self._earlier or self.model)

    @property
    def usage(self) -> Usage:
        if not self._counts:
            return self._earlier or Usage()
        counts = dict(self._counts)
        if tool_prompt := counts.pop("tool_prompt", 0):
            counts["prompt"] = counts.get("prompt", 0) + tool_prompt
        latest = usage_from_counts(**counts)
        pairs = zip(self._earlier or Usage(), latest, strict=True)
        return Usage(*(b if a is None else a + (b or 0) for a, b in pairs))

    def read(self, reply: Any) -> None:
        if type(reply) is str and not (reply.lstrip()[:1] == "{" and _names_counts(reply)):
            return
        try:
            self._read(reply)
        except Exception:
            # Only an object that fails when it is looked at comes here, and it has no counts.
            return

    def _read(self, reply: Any) -> None:
        reply = langchain.streamed_message(cortex.only_cell(reply))
        fields = langchain.constructed(bedrock.payload(fields_of(parsed(reply))))
        if not fields:
            return
        self.is_cortex = self.is_cortex or cortex.is_reply(fields)
        # Nearly every chunk of a chat stream only goes on with the reply.
        is_same = self._reply_id and word(fields.get("id")) == self._reply_id
        if is_same and self.model and first(fields, *_USAGE_FIELDS, "x_groq") is None:
            return
        inner = (fields_of(fields[name]) for name in _HOLDERS if name in fields)
        holders = [fields, *inner]
        usages = [fields_of(first(holder, *_USAGE_FIELDS)) for holder in holders]
        usage = next(filter(None, usages), None) or _loose_counts(fields)
        self._notice_next_reply(fields, has_usage=bool(usage))
        models = (word(first(holder, *_MODEL_FIELDS)) for holder in holders)
        self.model = next(filter(None, models), self.model)
        # LangChain's chunks are made to be added up. Every provider's own are running totals.
        is_increment = word(fields.get("type")) == "AIMessageChunk"
        for name, count in _counts_in(usage).items():
            before = self._counts.get(name, count * 0)
            self._counts[name] = before + count if is_increment else max(before, count)

    def _notice_next_reply(self, fields: Fields, has_usage: bool) -> None:
        """One stream may pass on several replies, as an agent's loop does."""
        reply_id = word(fields.get("id")) if items_of(fields.get("choices")) else ""
        is_next = word(fields.get("type")) in ("message_start", "response.created")
        is_next = is_next or "messageStart" in fields
        # Some gateways give each chunk an id of its own, with running totals in all of them.
        is_next = is_next or (not has_usage and reply_id not in ("", self._reply_id))
        if is_next and self._counts:
            self._earlier, self._counts = self.usage, {}
        self._reply_id = reply_id or self._reply_id


def _names_counts(text: str) -> bool:
    """A model's own answer may be JSON too, with a `model` of another kind in it."""
    return any(f'{name}"' in text for name in (*_USAGE_FIELDS, "_count", "TokenCount"))


def _loose_counts(fields: Fields) -> Fields:
    """Ollama and some of Bedrock's models keep their counts outside any object of usage."""
    if "eval_count" in fields:
        return fields
    return bedrock.counts(fields) or fields_of(at(fields, "x_groq", "usage"))


def _counts_in(usage: Fields) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name, value in usage.items():
        inner = fields_of(value).items() if name in _DETAILS else ()
        for path, reported in [(f"{name}.{key}", item) for key, item in inner] or [(name, value)]:
            if path in _COUNTS and (count := _count(reported)) is not None:
                counts[_COUNTS[path]] = max(count, counts.get(_COUNTS[path], 0))
    if first(usage, *_CACHE_BESIDE) is not None and first(usage, *_CACHE_INSIDE) is None:
        counts["is_cache_beside"] = True
    if first(usage, "thoughts_token_count", "thoughtsTokenCount") is not None:
        counts["is_reasoning_beside"] = True
    return counts


def _count(value: Any) -> int | None:
    """Exporters also write counts as `12.0` and as `"12"`."""
    if type(value) is str and len(value) < 16 and value.isascii() and value.isdecimal():
        return int(value)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole and 0 <= value < 2**53 else None
