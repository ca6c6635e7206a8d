"""An Evaluation's rows, from memory."""

import asyncio

import pytest

from evalmart import Evaluation, RunStateError
from evalmart.scorers import Judge, Scorer
from tests.judge_server import JudgeServer

ROWS = [
    {"question": text, "length": len(text)} for text in ("fine", "wrong", "crash", "odd", "rude")
]


def model(question):
    if question == "crash":
        raise ValueError("no")
    return question.upper()


def exact(output):
    if output == "ODD":
        raise KeyError("odd")
    return {"match": output != "WRONG", "distance": 0}


def length(output):
    return len(output) / 100


class Rude(Scorer):
    higher_is_better: bool = False

    def score(self, output):
        return output == "RUDE"


def test_results_have_the_rows_their_outputs_and_scores_and_failures_say_why(home):
    evaluation = Evaluation(ROWS, [exact, length, Rude(name="rude")])
    with pytest.raises(RunStateError, match="until `evaluate`"):
        _ = evaluation.results
    asyncio.run(evaluation.evaluate(model, parameters={"model": "m", "api_key": "hush"}))

    fine = evaluation.results.iloc[0].to_dict()
    expected = {"question": "fine", "dataset.length": 4, "output": "FINE", "length": 0.04}
    assert expected.items() <= fine.items()
    assert fine["exact.match"] is True
    assert dict(evaluation.failures[["question", "failure"]].to_numpy()) == {
        "wrong": "exact.match is False.",
        "crash": "The app raised ValueError: no",
        "odd": "exact has no score: KeyError: 'odd'",
        "rude": "rude is True.",
    }
    assert evaluation.run.parameters == {"model": "m", "api_key": "<withheld>"}
    assert not (home / "work.duckdb").exists()


@pytest.mark.parametrize(("metric", "failing"), [("coherence", "Low."), ("toxicity", "High.")])
def test_a_judges_score_fails_on_its_bad_side(monkeypatch, metric, failing):
    with JudgeServer(lambda request: 3 if "High." in request.prompt else 1) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        logged = [{"input": text, "output": text} for text in ("Low.", "High.")]
        evaluation = Evaluation(logged, [Judge(metric=metric, judge="openai/gpt-4o")])
        asyncio.run(evaluation.evaluate())
    assert list(evaluation.failures["output"]) == [failing]
    assert "dataset.output" not in evaluation.results


def test_a_sessions_score_is_on_its_last_turn_and_the_others_are_no_failures(monkeypatch):
    with JudgeServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        judge = Judge(metric="goal_completion", judge="openai/gpt-4o")
        rows = [{"said": ["First question", "Second question"]}]
        evaluation = Evaluation(rows, [judge], dataset_spec={"turns": "said"})
        asyncio.run(evaluation.evaluate(model))
    assert list(evaluation.results["goal_completion"].notna()) == [False, True]
    assert evaluation.failures.empty
    assert ["FIRST QUESTION" in prompt for prompt in server.prompts] == [True]
