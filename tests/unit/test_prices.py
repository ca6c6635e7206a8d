"""The price seed and the rule that finds a model in it, against the package that it comes from."""

import json
from datetime import UTC, date, datetime, time
from pathlib import Path

import duckdb
import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalmart.errors import InputError
from evalmart.scorers.spending import judge_prices
from evalmart.warehouses.macros import Macros
from evalmart_udfs.judges.prices import Prices
from tools import prices as generator

DAY = date.fromisoformat(generator.stored_rows()["gpt-4o"]["as_of"])


def prices_of(model, **settings):
    Path("evalmart.yml").write_text(json.dumps({f"evalmart_{k}": v for k, v in settings.items()}))
    return judge_prices(Macros("duckdb"), f"openai/{model}")


def test_the_seed_is_what_the_command_writes():
    stored = generator.stored_rows()
    for model, row in generator.generated_rows(DAY).items():
        assert {key: value for key, value in stored[model].items() if value} == row


@pytest.mark.parametrize(
    ("provider", "model", "spelt"),
    [
        ("openai", "gpt-6-luna", "azure/gpt-6-luna-2026-09-22"),
        ("openai", "gpt-4o-2024-05-13", None),
        ("openai", "text-embedding-3-small", None),
        ("anthropic", "claude-sonnet-4-5", "anthropic:claude-sonnet-4-5-20250929"),
        ("aws", "eu.anthropic.claude-sonnet-4-5-20250929-v1:0", None),
        ("aws", "global.anthropic.claude-sonnet-4-5-20250929-v1:0", None),
        ("aws", "us.anthropic.claude-opus-4-5-20251101-v1:0", None),
        (
            "aws",
            "us.anthropic.claude-sonnet-5-5",
            "bedrock/arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-5-5",
        ),
        ("aws", "us.deepseek.r1-v1:0", None),
        ("google", "claude-haiku-4-5@20251001", "vertex_ai/claude-haiku-4-5@20251001"),
        (
            "google",
            "gemini-2.5-pro",
            "projects/p/locations/l/publishers/google/models/gemini-2.5-pro",
        ),
        ("google", "gemini-3.5-flash", "models/Gemini-3.5-Flash"),
        ("google", "gemini-embedding-001", None),
        ("x-ai", "grok-4.6", "xai/grok-4.6"),
        ("mistral", "mistral-large-2512", "mistral/mistral-large-2512"),
        ("deepseek", "deepseek-v4-pro", None),
    ],
)
def test_a_call_costs_what_genai_prices_says(provider, model, spelt):
    prices = prices_of(spelt or model)
    for prompt in (10_000, 300_000):
        usage = genai_prices.Usage(
            input_tokens=prompt, cache_read_tokens=2000, cache_write_tokens=3000, output_tokens=500
        )
        dearest = max(
            genai_prices.calc_price(
                usage,
                model,
                provider_id=provider,
                genai_request_timestamp=datetime.combine(DAY, time(hour), UTC),
            ).total_price
            for hour in range(24)
        )
        assert prices.cost(prompt, 2000, 500, 3000) == pytest.approx(float(dearest))


@pytest.mark.parametrize("model", ["gpt-7", "mistral-large-2701", "ollama/mistral-7b", "groq/o3"])
def test_an_unknown_model_or_host_has_no_price(model):
    assert prices_of(model) == Prices()


def test_the_users_price_wins_under_every_name_of_the_model():
    own = [{"model": "OpenAI/GPT-4o", "input_per_million": 1, "output_per_million": 2}]
    assert prices_of("gpt-4o-2024-05-13", prices=own).cost(10**6, 1000, 10**6, 1000) == 3
    with pytest.raises(InputError, match="input_per_million of x must be a number"):
        prices_of("x", prices=[{"model": "x", "input_per_million": -1, "output_per_million": 2}])


def test_cortex_is_priced_in_credits():
    prices_of("any", usd_per_credit=3)
    assert judge_prices(Macros("duckdb"), "llama3.3-70b").cost(10**6, 0, 0) == pytest.approx(1.296)


@pytest.fixture(scope="module")
def in_sql():
    macros = Macros("duckdb")
    amounts = {name: number for number, name in enumerate(macros.price_columns(), 2)}
    amounts["long_prompt_tokens"] = 500
    row = ", ".join(f"{number} as {name}" for name, number in amounts.items())
    query = f"select {macros.priced('$1', '$2', '$3', '$4')} from (select {row}) as price"
    with duckdb.connect() as memory:
        yield Prices.from_row(amounts), lambda *counts: memory.execute(query, counts).fetchone()[0]


@given(counts=st.tuples(*[st.integers(0, 1000)] * 4))
def test_a_span_and_a_judge_call_cost_the_same(in_sql, counts):
    prices, priced = in_sql
    assert priced(*counts) == pytest.approx(prices.cost(*counts))
