"""Score a ranked retrieval against the items that are known to be relevant."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import PositiveInt

from evalmart.scorers.results import NoScoreError
from evalmart.scorers.scorer import Scorer

# Names in the code are part of a scorer's version, by which its stored scores are paired.
from evalmart_udfs.conventions.documents import listed_texts as as_contexts


class RetrievalQuality(Scorer):
    """Precision, recall, MRR and nDCG of the first `k` items of the output.

    `relevant` is a list of items, or a dict of item to gain. An item that is retrieved twice counts
    once. For an app that goes on to answer, pass `column_map={"output": "retrieved_contexts"}`.
    """

    k: PositiveInt = 5

    def score(self, output: Any, relevant: Any) -> dict[str, float]:
        gains = _gains(relevant)
        if not gains:
            raise NoScoreError("This row has no relevant items.", "missing_relevant")
        unseen = dict(gains)
        found = [unseen.pop(item, 0.0) for item in (as_contexts(output) or [])[: self.k]]
        ranks = [rank for rank, gain in enumerate(found, 1) if gain]
        ideal = sorted(gains.values(), reverse=True)[: self.k]
        return {
            "precision": len(ranks) / self.k,
            "recall": len(ranks) / len(gains),
            "mrr": 1 / ranks[0] if ranks else 0.0,
            "ndcg": _discounted(found) / _discounted(ideal),
        }


def _gains(relevant: Any) -> dict[str, float]:
    if isinstance(relevant, Mapping):
        return {str(item): float(gain) for item, gain in relevant.items() if gain and gain > 0}
    items = list(relevant) if isinstance(relevant, set | frozenset) else relevant
    return dict.fromkeys(as_contexts(items) or [], 1.0)


def _discounted(gains: list[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
