"""The price and the daily budget of a judge that is called from Python, with no dbt to ask."""

import csv
import re
import time
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalmart import settings
from evalmart.warehouses import connect
from evalmart_udfs.judges import LOCAL, OPENAI_PREFIX
from evalmart_udfs.judges.prices import Prices

if TYPE_CHECKING:
    from evalmart_udfs.judges.record import RecordJudge

# How long the settings and the warehouse's ledger are trusted. The journal is always current.
_REFRESH_SECONDS = 60
_AMOUNTS = ("input_per_million", "cached_input_per_million", "output_per_million")
# The default of `evalmart_usd_per_credit`.
_USD_PER_CREDIT = 2.0


def judge_with_limits(judge_name: str) -> "RecordJudge":
    # Periods start on the minute, so that none runs over into the next day's budget.
    return _judge(judge_name, settings.home(), int(time.time() // _REFRESH_SECONDS))


@lru_cache(maxsize=16)
def _judge(judge_name: str, home: Path, period: int) -> "RecordJudge":
    from evalmart_udfs.judges.record import RecordJudge

    declared = settings.dbt_vars()
    budget = _number(declared.get("evalmart_max_judge_usd_per_day"))
    return RecordJudge(
        judge_name,
        home,
        prices=_prices(judge_name, declared),
        max_usd_per_day=budget,
        spent_usd_today=0 if budget is None else _spent_today(),
        concurrency=int(declared.get("evalmart_judge_concurrency") or 32),
    )


def _prices(judge_name: str, declared: dict[str, Any]) -> Prices:
    """The same rule as `int_evalmart__prices`, from the seed and the var `evalmart_prices`."""
    seed = settings.bundled_project_dir() / "seeds" / "evalmart_model_prices.csv"
    own = declared.get("evalmart_prices") or []
    rows = [*csv.DictReader(seed.read_text("utf-8").splitlines())]
    rows += own if isinstance(own, list) else [own]
    listed = {_unprefixed(str(row.get("model"))): row for row in rows}
    is_cortex = judge_name != LOCAL and not judge_name.startswith(OPENAI_PREFIX)
    model = _unprefixed(f"cortex/{judge_name}" if is_cortex else judge_name)
    row = listed.get(model) or listed.get(re.sub(r"-20\d\d-?\d\d-?\d\d$", "", model), {})
    rate = 1.0
    if str(row.get("unit")).lower() == "credits":
        rate = _number(declared.get("evalmart_usd_per_credit")) or _USD_PER_CREDIT
    amounts = (_number(row.get(name)) for name in _AMOUNTS)
    return Prices(*(None if amount is None else amount * rate for amount in amounts))


def _unprefixed(model: str) -> str:
    return re.sub(r"^(openai|azure|anthropic)/", "", model.lower())


def _number(value: Any) -> float | None:
    return None if value is None or value == "" else float(value)


def _spent_today() -> float:
    warehouse = connect()
    if not warehouse.is_built():
        return 0
    spent = warehouse.query(
        "select coalesce(sum(cost_usd), 0) as usd from evalmart__judge_calls "
        "where called_at >= cast(? as timestamp)",
        [datetime.now(UTC).date().isoformat()],
    )
    return float(spent["usd"].iloc[0])
