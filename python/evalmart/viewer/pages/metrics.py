"""Metrics and scorers: their versions, rubrics, agreement with people, and what they scored."""

from typing import Any

from evalmart.errors import NotFoundError
from evalmart.viewer.addresses import Address
from evalmart.viewer.pages.records import PAGE_SIZE, having_scores, record_list
from evalmart.viewer.tables import DIRECTION, Sql, Tables, all_of, matching

MOST_VERSIONS = 100


def metrics_page(tables: Tables, address: Address) -> dict[str, Any]:
    paging = address.paging(PAGE_SIZE)
    found = tables.rows(
        f"""select metric_name, source, {DIRECTION},
            count(distinct metric_version) as version_count,
            count(distinct judge_name) as judge_count, min(judge_name) as judge_name,
            count(distinct app_name) as app_count, min(app_name) as app_name,
            sum(scored_count) as scored_count, sum(unscored_count) as unscored_count,
            sum(failed_count) as failed_count,
            max(last_scored_at) as last_scored_at, count(*) over () as match_count
        from evalmart__metrics where"""
        + matching({"app_name": address.get("app")})
        + "group by metric_name, source order by metric_name, source = 'human', source"
        + paging.sql
    )
    total = found[0]["match_count"] if found else 0
    return {"apps": tables.app_names(), "metrics": found, "paging": paging, "total": total}


def metric_page(tables: Tables, address: Address, name: str) -> dict[str, Any]:
    of_metric = matching({"metric_name": name, "app_name": address.get("app")})
    versions = tables.rows(
        "select * from evalmart__metrics where"
        + of_metric
        + f"order by source = 'human', first_scored_at desc nulls first limit {MOST_VERSIONS}"
    )
    if not versions:
        raise NotFoundError(f"Nothing has been scored for {name!r}.")
    numbers = [*dict.fromkeys(row["metric_version"] for row in versions if row["metric_version"])]
    version = address.choice("version", ["", *numbers]) or None
    of_version = all_of(of_metric, matching({"metric_version": version}))
    agreement = tables.rows(
        "select * from evalmart__judge_agreement where" + of_version + "order by pair_count desc"
    )
    # People's ratings have no version, and belong beside any version's scores.
    beside = all_of(of_metric, Sql("source = 'human' or") + of_version)
    rubrics = [
        row for row in versions if row["rubric"] and version in (None, row["metric_version"])
    ]
    return {
        "name": name,
        "versions": versions,
        "numbers": numbers,
        "defined": next(iter(rubrics), None),
        "agreement": agreement,
        "records": record_list(tables, address, having_scores(of_version), beside),
    }
