"""What a chat-completions response means: a reply, or which kind of failure."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from evalmart_udfs.conventions.usage import usage_in
from evalmart_udfs.jsontext import as_text
from evalmart_udfs.judges.messages import Reply

_FILTERED = re.compile(r"content.(?:filter|policy|management)|moderation|flagged|guardrail", re.I)
_NO_CREDIT = re.compile(
    r"insufficient.quota|credit balance|billing.hard.limit|(?:usage|spend(?:ing)?) limit", re.I
)
_THROTTLED = re.compile(r"throttl|rate.limit|too many requests|overloaded|try again later", re.I)
_TOO_LONG = re.compile(
    r"context.(?:length|size|window)|too many tokens|(?:prompt|input|string).{0,12}too.long|"
    r"max(?:imum)? (?:number of )?tokens.{0,20}exceeded|exceeds.{0,40}tokens|token limit",
    re.I,
)
_FULL_WINDOWS = {2**power + offset for power in range(11, 19) for offset in range(-4, 5)}
_AT_LEAST_A_TOKEN = re.compile(r"\w{1,16}")
_BAD_KEY = re.compile(r"api.key|unauthori[sz]ed|authentication", re.I)
_BAD_MODEL = re.compile(
    r"(?:unknown|invalid|unsupported|no such) model|model.not.found|"
    r"\bmodel\b.{0,80}(?:not found|not exist|unavailable|not available|not allowed)",
    re.I,
)


def failure_kind(http_status: int, error: str) -> str:
    """One of busy, key, credit, model, refused, too_long and rejected.

    The text matters as much as the code: Cortex answers 400 to throttling, to an unknown model
    and to a prompt that is too long.
    """
    if http_status == 401:
        return "key"
    if http_status == 402 or _NO_CREDIT.search(error):
        return "credit"
    if http_status in (408, 409, 425, 429) or _THROTTLED.search(error):
        return "busy"
    if http_status == 413 or _TOO_LONG.search(error):
        return "too_long"
    if http_status >= 500:
        return "busy"
    if _FILTERED.search(error):
        return "refused"
    if http_status in (403, 407) or _BAD_KEY.search(error):
        return "key"
    if http_status in (404, 405) or 300 <= http_status < 400 or _BAD_MODEL.search(error):
        return "model"
    return "rejected"


def error_text(body: str) -> str:
    """The message and code of an error body, or the body itself."""
    envelope = _decoded(body)
    error = envelope.get("error", envelope)
    if isinstance(error, dict) and error.get("message"):
        code = error.get("code") or error.get("type")
        named = [str(label) for label in (code, error.get("param")) if label]
        body = as_text(error["message"]) + (f" ({', '.join(named)})" if named else "")
    return " ".join(body[:10_000].split())


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks us to wait, or 0."""
    for name, unit in (("retry-after-ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time()
    except ValueError:
        return 0


def read_completion(body: str, prompt: str) -> Reply | None:
    """The reply in a successful response, or None if the body is no chat completion."""
    envelope = _decoded(body)
    choices = envelope.get("choices")
    choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
    message, finish = _mapping(choice.get("message")), choice.get("finish_reason")
    if finish == "error" or not (message or finish):
        return None
    usage = usage_in(envelope)
    prompt_tokens = usage.prompt_tokens
    status, error = "replied", None
    if message.get("refusal"):
        status, error = "refused", f"The judge declined: {as_text(message['refusal'])}"
    elif finish == "content_filter":
        status, error = "refused", "The provider's content filter withheld the reply."
    elif finish == "length":
        status, error = "truncated", "The judge reached its token limit before it had finished."
    elif prompt_tokens and _was_cut(prompt, prompt_tokens):
        status = "too_long"
        error = (
            f"The server read only {prompt_tokens} tokens of the prompt. Raise its context size."
        )
    return Reply.with_usage(status, _content(message), error, usage)


def _was_cut(prompt: str, prompt_tokens: int) -> bool:
    """Ollama drops what does not fit and says nothing, but then counts exactly one window."""
    return prompt_tokens in _FULL_WINDOWS and len(_AT_LEAST_A_TOKEN.findall(prompt)) > prompt_tokens


def _content(message: Mapping[str, Any]) -> str:
    """The visible answer. Reasoning, which servers send in other keys or parts, is left out."""
    content = message.get("content")
    if isinstance(content, list):
        parts = (part for part in map(_mapping, content) if part.get("type") == "text")
        content = "".join(as_text(part.get("text", "")) for part in parts)
    calls = message.get("tool_calls")
    functions = (
        [_mapping(call).get("function") for call in calls] if isinstance(calls, list) else []
    )
    pieces = [content, *(_mapping(function).get("arguments") for function in functions)]
    return "\n".join(as_text(piece) for piece in pieces if piece)


def _decoded(body: str) -> Mapping[str, Any]:
    try:
        return _mapping(json.loads(body))
    except (ValueError, RecursionError):
        return {}


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
