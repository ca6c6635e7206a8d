"""Which of a record's own values an SQL expression names. The warehouse evaluates it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from evalmart_udfs.errors import JudgeSetupError
from evalmart_udfs.metrics.placeholders import spelling

_TOKEN = re.compile(
    r"""'(?:[^']|'')*+'|\$\$.*?\$\$|--[^\n]*+|/\*.*?\*/|"(?P<quoted>(?:[^"]|"")++)\""""
    r"|(?P<word>[^\W\d]\w*+)(?P<call>\s*+\()?|(?P<end>;)",
    re.DOTALL,
)
# No zero leads, so that a postcode stays text.
_NUMERAL = re.compile(r"-?(?:0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)


def check_expression(expression: Any) -> None:
    """Refuse what the warehouse would take, though it is no expression about one record."""
    if not isinstance(expression, str) or not expression.strip():
        raise JudgeSetupError(
            'sql must be an expression in quotes, such as "length(output) < 500".'
        )
    for token in _TOKEN.finditer(expression):
        if token["end"]:
            raise JudgeSetupError("sql must be one expression, with no semicolon.")
        if token["call"] and token["word"].lower() == "over":
            raise JudgeSetupError("sql is about one record, so it cannot use a window function.")


@lru_cache(maxsize=256)
def names_in(expression: str) -> tuple[str, ...]:
    """What could be a column: a bare word in lower case, or a quoted name with its quotes."""
    names = (
        token[0] if token["quoted"] else token["word"].lower()
        for token in _TOKEN.finditer(expression)
        if token["quoted"] or (token["word"] and not token["call"])
    )
    return tuple(dict.fromkeys(names))


def named_values(expression: str, objects: Mapping[str, Any]) -> list[list[str]]:
    """[name, object, key, type] for each key of these objects that the expression names."""
    names = names_in(expression)
    return [
        [name, column, key, _type_of(value)]
        for column, values in objects.items()
        if isinstance(values, Mapping)
        for key, value in values.items()
        for name in (spelling(key), '"' + key.replace('"', '""') + '"')
        if name in names
    ]


def _type_of(value: Any) -> str:
    """A cell of a CSV file is text even where it spells a number, which is `bigint text`."""
    if isinstance(value, str):
        numeral = _NUMERAL.fullmatch(value)
        return "varchar" if not numeral else "double text" if numeral[1] else "bigint text"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "bigint" if isinstance(value, int) and abs(value) < 2**63 else "double"
    return "null" if value is None else "varchar"
