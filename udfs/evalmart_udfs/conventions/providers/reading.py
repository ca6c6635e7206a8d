"""Tell what a value is, and read the messages in it. Nothing here raises."""

from typing import Any, NamedTuple

from evalmart_udfs.conventions.fields import Fields, fields_of, first, items_of, parsed, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    SYSTEM,
    TOOL,
    USER,
    Message,
    Part,
    answer_in,
    question_in,
    role_named,
    text_part,
)
from evalmart_udfs.conventions.providers import (
    agents,
    bedrock,
    cortex,
    frameworks,
    gemini,
    langchain,
    openai,
)
from evalmart_udfs.conventions.providers.contents import (
    CONTENT_FIELDS,
    blocks_of,
    message_of,
    said_in,
    typed_parts,
)
from evalmart_udfs.conventions.providers.entries import Said, Thread, said_if_any
from evalmart_udfs.conventions.providers.reprs import is_description

# It holds the text that was looked for.
RECOGNISED = "recognised"
# A provider's or a framework's value without that text. It must not be judged as it is.
WRAPPER = "wrapper"
# Text, or a function's own data, which is its own question or answer.
PLAIN = "plain"

_UNWRAPPERS = (
    langchain.unwrap,
    cortex.unwrap,
    openai.unwrap,
    frameworks.unwrap,
    agents.unwrap,
    gemini.unwrap,
    bedrock.unwrap,
)
_MAX_DEPTH = 16
_MAX_STEPS = 200_000
_CUT = "<truncated>"


class Reading(NamedTuple):
    kind: str
    messages: tuple[Message, ...] = ()
    # The question or the answer, whichever was looked for. It is set if the kind is RECOGNISED.
    text: str | None = None


def read(value: Any, role: str = ASSISTANT) -> Reading:
    """Read what a call returned or, with the role USER, what it was given."""
    try:
        messages = _Reader(role).messages(value, None, 0)
    except _UnreadableError:
        return Reading(WRAPPER)
    except Exception:
        # An object that fails when it is looked at is no provider's.
        return Reading(PLAIN)
    if messages is None:
        return Reading(PLAIN)
    text = question_in(messages) if role == USER else answer_in(messages)
    return Reading(WRAPPER if text is None else RECOGNISED, tuple(messages), text)


def messages_in(value: Any, role: str) -> list[Message]:
    """Read a value that is known to be messages. Bare text, and those with no role, get `role`."""
    try:
        return _Reader(role).messages(value, role, 0) or []
    except Exception:
        return []


def parts_in(content: Any) -> tuple[Part, ...]:
    """Read one message's content: text, a block, or a list of blocks, perhaps as JSON text."""
    try:
        blocks = typed_parts(items_of(parsed(content)), is_content=True)
        return message_of(said_in({"content": blocks or content}, ASSISTANT)).parts
    except Exception:
        return ()


class _UnreadableError(Exception):
    """A conversation was cut short or is too large, so its last turn is not known."""


