"""Spend that is known only in part says so."""

import pytest

from evalmart import warehouses
from tests.browsing import client, text_of
from tests.workspace import build, root, rows, set_vars, span

DAY_MS = 86_400_000


def call(record_id, model, day):
    usage = {"~cost.model": model, "~cost.num_prompt_tokens": 1_000_000}
    start = {"start_ms": day * DAY_MS}
    return span(record_id, usage | {"~cost.num_completion_tokens": 0}, parent="root", **start)


def test_a_call_without_a_price_hides_no_known_spend(tmp_path):
    set_vars(prices=[{"model": "priced", "input_per_million": 1, "output_per_million": 1}])
    events = [root(f"day{day}", start_ms=day * DAY_MS) for day in range(3)]
    events += [call(f"day{day}", "priced", day) for day in range(3)]
    events += [call(f"day{day}", "mystery", day) for day in (1, 2)]
    warehouses.connect().append(events)
    build()

    assert rows(
        "select model, sum(call_count), sum(unpriced_count), sum(known_cost_usd) "
        "from evalmart__daily_spend group by model order by model"
    ) == [("mystery", 2, 2, 0), ("priced", 3, 0, pytest.approx(3))]
    page = text_of(client().get("/monitoring").text)
    assert "Application spend ($) At least $3.00; 2 calls have no price" in page
