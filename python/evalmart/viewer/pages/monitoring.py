"""Quality, volume, latency and spend, by day."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from evalmart.datasets.rows import Row
from evalmart.viewer import charts, formats
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.records import column_order
from evalmart.viewer.tables import Sql, Tables, matching

WINDOWS = ("30", "7", "90")
MOST_QUALITY_CHARTS = 12

_COLOURS = 6
_COUNTS = ("scored_count", "failed_count", "pending_count", "inapplicable_count")
# Title, column of evalmart__daily_quality, how it is written, and whether versions add up.
_TRAFFIC = (
    ("Calls", "record_count", formats.count, True),
    ("Errors", "error_count", formats.count, True),
    ("Tokens", "total_tokens", formats.count, True),
    ("Median latency (ms)", "p50_latency_ms", formats.duration, False),
    ("95th percentile latency (ms)", "p95_latency_ms", formats.duration, False),
)


def monitoring_page(tables: Tables, address: Address) -> dict[str, Any]:
    latest = tables.rows(
        """select app_name, is_live, max(day) as day from evalmart__daily_quality
        where day is not null group by app_name, is_live order by is_live desc, 3 desc"""
    )
    apps = [*dict.fromkeys(row["app_name"] for row in latest)]
    app_name = address.get("app") or next(iter(apps), "")
    last_days = {
        "live" if row["is_live"] else "runs": _date(row["day"])
        for row in latest
        if row["app_name"] == app_name
    }
    traffic = address.choice("traffic", [*dict.fromkeys([*last_days, "live", "runs"])])
    window = address.choice("days", WINDOWS)
    days = _days(last_days.get(traffic), int(window))
    between = Sql("between cast(? as date) and cast(? as date)", str(days[0]), str(days[-1]))
    rows = tables.rows(
        "select * from evalmart__daily_quality where"
        + matching({"app_name": app_name, "is_live": traffic == "live"})
        + ("and day" + between + "order by day, app_version")
    )
    spending = tables.rows(
        """select day, spender, app_version, case when spender = 'judge' then model end as judge,
            sum(known_cost_usd) as cost_usd, sum(unpriced_count) as unpriced_count
        from evalmart__daily_spend"""
        + Sql("where app_name = ? and coalesce(is_live = ?, true)", app_name, traffic == "live")
        + ("and day" + between + "group by 1, 2, 3, 4 order by 1, 3, 4")
    )
    totals = [{**row, "series": _version(row)} for row in rows if row["is_first_metric"]]
    drawer = _Drawer(days)
    operations = [drawer.panel(title, totals, *how) for title, *how in _TRAFFIC]  # type: ignore[arg-type]
    operations += [_spend(drawer, spending, spender) for spender in ("application", "judge")]
    return {
        "apps": apps,
        "app_name": app_name,
        "traffic": traffic,
        "window": window,
        "days": days,
        "has_data": bool(rows),
        "quality": _quality(drawer, rows),
        "operations": operations,
    }


class _Drawer:
    """A series keeps its colour from chart to chart."""

    def __init__(self, days: Sequence[date]) -> None:
        self._days = days
        self._tones: dict[str, str] = {}

    def panel(
        self, title: str, rows: list[Row], column: str, write: Callable[[float], str], adds_up: bool
    ) -> Row:
        series: dict[str, list[charts.Point | None]] = defaultdict(lambda: [None] * len(self._days))
        for row in rows:
            if row[column] is not None:
                index = (_date(row["day"]) - self._days[0]).days
                note = write(row[column]) + row.get("note", "")
                series[row["series"]][index] = charts.Point(row[column], note)
        tones = [
            self._tones.setdefault(name, f"series{len(self._tones) % _COLOURS}") for name in series
        ]
        reach = 1 if column == "mean_score" else 4 if column.endswith("_count") else 0
        chart = charts.daily(title, self._days, series, tones, is_stacked=adds_up, reach=reach)
        values = [row[column] for row in rows if row[column] is not None]
        return {
            "title": title,
            "chart": chart,
            "legend": list(zip(series, tones, strict=True)),
            "summary": f"{write(sum(values))} in all" if adds_up and values else "",
        }


def _spend(drawer: _Drawer, spending: list[Row], spender: str) -> Row:
    rows = [
        {**row, "series": row["judge"] or _version(row), "note": _unpriced(row["unpriced_count"])}
        for row in spending
        if row["spender"] == spender
    ]
    panel = drawer.panel(f"{spender.title()} spend ($)", rows, "cost_usd", formats.dollars, True)
    if unpriced_count := sum(row["unpriced_count"] for row in rows):
        known = formats.dollars(sum(row["cost_usd"] for row in rows))
        panel["summary"] = f"At least {known}{_unpriced(unpriced_count)}"
    return panel


def _unpriced(count: float) -> str:
    calls = "1 call has" if count == 1 else f"{count:,.0f} calls have"
    return f"; {calls} no price" if count else ""


def _quality(drawer: _Drawer, rows: list[Row]) -> list[Row]:
    by_metric = defaultdict(list)
    for row in sorted((row for row in rows if row["metric_name"]), key=column_order):
        by_metric[row["metric_name"], row["source"]].append(row)
    panels = []
    for (name, source), own in [*by_metric.items()][:MOST_QUALITY_CHARTS]:
        has_several = len({(row["judge_name"], row["metric_version"]) for row in own}) > 1
        for row in own:
            scorer = f" · {row['judge_name']} {row['metric_version'] or ''}" if has_several else ""
            row["series"], row["note"] = _version(row) + scorer, _counts(row)
        title = f"{name} (people)" if source == "human" else name
        panel = drawer.panel(title, own, "mean_score", formats.score, False)
        totals = {count: sum(row[count] for row in own) for count in _COUNTS}
        summary = formats.counted(totals["scored_count"], "score")
        panels.append({**panel, "summary": summary, "failures": formats.failures(totals)})
    return panels


def _counts(row: Row) -> str:
    interval = "" if row["ci_low"] is None else f" ({formats.interval(row)})"
    counts = [f"{row['scored_count']:,} scored", formats.failures(row)]
    return f"{interval}, {', '.join(filter(None, counts))}"


def _version(row: Row) -> str:
    return str(row["app_version"] or "no version")


def _days(last: date | None, count: int) -> list[date]:
    """Up to today, or up to the last day with data if that would leave nothing to see."""
    end = datetime.now(UTC).date()
    if last and not 0 <= (end - last).days < count:
        end = last
    return [end - timedelta(days=back) for back in reversed(range(count))]


def _date(day: date) -> date:
    return date(day.year, day.month, day.day)
