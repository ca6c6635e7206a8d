"""Write the price seed from the genai-prices package (MIT, by Pydantic): `make prices`.

Rows that the package does not give stay: Cortex's, and those of models that it has dropped.
"""

import csv
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from genai_prices.data import providers
from genai_prices.types import ModelInfo, TieredPrices

SEED = Path(__file__).parents[1] / "seeds" / "evalmart_model_prices.csv"
# Where several know a name, its maker comes before those who resell it.
MAKERS = ("openai", "anthropic", "x-ai", "deepseek", "mistral", "google")
_AMOUNTS = {
    "input": "input_mtok",
    "cached_input": "cache_read_mtok",
    "output": "output_mtok",
    "cache_write": "cache_write_mtok",
}
COLUMNS = [
    *("model", "unit", *(f"{amount}_per_million" for amount in _AMOUNTS)),
    *("long_prompt_tokens", *(f"long_{amount}_per_million" for amount in _AMOUNTS), "as_of"),
]
_PLAIN_NAME = re.compile(r"[a-z0-9.-]*[a-z0-9]")
_BEDROCK_NAME = re.compile(r"(global\.)?(anthropic|openai|xai|mistral|deepseek)\.[a-z0-9.-]*\w")
# Sound and pictures have prices of their own, which a span's token counts cannot tell apart.
_NOT_TEXT = re.compile(r"audio|image|live|realtime|transcribe|tts|voice|voxtral|whisper")
# OpenAI does not serve these, so what they cost depends on who does.
_OPEN_WEIGHTS = ("gpt-oss", "gemma")

_PROVIDERS = {provider.id: provider for provider in providers}


def generated_rows(day: date) -> dict[str, dict[str, str]]:
    """The seed's rows by model, at that day's prices."""
    rows = {}
    for name, model in _named_models():
        if not _NOT_TEXT.search(name) and (prices := _prices(model, day)):
            rows[name] = {"model": name, "unit": "usd", **prices, "as_of": day.isoformat()}
    return rows


def _named_models() -> Iterator[tuple[str, ModelInfo]]:
    """The package matches names by pattern, so the names that it spells out are tried.

    Other hosts' names are variants at other prices, except those that end in a version number.
    """
    spelt = {
        name.lower().rpartition("/")[2]
        for provider in providers
        for model in provider.models
        for name in (model.id, *_literals(model.match))
        if provider.id in (*MAKERS, "aws", "azure") or re.search(r"[a-z]-\d{4}$", name)
    }
    for name in sorted(spelt):
        bedrock_name = re.sub(r"^regional\.|(-v\d+(:\d+)?|-\d:\d)$", "", name)
        if _BEDROCK_NAME.fullmatch(bedrock_name):
            spellings = (name.removeprefix("regional."), bedrock_name, f"{bedrock_name}-v1:0")
            if model := next(filter(None, map(_PROVIDERS["aws"].find_model, spellings)), None):
                yield bedrock_name, model
        elif _PLAIN_NAME.fullmatch(name) and not name.startswith(_OPEN_WEIGHTS):
            found = (_PROVIDERS[maker].find_model(name) for maker in MAKERS)
            is_resold = re.search(r"(^|\.)(anthropic|openai|google|mistral)\.", name)
            if not is_resold and (model := next(filter(None, found), None)):
                yield name, model


def _literals(clause: Any) -> Iterator[str]:
    for kind, value in vars(clause).items():
        if isinstance(value, list):
            for inner in value:
                yield from _literals(inner)
        elif kind != "regex":
            yield value


def _prices(model: ModelInfo, day: date) -> dict[str, str] | None:
    # Where the price depends on the hour, the highest, so that a budget holds at any hour.
    hourly = (model.get_prices(datetime.combine(day, time(hour), UTC)) for hour in range(24))
    prices = max(map(vars, hourly), key=lambda listed: _base(listed.get("input_mtok")) or 0)
    if prices.get("input_mtok") is None:
        return None
    row = {"output_per_million": "0"}
    for amount, key in _AMOUNTS.items():
        if (price := prices.get(key)) is not None:
            row[f"{amount}_per_million"] = f"{_base(price):f}"
        if isinstance(price, TieredPrices):
            (tier,) = price.tiers
            row["long_prompt_tokens"] = str(tier.start)
            row[f"long_{amount}_per_million"] = f"{tier.price:f}"
    return row


def _base(price: Decimal | TieredPrices | None) -> Decimal | None:
    return price.base if isinstance(price, TieredPrices) else price


def stored_rows() -> dict[str, dict[str, str]]:
    """The seed's rows by model, as they are now."""
    with SEED.open(newline="", encoding="utf-8") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


if __name__ == "__main__":
    merged = stored_rows() | generated_rows(datetime.now(UTC).date())
    with SEED.open("w", newline="", encoding="utf-8") as seed:
        writer = csv.DictWriter(seed, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(merged[name] for name in sorted(merged))
    print(f"Wrote {len(merged)} rows to {SEED.name}.")
