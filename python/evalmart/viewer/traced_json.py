"""JSON in traced text, laid out for reading with every number as it was written."""

import json
from typing import Any, Self

import orjson


class _Written:
    text: str

    @classmethod
    def of(cls, text: str) -> Self:
        number = cls(text)  # type: ignore[call-arg]
        number.text = text
        return number


class _Whole(_Written, int):
    pass


class _Fraction(_Written, float):
    pass


def _whole(text: str) -> int:
    # Other readers take only a plain int for an id or a count.
    return int(text) if len(text) < 19 and text != "-0" else _Whole.of(text)


def parsed(value: Any) -> Any:
    """Tracers store objects and arrays as JSON text."""
    if not (isinstance(value, str) and value.lstrip()[:1] in ("{", "[")):
        return value
    try:
        # It refuses what could not be written again, such as half a surrogate pair.
        orjson.loads(value)
        return json.loads(value, parse_int=_whole, parse_float=_Fraction.of)
    except (ValueError, RecursionError):
        return value


def as_text(value: Any) -> str:
    """Text as it is, and anything else as indented JSON."""
    if isinstance(value, str):
        return value
    try:
        return orjson.dumps(_as_written(value), option=orjson.OPT_INDENT_2).decode()
    except (orjson.JSONEncodeError, RecursionError):
        return "(nested too deeply to show)"


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_written(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_written(item) for item in value]
    if isinstance(value, _Written) or type(value) is int:
        return orjson.Fragment(getattr(value, "text", None) or str(value))
    return value
