"""A value as the text that a record holds of it."""

import json
import re
from decimal import Decimal
from typing import Any

_STRING_OR_EXPONENT = re.compile(r'"(?:[^"\\]|\\.)*+"|\d[\d.]*+e[+-]\d++')
_ESCAPE = re.compile(r"\\(?:u(00..)|.)")


def stored_text(value: Any) -> str:
    """Text as it is, and data as DuckDB writes JSON.

    A verdict is kept under the text that was judged, so SQL and Python must agree on every byte.
    """
    if isinstance(value, str):
        return value
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    may_differ = "e-" in text or "e+" in text or "\\u" in text
    return _STRING_OR_EXPONENT.sub(_respelt, text) if may_differ else text


def _respelt(found: re.Match[str]) -> str:
    token = found[0]
    if token.startswith('"'):
        return _ESCAPE.sub(
            lambda escape: f"\\u{escape[1].upper()}" if escape[1] else escape[0], token
        )
    digits, _, exponent = token.partition("e")
    if not -7 < int(exponent) < 21:
        return f"{digits}e{int(exponent)}"
    written = f"{Decimal(token):f}"
    return written if "." in written else f"{written}.0"