class _Reader:
    """`role` is set inside a value that is known to hold messages. None means none were found."""

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted
        self._steps = 0

    def messages(self, value: Any, role: str | None, depth: int) -> list[Message] | None:
        self._steps += len(blocks_of(value.content)) if isinstance(value, Said) else 1
        if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            if role or self._steps > _MAX_STEPS:
                raise _UnreadableError
            return None
        if isinstance(value, Said):
            return [message_of(value)]
        if isinstance(value, Thread):
            return self.messages(value.messages, value.role, depth + 1)
        if isinstance(value, str):
            return self._text(word(value), role, depth)
        if isinstance(value, (list, tuple)):
            return self._list(value, role, depth)
        fields = langchain.constructed(fields_of(value))
        return self._fields(fields, role, depth) if fields else None

    def _text(self, text: str, role: str | None, depth: int) -> list[Message] | None:
        data = parsed(text)
        if data is not text:
            if (found := self.messages(data, role, depth + 1)) is not None:
                return found
        elif is_description(text):
            return []
        return [message_of(Said(role, text))] if role else None

    def _list(self, items: Any, role: str | None, depth: int) -> list[Message] | None:
        if not items:
            return [] if role else None
        is_pair = len(items) == 2 and isinstance(items[1], (str, list))
        if is_pair and (role or depth) and (speaker := role_named(items[0])):
            return [message_of(Said(speaker, items[1]))]
        if (parts := typed_parts(items, bool(role))) is not None and self._unwrap(
            fields_of(items[0])
        ) is None:
            return [message_of(Said(role or self._wanted, parts))]
        found: list[Message] | None = None
        for item in items:
            if found is not None and word(item) == _CUT:
                raise _UnreadableError
            if (more := self.messages(item, role, depth + 1)) is not None:
                found = more if found is None else found.__iadd__(more)
            elif not (role or (found and _is_foreign_entry(fields_of(item)))):
                return None
        return found

    def _fields(self, fields: Fields, role: str | None, depth: int) -> list[Message] | None:
        if message := _bare_message(fields):
            return [message]
        entries = self._unwrap(fields)
        if entries is None and any(name in fields for name in CONTENT_FIELDS):
            # Anthropic's replies and the Responses API's items say that they are messages.
            is_reply = word(fields.get("type")) == "message" or {"model", "usage"} <= fields.keys()
            unnamed = role or (ASSISTANT if is_reply else None)
            named = role_named(fields.get("role"))
            # A role of the app's own, such as "critic", is neither the user nor the assistant.
            if speaker := named or (role and word(fields.get("role"))) or unnamed:
                entries = [said_in(fields, speaker)]
        if entries is None and fields.get("messages") is not None:
            return self._state(fields, role, depth)
        if entries is None and (self._wanted == USER or role == USER):
            entries = _request(fields)
        if entries is None and role and fields_of(fields.get("message")):
            entries = [Thread(fields["message"], role)]
        if entries is not None:
            return self._all(entries, depth)
        states = agents.inner_states(fields)
        return self._list(states, None, depth + 1) if states else None

    def _unwrap(self, fields: Fields) -> list[Any] | None:
        kind = word(fields.get("type"))
        for unwrap in _UNWRAPPERS:
            if (entries := unwrap(fields, kind)) is not None:
                return entries
        return None

    def _state(self, fields: Fields, role: str | None, depth: int) -> list[Message] | None:
        """A chat request or a graph's state."""
        thread = fields["messages"]
        found = self.messages(thread, None, depth + 1)
        is_given = self._wanted == USER and (len(fields) == 1 or "model" in fields)
        if found is None and (role or is_given or _holds_a_message(thread)):
            # LangGraph takes bare texts as the user's.
            found = self.messages(thread, USER, depth + 1)
        if found is None:
            return None
        if _CUT in fields:
            raise _UnreadableError
        before = said_if_any(SYSTEM, first(fields, "system", "instructions"))
        after = agents.named_answer(fields) if self._wanted == ASSISTANT else []
        if self._wanted == USER and not (found and found[-1].role == USER):
            after = agents.named_question(fields)
        return self._all(before, depth) + found + self._all(after, depth)

    def _all(self, entries: list[Any], depth: int) -> list[Message]:
        return [m for entry in entries for m in self.messages(entry, None, depth + 1) or ()]


def _bare_message(fields: Fields) -> Message | None:
    """Most of a long conversation is a role and a text, which no provider need be asked about."""
    text, role = word(fields.get("content")), role_named(fields.get("role"))
    if len(fields) != 2 or role in (None, TOOL) or text[:1] in ("", "["):
        return None
    return Message(str(role), (text_part(text),))


def _request(fields: Fields) -> list[Any] | None:
    return gemini.request(fields) or bedrock.request(fields) or openai.request(fields)


def _is_foreign_entry(fields: Fields) -> bool:
    """Among messages: an item of a newer API, or a speaker of the app's own."""
    return "type" in fields or "role" in fields


def _holds_a_message(thread: Any) -> bool:
    entries = (langchain.constructed(fields_of(entry)) for entry in blocks_of(thread))
    return any("content" in entry and role_named(first(entry, "role", "type")) for entry in entries)
