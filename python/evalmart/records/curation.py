"""`Dataset`: test cases collected from rows, files and the records of an application."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import orjson

from evalmart.attributes import DATASET_ROW, SpanAttributes
from evalmart.datasets.dataset_log import SOURCE_RECORD_ID
from evalmart.datasets.dataset_spec import with_short_keys
from evalmart.datasets.examples import SOURCE_CALL_ID, ColumnMap, derive_input_id
from evalmart.datasets.rows import Row, as_text, rows_of
from evalmart.datasets.saved import SavedDataset
from evalmart.datasets.sources import read_rows
from evalmart.errors import InputError, NotFoundError
from evalmart.records import event_queries
from evalmart.records.fields import record_fields, root_of
from evalmart.warehouses import connect

_IDS_PER_QUERY = 1000
_TRUTH = "ground_truth_output"


class _Record(NamedTuple):
    app_name: str
    input_id: str | None
    input: Any
    ground_truth_output: Any
    # The dataset's row and the function's arguments, with which the app can be called again.
    columns: Mapping[str, Any]


class Dataset(SavedDataset):
    """A saved dataset. Each change makes the next version, from 1, and needs no build.

    Give it, or the text `"name@3"`, wherever a dataset is taken. It belongs to one application:
    `app_name`, or else that of its first records, or else the collection.
    """

    def add(self, rows: Any, dataset_spec: Mapping[str, str] | None = None) -> int:
        """Add rows, replacing those with the same input ids, and return the new version.

        `rows` is anything that `Evaluation` takes as a dataset. `dataset_spec` maps fields to
        columns; the mapped cells are then also stored under the fields' names.
        """
        spec = with_short_keys(dataset_spec or {})
        given, _ = read_rows([rows] if isinstance(rows, Mapping) else rows, list(spec.values()))
        by_id: dict[str, tuple[int, Row]] = {}
        for example in ColumnMap.inferred(spec, given, is_logged=False).examples(given):
            fields = {name: cell for name, cell in example.fields.items() if cell is not None}
            row = {**example.row, **fields, "input_id": example.input_id}
            if SOURCE_CALL_ID in row:
                row.setdefault(SOURCE_RECORD_ID, row[SOURCE_CALL_ID])
            first, held = by_id.setdefault(example.input_id, (example.number, row))
            if held is not row and as_text(held) != as_text(row):
                raise InputError(
                    f"Rows {first} and {example.number} have the same input and differ otherwise. "
                    "Give each an input_id."
                )
        return self._set([row for _, row in by_id.values()])

    def add_records(self, record_ids: str | Sequence[str], expected: Any = None) -> int:
        """Add what these records were asked, and return the new version.

        `expected` is the right answer: one text for all, a list in the order of the ids, or a
        dict by record id. Without it a row keeps the one that it has. An app's own answer is
        never taken for the expected one.
        """
        ids = [record_ids] if isinstance(record_ids, str) else list(record_ids)
        answers, records = _by_record(ids, expected), _find_records(ids)
        rows: dict[str, Row] = {}
        corrected: set[str] = set()
        for record_id in ids:
            record = records[record_id]
            if record.input is None:
                raise InputError(f"Record {record_id!r} has no input that could be asked again.")
            input_id = record.input_id or derive_input_id(record.input)
            row = {"input_id": input_id, "input": record.input, SOURCE_RECORD_ID: record_id}
            row |= {name: cell for name, cell in record.columns.items() if name not in row}
            if (answer := answers.get(record_id)) is not None:
                row[_TRUTH] = answer
            elif record.ground_truth_output is not None:
                row[_TRUTH] = record.ground_truth_output
            if record_id in answers or input_id not in corrected:
                rows[input_id] = row
            if record_id in answers:
                corrected.add(input_id)

        def merge(held: Row, new: Row) -> Row:
            is_kept = _TRUTH in held and new["input_id"] not in corrected
            return {**held, **new, **({_TRUTH: held[_TRUTH]} if is_kept else {})}

        return self._set(list(rows.values()), [records[one].app_name for one in ids], merge)


def _by_record(ids: Sequence[str], expected: Any) -> dict[str, Any]:
    if isinstance(expected, Mapping):
        if stray := [key for key in expected if key not in ids]:
            raise InputError(f"`expected` names {stray[0]!r}, which is not among the records.")
        answers = dict(expected)
    elif isinstance(expected, list | tuple):
        if len(expected) != len(ids):
            raise InputError(f"There are {len(ids)} records and {len(expected)} expected answers.")
        answers = dict(zip(ids, expected, strict=True))
    else:
        answers = dict.fromkeys(ids, expected)
    return {record_id: answer for record_id, answer in answers.items() if answer is not None}


def _find_records(ids: Sequence[str]) -> dict[str, _Record]:
    """From their spans, which needs no build. Rows of tables have none, and are in the marts."""
    event_queries.catch_up()
    found: dict[str, _Record] = {}
    for read in (_from_spans, _from_marts):
        missing = iter([one for one in dict.fromkeys(ids) if one not in found])
        while some := list(islice(missing, _IDS_PER_QUERY)):
            found |= read(some)
    if absent := [one for one in ids if one not in found]:
        raise NotFoundError(f"There is no record {absent[0]!r}. Nothing was added.")
    return found


def _from_spans(ids: Sequence[str]) -> dict[str, _Record]:
    spans: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in event_queries.select(
        f"select record_id, app_name, {event_queries.SPAN_COLUMNS} from evalmart__events "
        f"where event_type = 'span' and record_id in ({event_queries.marks(ids)})",
        ids,
    ):
        spans[row["record_id"]][row["event_id"]] = row
    records = {}
    for record_id, by_event in spans.items():
        inside = list(by_event.values())
        root, fields = root_of(inside), record_fields(inside)
        attributes = root["record_attributes"]
        records[record_id] = _Record(
            root["app_name"],
            attributes.get(SpanAttributes.INPUT_ID),
            fields["input"],
            fields.get(_TRUTH),
            {**fields["inputs"], **attributes.get(DATASET_ROW, {})},
        )
    return records


def _from_marts(ids: Sequence[str]) -> dict[str, _Record]:
    if not connect().is_built():
        return {}
    frame = connect().query(
        f"select record_id, app_name, input_id, input, {_TRUTH}, dataset_row "
        f"from evalmart__records where record_id in ({event_queries.marks(ids)})",
        ids,
    )
    return {
        record_id: _Record(app_name, input_id, asked, truth, orjson.loads(carried or "{}"))
        for record_id, app_name, input_id, asked, truth, carried in map(dict.values, rows_of(frame))
    }
