"""How a run's scores are spread, for each row of `evalmart__run_metrics`."""

from collections import Counter
from collections.abc import Sequence

from evalmart.datasets.rows import Row
from evalmart.viewer import charts, formats
from evalmart.viewer.addresses import Address, link
from evalmart.viewer.pages.records import ScoreColumn
from evalmart.viewer.tables import Sql, Tables

BINS = 10
# A scorer can return hundreds of numbers. The rest have their means and no chart.
MOST_CHARTS = 12


def distributions(
    tables: Tables, address: Address, run_id: str, metrics: list[Row], columns: list[ScoreColumn]
) -> list[Row]:
    """Each metric with a `chart`, whose bars lead to their records if `address` is a page."""
    charted = {column.key: column for column in columns[:MOST_CHARTS]}
    counts = _bin_counts(tables, run_id, list(charted.values()))
    shown = []
    for metric in metrics:
        key = f"{metric['source']}:{metric['metric_name']}"
        found: Counter[int] = Counter()
        for row in counts:
            if _belongs_to(row, metric):
                found[int(row["bin_number"])] += row["score_count"]
        chart = _chart(address, charted[key], found) if found and key in charted else None
        shown.append({**metric, "key": key, "chart": chart})
    return shown


def _belongs_to(row: Row, metric: Row) -> bool:
    names = ("metric_name", "source", "metric_version", "judge_name")
    return all(metric[name] in (None, row[name]) for name in names)


def _extent(column: ScoreColumn) -> tuple[float, float]:
    if column.is_unit:
        return 0, 1
    low, high = column.lowest or 0, column.highest or 0
    return (low, high) if high > low else (min(low, 0), max(high, 0))


def _bin_counts(tables: Tables, run_id: str, columns: Sequence[ScoreColumn]) -> list[Row]:
    share = Sql("case when false then 0")
    for column in columns:
        if not column.is_unit:
            low, high = _extent(column)
            share += "when" + column.condition + Sql("then (score - ?) / ?", low, high - low)
    return tables.rows(
        "select metric_name, source, metric_version, judge_name, count(*) as score_count,"
        + ("least(floor(" + share + f"else score end * {BINS} + 1e-9), {BINS - 1}) as bin_number")
        + Sql("from evalmart__scores where run_id = ? and score is not null group by all", run_id)
    )


def _chart(address: Address, column: ScoreColumn, counts: Counter[int]) -> str:
    low, high = _extent(column)
    width, bars = (high - low) / BINS, []
    for number, count in sorted(counts.items()):
        start, end = low + number * width, low + (number + 1) * width
        # Only the last bar holds its upper end.
        most = None if number == BINS - 1 else f"{end - width / 1e4:.10g}"
        href = link(address.path, score=column.key, min=f"{start:.10g}", max=most) + "#records"
        tone = formats.tone((start + end) / 2, column.higher_is_better)
        bars.append(
            charts.Bar(
                start, end, count, tone if column.is_unit else "accent", address.path and href
            )
        )
    return charts.histogram(f"Distribution of {column.metric_name}", bars, low, high)
