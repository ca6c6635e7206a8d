"""Look into a value alike whether it is a dictionary, a client's object or JSON text."""

import json
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from types import MappingProxyType, MemberDescriptorType
from typing import Any

Fields = Mapping[str, Any]

_NO_FIELDS: Fields = MappingProxyType({})
_SCALARS = (str, int, float, bytes, list, tuple, type, type(None))
_MAX_JSON_CHARACTERS = 32_000_000
_OPENINGS = (("{", "["), (b"{", b"["))
_MAX_DEPTH = 32
_MAX_VALUES = 100_000


def fields_of(value: Any) -> Fields:
    """Stored fields only: a property or `__getattr__` of the app's could do anything."""
    kind = type(value)
    if issubclass(kind, dict):
        return value if kind is dict else dict(dict.items(value))
    if issubclass(kind, _SCALARS):
        return _NO_FIELDS
    if kind is MappingProxyType:
        return value  # type: ignore[no-any-return]
    try:
        stored: dict[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        stored = {}
    if hasattr(kind, "__pydantic_fields__"):
        extra = _slot(value, "__pydantic_extra__")
        return {**stored, **extra} if extra else stored
    names = getattr(kind, "__dataclass_fields__", ())
    return stored or {name: _slot(value, name) for name in names}


def _slot(value: Any, name: str) -> Any:
    if isinstance(slot := getattr(type(value), name, None), MemberDescriptorType):
        with suppress(AttributeError):
            return slot.__get__(value)
    return None


def at(value: Any, *path: str | int) -> Any:
    """What is at the end of a path of names and positions, or None."""
    for step in path:
        if value is None:
            break
        if isinstance(step, str):
            value = fields_of(value).get(step)
        else:
            items = items_of(value)
            value = items[step] if -len(items) <= step < len(items) else None
    return value


def first(fields: Fields, *names: str) -> Any:
    """The first of these fields that is set. Clients' objects hold None for the others."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def items_of(value: Any) -> list[Any] | tuple[Any, ...]:
    return value if isinstance(value, (list, tuple)) else ()


def word(value: Any) -> str:
    """A text or an enumeration's text, and "" for anything else."""
    if type(value) is str:
        return value
    if isinstance(value, Enum):
        value = value.value
    return str.__str__(value) if isinstance(value, str) else ""


def parsed(value: Any) -> Any:
    """The object or array that JSON text spells. Anything else is returned as it is."""
    is_text = isinstance(value, (str, bytes)) and len(value) <= _MAX_JSON_CHARACTERS
    if is_text and value[:40].lstrip().startswith(_OPENINGS[isinstance(value, bytes)]):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def plain(value: Any) -> Any:
    """A copy that JSON can hold, of bounded depth and size."""
    room = _MAX_VALUES

    def copy(value: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if room < 0 or depth > _MAX_DEPTH:
            return "<truncated>"
        if isinstance(value, Enum):
            return copy(value.value, depth + 1)
        if isinstance(value, float):
            return value if value - value == 0 else str(value)
        if value is None or isinstance(value, (str, int)):
            return value
        if isinstance(value, (list, tuple)):
            return [copy(item, depth + 1) for item in value[: room + 1]]
        if isinstance(value, dict):
            return {str(key): copy(item, depth + 1) for key, item in value.items() if room >= 0}
        if type(value).__module__ in ("datetime", "decimal", "uuid"):
            return str(value)
        public = {key: item for key, item in fields_of(value).items() if key[:1] != "_"}
        return copy(public, depth + 1) if public else f"<{type(value).__name__}>"

    return copy(value, 0)


def json_text(value: Any) -> str:
    """Text as it is, and anything else as compact JSON."""
    if isinstance(value, str):
        return word(value)
    return json.dumps(plain(value), ensure_ascii=False, separators=(",", ":"))
