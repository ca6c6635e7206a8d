"""The runs of each application, and one run."""

from collections import defaultdict
from typing import Any

from evalmart.datasets.rows import Row
from evalmart.errors import NotFoundError
from evalmart.runs.leaderboard import without_single_raters
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.distributions import distributions
from evalmart.viewer.pages.records import PAGE_SIZE, column_order, record_list
from evalmart.viewer.tables import Sql, Tables, among, matching

# For each application, when all of them are shown.
LATEST_RUNS = 10
NEWEST_FIRST = "order by created_at desc nulls last, run_number desc"


def runs_page(tables: Tables, address: Address) -> dict[str, Any]:
    app_name, label = address.get("app"), address.get("label")
    apps = tables.rows("select * from evalmart__applications order by updated_at desc nulls last")
    paging = address.paging(PAGE_SIZE if app_name or len(apps) == 1 else LATEST_RUNS)
    runs = tables.rows(
        "select *, count(*) over (partition by app_name) as match_count from evalmart__runs where"
        + matching({"app_name": app_name, "label": label})
        + f"qualify row_number() over (partition by app_name {NEWEST_FIRST})"
        + Sql("between ? and ?", paging.offset + 1, paging.offset + paging.size)
        + NEWEST_FIRST
    )
    metrics = run_metrics(tables, [run["run_id"] for run in runs])
    boards = [
        _board(app, [run for run in runs if run["app_name"] == app["app_name"]], metrics)
        for app in apps
        if app_name in (None, app["app_name"])
    ]
    labels = tables.column(
        "select distinct label from evalmart__runs where label is not null and"
        + matching({"app_name": app_name})
        + "order by label"
    )
    return {
        "apps": [app["app_name"] for app in apps],
        "labels": labels,
        "boards": [board for board in boards if board["runs"]],
        "only_traced": [board for board in boards if not (board["run_count"] or label)],
        "paging": paging,
    }


def _board(app: Row, runs: list[Row], metrics: list[Row]) -> Row:
    own = [metric for metric in metrics if metric["app_name"] == app["app_name"]]
    cells = defaultdict(list)
    for metric in own:
        cells[metric["run_id"], metric["metric_name"], metric["source"]].append(metric)
    columns = dict.fromkeys((metric["metric_name"], metric["source"]) for metric in own)
    return {**app, "runs": runs, "columns": list(columns), "cells": cells}


def run_metrics(tables: Tables, run_ids: list[str]) -> list[Row]:
    found = tables.rows(
        "select * from evalmart__run_metrics where"
        + among("run_id", run_ids)
        + "order by judge_name, metric_version"
    )
    return sorted(without_single_raters(found), key=column_order)


def find_run(tables: Tables, run_id: str) -> Row:
    run = tables.first(Sql("select * from evalmart__runs where run_id = ?", run_id))
    if run is None:
        raise NotFoundError(
            f"There is no run {run_id!r}. A new run appears after the next build; a deleted one "
            "does not."
        )
    return run


def run_page(tables: Tables, address: Address, run_id: str) -> dict[str, Any]:
    run, of_run = find_run(tables, run_id), matching({"run_id": run_id})
    records = record_list(tables, address, of_run, of_run)
    metrics = run_metrics(tables, [run_id])
    gaps = tables.rows(
        """select metric_name, source, status, count(*) as score_count,
            left(min(explanation), 300) as explanation
        from evalmart__scores where score is null and"""
        + of_run
        + "group by metric_name, source, status order by score_count desc, metric_name"
    )
    return {
        "run": run,
        "records": records,
        "distributions": distributions(tables, address, run_id, metrics, records["columns"]),
        "gaps": gaps,
        "failed_gates": tables.column(
            "select reason from evalmart__gate_failures where" + of_run + "order by gate_number"
        ),
    }
