"""Turn a dataset's rows into the inputs of a run. This is the only rule for input ids."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from evalmart import tracing
from evalmart.attributes import DATASET_ROW
from evalmart.datasets.columns import find_column, match_column
from evalmart.datasets.dataset_spec import ANSWER_FIELDS, FIELDS
from evalmart.datasets.rows import Row, as_text, columns_of, rows_of
from evalmart.errors import InputError
from evalmart_udfs.conventions.documents import contexts_in

SOURCE_CALL_ID = "source_call_id"
# With no input id, the first of these that a row has gives it one.
_TEXT_FIELDS = ("input", "query_text", "output")


@dataclass(frozen=True)
class Example:
    """One input of a run. `fields` holds the mapped cells under their short names."""

    input_id: str
    fields: Mapping[str, Any]
    row: Mapping[str, Any]
    # The row's number in the dataset, from 1.
    number: int
    # The answer and the contexts can be long, and the record has them already.
    unstored_columns: Collection[str] = ()

    @property
    def key(self) -> tuple[str, str | None]:
        """What tells, on starting again, whether this row already has a record."""
        return self.input_id, as_text(self.fields.get("ground_truth_output"))

    def attributes(self) -> dict[str, Any]:
        """What the dataset says about the record, for its root span."""
        known = {
            FIELDS[name]: value if name == "retrieved_contexts" else as_text(value)
            for name, value in self.fields.items()
            if value is not None and name != "input_id"
        }
        row = {name: cell for name, cell in self.row.items() if name not in self.unstored_columns}
        return {**known, DATASET_ROW: tracing.to_jsonable(row)}


@dataclass(frozen=True)
class ColumnMap:
    """Which column holds each field, and so how rows become examples."""

    columns: Mapping[str, str]
    is_logged: bool
    # False if the user did not say what identifies a row. Only an `input_id` or `input` column
    # then does, or else the whole row, and no row is skipped or refused for an empty cell.
    is_declared: bool = True

    @staticmethod
    def declared(spec: Mapping[str, str], rows: Sequence[Row], *, is_logged: bool) -> "ColumnMap":
        """The columns that `spec` names, and no others."""
        if not any(map(_has_content, rows)):
            raise InputError("The dataset is empty: it has no rows.")
        names = columns_of(rows)
        columns = {field: match_column(column, names) for field, column in spec.items()}
        if not is_logged and "query_text" in columns:
            columns.setdefault("input", columns["query_text"])
        return ColumnMap(columns, is_logged)

    @staticmethod
    def inferred(spec: Mapping[str, str], rows: Sequence[Row], *, is_logged: bool) -> "ColumnMap":
        """Also the columns that are named like a field, unless that would change a declared id."""
        declared = ColumnMap.declared(spec, rows, is_logged=is_logged).columns if spec else {}
        is_declared = any(field in spec for field in ("input_id", *_TEXT_FIELDS))
        fields = list(FIELDS) if is_logged else ["input", "input_id", "ground_truth_output"]
        if is_declared:
            taken = ("input_id",) if "input_id" in spec else ("input_id", "input", "query_text")
            fields = [field for field in fields if field not in taken]
        names = columns_of(rows)
        found = {field: find_column(field, names) for field in fields if field not in declared}
        columns = {field: column for field, column in found.items() if column}
        return ColumnMap({**columns, **declared}, is_logged, is_declared)

    def examples(self, rows: Sequence[Row]) -> list[Example]:
        """They are checked as a whole, so that a mistake writes nothing."""
        answers = {self.columns[field] for field in ANSWER_FIELDS if field in self.columns}
        unstored = answers if self.is_declared else ()
        names = columns_of(rows)
        not_asked = {*answers, *(find_column(n, names) for n in (*ANSWER_FIELDS, SOURCE_CALL_ID))}
        examples = []
        numbers: dict[str, int] = {}
        # NaN and a missing key are empty cells too, whatever form the rows came in.
        tidy_rows = rows_of(rows) if self.is_declared else rows
        for number, (row, tidy) in enumerate(zip(rows, tidy_rows, strict=True), 1):
            if self.is_declared and not _has_content(tidy):
                continue
            fields = self._fields(tidy, number)
            input_id = (as_text(fields.get("input_id")) or "").strip()
            if input_id and numbers.setdefault(input_id, number) != number:
                raise InputError(
                    f"Duplicate input id {input_id!r} in rows {numbers[input_id]} and {number} of "
                    "the dataset. Make the ids unique, or give no column as input_id."
                )
            input_id = input_id or derive_input_id(self._asked(fields, row, not_asked))
            examples.append(Example(input_id, fields, row, number, unstored))
        return examples

    def _fields(self, row: Row, number: int) -> dict[str, Any]:
        fields = {field: row[column] for field, column in self.columns.items() if column in row}
        if self.is_declared and not self.is_logged and fields.get("input", "") is None:
            raise InputError(f"Row {number} of the dataset has no {self.columns['input']!r}.")
        if "retrieved_contexts" in fields:
            fields["retrieved_contexts"] = contexts_in(fields["retrieved_contexts"])
        if self.is_logged and fields.get("query_text") is None and "input" in fields:
            fields["query_text"] = fields["input"]
        return fields

    def _asked(self, fields: Mapping[str, Any], row: Row, not_asked: Collection[str | None]) -> Any:
        """What stands for the question. It must not depend on the app, so that runs pair."""
        for field in _TEXT_FIELDS if self.is_declared else ("input",):
            if fields.get(field) is not None:
                return fields[field]
        if self.is_declared and self.is_logged:
            return ""
        question = {name: cell for name, cell in row.items() if name not in not_asked} or row
        return orjson.dumps(tracing.to_jsonable(question), option=orjson.OPT_SORT_KEYS).decode()


def derive_input_id(value: Any) -> str:
    """The same in every run, and the same as `md5(input)` in the dbt models."""
    text = (as_text(value) or "").encode(errors="replace")
    return hashlib.md5(text, usedforsecurity=False).hexdigest()


def _has_content(row: Row) -> bool:
    return any(v.strip() if isinstance(v, str) else v is not None for v in row.values())
