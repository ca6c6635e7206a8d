"""Notice that a run was cancelled or deleted, by any process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from evalmart.errors import WarehouseError
from evalmart.runs.log import RunState, read_runs
from evalmart.warehouses.protocol import Warehouse


@contextmanager
def watching(
    warehouse: Warehouse, run: RunState, after_look: Callable[[], None] = lambda: None
) -> Iterator[threading.Event]:
    """Yields an event that is set on cancelling. `run.updated_at` follows what others write."""
    cancelled, over = threading.Event(), threading.Event()
    # Asking Snowflake is a query, where asking DuckDB is a directory listing.
    interval = 0.2 if warehouse.dialect == "duckdb" else 2

    def watch() -> None:
        while not over.wait(interval):
            with suppress(WarehouseError):  # An outage must not stop the app.
                latest = read_runs(warehouse, run.app_name).get(run.run_id)
                if latest is None or latest.is_cancelled:
                    cancelled.set()
                run.updated_at = max(run.updated_at, (latest or run).updated_at)
            after_look()

    thread = threading.Thread(target=watch, name="evalmart-run", daemon=True)
    thread.start()
    try:
        yield cancelled
    finally:
        over.set()
        thread.join()
