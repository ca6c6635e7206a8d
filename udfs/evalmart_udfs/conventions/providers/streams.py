"""Put a model's stream together again, as one message."""

from typing import Any

from evalmart_udfs.conventions.fields import fields_of, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    TEXT,
    TOOL_CALL,
    TOOL_RESULT,
    Message,
    Part,
    text_part,
    tool_call,
)
from evalmart_udfs.conventions.providers import (
    anthropic,
    bedrock,
    cortex,
    frameworks,
    gemini,
    langchain,
    openai,
    vercel,
)
from evalmart_udfs.conventions.providers.contents import block_parts
from evalmart_udfs.conventions.providers.entries import Piece
from evalmart_udfs.conventions.providers.reading import messages_in

_READERS = (
    langchain.pieces,
    anthropic.pieces,
    cortex.pieces,
    openai.pieces,
    gemini.pieces,
    bedrock.pieces,
    vercel.pieces,
    frameworks.pieces,
)
# What a part counts for besides its text, which bounds their number.
_PART_CHARACTERS = 100


class _Growing:
    __slots__ = ("fragments", "part")

    def __init__(self, part: Part) -> None:
        self.part, self.fragments = part, [part.text]

    def finished(self) -> Part:
        part, text = self.part, "".join(self.fragments)
        if part.type == TOOL_CALL:
            return tool_call(part.id, part.name, part.arguments or text)
        return text_part(text, part.type) if part.type in (TEXT, REASONING) else part


class StreamReader:
    """Keeps about `room` characters of text, and as many of everything else. It never raises."""

    def __init__(self, room: int = 1_000_000) -> None:
        self._parts: list[_Growing] = []
        self._calls: dict[Any, _Growing] = {}
        self._text_room = self._other_room = room

    def add(self, chunk: Any) -> bool:
        """False for a chunk that is neither text nor any provider's, which adds nothing."""
        try:
            if isinstance(chunk, str):
                self._add_text(word(chunk))
                return True
            pieces = _pieces(chunk)
            for part, slot in pieces or ():
                if part.type == TEXT:
                    self._add_text(part.text)
                elif self._other_room >= 0:
                    self._add_other(part, slot)
        except Exception:
            return False
        return pieces is not None

    def message(self) -> Message:
        return Message(ASSISTANT, tuple(part.finished() for part in self._parts))

    def _add_text(self, text: str) -> None:
        if text and self._text_room >= 0:
            text = text[: self._text_room + 1]
            self._text_room -= len(text)
            if self._parts and self._parts[-1].part.type == TEXT:
                self._parts[-1].fragments.append(text)
            else:
                self._parts.append(_Growing(Part(TEXT, text)))

    def _add_other(self, part: Part, slot: Any) -> None:
        self._other_room -= len(part.text) + 1
        growing = None
        if part.type == TOOL_CALL:
            growing = self._call_continued(part, slot)
        elif part.type == REASONING and self._parts and self._parts[-1].part.type == REASONING:
            growing = self._parts[-1]
        if growing is None:
            self._other_room -= _PART_CHARACTERS + len(str(part.arguments))
            self._parts.append(growing := _Growing(part))
        else:
            growing.fragments.append(part.text)
            known = growing.part
            if part.id or part.name or part.arguments:
                growing.part = known._replace(
                    id=known.id or part.id,
                    name=known.name or part.name,
                    arguments=part.arguments or known.arguments,
                )
        if part.type == TOOL_CALL:
            self._calls[slot] = growing

    def _call_continued(self, part: Part, slot: Any) -> _Growing | None:
        """Slots start again with each reply, and some servers give all calls the same one."""
        growing = self._calls.get(slot)
        if growing is None:
            return None
        known = growing.part
        is_new = part.id != known.id if part.id and known.id else bool(part.name and known.name)
        return None if is_new else growing


def _pieces(chunk: Any) -> list[Piece] | None:
    message = langchain.streamed_message(chunk)
    fields = langchain.constructed(bedrock.payload(fields_of(message)))
    kind = word(fields.get("type"))
    # The OpenAI Agents SDK passes on the model's events among its own.
    if kind in ("raw_response_event", "run_item_stream_event", "agent_updated_stream_event"):
        fields = fields_of(fields.get("data"))
        return openai.pieces(fields, word(fields.get("type"))) or []
    for read in _READERS if fields else ():
        if (pieces := read(fields, kind)) is not None:
            return pieces
    if message is not chunk:
        whole = messages_in(message, ASSISTANT)
        kept = (p for m in whole for p in m.parts if m.role == ASSISTANT or p.type == TOOL_RESULT)
        return [Piece(part) for part in kept]
    # An app may yield a whole tool call, or a typed block, between its texts.
    parts = block_parts(chunk) if kind or "function" in fields else None
    return [Piece(part) for part in parts] if parts and parts[0].type != "media" else None
