"""The built-in metrics, and those that users declare in `evalmart_metrics`."""

from collections.abc import Mapping
from typing import Any

from evalmart_udfs.errors import JudgeSetupError, name_choices
from evalmart_udfs.metrics import (
    agents,
    answer_relevance,
    coherence,
    context_entity_recall,
    context_relevance,
    correctness,
    groundedness,
    hallucination,
    refusal,
    sessions,
    summary_quality,
    toxicity,
)
from evalmart_udfs.metrics.custom import custom_metric, is_adjustment, with_settings
from evalmart_udfs.metrics.metric import Metric
from evalmart_udfs.metrics.placeholders import check_placeholders

__all__ = [
    "BUILT_IN",
    "BUILT_IN_RULES",
    "Metric",
    "check_placeholders",
    "custom_metric",
    "declared_metrics",
    "resolve_metric",
]

BUILT_IN: Mapping[str, Metric] = {
    metric.name: metric
    for metric in (
        context_relevance.METRIC,
        groundedness.METRIC,
        answer_relevance.METRIC,
        correctness.METRIC,
        coherence.METRIC,
        hallucination.METRIC,
        summary_quality.METRIC,
        toxicity.METRIC,
        context_entity_recall.METRIC,
        refusal.METRIC,
        *agents.METRICS,
        *sessions.METRICS,
    )
}
BUILT_IN_RULES: Mapping[str, Metric] = {
    name: Metric(name, name, "check", (0, 1), higher_is_better=is_good, is_built_in=True)
    for name, is_good in (("valid_json", True), ("personal_data", False))
}
_READY = {**BUILT_IN, **BUILT_IN_RULES}


def declared_metrics(declared: Any) -> dict[str, Metric]:
    """Every metric of the var `evalmart_metrics`, by name."""
    metrics = {}
    for name, entry in _entries(declared).items():
        if name not in _READY and is_adjustment(entry) and "judges" not in entry:
            # The threshold of a metric that a Python scorer or a person gives. Only checked.
            with_settings(Metric(name, ""), entry)
        else:
            metrics[name] = resolve_metric(name, declared)
    return metrics


def _entries(declared: Any) -> Mapping[str, Any]:
    if not isinstance(declared or {}, Mapping):
        raise JudgeSetupError(
            "evalmart_metrics must map each name to its definition, such as "
            'politeness: {prompt: "How polite is this? {output}", scale: [0, 3]}.'
        )
    return declared or {}


def resolve_metric(name: str, declared: Mapping[str, Any] | None = None) -> Metric:
    """The metric called `name`. One in `declared`, the var `evalmart_metrics`, comes first."""
    declared = _entries(declared)
    if name in _READY and is_adjustment(declared.get(name)):
        return with_settings(_READY[name], declared[name])
    if name in declared:
        return custom_metric(name, declared[name])
    if name in _READY:
        return _READY[name]
    choices = name_choices(str(name), [*_READY, *map(str, declared)])
    raise JudgeSetupError(f"Unknown metric {name!r}. {choices} Declare others in evalmart_metrics.")
