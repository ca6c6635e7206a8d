"""Query the events table as it is now, with no build."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from evalmart import tracing
from evalmart.datasets.rows import rows_of
from evalmart.errors import WarehouseError
from evalmart.warehouses import connect
from evalmart.warehouses.builds import SYNC_SECONDS

# A foreign trace has no marked root, so its outermost span stands for the record.
IS_RECORD = "(is_root or parent_span_id is null)"
# What records/fields.py reads of a span.
SPAN_COLUMNS = (
    "event_id, span_id, parent_span_id, is_root, start_timestamp, timestamp, record, "
    "record_attributes"
)


def catch_up() -> None:
    """Make what this process has written readable."""
    if not (tracing.flush(SYNC_SECONDS) and connect().sync(SYNC_SECONDS)):
        raise WarehouseError(
            f"This process's events were not stored within {SYNC_SECONDS} seconds, so an answer "
            "would leave them out. They are kept. The log says why; try again."
        )


def select(sql: str, params: Sequence[Any] = ()) -> list[dict[str, Any]]:
    """The rows of a query on `evalmart__events`, with its JSON objects parsed."""
    frame = connect().query_events(sql, list(params))
    rows = rows_of(frame)
    for column in {"record", "record_attributes"} & set(frame.columns):
        for row in rows:
            row[column] = orjson.loads(row[column])
    return rows


def text_at(column: str, key: str) -> str:
    """SQL for one of our own keys in a JSON column, as text."""
    if connect().dialect == "snowflake":
        return f"cast({column}['{key}'] as varchar)"
    return f"json_extract_string({column}, '$.\"{key}\"')"


def marks(values: Sequence[Any]) -> str:
    """The inside of an `in (...)` list. With no values it matches nothing."""
    return ", ".join("?" * len(values)) or "null"


def utc(moment: Any) -> datetime:
    return datetime.fromisoformat(moment.isoformat()).replace(tzinfo=UTC)


def error_of(span: Mapping[str, Any]) -> str | None:
    """What the status of a span's row says went wrong, if anything did."""
    record = span["record"]
    is_error = record.get("status") == "STATUS_CODE_ERROR"
    return (record.get("status_message") or "Error") if is_error else None


def span_and_inner(record_id: str, span_id: str) -> list[Mapping[str, Any]]:
    """The rows of one span and of the spans below it, oldest first."""
    rows = select(
        f"select {SPAN_COLUMNS} from evalmart__events "
        "where event_type = 'span' and record_id = ? order by start_timestamp, timestamp desc",
        [record_id],
    )
    inside: dict[str, Mapping[str, Any]] = {
        r["span_id"]: r for r in rows if r["span_id"] == span_id
    }
    for row in rows:
        if row["parent_span_id"] == span_id or row["parent_span_id"] in inside:
            inside[row["span_id"]] = row
    return list(inside.values())
