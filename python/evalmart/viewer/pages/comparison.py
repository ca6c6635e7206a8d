"""Two runs: their differences, and the inputs that changed."""

from typing import Any

from evalmart.datasets.rows import Row
from evalmart.errors import InputError
from evalmart.runs.leaderboard import without_single_raters
from evalmart.viewer import charts, formats
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.pairs import Pair
from evalmart.viewer.pages.runs import NEWEST_FIRST, find_run
from evalmart.viewer.tables import Sql, Tables, matching

INPUTS_PER_PAGE = 20
MOST_CHOICES = 500

_TONES = {"better": "good", "worse": "bad"}
# How each measure of the records themselves is named and written.
_MEASURES = {
    "latency_ms": ("Latency", formats.duration),
    "total_tokens": ("Tokens", formats.count),
    "cost_usd": ("Cost", formats.dollars),
    "error_rate": ("Error rate", formats.percent),
}


def comparison_page(tables: Tables, address: Address) -> dict[str, Any]:
    apps = tables.column(
        "select app_name from evalmart__applications where run_count > 1 order by updated_at desc"
    )
    baseline, candidate = _chosen_runs(tables, address, apps)
    if baseline is None or candidate is None:
        return {"template": "compare_nothing.html", "candidate": candidate}
    choices = tables.rows(
        "select run_id, run_name, app_version from evalmart__runs where"
        + matching({"app_name": candidate["app_name"]})
        + f"{NEWEST_FIRST} limit {MOST_CHOICES}"
    )
    choices = [*{run["run_id"]: run for run in (*choices, baseline, candidate)}.values()]
    pair = {"baseline": baseline["run_id"], "candidate": candidate["run_id"], "run": ""}
    # Links name both runs, so that they still show these two once there is a newer one.
    pinned = Address(address.path, {**address.params, **pair, "app": ""}.items())
    compared = comparison(tables, pinned, baseline, candidate)
    return {**compared, "apps": apps, "choices": choices, "address": pinned}


def comparison(tables: Tables, address: Address, baseline: Row, candidate: Row) -> dict[str, Any]:
    """What the page and the report both show."""
    if baseline["app_name"] != candidate["app_name"]:
        raise InputError("Only runs of one application can be compared.")
    if baseline["run_id"] == candidate["run_id"]:
        raise InputError("Both runs are the same one. Choose another baseline.")
    pair = Pair(tables, candidate["run_id"], baseline["run_id"])
    differences = [_described(row) for row in without_single_raters(pair.differences)]
    differences.sort(key=lambda row: (row["source"] == "record", row["label"]))

    metrics = [*dict.fromkeys(r["metric_name"] for r in differences if r["source"] != "record")]
    metric = address.choice("metric", ["", *metrics]) or None
    outcome = address.choice("outcome", ["regressed", "improved"])
    paging = address.paging(INPUTS_PER_PAGE)
    total = sum(
        row[f"{outcome}_count"] or 0
        for row in pair.differences
        if row["source"] != "record" and metric in (None, row["metric_name"])
    )
    return {
        "baseline": baseline,
        "candidate": candidate,
        "differences": differences,
        "chart": _chart(differences),
        "metrics": metrics,
        "outcome": outcome,
        "inputs": pair.inputs(metric, outcome, paging) if total else [],
        "total": total,
        "paging": paging,
    }


def _chosen_runs(
    tables: Tables, address: Address, apps: list[str]
) -> tuple[Row | None, Row | None]:
    """Of two ticked runs the older is the baseline. What is not given is the latest there is."""
    ticked = address.every("run")
    if len(ticked) > 2:
        raise InputError(f"Tick two runs to compare them, not {len(ticked)}.")
    runs = sorted((find_run(tables, run_id) for run_id in ticked), key=_age)
    candidate: Row | None
    if run_id := address.get("candidate"):
        candidate = find_run(tables, run_id)
    else:
        app_name = address.get("app") or next(iter(apps), "")
        candidate = runs.pop() if runs else _latest(tables, Sql("app_name = ?", app_name))
    if run_id := address.get("baseline"):
        return find_run(tables, run_id), candidate
    if runs or candidate is None:
        return next(iter(runs), None), candidate
    query = Sql(
        "select baseline_run_id from evalmart__run_comparisons where run_id = ?",
        candidate["run_id"],
    )
    if usual := tables.first(query):
        return find_run(tables, usual["baseline_run_id"]), candidate
    others = Sql("app_name = ? and run_id != ?", candidate["app_name"], candidate["run_id"])
    return _latest(tables, others), candidate


def _age(run: Row) -> int:
    return int(run["run_number"])


def _latest(tables: Tables, condition: Sql) -> Row | None:
    query = "select * from evalmart__runs where" + condition
    return tables.first(query + NEWEST_FIRST)


def _described(row: Row) -> Row:
    label, write = row["metric_name"], formats.score
    if row["source"] == "record":
        label, write = _MEASURES.get(label, (label, write))  # type: ignore[assignment]
    elif row["source"] == "human":
        label += f" ({row['judge_name'] or 'people'})"

    def signed(value: float | None) -> str:
        if value is None or write(abs(value)) == write(0):
            return write(value and 0)
        return f"{'−' if value < 0 else '+'}{write(abs(value))}"

    has_interval = row["ci_low"] is not None
    return {
        **row,
        "label": label,
        "tone": _TONES.get(row["verdict"], "plain"),
        "before": write(row["baseline_mean_score"]),
        "after": write(row["mean_score"]),
        "change": signed(row["mean_delta"]),
        "interval": f"{signed(row['ci_low'])} to {signed(row['ci_high'])}" if has_interval else "",
    }


def _chart(differences: list[Row]) -> str | None:
    """Only scores from 0 to 1 can share an axis."""
    rows = [
        charts.Interval(row["label"], row["mean_delta"], row["ci_low"], row["ci_high"], row["tone"])
        for row in differences
        if row["source"] != "record"
        and row["mean_delta"] is not None
        and all(0 <= row[mean] <= 1 for mean in ("mean_score", "baseline_mean_score"))
    ]
    return charts.intervals("Differences from the baseline", rows) if rows else None
