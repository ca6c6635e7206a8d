"""Turns the models' readings into the reply that a chat judge would give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean, geometric_mean
from typing import Any

from evalmart_udfs.judges.embedded.calibration import WEIGHTS, score
from evalmart_udfs.judges.embedded.coherence import read_coherence
from evalmart_udfs.judges.embedded.correctness import read_correctness
from evalmart_udfs.judges.embedded.groundedness import read_groundedness
from evalmart_udfs.judges.embedded.models import Models
from evalmart_udfs.judges.embedded.reading import Reading
from evalmart_udfs.judges.embedded.relevance import read_answer_relevance, read_context_relevance

_DOUBT = 0.2
# So that one claim cannot take a long answer to 0.
_LEAST_POOLED = 0.02


@dataclass(frozen=True)
class Method:
    """How one metric is read, and the words for a good and a bad verdict."""

    read: Callable[[Models, Mapping[str, Any]], list[Reading]]
    good: str
    bad: str
    parts_key: str | None = None
    pool: Callable[[list[float]], float] = fmean


def _weakest_first(scores: list[float]) -> float:
    """People call an answer with one false claim ungrounded, where a mean would pass it."""
    return min(fmean(scores), geometric_mean(max(value, _LEAST_POOLED) for value in scores))


METHODS = {
    "context_relevance": Method(read_context_relevance, "relevant", "not relevant", "contexts"),
    "groundedness": Method(
        read_groundedness, "supported", "not supported", "claims", _weakest_first
    ),
    "answer_relevance": Method(
        read_answer_relevance, "answers the question", "misses the question"
    ),
    "correctness": Method(read_correctness, "correct", "not correct"),
    "coherence": Method(read_coherence, "coherent", "not coherent"),
}


def verdict(models: Models, metric_name: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The reply for one of the five built-in metrics."""
    if metric_name not in METHODS:
        raise ValueError(f"The embedded judge knows {', '.join(METHODS)}, not {metric_name!r}.")
    method = METHODS[metric_name]
    ratings = [_rating(method, r, WEIGHTS[metric_name]) for r in method.read(models, fields)]
    if method.parts_key is None:
        return ratings[0]
    reply: dict[str, Any] = {
        method.parts_key: [{"id": i, **rating} for i, rating in enumerate(ratings, 1)]
    }
    if method.pool is not fmean and ratings:
        reply["at_most"] = round(3 * method.pool([rating["score"] / 3 for rating in ratings]), 4)
    return reply


def _rating(method: Method, reading: Reading, weights: Mapping[str, float]) -> dict[str, Any]:
    value = score(reading, weights)
    finding = method.good if value >= 0.5 else method.bad
    if abs(value - 0.5) < _DOUBT:
        finding = f"probably {finding}"
    reason = f"{finding.capitalize()}. {reading.evidence}" if reading.signals else reading.evidence
    return {"reason": reason, "score": round(3 * value, 4)}
