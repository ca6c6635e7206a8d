"""People's ratings of records, as `score` events with the source `human`."""

import math
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evalmart import settings, tracing
from evalmart.attributes import ScoreAttributes
from evalmart.datasets.rows import rows_of
from evalmart.errors import InputError, NotFoundError
from evalmart.events import Event, EventType, new_event
from evalmart.records import event_queries
from evalmart.runs.config import check_name
from evalmart.scorers.results import as_number
from evalmart.scorers.score_targets import Target
from evalmart.warehouses import connect
from evalmart_udfs.errors import JudgeSetupError
from evalmart_udfs.metrics import BUILT_IN, resolve_metric
from evalmart_udfs.metrics.placeholders import spelling

ANONYMOUS = "anonymous"
_IDS_PER_QUERY = 10_000


@dataclass(frozen=True)
class Scale:
    """The lowest and the highest rating that people could give."""

    low: float
    high: float

    @staticmethod
    def of(ends: Sequence[float]) -> "Scale":
        found = [as_number(end) for end in ends] if isinstance(ends, list | tuple) else []
        finite = [end for end in found if end is not None and math.isfinite(end)]
        if not (len(found) == len(finite) == 2 and finite[0] < finite[1]):
            raise InputError(f"The scale must be (lowest, highest), such as (1, 5), not {ends!r}.")
        return Scale(*finite)

    def to_unit(self, rating: Any, option: str) -> float:
        """A rating from 0 to 1. True and False are the ends of any scale."""
        number = as_number(rating)
        if isinstance(number, bool):
            return float(number)
        if number is None or not math.isfinite(number):
            raise InputError(f"The score {rating!r} is not a number.")
        if not self.low <= number <= self.high:
            raise InputError(
                f"The score {number:g} is outside the scale {self.low:g} to {self.high:g}. "
                f"State the scale with {option}."
            )
        return (number - self.low) / (self.high - self.low)


def add_feedback(
    record_id: str,
    metric_name: str,
    score: float | bool,
    comment: str | None = None,
    rater: str | None = None,
    *,
    scale: tuple[float, float] = (0, 1),
    higher_is_better: bool | None = None,
    app_name: str | None = None,
) -> None:
    """Store a person's rating of a record. Their later rating of the same metric replaces it.

    `score` is on `scale`, and is stored from 0 to 1. The record is looked up, so that a wrong id
    is an error. Giving `app_name` skips that, and the call then returns without waiting.
    """
    check_name("record_id", record_id)
    check_name("metric_name", metric_name)
    unit = Scale.of(scale).to_unit(score, "scale=(lowest, highest)")
    target = Target(record_id, app_name) if app_name else find_records([record_id]).get(record_id)
    if target is None:
        raise NotFoundError(f"There is no record {record_id!r}.")
    name, direction = known_metric(metric_name)
    direction = direction if higher_is_better is None else bool(higher_is_better)
    tracing.emit(rating_event(target, name, unit, comment, rater, direction))


def known_metric(name: str) -> tuple[str, bool]:
    """The name as the judge spells it, so that the two are compared, and its direction."""
    name = unicodedata.normalize("NFKC", name).strip().rstrip(".")
    declared = settings.dbt_vars().get("evalmart_metrics") or {}
    alike = (known for known in (*declared, *BUILT_IN) if spelling(known) == spelling(name))
    try:
        metric = resolve_metric(next(alike, name), declared)
    except JudgeSetupError:
        return name, True
    return metric.name, metric.higher_is_better


def rating_event(
    target: Target, metric: str, score: float, comment: Any, rater: Any, higher_is_better: bool
) -> Event:
    attributes = {
        ScoreAttributes.SOURCE: "human",
        ScoreAttributes.JUDGE_NAME: ANONYMOUS if rater is None else str(rater).strip() or ANONYMOUS,
        ScoreAttributes.METRIC_NAME: metric,
        ScoreAttributes.SCORE: score,
        ScoreAttributes.STATUS: "scored",
        ScoreAttributes.HIGHER_IS_BETTER: higher_is_better,
        ScoreAttributes.EXPLANATION: None if comment is None else str(comment),
    }
    return new_event(
        EventType.SCORE,
        tracing.to_jsonable(metric),
        {key: tracing.to_jsonable(value) for key, value in attributes.items()},
        app_name=target.app_name,
        run_id=target.run_id,
        record_id=target.record_id,
    )


def find_records(record_ids: Collection[str]) -> dict[str, Target]:
    """Those of the records that exist: in the events, or else made from a table by dbt."""
    event_queries.catch_up()
    warehouse, found = connect(), {}
    columns = "select distinct record_id, app_name, run_id"
    for ids in chunks(record_ids):
        wanted = f"record_id in ({event_queries.marks(ids)})"
        rows = event_queries.select(
            f"{columns} from evalmart__events where event_type = 'span' and {wanted}", ids
        )
        if len({row["record_id"] for row in rows}) < len(ids) and warehouse.is_built():
            rows += rows_of(
                warehouse.query(f"{columns} from evalmart__records where {wanted}", ids)
            )
        found.update({row["record_id"]: Target(**row) for row in rows})
    return found


def chunks(ids: Collection[str]) -> Iterator[list[str]]:
    distinct = sorted(set(ids))
    for start in range(0, len(distinct), _IDS_PER_QUERY):
        yield distinct[start : start + _IDS_PER_QUERY]
