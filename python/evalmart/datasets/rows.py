"""Rows as dicts, and their cells as text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson

from evalmart import tracing
from evalmart.errors import InputError

Row = dict[str, Any]


def rows_of(dataset: Any) -> list[Row]:
    """The rows of a pandas or Snowpark DataFrame or a list of dicts. Empty cells become None."""
    import pandas as pd

    if hasattr(dataset, "to_pandas"):
        dataset = dataset.to_pandas()
    if isinstance(dataset, Sequence) and all(isinstance(row, Mapping) for row in dataset):
        dataset = pd.DataFrame(list(dataset), dtype=object)
    if not isinstance(dataset, pd.DataFrame):
        kind = type(dataset).__name__
        raise InputError(f"A dataset must be a DataFrame or a list of dicts, not a {kind}.")
    names = [str(name) for name in dataset.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The dataset has more than one column named {repeated[0]!r}.")
    cells = dataset.astype(object).where(dataset.notna(), None).to_numpy().tolist()
    return [dict(zip(names, row, strict=True)) for row in cells]


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    # pandas turns whole numbers into floats as soon as one cell of the column is empty.
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    plain = tracing.to_jsonable(value)
    return plain if isinstance(plain, str) else orjson.dumps(plain).decode()


def copied(value: Any) -> Any:
    """An app that appends to its messages must not change the next trial, or a scorer's row."""
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if type(value) is list else value
