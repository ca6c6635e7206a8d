"""Column names and context cells, as people type them and as other tools write them."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from evalmart.errors import InputError, unknown
from evalmart_udfs.metrics.placeholders import spelling

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# How NumPy prints an array. Read as Python, its strings would be joined into one.
_STRINGS_WITHOUT_COMMAS = re.compile(rf"\[\s*+(?:(?:{_STRING})\s*+)++\]")


def folded(name: object) -> str:
    """A name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def repeated(names: Iterable[str]) -> str | None:
    """The first name that comes twice, if any."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def match_column(name: str, columns: Iterable[str]) -> str:
    """The column called `name`: exactly, or else ignoring letter case and stray spaces."""
    columns = list(columns)
    if name in columns:
        return name
    matches = [column for column in columns if folded(column) == folded(name)]
    if not matches:
        raise unknown("column", name, columns)
    if len(matches) > 1:
        raise InputError(
            f"Column {name!r} could be {' or '.join(map(repr, matches))}. Spell it exactly. "
            f"The columns are: {', '.join(map(repr, columns))}."
        )
    return matches[0]


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The column that a name stands for, if any: `expected_answer` finds "Expected Answer"."""
    if folded(name) in map(folded, columns):
        return match_column(name, columns)
    alike = [column for column in columns if spelling(column) == spelling(name)]
    return alike[0] if len(alike) == 1 else None


def as_contexts(cell: Any) -> list[str] | None:
    """The retrieved contexts in a cell, or None if it is empty.

    The cell is a list or an array, one of those written out as JSON or by Python, or one text.
    """
    if _is_missing(cell):
        return None
    if isinstance(cell, str):
        if not cell.strip():
            return None
        items = _written_list(cell.strip())
    else:
        items = cell.tolist() if hasattr(cell, "tolist") else cell
    if not isinstance(items, list | tuple):
        items = [cell]
    return [_as_text(item) for item in items if not _is_missing(item)]


def _written_list(text: str) -> Any:
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    if _STRINGS_WITHOUT_COMMAS.fullmatch(text):
        text = f"[{','.join(re.findall(_STRING, text))}]"
    try:
        # Prose in brackets may hold a backslash, which the compiler warns about.
        with warnings.catch_warnings(action="ignore"):
            items = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    # "[1], [2]" is a tuple to Python and "[...]" a list, but both are prose.
    return items if isinstance(items, list) and ... not in items else None


def _is_missing(value: Any) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _as_text(item: Any) -> str:
    if isinstance(item, dict | list | tuple):
        return json.dumps(item, ensure_ascii=False, default=str)
    return str(item)
