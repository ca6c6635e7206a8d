"""Files of rows that people have rated, and the statistics of agreement with them."""

import sys
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter, ValidationError
from scipy.stats import bootstrap, spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score

Numbers = NDArray[np.float64]
_RESAMPLES = 1000


class LabelledRow(BaseModel, coerce_numbers_to_str=True):
    """One rated row. Rows of one `group` share a question or a document."""

    metric: str
    human_score: float
    human_label: Literal[0, 1] | None = None
    input: str = ""
    output: str = ""
    ground_truth: str = ""
    contexts: list[str] = []
    source: str = ""
    group: str

    @property
    def record(self) -> dict[str, Any]:
        """The row under evalmart's column names."""
        columns = {
            "input": self.input,
            "query_text": self.input,
            "output": self.output,
            "ground_truth_output": self.ground_truth,
            "retrieved_contexts": self.contexts,
        }
        return {name: value for name, value in columns.items() if value}


def read_labelled(path: Path) -> list[LabelledRow]:
    """The rows of a JSON Lines file that rates one metric."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        sys.exit(f"Cannot read {path}: {error}")
    rows = [_row(path, number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if len(metrics := {row.metric for row in rows}) != 1:
        sys.exit(f"{path} must hold rows of one metric, but has {sorted(metrics) or 'none'}.")
    return rows


def _row(path: Path, number: int, line: str) -> LabelledRow:
    try:
        given = TypeAdapter(dict[str, Any]).validate_json(line)
        present = {name: value for name, value in given.items() if value is not None}
        return LabelledRow.model_validate({"group": number, **present})
    except ValidationError as error:
        problem = error.errors()[0]
        sys.exit(": ".join(map(str, [f"{path}, line {number}", *problem["loc"], problem["msg"]])))


def agreement_table(rows: list[LabelledRow], methods: Mapping[str, Numbers]) -> str:
    """Each method's statistics with 95% intervals, and its AUROC within each source."""
    labels = np.array([row.human_label for row in rows], float)
    ratings = np.array([row.human_score for row in rows])
    sources = np.array([row.source for row in rows])
    groups = [row.group for row in rows]
    table: dict[str, dict[str, str]] = {}
    for name, scores in methods.items():
        cells = table[name] = {}
        for title, statistic, truth in (
            ("AUROC", auroc, labels),
            ("Spearman", spearman, ratings),
            ("kappa at 0.5", kappa, labels),
        ):
            low, high = _interval(statistic, truth, scores, groups)
            cells[title] = f"{statistic(truth, scores):.3f} ({low:.2f} to {high:.2f})"
        for source in sorted(set(sources)) if len(set(sources)) > 1 else ():
            within = sources == source
            cells[f"AUROC {source}"] = f"{auroc(labels[within], scores[within]):.3f}"
    return pd.DataFrame(table).T.to_string()


def auroc(labels: Numbers, scores: Numbers) -> float:
    """The chance that a good row outscores a bad one, a tie counting half."""
    known = ~np.isnan(labels)
    return roc_auc_score(labels[known], scores[known]) if len(set(labels[known])) == 2 else np.nan


def spearman(ratings: Numbers, scores: Numbers) -> float:
    """Rank correlation with people's ratings."""
    return spearmanr(ratings, scores).statistic if np.ptp(ratings) and np.ptp(scores) else np.nan


def kappa(labels: Numbers, scores: Numbers) -> float:
    """Cohen's kappa between the labels and whether a score reaches 0.5."""
    known = ~np.isnan(labels)
    good, passed = labels[known] == 1, scores[known] >= 0.5
    return cohen_kappa_score(good, passed) if len({*good, *passed}) == 2 else np.nan


def _interval(
    statistic: Callable[[Numbers, Numbers], float],
    truth: Numbers,
    scores: Numbers,
    groups: list[str],
) -> Numbers:
    """Whole groups are drawn, because rows that share a question are not independent."""
    members = list(pd.Series(groups).groupby(groups).indices.values())
    if len(members) < 2:
        return np.array([np.nan, np.nan])

    def of_groups(drawn: NDArray[np.intp]) -> float:
        at = np.concatenate([members[int(index)] for index in drawn])
        return statistic(truth[at], scores[at])

    # A draw with one kind of label has no statistic. SciPy warns of it, and it is left out.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        data = [np.arange(len(members))]
        result = bootstrap(data, of_groups, n_resamples=_RESAMPLES, method="percentile", rng=0)
        return np.nanquantile(result.bootstrap_distribution, [0.025, 0.975])
