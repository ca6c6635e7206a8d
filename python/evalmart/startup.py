"""The package's own functions, and the wiring between layers. Importing it must stay cheap."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalmart import landing, tracing
from evalmart.errors import BuildError

if TYPE_CHECKING:
    import pandas as pd

    from evalmart.warehouses.protocol import Params


def init(collection: str | None = None, *, connection: Any = None, **options: Any) -> None:
    """Name the collection, choose the warehouse and turn on installed instrumentors.

    Tracing works without it. `options` are those of `evalmart.tracing.configure`.
    """
    from evalmart import warehouses

    tracing.configure(collection, **options)
    if connection is not None or warehouses.is_remote():
        warehouses.connect(connection)


def flush(timeout: float = 60) -> bool:
    """Wait until all that has been traced is in the warehouse. False if time ran out."""
    from evalmart import warehouses

    is_on_disk = tracing.flush(timeout)
    return (not warehouses.is_remote() or warehouses.connect().sync(timeout)) and is_on_disk


def build(*dbt_args: str, judging: bool = True) -> None:
    """Load, judge and publish, as `evalmart build` does. A failed model or test raises."""
    from evalmart import warehouses
    from evalmart.warehouses import builds
    from evalmart.warehouses.dbt import background

    command = builds.prepare_build(warehouses.connect(), dbt_args, judging=judging)
    result = builds.finish(background.submit(command))
    if result.failed_tests:
        causes = " ".join([f"{', '.join(result.failed_tests)}.", *result.notices])
        raise BuildError(f"The tables were built, but tests failed: {causes}")


def query(sql: str, params: "Params" = None) -> "pd.DataFrame":
    """Query the tables as the last build left them. If there was none, build without judging."""
    from evalmart import warehouses
    from evalmart.warehouses import builds

    warehouse = warehouses.connect()
    builds.ensure_built(warehouse)
    return warehouse.query(sql, params)


def _start_shipping(batch: Path) -> None:
    """An app that is only decorated never calls `init`, yet its batches must reach Snowflake."""
    if os.environ.get("EVALMART_CONNECTION"):
        from evalmart import warehouses

        warehouses.connect()


landing.on_batch(_start_shipping)
