"""Live checks of what evalmart assumes about Snowflake, for anyone who has an account."""

from collections.abc import Iterator
from functools import partial

from evalmart.warehouses.snowflake.checks import access, compiling, judging
from evalmart.warehouses.snowflake.checks.outcome import Outcome, attempt
from evalmart.warehouses.snowflake.warehouse import Snowflake


def run_checks(
    warehouse: Snowflake, judge: str | None, slow: bool, free: bool = False
) -> Iterator[Outcome]:
    """Each outcome as soon as it is known. Without a current setup, the rest is not tried."""
    yield (ready := attempt("Setup", partial(judging.setup, warehouse)))
    if ready.verdict == "FAILED":
        return
    yield from compiling.compile_all(warehouse)
    if free:
        return
    yield attempt("Cortex result", partial(judging.result_shape, warehouse))
    yield attempt("Cortex failures", partial(judging.failures, warehouse))
    yield attempt("Field order", partial(judging.field_order, warehouse))
    yield attempt("Batch transaction", partial(judging.transaction, warehouse))
    yield attempt("External judge", partial(judging.external_judge, warehouse, judge))
    yield attempt("UDF time limit", partial(judging.time_limit, warehouse, slow))
    yield attempt("Prices", partial(judging.prices, warehouse))
    yield attempt("Native roles", partial(access.native_roles, warehouse))
    yield from access.with_scratch_role(warehouse)
