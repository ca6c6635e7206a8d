"""The base class of scorers, and functions as scorers."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field

from evalmart.errors import InputError
from evalmart.scorers.results import Leaf, Vote, leaves_of
from evalmart.scorers.summaries import auto_summarize
from evalmart.scorers.versions import digest

REF_PREFIX = "evalmart:///scorer/"


@dataclass(frozen=True)
class ScorerRef:
    """One version of a scorer."""

    name: str
    digest: str

    def uri(self) -> str:
        """The text that `get_calls(scored_by=...)` takes for this version alone."""
        return f"{REF_PREFIX}{self.name}:{self.digest}"


class Scorer(BaseModel):
    """Subclass this, declare settings as typed fields, and define `score`, sync or async.

    `score` gets `output` if it asks for it, and dataset columns by argument name. It returns a
    bool, a number, a label as short text, or a nested dict that may also hold text.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid", protected_namespaces=())

    # Excluded fields are no part of the version.
    name: str | None = Field(default=None, exclude=True)
    description: str | None = Field(default=None, exclude=True)
    # {argument: column}
    column_map: dict[str, str] | None = None
    # For all of the scorer's metrics, or by key of its result, as in {"errors.count": False}.
    higher_is_better: bool | dict[str, bool] = True

    if TYPE_CHECKING:
        # Each subclass has a signature of its own.
        def score(self, *args: Any, **kwargs: Any) -> Any: ...

    def model_post_init(self, context: Any, /) -> None:
        self.name = self.name or type(self).__name__

    def summarize(self, score_rows: list[Any]) -> Any:
        """The summary of a dataset, from the results of the rows that were scored."""
        return auto_summarize(score_rows)

    @property
    def ref(self) -> ScorerRef:
        """The name and the version, which is a digest of the code and the fields."""
        return ScorerRef(self.name or type(self).__name__, digest(self))

    def _function(self) -> Callable[..., Any]:
        if not hasattr(self, "score"):
            raise InputError(f"Scorer {self.name!r} has no `score` method. Define one.")
        return self.score

    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function())

    def _leaves(self, result: Any) -> list[Leaf]:
        return leaves_of(result)

    def _votes(self, result: Any) -> list[Vote]:
        return []

    def _scored_by(self, ref: ScorerRef) -> tuple[str, str]:
        """The `judge_name` and `metric_version` of this scorer's rows."""
        return ref.name, ref.digest


class FunctionScorer(Scorer):
    """A function with a scorer's settings: `FunctionScorer(function=f, column_map={...})`."""

    function: Callable[..., Any]

    def model_post_init(self, context: Any, /) -> None:
        self.name = self.name or name_of(self.function)

    def _function(self) -> Callable[..., Any]:
        return self.function


def name_of(function: Any) -> str:
    """What a function, a partial or a callable object is called."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")
