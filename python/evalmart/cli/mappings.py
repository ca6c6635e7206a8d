"""`--map FIELD=COLUMN`."""

from collections.abc import Iterable

from evalmart.errors import InputError


def column_map(pairs: Iterable[str], example: str = "input=question") -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        field, is_pair, column = pair.partition("=")
        field = field.strip()
        if not is_pair or not column.strip():
            raise InputError(f"--map takes FIELD=COLUMN, such as {example}, not {pair!r}.")
        if columns.setdefault(field, column) != column:
            raise InputError(f"--map gives {field} two columns: {columns[field]!r} and {column!r}.")
    return columns
