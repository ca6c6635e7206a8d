"""A list of records with one column per score. SQL sorts, filters, searches and pages it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from evalmart.datasets.rows import Row
from evalmart.viewer.addresses import Address
from evalmart.viewer.tables import DIRECTION, Sql, Tables, all_of, among, matching

PAGE_SIZE = 50
PREVIEW_LENGTH = 240

_SORTS = {
    "started": "started_at",
    "latency": "latency_ms",
    "tokens": "total_tokens",
    "cost": "cost_usd",
    "input": "left(input, 100)",
}
_SOURCES = ("judge", "scorer", "imported", "human")


@dataclass(frozen=True)
class ScoreColumn:
    metric_name: str
    source: str
    higher_is_better: bool
    lowest: float | None
    highest: float | None

    @property
    def key(self) -> str:
        return f"{self.source}:{self.metric_name}"

    @property
    def is_unit(self) -> bool:
        """Python scorers' numbers are stored as returned, so they may be on any scale."""
        return (self.lowest or 0) >= 0 and (self.highest or 0) <= 1

    @property
    def condition(self) -> Sql:
        return matching({"metric_name": self.metric_name, "source": self.source})


def column_order(row: Row) -> tuple[bool, str, int]:
    return row["source"] != "judge", row["metric_name"], _SOURCES.index(row["source"])


def score_columns(tables: Tables, scores: Sql) -> list[ScoreColumn]:
    found = tables.rows(
        f"""select metric_name, source, {DIRECTION},
            min(score) as lowest, max(score) as highest
        from evalmart__scores where"""
        + scores
        + "group by metric_name, source"
    )
    return [ScoreColumn(**row) for row in sorted(found, key=column_order)]


def record_list(tables: Tables, address: Address, records: Sql, scores: Sql) -> dict[str, Any]:
    """`records` and `scores` are the conditions on those two tables that make up the list."""
    columns = score_columns(tables, scores)
    by_key = {column.key: column for column in columns}
    paging = address.paging(PAGE_SIZE)
    sort = address.choice("sort", [*_SORTS, "worst", *by_key])
    order = address.choice("order", ["desc", "asc"])
    ranking, order_by = _ranking(sort, order, by_key, scores)
    # Ids first: sorting rows with their text takes several times as long.
    found = tables.rows(
        "select record_id, count(*) over () as match_count from evalmart__records"
        + ranking
        + "where"
        + all_of(records, *_filters(address, by_key, scores))
        + f"order by {order_by}, record_id {paging.sql}"
    )
    return {
        "columns": columns,
        "rows": _with_scores(tables, [row["record_id"] for row in found], scores),
        "total": found[0]["match_count"] if found else 0,
        "paging": paging,
        "sort": sort,
        "order": order,
    }


def _ranking(
    sort: str, order: str, columns: dict[str, ScoreColumn], scores: Sql
) -> tuple[Sql, str]:
    if sort in _SORTS:
        return Sql(""), f"{_SORTS[sort]} {order} nulls last"
    if sort == "worst":
        # Numbers on other scales cannot be averaged with these.
        others = ["not (" + c.condition + ")" for c in columns.values() if not c.is_unit]
        value = "case when higher_is_better then score else 1 - score end"
        chosen, order_by = all_of(scores, *others), "is_error desc, sort_value asc nulls last"
    else:
        value, chosen = "score", all_of(scores, columns[sort].condition)
        order_by = f"sort_value {order} nulls last"
    join = f"left join (select record_id as scored_id, avg({value}) as sort_value"
    join += " from evalmart__scores where"
    return join + chosen + "group by record_id) as ranked on record_id = scored_id", order_by


def _filters(address: Address, columns: dict[str, ScoreColumn], scores: Sql) -> list[Sql]:
    filters = []
    if text := (address.get("q") or "").strip():
        holds = " or ".join(f"contains(lower({c}), lower(?))" for c in ("input", "output", "error"))
        filters.append(Sql(f"record_id = ? or input_id = ? or {holds}", *[text] * 5))
    only = address.choice("only", ["", "errors", "unscored"])
    if only == "errors":
        filters.append(Sql("is_error"))
    wanted = [Sql("score is null")] if only == "unscored" else []
    for name, comparison in (("min", ">="), ("max", "<=")):
        if (bound := address.number(name)) is not None:
            # A tolerance, since 0.3 as typed is not 0.3 as computed.
            slack = -1e-9 if name == "min" else 1e-9
            wanted.append(Sql(f"score {comparison} ?", bound + slack))
    if key := address.choice("score", ["", *columns]):
        wanted.append(columns[key].condition)
    if wanted:
        filters.append(having_scores(all_of(scores, *wanted)))
    return filters


def having_scores(scores: Sql) -> Sql:
    return "record_id in (select record_id from evalmart__scores where" + scores + ")"


def _with_scores(tables: Tables, ids: list[str], scores: Sql) -> list[Row]:
    if not ids:
        return []
    previews = ", ".join(
        f"left({c}, {PREVIEW_LENGTH}) as {c}" for c in ("input", "output", "error")
    )
    found = tables.rows(
        f"""select record_id, record_name, run_id, run_name, app_name, is_error, started_at,
            latency_ms, total_tokens, cost_usd, {previews}
        from evalmart__records where"""
        + among("record_id", ids)
    )
    cells: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for score in tables.rows(
        f"""select record_id, metric_name, source, judge_name, score, status,
            left(explanation, {PREVIEW_LENGTH}) as explanation
        from evalmart__scores where"""
        + all_of(among("record_id", ids), scores)
        + "order by scored_at"
    ):
        cells[score["record_id"]][f"{score['source']}:{score['metric_name']}"].append(score)
    by_id = {row["record_id"]: {**row, "scores": cells[row["record_id"]]} for row in found}
    # A build may be published between two queries.
    return [by_id[record_id] for record_id in ids if record_id in by_id]


def whole_records(tables: Tables, ids: list[str]) -> list[Row]:
    """In the order of `ids`, each with all its text and its `scores`."""
    chosen = among("record_id", ids)
    scores = sorted(tables.rows("select * from evalmart__scores where" + chosen), key=column_order)
    records = tables.rows("select * from evalmart__records where" + chosen)
    return [
        {**record, "scores": [s for s in scores if s["record_id"] == record["record_id"]]}
        for record in sorted(records, key=lambda record: ids.index(record["record_id"]))
    ]
