"""Runs side by side, from the published tables."""

from collections.abc import Mapping
from typing import Any

from evalmart.datasets.rows import rows_of
from evalmart.warehouses.protocol import Warehouse


def read_leaderboard(warehouse: Warehouse, **equal_to: str | None) -> list[dict[str, Any]]:
    """Rows of `evalmart__runs`, oldest first, each with its `metrics` by a name that is unique."""
    filters = {column: value for column, value in equal_to.items() if value is not None}
    runs = "evalmart__runs where " + (" and ".join(f"{name} = ?" for name in filters) or "true")
    params = list(filters.values())
    rows = rows_of(warehouse.query(f"select * from {runs} order by app_name, created_at", params))
    metrics = warehouse.query(
        f"select * from evalmart__run_metrics where run_id in (select run_id from {runs}) "
        "order by metric_name, source in ('judge', 'rule') desc, source, "
        "judge_name is distinct from 'jury', judge_name, metric_version",
        params,
    )
    by_run: dict[str, dict[str, Any]] = {row["run_id"]: {} for row in rows}
    for metric in without_single_raters(rows_of(metrics)):
        named = by_run.setdefault(metric["run_id"], {})
        name = metric["metric_name"]
        if metric["source"] == "human":
            name += " (human)"
        for detail in ("judge_name", "metric_version"):
            if name in named:
                name += f" ({metric[detail]})"
        named[name] = metric
    return [{**row, "metrics": by_run[row["run_id"]]} for row in rows]


def without_single_raters(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where people's ratings have a pooled row, the rows by rater are left to SQL."""
    rated = [row for row in rows if row["source"] == "human"]
    pooled = {(row["run_id"], row["metric_name"]) for row in rated if row["judge_name"] is None}
    return [
        row
        for row in rows
        if row["source"] != "human"
        or row["judge_name"] is None
        or (row["run_id"], row["metric_name"]) not in pooled
    ]


def failures(metric: Mapping[str, Any]) -> str:
    """What must stand beside a mean, such as "9 of 10 failed". Empty if nothing failed."""
    pending = metric["pending_count"]
    counts = {"failed": metric["failed_count"] - pending, "not scored": pending}
    total = metric["scored_count"] + metric["failed_count"] + metric["inapplicable_count"]
    return ", ".join(f"{count:,} of {total:,} {word}" for word, count in counts.items() if count)


def mean_with_counts(metric: dict[str, Any] | None) -> str:
    """A mean never stands alone when some of its scores are missing."""
    if metric is None:
        return ""
    mean = "no score" if metric["mean_score"] is None else f"{metric['mean_score']:.2f}"
    if metric.get("is_label"):
        mean = f"{metric['scored_count']:,} labelled"
    elif metric["unscored_count"]:
        mean += f" ({metric['scored_count']}/{metric['scored_count'] + metric['unscored_count']})"
    return ", ".join(filter(None, [mean, failures(metric)]))
