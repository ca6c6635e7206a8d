"""The rows of a comparison: those that a build stored, or else worked out now and remembered."""

from functools import lru_cache

from evalmart.datasets.rows import Row, rows_of
from evalmart.runs.comparison import compare_inputs, compare_runs
from evalmart.viewer.addresses import Paging
from evalmart.viewer.tables import Tables, matching
from evalmart.warehouses.protocol import Warehouse

# Working out one page of inputs takes as long as working out ten.
_PAGES_AT_ONCE = 10
_REMEMBERED = 16


class Pair:
    def __init__(self, tables: Tables, run_id: str, baseline_run_id: str) -> None:
        self._tables = tables
        self._ids = run_id, baseline_run_id
        self._build = tables.warehouse, tables.built_at()
        self._stored = matching({"run_id": run_id, "baseline_run_id": baseline_run_id})
        built = tables.rows("select * from evalmart__run_comparisons where" + self._stored)
        self._is_built = bool(built)
        self.differences = built or _differences(*self._build, self._ids)

    def inputs(self, metric: str | None, outcome: str, paging: Paging) -> list[Row]:
        """With the scores and texts of `evalmart__regressions`, the largest change first."""
        if outcome == "improved":
            # The other way round, the largest improvement is the worst regression.
            return [_mirrored(row) for row in self._worked_out(self._ids[::-1], metric, paging)]
        if not self._is_built:
            return self._worked_out(self._ids, metric, paging)
        return self._tables.rows(
            "select * from evalmart__regressions where source != 'record' and"
            + (self._stored + "and" + matching({"metric_name": metric}))
            + "order by abs(delta) desc, input_id,"
            + f"metric_name, source, judge_name, metric_version {paging.sql}"
        )

    def _worked_out(self, ids: tuple[str, str], metric: str | None, paging: Paging) -> list[Row]:
        size = paging.size * _PAGES_AT_ONCE
        skipped = paging.offset % size
        found = _regressions(*self._build, ids, metric, size, paging.offset - skipped)
        return found[skipped : skipped + paging.size]


def _mirrored(row: Row) -> Row:
    swapped = {"delta": -row["delta"]}
    for name in ("score", "output", "explanation", "record_id"):
        swapped |= {name: row[f"baseline_{name}"], f"baseline_{name}": row[name]}
    return row | swapped


@lru_cache(maxsize=_REMEMBERED)
def _differences(warehouse: Warehouse, built_at: object, ids: tuple[str, str]) -> list[Row]:
    return rows_of(compare_runs(warehouse, *ids))


@lru_cache(maxsize=_REMEMBERED)
def _regressions(
    warehouse: Warehouse,
    built_at: object,
    ids: tuple[str, str],
    metric: str | None,
    limit: int,
    offset: int,
) -> list[Row]:
    found = compare_inputs(
        warehouse, *ids, metric_name=metric, outcome="regressed", limit=limit, offset=offset
    )
    return rows_of(found)
