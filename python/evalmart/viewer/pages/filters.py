"""Which records a list holds: the conditions that an address puts on `evalmart__records`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from evalmart.viewer import formats
from evalmart.viewer.addresses import Address
from evalmart.viewer.tables import Sql, all_of, matching

# The parameters of the list's own form.
TYPED = ("q", "only", "score", "min", "max")
NO_VERSION = "no version"
# The records of a deleted run stay in their table, but no longer count.
IN_A_KEPT_RUN = "run_id in (select run_id from evalmart__runs)"
SHOWN = {"errors": "Errors", "caught": "Failed spans", "unscored": "Unscored"}


@dataclass(frozen=True)
class Narrowing:
    """A filter that a link set, such as a bar or a segment. The list says so, and can drop it."""

    words: str
    condition: Sql
    params: tuple[str, ...]


def having_scores(scores: Sql) -> Sql:
    return "record_id in (select record_id from evalmart__scores where" + scores + ")"


def typed_filters(
    address: Address, columns: Mapping[str, Sql], scores: Sql, has_spans: bool
) -> list[Sql]:
    """`columns` has the condition on scores for each key that `score` may name."""

    def in_failed_span(condition: Sql) -> Sql:
        query = "record_id in (select record_id from evalmart__spans where is_error and" + condition
        return query + ")" if has_spans else Sql("false")

    filters = []
    if text := (address.get("q") or "").strip():
        holds = " or ".join(f"contains(lower({c}), lower(?))" for c in ("input", "output", "error"))
        filters.append(
            Sql(f"record_id = ? or input_id = ? or session_id = ? or {holds} or", *[text] * 6)
            + in_failed_span(Sql("contains(lower(error), lower(?))", text))
        )
    only = address.choice("only", ["", *SHOWN])
    if only in ("errors", "caught"):
        filters.append(Sql("is_error") if only == "errors" else in_failed_span(Sql("true")))
    wanted = [Sql("status != 'scored'")] if only == "unscored" else []
    if (least := address.number("min")) is not None:
        wanted.append(Sql("score >= ?", least - _slack(least)))
    if (most := address.number("max")) is not None:
        wanted.append(Sql("score < ?", most + _slack(most)))
    if key := address.choice("score", ["", *columns]):
        wanted.append(columns[key])
    if wanted:
        filters.append(having_scores(all_of(scores, *wanted)))
    return filters


def _slack(bound: float) -> float:
    """People type what they see, so a bound takes in every score that is written as it is."""
    places = formats.places(bound)
    is_as_shown = bound != 0 and round(bound, places) == bound
    return 0.5 / 10**places if is_as_shown else 1e-12 * max(abs(bound), 1)


def traffic_filters(address: Address) -> list[Narrowing]:
    """What a point of Monitoring stands for."""
    found = []
    if day := address.day("day"):
        within = "started_at >= cast(? as timestamp) and started_at < cast(? as timestamp)"
        ends = str(day), f"{day} 23:59:59.999999" if day == day.max else str(day + timedelta(1))
        found.append(Narrowing(f"On {day}", Sql(within, *ends), ("day",)))
    if traffic := address.choice("traffic", ["", "live", "runs"]):
        words = "Live traffic" if traffic == "live" else "In runs"
        condition = Sql("run_id is null" if traffic == "live" else IN_A_KEPT_RUN)
        found.append(Narrowing(words, condition, ("traffic",)))
    if version := address.get("app_version"):
        condition = matching({"app_version": version})
        if version == NO_VERSION:
            condition += "or app_version is null"
        found.append(Narrowing(f"Version: {version}", condition, ("app_version",)))
    return found
