"""Tables that a project can switch off, or that an earlier release did not have."""

from typing import Any

from evalmart.errors import WarehouseError
from evalmart.viewer.tables import Sql, Tables


def rows_if_built(tables: Tables, name: str, query: Sql | str) -> list[dict[str, Any]]:
    """The rows of a query, or none if the table `name` does not exist."""
    try:
        return tables.rows(query)
    except WarehouseError as error:
        if name in str(error).lower() and "does not exist" in str(error):
            return []
        raise


def rows_where(tables: Tables, name: str, condition: Sql, order: str = "") -> list[dict[str, Any]]:
    """Whole rows of the table `name`, or none if it does not exist."""
    return rows_if_built(tables, name, f"select * from {name} where" + condition + order)


def has_spans(tables: Tables) -> bool:
    """A project that only judges tables has no table of spans."""
    return bool(rows_if_built(tables, "evalmart__spans", "select 1 from evalmart__spans limit 1"))


def unfinished_build(tables: Tables) -> dict[str, Any] | None:
    """The latest build that did not finish, unless a whole one has followed it."""
    name = "evalmart__unfinished_builds"
    latest = (
        f"select build_id, cause from {name} where resolved_at is null and status != 'running' "
        "order by started_at desc, app_name nulls first limit 1"
    )
    return next(iter(rows_if_built(tables, name, latest)), None)
