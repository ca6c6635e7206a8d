"""The runs of each application."""

from collections import defaultdict
from typing import Any

from evalmart.datasets.rows import Row
from evalmart.errors import NotFoundError
from evalmart.runs.leaderboard import without_single_raters
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.breakdowns import with_label_shares
from evalmart.viewer.pages.gates import gates_without_runs, with_gates
from evalmart.viewer.pages.records import PAGE_SIZE
from evalmart.viewer.pages.scorers import column_order, with_versions
from evalmart.viewer.tables import MATCH_COUNT, Sql, Tables, among, matching

# For each application, when all of them are shown.
LATEST_RUNS = 10
NEWEST_FIRST = "order by created_at desc nulls last, run_number desc"


def runs_page(tables: Tables, address: Address) -> dict[str, Any]:
    app_name, label = address.get("app"), address.get("label")
    apps = tables.rows("select * from evalmart__applications order by updated_at desc nulls last")
    chosen = "from evalmart__runs where" + matching({"app_name": app_name, "label": label})
    paging = address.paging(PAGE_SIZE)
    if app_name or len(apps) == 1:
        runs, _, paging = tables.page(f"select *, {MATCH_COUNT}" + chosen + NEWEST_FIRST, paging)
    else:
        runs = tables.rows(
            "select *, count(*) over (partition by app_name) as match_count"
            + chosen
            + f"qualify row_number() over (partition by app_name {NEWEST_FIRST}) <= {LATEST_RUNS}"
            + NEWEST_FIRST
        )
    runs, metrics = with_gates(tables, runs), run_metrics(tables, [run["run_id"] for run in runs])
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
    unmet = gates_without_runs(tables)
    return {
        "apps": [app["app_name"] for app in apps],
        "labels": labels,
        "boards": [board for board in boards if board["runs"]],
        "only_traced": [board for board in boards if not (board["run_count"] or label)],
        "unmet_gates": [gate for name, gate in sorted(unmet.items()) if app_name in (None, name)],
        "paging": paging,
    }


def _board(app: Row, runs: list[Row], metrics: list[Row]) -> Row:
    own = [m for m in metrics if m["app_name"] == app["app_name"] and not m["is_earlier"]]
    cells = defaultdict(list)
    for metric in own:
        cells[metric["run_id"], metric["metric_name"], metric["source"]].append(metric)
    columns = dict.fromkeys((metric["metric_name"], metric["source"]) for metric in own)
    return {**app, "runs": runs, "columns": list(columns), "cells": cells}


def run_metrics(tables: Tables, run_ids: list[str]) -> list[Row]:
    """Each with `is_earlier`, and with its `shares` if it gives labels."""
    found = tables.rows(
        "select * from evalmart__run_metrics where"
        + among("run_id", run_ids)
        + "order by judge_name, metric_version"
    )
    metrics = with_versions(without_single_raters(found), "last_scored_at")
    return sorted(with_label_shares(tables, metrics), key=column_order)


def find_run(tables: Tables, run_id: str) -> Row:
    """With its `gate`."""
    run = tables.first(Sql("select * from evalmart__runs where run_id = ?", run_id))
    if run is None:
        raise NotFoundError(
            f"There is no run {run_id!r}. A new run appears after the next build; a deleted one "
            "does not."
        )
    return with_gates(tables, [run])[0]
