"""What the providers' files hand to the readers of values and of streams."""

from typing import Any, NamedTuple

from evalmart_udfs.conventions.fields import json_text, word
from evalmart_udfs.conventions.media import without_media
from evalmart_udfs.conventions.messages import ASSISTANT, TEXT, TOOL_CALL, Part


class Said(NamedTuple):
    """A message whose content is yet to be read: text, blocks, parts or a list of these."""

    role: str
    content: Any
    name: Any = None


class Thread(NamedTuple):
    """A value that is known to hold messages. Those that name no role have this one."""

    messages: Any
    role: str


class Piece(NamedTuple):
    """What a chunk adds. The pieces of one tool call share a `slot`."""

    part: Part
    slot: Any = None


def said_if_any(role: str, content: Any) -> list[Any]:
    return [] if content is None else [Said(role, content)]


def final_answer(value: Any) -> list[Any]:
    """An agent's result, which is text or a structured value."""
    if value is None:
        return []
    structured = None if isinstance(value, str) else value
    return [Said(ASSISTANT, Part(TEXT, without_media(json_text(value)), value=structured))]


def text_piece(text: Any, kind: str = TEXT) -> list[Piece]:
    return [Piece(Part(kind, text))] if (text := word(text)) else []


def call_piece(slot: Any, call_id: Any = None, name: Any = None, fragment: Any = None) -> Piece:
    """`fragment` is the next stretch of the arguments' JSON text, or all of them as an object."""
    whole = fragment if isinstance(fragment, dict) else None
    part = Part(TOOL_CALL, word(fragment), word(call_id) or None, word(name) or None, whole)
    return Piece(part, slot if isinstance(slot, (int, str)) else None)
