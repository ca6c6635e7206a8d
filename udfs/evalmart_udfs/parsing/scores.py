"""Check a decoded reply against its metric, and bring its scores to the range 0 to 1."""

import math
import re
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from evalmart_udfs.jsontext import as_text
from evalmart_udfs.metrics import Metric
from evalmart_udfs.metrics.custom import choice_key
from evalmart_udfs.parsing.prose import NUMBER, OUT_OF, is_only_a_refusal
from evalmart_udfs.verdict import Unscored, Verdict

_SCORE_KEYS = ("score", "rating")
_CHOICE_KEYS = ("choice", "verdict", "label", "score")
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale", "justification", "analysis")
_WRITTEN_NUMBER = re.compile(rf"({NUMBER})(?:{OUT_OF}({NUMBER}))?", re.IGNORECASE)
_PARTS_EXPLAINED = 3


def verdict_keys(metric: Metric) -> tuple[str, ...]:
    """The keys under which a reply may hold its verdict, the requested one first."""
    return {"rating": _SCORE_KEYS, "choice": _CHOICE_KEYS}.get(metric.kind, (metric.kind,))


def to_verdict(metric: Metric, fields: Mapping[str, Any], reply: Mapping[str, Any]) -> Verdict:
    """The verdict that `reply` gives. Raises Unscored if any part of it is unsound."""
    value = _first(reply, verdict_keys(metric))
    if metric.parts_field:
        return _from_parts(metric, fields[metric.parts_field], value)
    if metric.kind == "rating":
        return Verdict(_unit_score(metric, value), "scored", _reason(reply))
    for name, score in metric.choices:
        if choice_key(name) == choice_key(value):
            return Verdict(float(score), "scored", _reason(reply), {"choice": name})
    names = ", ".join(name for name, _ in metric.choices)
    raise Unscored("out_of_range", f"The judge chose {_shown(value)}, which is not one of {names}.")


def _first(reply: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((reply[key] for key in keys if key in reply), None)


def _reason(reply: Mapping[str, Any]) -> str:
    reason = as_text(_first(reply, _REASON_KEYS) or "The judge gave no reason.")
    if is_only_a_refusal(reason):
        raise Unscored("refused", f"The judge declined: {reason[:200]}")
    return reason


def _shown(value: object) -> str:
    return as_text(value)[:60]


def _unit_score(metric: Metric, value: object) -> float:
    low, high = metric.scale
    number, top = value, high
    if isinstance(value, str) and (written := _WRITTEN_NUMBER.fullmatch(value.strip())):
        number, top = float(written[1]), float(written[2] or high)
    is_nan = isinstance(number, float) and math.isnan(number)
    if not isinstance(number, int | float) or isinstance(number, bool) or is_nan:
        raise Unscored("unreadable", f"The judge's score, {_shown(value)}, is not a number.")
    if top != high or not low <= number <= high:
        raise Unscored(
            "out_of_range", f"The judge gave {_shown(value)} on a scale of {low} to {high}."
        )
    return (number - low) / (high - low)


def _from_parts(metric: Metric, texts: list[str], entries: object) -> Verdict:
    noun = metric.kind.removesuffix("s")
    ordered = _in_order(entries, len(texts), noun)
    parts: list[dict[str, Any]] = [
        {
            **({"text": texts[index]} if metric.kind == "claims" else {"index": index}),
            "score": _unit_score(metric, _first(entry, _SCORE_KEYS)),
            "reason": _reason(entry),
        }
        for index, entry in enumerate(ordered)
    ]
    weakest = sorted(enumerate(parts, 1), key=lambda pair: pair[1]["score"])[:_PARTS_EXPLAINED]
    passed = sum(part["score"] >= 0.5 for part in parts)
    quality = "supported" if metric.kind == "claims" else "relevant"
    explanation = " ".join(
        [f"{passed} of {len(parts)} {metric.kind} {quality}."]
        + [f"{noun.title()} {number}: {part['reason']}" for number, part in weakest]
    )
    return Verdict(
        fmean(part["score"] for part in parts), "scored", explanation, {metric.kind: parts}
    )


def _in_order(entries: object, count: int, noun: str) -> list[dict[str, Any]]:
    """One entry for each part. Without any ids, only a list of the right length will do."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unscored("unreadable", f"The judge's reply has no list of rated {noun}s.")
    if len(entries) == count and not any("id" in entry for entry in entries):
        return entries
    by_id = {as_text(entry.get("id")).removesuffix(".0"): entry for entry in entries}
    wanted = [str(number) for number in range(1, count + 1)]
    if skipped := [number for number in wanted if number not in by_id]:
        raise Unscored("incomplete", f"The judge skipped {noun} {', '.join(skipped)} of {count}.")
    if len(entries) > count:
        raise Unscored("ambiguous", f"The judge gave {len(entries)} ratings for {count} {noun}s.")
    return [by_id[number] for number in wanted]
