"""The main job on bundled examples: trace two versions of an app, run a dataset, score both."""

import csv
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import count
from typing import Any

from evalmart.demo.agent import CONVERSATIONS, HastyAgent, RefundAgent
from evalmart.demo.rag import HandbookAssistant, TitleOnlyAssistant
from evalmart.errors import EvalmartError
from evalmart.runs.app import App
from evalmart.runs.config import RunConfig
from evalmart.runs.run import Run
from evalmart.scorers.ready.rules import ToolMatch
from evalmart_udfs.judges import embedded

APP_NAME = "handbook"
METRICS = ["context_relevance", "groundedness", "answer_relevance", "correctness", "coherence"]
AGENT_NAME = "refunds"


def invoke_both_versions() -> list[Run]:
    """Run the questions through each version of the handbook assistant."""
    try:
        embedded.prepare()
    except embedded.ModelUnavailableError as error:
        raise EvalmartError(str(error)) from error
    lines = files(__package__).joinpath("questions.csv").read_text(encoding="utf-8").splitlines()
    versions = {"titles": TitleOnlyAssistant, "fulltext": HandbookAssistant}
    spec = {"RECORD_ROOT.INPUT": "question", "RECORD_ROOT.GROUND_TRUTH_OUTPUT": "expected"}
    return _run_each(APP_NAME, versions, "handbook questions", list(csv.DictReader(lines)), spec)


def play_both_agents() -> list[Run]:
    """Play the conversations with each version of the agent, and check the tools that it calls."""
    versions = {"hasty": HastyAgent, "careful": RefundAgent}
    runs = _run_each(AGENT_NAME, versions, "refund requests", CONVERSATIONS, {"turns": "turns"})
    for run in runs:
        run.compute_metrics([ToolMatch(name="right_tools")])
    return runs


def _run_each(
    app_name: str,
    versions: Mapping[str, type],
    dataset_name: str,
    rows: Sequence[Mapping[str, Any]],
    dataset_spec: Mapping[str, str],
) -> list[Run]:
    """The first is the baseline. A repeated demo numbers its runs."""
    runs: list[Run] = []
    for version, (name, kind) in enumerate(versions.items(), 1):
        app = App(kind(), app_name=app_name, app_version=f"v{version}")
        taken = {run.run_name for run in app.list_runs()}
        numbered = (name if number == 1 else f"{name}-{number}" for number in count(1))
        config = RunConfig(
            run_name=next(candidate for candidate in numbered if candidate not in taken),
            description=kind.__doc__,
            label="demo",
            dataset_name=dataset_name,
            dataset_spec=dataset_spec,
            llm_judge_name="local",
            baseline=runs[0].run_name if runs else None,
        )
        runs.append(app.add_run(config))
        runs[-1].start(rows)
    return runs
