"""Decide what a judge must be shown of a record, or that no judge is needed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalmart_udfs.errors import JudgeSetupError
from evalmart_udfs.jsontext import as_text, to_json
from evalmart_udfs.judges import judge_identity
from evalmart_udfs.metrics import Metric, check_placeholders
from evalmart_udfs.metrics.placeholders import placeholder_values, spelling
from evalmart_udfs.sentences import split_sentences
from evalmart_udfs.verdict import Unscored, Verdict

MAX_CHARACTERS = 1_000_000
MAX_PARTS = 200
_READ_FROM_SPANS = ("input", "output", "query_text")


@dataclass(frozen=True)
class Plan:
    """What to show the judge, and the key under which its reply is kept."""

    request_key: str
    fields: dict[str, Any]


def plan(metric: Metric, judge_name: str, record: Mapping[str, Any]) -> Plan | Verdict:
    """A request for the judge, or the verdict itself where the record decides it."""
    try:
        fields = _judged_fields(metric, record)
    except Unscored as unscored:
        return unscored.verdict
    if metric.score_without_contexts is not None and not _has_text(fields["retrieved_contexts"]):
        return Verdict(float(metric.score_without_contexts), "scored", "Nothing was retrieved.")
    identity = [judge_identity(judge_name), metric.version, fields]
    return Plan(hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest(), fields)


def is_same_text(metric: Metric, before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Whether two requests show the judge the same text, wherever its sentences were split."""
    if metric.kind == "claims":
        before, after = (
            {**fields, "claims": "".join(filter(str.isalnum, "".join(fields["claims"])))}
            for fields in (before, after)
        )
    return before == after


def _judged_fields(metric: Metric, record: Mapping[str, Any]) -> dict[str, Any]:
    if record.get("is_error"):
        raise Unscored("app_error", "The app raised an error, so there is no answer to judge.")
    values = placeholder_values(record)
    fields: dict[str, Any] = {}
    # Contexts first: a record with no retrieval lacks its query too, but that is not the cause.
    for name in sorted(metric.placeholders, key="retrieved_contexts".__ne__):
        source = "output" if name == metric.parts_field == "claims" else spelling(name)
        value = values.get(source)
        if source == "retrieved_contexts" and value is not None:
            contexts = value if isinstance(value, list | tuple) else [value]
            fields[name] = [_stable_text(context) for context in contexts]
        elif _stable_text(value).strip():
            fields[name] = _stable_text(value)
        else:
            unread = record.get("unread_reason") if source in _READ_FROM_SPANS else None
            raise Unscored(f"missing_{source}", unread or _why_missing(metric, source, values))
    _check_size(len(to_json(fields)), MAX_CHARACTERS, "characters")
    if metric.kind == "claims":
        fields["claims"] = split_sentences(fields["claims"])
        if not fields["claims"]:
            raise Unscored("no_claims", "The output holds no statement to check.")
    if metric.parts_field:
        _check_size(len(fields[metric.parts_field]), MAX_PARTS, metric.kind)
    return fields


def _stable_text(value: object) -> str:
    """Text that is the same whatever order the warehouse gives an object's keys."""
    if isinstance(value, Mapping | list):
        value = json.loads(to_json(value), object_pairs_hook=_sorted_by_key)
    return "" if value is None else as_text(value)


def _sorted_by_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(sorted(pairs, key=lambda pair: pair[0]))


def _has_text(contexts: list[str]) -> bool:
    return any(context.strip() for context in contexts)


def _why_missing(metric: Metric, name: str, values: Mapping[str, Any]) -> str:
    if name not in values:
        try:
            check_placeholders(metric, values)
        except JudgeSetupError as error:
            return str(error)
    return f"{metric.name} needs {name}, and this record has none."


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Unscored("too_long", f"There are {size:,} {unit} to judge; the limit is {limit:,}.")
