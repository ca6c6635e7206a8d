"""Why some of a run's records have no score."""

from dataclasses import dataclass, field

from evalmart.datasets.rows import Row
from evalmart.viewer.tables import Sql, Tables

_WAITING = ("pending", "retryable")
_NEXT_STEPS = {
    "budget": "The last build reached its limit on judge calls or cost. The next one goes on.",
    "retryable": "The next build tries again.",
}
_UNASKED = "The next run of evalmart build judges them. The viewer never does."


@dataclass
class Gap:
    status: str
    cause: str
    # The judge refused, so no build will help until someone puts that right.
    is_blocked: bool
    # Each with its `metric_name`, `score_count` and `other_count`, which is of other causes.
    metrics: list[Row] = field(default_factory=list)


def gaps(tables: Tables, app_name: str, scores: Sql) -> list[Gap]:
    """Metrics share an entry only if they share the cause."""
    found = tables.rows(
        """select metric_name, judge_name, status, sum(score_count) as score_count,
            max_by(cause, score_count) as cause, sum(score_count) - max(score_count) as other_count
        from (
            select metric_name, judge_name, status, left(explanation, 300) as cause,
                count(*) as score_count
            from evalmart__scores where status != 'scored' and"""
        + scores
        + """group by metric_name, judge_name, status, left(explanation, 300)
        ) as causes
        group by metric_name, judge_name, status order by 4 desc, metric_name"""
    )
    is_waiting = any(row["status"] in _WAITING for row in found)
    query = Sql("select * from evalmart__judge_backlog where app_name = ?", app_name)
    backlog = tables.rows(query + "order by call_count desc") if is_waiting else []
    shown: dict[tuple[str, str, bool], Gap] = {}
    for row in found:
        cause = _wait(row, backlog) if row["status"] in _WAITING else (row["cause"] or "", False)
        shown.setdefault((row["status"], *cause), Gap(row["status"], *cause)).metrics.append(row)
    return list(shown.values())


def _wait(row: Row, backlog: list[Row]) -> tuple[str, bool]:
    own = [entry for entry in backlog if entry["judge_name"] == row["judge_name"]]
    if refusal := next(
        (e["error"] for e in own if e["error"] and e["reason"] != "retryable"), None
    ):
        return f"The judge {row['judge_name']} cannot be used: {refusal}", True
    if row["status"] == "retryable":
        return f"{row['cause']} {_NEXT_STEPS['retryable']}", False
    is_over_budget = any(entry["reason"] == "budget" for entry in own)
    return _NEXT_STEPS["budget"] if is_over_budget else _UNASKED, False
