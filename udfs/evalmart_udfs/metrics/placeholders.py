"""Which part of a record each placeholder of a rubric stands for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from evalmart_udfs.errors import JudgeSetupError, name_choices
from evalmart_udfs.metrics.metric import Metric

RECORD_FIELDS = ("input", "output", "ground_truth_output", "query_text", "retrieved_contexts")
# Written out from the record's messages and tool calls.
STEP_FIELDS = ("conversation", "tool_calls", "expected_tool_calls")


def spelling(name: str) -> str:
    """The form in which `{customer_tier}` finds a column called "Customer Tier"."""
    return re.sub(r"\W+", "_", name.strip().casefold())


def sources_of(metric: Metric) -> dict[str, str]:
    """For each placeholder, the name of the value that fills it."""
    return {
        name: "output" if name == metric.parts_field == "claims" else spelling(name)
        for name in metric.placeholders
    }


def placeholder_values(record: Mapping[str, Any]) -> dict[str, Any]:
    """Every value that a placeholder can name. Record fields win over arguments, then metadata."""
    arguments, metadata = (_mapping(record.get(key)) for key in ("arguments", "metadata"))
    values = {spelling(name): value for name, value in {**metadata, **arguments}.items()}
    for field in RECORD_FIELDS:
        if record.get(field) is not None or field not in values:
            values[field] = record.get(field)
    # Logged answers have no function, so the input stands for its arguments.
    values["inputs"] = arguments or (values["input"] and {"input": values["input"]})
    return values


def check_placeholders(metric: Metric, known_names: Iterable[str]) -> None:
    """Refuse a placeholder that is neither a record field nor one of `known_names`."""
    if metric.is_built_in:
        return
    known = [*RECORD_FIELDS, "inputs", *STEP_FIELDS, *map(spelling, known_names)]
    for name in metric.placeholders:
        if spelling(name) not in known:
            raise JudgeSetupError(
                f"Metric {metric.name!r} has an unknown placeholder {{{name}}}. "
                + name_choices(name, known)
            )


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
