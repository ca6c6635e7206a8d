"""Scorers written in Python: the base class, the ready-made ones, and judges as scorers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalmart.scorers.judges import Judge
from evalmart.scorers.ready.classification import ClassificationF1
from evalmart.scorers.ready.formats import MatchesJSONSchema, MatchesPydantic, ValidJSON, ValidXML
from evalmart.scorers.ready.retrieval import RetrievalQuality
from evalmart.scorers.ready.rules import PersonalData, ToolMatch
from evalmart.scorers.ready.text import (
    Contains,
    EditSimilarity,
    EmbeddingSimilarity,
    ExactMatch,
    MatchesRegex,
)
from evalmart.scorers.results import NoScoreError
from evalmart.scorers.scorer import FunctionScorer, Scorer
from evalmart.scorers.summaries import auto_summarize

if TYPE_CHECKING:
    from evalmart.feedback.rating_files import load_feedback
    from evalmart.feedback.ratings import add_feedback
    from evalmart.records.call_search import Client, get_call, get_calls
    from evalmart.records.calls import ApplyScorerResult, Call
    from evalmart.records.stored_feedback import Feedback
    from evalmart.runs.evaluation import Evaluation

# Public under this path, though they are built on scorers. Nothing in this package uses them.
_DEFINED_IN = {
    "ApplyScorerResult": "evalmart.records.calls",
    "Call": "evalmart.records.calls",
    "Client": "evalmart.records.call_search",
    "Evaluation": "evalmart.runs.evaluation",
    "Feedback": "evalmart.records.stored_feedback",
    "add_feedback": "evalmart.feedback.ratings",
    "get_call": "evalmart.records.call_search",
    "get_calls": "evalmart.records.call_search",
    "load_feedback": "evalmart.feedback.rating_files",
}

__all__ = [
    "ApplyScorerResult",
    "Call",
    "ClassificationF1",
    "Client",
    "Contains",
    "EditSimilarity",
    "EmbeddingSimilarity",
    "Evaluation",
    "ExactMatch",
    "Feedback",
    "FunctionScorer",
    "Judge",
    "MatchesJSONSchema",
    "MatchesPydantic",
    "MatchesRegex",
    "NoScoreError",
    "PersonalData",
    "RetrievalQuality",
    "Scorer",
    "ToolMatch",
    "ValidJSON",
    "ValidXML",
    "add_feedback",
    "auto_summarize",
    "get_call",
    "get_calls",
    "load_feedback",
]


def __getattr__(name: str) -> Any:
    if name not in _DEFINED_IN:
        raise AttributeError(f"module 'evalmart.scorers' has no attribute {name!r}")
    return getattr(import_module(_DEFINED_IN[name]), name)
