"""JSON text that every warehouse accepts."""

import json
import re
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
# Snowflake reads `[1,]`, and then spells the gap with a word that is not JSON.
_GAP = re.compile(r'("(?:[^"\\]++|\\.)*+")|undefined')


def to_json(value: object) -> str:
    """Encode `value`. Half a surrogate pair, which DuckDB refuses, becomes a question mark."""
    return _ENCODER.encode(value).encode(errors="replace").decode()


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else to_json(value)


def from_json(text: str) -> Any:
    """Decode JSON text that a warehouse wrote."""
    if "undefined" in text:
        text = _GAP.sub(lambda found: found[1] or "null", text)
    return json.loads(text)
