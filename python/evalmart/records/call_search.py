"""Find calls that were traced earlier, also by this process a moment ago."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from evalmart.attributes import COLLECTION, SpanAttributes
from evalmart.errors import InputError, NotFoundError, unknown
from evalmart.records import event_queries
from evalmart.records.calls import Call
from evalmart.records.event_queries import IS_RECORD, marks, text_at
from evalmart.records.fields import arguments_of, input_of
from evalmart.records.stored_feedback import SCORE_COLUMNS, group_feedback
from evalmart.scorers.score_events import SCORER_NAME, SCORER_REF
from evalmart.scorers.scorer import REF_PREFIX

_CALL_ID = f"case when {IS_RECORD} then record_id else event_id end"
_SCORED_CALL_ID = "record_id || coalesce(parent_span_id, '')"
_SORT_FIELDS = {"started_at": "start_timestamp", "ended_at": "timestamp"}
_SPAN_COLUMNS = (
    "event_id, record_id, trace_id, span_id, parent_span_id, app_name, run_id, start_timestamp, "
    f"timestamp, record, record_attributes, {_CALL_ID} as call_id"
)

Names = str | Sequence[str]


def get_call(call_id: str, *, include_feedback: bool = False) -> Call:
    """The call with this id. For an outermost call that is its `record_id`."""
    calls = get_calls(filter={"call_ids": [call_id]}, include_feedback=include_feedback)
    if not calls:
        raise NotFoundError(f"There is no call {call_id!r}.")
    return calls[0]


def get_calls(
    *,
    filter: Mapping[str, Any] | None = None,
    scored_by: Names = (),
    include_feedback: bool = False,
    sort_by: Sequence[Mapping[str, str]] = (),
    limit: int | None = None,
    offset: int | None = None,
) -> list[Call]:
    """Calls, oldest first. Filters, order and paging are all applied by the warehouse.

    `filter` takes lists under `call_ids`, `trace_ids`, `op_names`, `app_names`, `run_ids` and
    `collections`; `trace_roots_only` and `is_error`; and the times `since` and `until`.
    `scored_by` holds scorers' names, for any version, or their `ref.uri()`. A call must match all.
    `sort_by` is, for example, `[{"field": "started_at", "direction": "desc"}]`.
    """
    for name, number in (("limit", limit), ("offset", offset)):
        if not (number is None or (type(number) is int and number >= 0)):
            raise InputError(f"`{name}` must be a whole number, 0 or more, not {number!r}.")
    tests = [_filter_test(key, value) for key, value in (filter or {}).items() if value is not None]
    tests += [_scorer_test(scorer) for scorer in _names(scored_by)]
    params = [param for _, values in tests for param in values]
    order = ", ".join([*(map(_sort_key, sort_by) if sort_by else ["start_timestamp"]), "event_id"])
    # The page is chosen from narrow columns, so that only its own text is read.
    page = f"""
        with page as (
            select distinct event_id, record_id, start_timestamp, timestamp from evalmart__events
            where {" and ".join(["event_type = 'span'", *(sql for sql, _ in tests)])}
            order by {order} limit {"null" if limit is None else limit} offset {offset or 0}
        )"""
    event_queries.catch_up()
    rows = event_queries.select(
        f"""{page} select {_SPAN_COLUMNS} from evalmart__events
        where event_type = 'span' and event_id in (select event_id from page) order by {order}""",
        params,
    )
    calls = [_call_from(row) for row in {row["event_id"]: row for row in rows}.values()]
    if include_feedback and calls:
        scores = event_queries.select(
            f"""{page} select {SCORE_COLUMNS} from evalmart__events
            where event_type = 'score' and record_id in (select record_id from page)""",
            params,
        )
        feedback = group_feedback(scores)
        for call in calls:
            call._feedback = feedback.get((call.record_id, call._target.span_id), [])
    return calls


@dataclass(frozen=True)
class Client:
    """`get_call`, and `get_calls` within one collection."""

    collection: str

    def get_call(self, call_id: str, *, include_feedback: bool = False) -> Call:
        """The call with this id."""
        return get_call(call_id, include_feedback=include_feedback)

    def get_calls(self, *, filter: Mapping[str, Any] | None = None, **options: Any) -> list[Call]:
        """This collection's calls. The arguments are those of `evalmart.get_calls`."""
        return get_calls(filter={"collections": self.collection, **(filter or {})}, **options)

    def flush(self) -> None:
        """Wait until everything that has ended is stored."""
        event_queries.catch_up()


def _filter_test(key: str, value: Any) -> tuple[str, list[Any]]:
    lists = {
        "call_ids": _CALL_ID,
        "trace_ids": "trace_id",
        "op_names": text_at("record", "name"),
        "app_names": "app_name",
        "run_ids": "run_id",
        "collections": text_at("resource_attributes", COLLECTION),
    }
    if key in lists:
        return f"{lists[key]} in ({marks(_names(value))})", _names(value)
    if key == "trace_roots_only":
        return (IS_RECORD if value else "true"), []
    if key == "is_error":
        status = f"coalesce({text_at('record', 'status')}, '')"
        return f"{status} {'=' if value else '!='} 'STATUS_CODE_ERROR'", []
    if key in ("since", "until"):
        test = f"start_timestamp {'>=' if key == 'since' else '<'} cast(? as timestamp)"
        return test, [_utc_text(key, value)]
    raise unknown("filter", key, [*lists, "trace_roots_only", "is_error", "since", "until"])


def _scorer_test(scorer: str) -> tuple[str, list[Any]]:
    key = SCORER_REF if scorer.startswith(REF_PREFIX) else SCORER_NAME
    test = f"""record_id || case when {IS_RECORD} then '' else span_id end in (
        select {_SCORED_CALL_ID} from evalmart__events
        where event_type = 'score' and {text_at("record_attributes", key)} = ?
    )"""
    return test, [scorer]


def _names(value: Any) -> list[str]:
    names = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if wrong := [name for name in names if not isinstance(name, str)]:
        raise InputError(f"Filters take names, ids and `ref.uri()` as text, not {wrong[0]!r}.")
    return names


def _utc_text(key: str, value: Any) -> str:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        raise InputError(f"`{key}` must be a datetime or ISO 8601 text, not {value!r}.") from None
    return str(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


def _sort_key(sort: Mapping[str, str]) -> str:
    name, direction = sort.get("field"), sort.get("direction", "asc")
    if name not in _SORT_FIELDS:
        raise unknown("sort field", name, _SORT_FIELDS)
    if direction not in ("asc", "desc"):
        raise unknown("sort direction", direction, ("asc", "desc"))
    return f"{_SORT_FIELDS[name]} {direction}"


def _call_from(row: Mapping[str, Any]) -> Call:
    record, attributes = row["record"], row["record_attributes"]
    if error := event_queries.error_of(row):
        attributes.setdefault(SpanAttributes.CALL.ERROR, error)
    inputs = arguments_of(attributes)
    # Logged answers and other libraries' spans have an input but no arguments.
    if not inputs and (given := input_of(attributes)) is not None:
        inputs = {"input": given}
    call = Call(
        id=row["call_id"],
        record_id=row["record_id"],
        trace_id=row["trace_id"],
        span_id=row["span_id"],
        parent_span_id=row["parent_span_id"],
        op_name=record.get("name"),
        app_name=row["app_name"],
        run_id=row["run_id"],
        started_at=event_queries.utc(row["start_timestamp"]),
        inputs=inputs,
        attributes=attributes,
    )
    call._end(event_queries.utc(row["timestamp"]))
    return call
