"""Cells within cells, which a dotted path such as `info.task.actions` names."""

from collections.abc import Mapping, Sequence
from typing import Any

from evalmart.datasets.columns import folded, match_column
from evalmart.datasets.rows import Row, columns_of
from evalmart.errors import InputError
from evalmart_udfs.conventions.fields import parsed

_MISSING = object()


def match_path(name: str, rows: Sequence[Row]) -> str:
    """The column called `name`, or else a path that some row has, as the rows spell it."""
    columns = columns_of(rows)
    if "." not in name or folded(name) in map(folded, columns):
        return match_column(name, columns)
    heads = [name[:n] for n, letter in enumerate(name) if letter == "."]
    head = next((h for h in reversed(heads) if folded(h) in map(folded, columns)), name)
    path = match_column(head, columns)
    values = [row.get(path) for row in rows]
    for step in name[len(head) + 1 :].split("."):
        keys = columns_of(one for one in map(_opened, values) if isinstance(one, Mapping))
        step = step.strip()
        step = next((k for k in (step, *keys) if k in keys and folded(k) == folded(step)), step)
        values = [found for value in values if (found := _inside(value, step)) is not _MISSING]
        if not values:
            holds = f"It holds: {', '.join(map(repr, keys))}." if keys else "It holds no objects."
            raise InputError(f"Unknown column {name!r}: no row has {step!r} in {path!r}. {holds}")
        path += f".{step}"
    return path


def cell_at(row: Row, path: str) -> Any:
    """The cell of a result of `match_path`. None where this row lacks it."""
    if path in row:
        return row[path]
    head = max((name for name in row if path.startswith(f"{name}.")), key=len, default=None)
    if head is None:
        return None
    value = row[head]
    for step in path[len(head) + 1 :].split("."):
        value = _inside(value, step)
    return None if value is _MISSING else value


def _inside(value: Any, step: str) -> Any:
    value = _opened(value)
    if isinstance(value, Mapping):
        return value.get(step, _MISSING)
    if isinstance(value, list | tuple) and step.removeprefix("-").isdecimal():
        return value[int(step)] if -len(value) <= int(step) < len(value) else _MISSING
    return _MISSING


def _opened(value: Any) -> Any:
    """A CSV file holds objects as JSON text, and a data frame holds lists as arrays."""
    return value.tolist() if hasattr(value, "tolist") else parsed(value)
