"""Saved datasets, and the form that adds records to one. They are read from events, unbuilt."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import orjson

from evalmart.datasets.dataset_log import DatasetLog, read_logs
from evalmart.datasets.rows import Row
from evalmart.errors import InputError, NotFoundError
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.listings import traces_page
from evalmart.viewer.pages.metrics import metric_page
from evalmart.viewer.pages.records import PAGE_SIZE
from evalmart.viewer.pages.run import run_page
from evalmart.viewer.pages.runs import NEWEST_FIRST
from evalmart.viewer.pages.trace import find_record
from evalmart.viewer.tables import Sql, Tables, all_of, among, matching

# Of a list's other pages.
MOST_ADDED = 2000
MOST_RUNS = 20

_LISTS: dict[str, Callable[..., dict[str, Any]]] = {"runs": run_page, "metrics": metric_page}


def datasets_page(tables: Tables, address: Address) -> dict[str, Any]:
    logs = read_logs(tables.warehouse)
    chosen = [log for log in logs if address.get("app") in (None, log.app_name)]
    paging = address.paging(PAGE_SIZE).within(len(chosen))
    return {
        "apps": sorted({log.app_name for log in logs}),
        "datasets": chosen[paging.offset :][: paging.size],
        "total": len(chosen),
        "paging": paging,
    }


def dataset_page(tables: Tables, address: Address, name: str) -> dict[str, Any]:
    log = find_dataset(tables, name, address.get("app"))
    version = address.whole("version", log.version, log.version)
    rows = list(log.rows(version).values())
    paging = address.paging(PAGE_SIZE).within(len(rows))
    runs = tables.rows(
        "select * from evalmart__runs where dataset_version is not null and"
        + matching({"dataset_name": name})
        + f"{NEWEST_FIRST} limit {MOST_RUNS}"
    )
    return {
        "dataset": log,
        "version": version,
        "rows": rows[paging.offset :][: paging.size],
        "total": len(rows),
        "paging": paging,
        "runs": runs,
    }


def find_dataset(tables: Tables, name: str, app_name: str | None) -> DatasetLog:
    logs = [log for log in read_logs(tables.warehouse, name) if app_name in (None, log.app_name)]
    if not logs:
        raise NotFoundError(f"There is no dataset {name!r}.")
    if len(logs) > 1:
        raise InputError(f"Several applications have a dataset {name!r}. Add ?app=NAME.")
    return logs[0]


def adding_page(tables: Tables, address: Address) -> dict[str, Any]:
    """For one `record`, or for the `list` of records at another address."""
    if listed := address.get("list"):
        ids, others, other_count = _listed(tables, listed, address.get("page"))
    else:
        ids, others, other_count = [find_record(tables, address.get("record"))["record_id"]], [], 0
    found = tables.rows(
        """select record_id, app_name, input, output, ground_truth_output, is_error, error
        from evalmart__records where"""
        + among("record_id", ids)
    )
    logs, name = read_logs(tables.warehouse), address.get("dataset")
    held = {
        row.get("source_record_id"): row.get("ground_truth_output")
        for log in logs
        if log.name == name
        for row in log.rows().values()
    }
    records: list[Row] = [
        {**record, "expected": held.get(record["record_id"]) or record["ground_truth_output"]}
        for record in sorted(found, key=lambda record: ids.index(record["record_id"]))
    ]
    return {
        "records": records,
        "names": sorted({log.name for log in logs}),
        "others": orjson.dumps(others).decode(),
        "other_count": other_count,
        "offered_count": len(others),
    }


def _listed(tables: Tables, url: str, page: str | None) -> tuple[list[str], list[str], int]:
    """The records on one page of a list, those on its others, and how many those are in all."""
    parts = urlsplit(url)
    asked = Address(parts.path, [*parse_qsl(parts.query), ("page", page or "")])
    section, _, name = parts.path.removeprefix("/").partition("/")
    if parts.path == "/traces":
        found = traces_page(tables, asked)["records"]
    elif section in _LISTS:
        found = _LISTS[section](tables, asked, unquote(name))["records"]
    else:
        raise InputError(f"{url!r} is no list of records.")
    ids = [row["record_id"] for row in found["rows"]]
    others = tables.rows(
        "select record_id, count(*) over () as other_count from evalmart__records where"
        + all_of(found["condition"], Sql("input is not null"), "not" + among("record_id", ids))
        + f"order by started_at desc, record_id limit {MOST_ADDED}"
    )
    return ids, [row["record_id"] for row in others], others[0]["other_count"] if others else 0
