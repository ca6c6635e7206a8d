"""People's ratings as they stand now, and the form with which they give one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import orjson

from evalmart.attributes import ScoreAttributes
from evalmart.datasets.rows import Row, rows_of
from evalmart.errors import WarehouseError
from evalmart.feedback.ratings import REMOVED, rating_key
from evalmart.viewer import formats
from evalmart.viewer.tables import Sql, Tables, among, identical
from evalmart.viewer.traced_json import parsed

# A build reads its events when it begins, and notes the time when it ends.
_LONGEST_BUILD = timedelta(hours=6)
_MOST_STEPS = 10
_WORDS = ("Not at all", "Slightly", "Mostly", "Fully")
_COLUMNS = {
    "metric_name": ScoreAttributes.METRIC_NAME,
    "source": ScoreAttributes.SOURCE,
    "judge_name": ScoreAttributes.JUDGE_NAME,
    "score": ScoreAttributes.SCORE,
    "label": ScoreAttributes.LABEL,
    "status": ScoreAttributes.STATUS,
    "higher_is_better": ScoreAttributes.HIGHER_IS_BETTER,
    "explanation": ScoreAttributes.EXPLANATION,
    "is_sampled": ScoreAttributes.IS_SAMPLED,
}
_BLANK = {"metric_version": None, "details": None, "is_unit_scale": True, "is_earlier": False}


class Option(NamedTuple):
    # The form's field, `rating` or `label`, and what it sends.
    field: str
    value: str
    words: str
    # The key that chooses it.
    key: str
    is_chosen: bool = False


@dataclass(frozen=True)
class RatingForm:
    """With no `metric_name` the person names one. `own` is their rating so far."""

    metric_name: str | None
    options: list[Option]
    # What `rating` is out of.
    top: int
    own: Row | None
    definition: Row | None


def ratings_now(tables: Tables, record_ids: Sequence[str]) -> list[Row]:
    """The tables' ratings, with those given since the last build. The latest comes first.

    They are rows of `evalmart__scores`, with `is_built` to tell the two apart.
    """
    query = "select * from evalmart__scores where source = 'human' and"
    built = tables.rows(query + among("record_id", record_ids))
    latest = {_key(row): {**_BLANK, **row, "is_built": True} for row in built}
    for row in _recent(tables, record_ids):
        held = latest.get(_key(row))
        if not (held and held["scored_at"] and held["scored_at"] >= row["scored_at"]):
            names = {name: held[name] for name in ("metric_name", "judge_name")} if held else {}
            latest[_key(row)] = {**_BLANK, **row, **names, "is_built": False}
    standing = [row for row in latest.values() if row["status"] != REMOVED]
    return sorted(standing, key=lambda row: str(row["scored_at"] or ""), reverse=True)


def _key(row: Row) -> tuple[str, str, str]:
    return row["record_id"], *rating_key(row["metric_name"], row["judge_name"])


def _recent(tables: Tables, record_ids: Sequence[str]) -> list[Row]:
    query = Sql("select record_id, timestamp, record_attributes from evalmart__events")
    query += "where event_type = 'score' and" + among("record_id", record_ids)
    if built_at := tables.built_at():
        query += Sql("and timestamp > cast(? as timestamp)", str(built_at - _LONGEST_BUILD))
    events = []
    with suppress(WarehouseError):  # A role that may not read events cannot have written any.
        query += "order by timestamp, event_id"
        events = rows_of(tables.warehouse.query_events(query.text, query.values))
    rows = []
    for event in events:
        attributes = orjson.loads(event["record_attributes"])
        row = {column: attributes.get(name) for column, name in _COLUMNS.items()}
        if row["source"] == "human" and isinstance(row["metric_name"], str):
            at = event["timestamp"].replace(tzinfo=None)
            rows.append({**row, "record_id": event["record_id"], "scored_at": at})
    return rows


def own_ratings(ratings: Sequence[Row], rater: str | None, metric: str | None = None) -> list[Row]:
    """Those by `rater`: of one metric, or of all."""
    return [
        row
        for row in ratings
        if rater and _key(row)[1:] == rating_key(metric or row["metric_name"], rater)
    ]


def definition_of(tables: Tables, score: Row) -> Row | None:
    """The row of `evalmart__metrics` for a score or for a run's mean."""
    names = ("app_name", "metric_name", "source", "judge_name", "metric_version")
    query = "select * from evalmart__metrics where" + identical({n: score[n] for n in names})
    return tables.first(query)


def rating_form(metric_name: str | None, definition: Row | None, own: Row | None) -> RatingForm:
    """People choose from what the judge chose from, so that the two can agree exactly."""
    options, top = _options(definition or {})
    if own and own["label"] is not None:
        options = [o._replace(is_chosen=o.value == own["label"]) for o in options]
        options = [o for o in options if o.field == "label"]
        kept = Option("label", own["label"], own["label"], "", True)
    elif own and own["score"] is not None:
        given = own["score"] * top
        options = [
            o._replace(is_chosen=o.field == "rating" and abs(float(o.value) - given) < 1e-9)
            for o in options
        ]
        kept = Option("rating", repr(given), f"Keep {formats.score(own['score'])}", "", True)
    else:
        return RatingForm(metric_name, options, top, own, definition)
    # A rating from a file or from Python may be on another scale.
    if not any(option.is_chosen for option in options):
        options.append(kept)
    return RatingForm(metric_name, options, top, own, definition)


def _options(definition: Row) -> tuple[list[Option], int]:
    def key(number: int) -> str:
        return str(number) if 0 <= number <= 9 else ""

    if labels := parsed(definition.get("labels")):
        return [Option("label", name, name, key(n)) for n, name in enumerate(labels, 1)], 1
    if choices := parsed(definition.get("choices")):
        numbered = enumerate(choices, 1)
        return [Option("rating", repr(score), name, key(n)) for n, (name, score) in numbered], 1
    low, high = definition.get("scale_low") or 0, definition.get("scale_high") or 0
    is_stepped = float(low).is_integer() and float(high).is_integer()
    if is_stepped and 0 < high - low <= _MOST_STEPS and (low, high) != (0, 3):
        steps = range(int(low), int(high) + 1)
        options = [
            Option("rating", str(n - steps[0]), "" if key(n) else str(n), key(n)) for n in steps
        ]
        return options, len(steps) - 1
    return [Option("rating", str(n), words, key(n)) for n, words in enumerate(_WORDS)], 3
