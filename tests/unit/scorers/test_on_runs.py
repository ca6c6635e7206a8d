import pytest

from evalmart import App, InputError, RunConfig, get_calls
from evalmart.runs.run_scoring import score_run
from evalmart.scorers import ExactMatch

ROWS = [{"question": text, "gold": text.upper(), "weight": 2} for text in ("a", "b", "c", "d")]


@pytest.fixture
def run():
    def app(question):
        return {"text": {"a": "A", "b": "B", "c": "?"}[question]}

    spec = {"input": "question", "ground_truth_output": "gold"}
    run = App(app, app_name="shop").add_run(RunConfig(run_name="one", dataset_spec=spec))
    run.start(ROWS)
    return run


def test_scorers_get_stored_outputs_columns_and_fields(run):
    async def weighted(output, ground_truth_output, weight, input, inputs):
        assert inputs == {"question": input}
        return weight * (output["text"] == ground_truth_output)

    assert score_run(run.warehouse, run.state(), [weighted]) == {"weighted": {"mean": 4 / 3}}
    stored = run.describe()["scorers"]["weighted"]
    assert (stored["scored_count"], stored["failed_count"]) == (3, 1)
    assert len(get_calls()) == 4


def test_only_failures_and_new_versions_are_computed_again(run):
    seen = []

    def flaky(question):
        seen.append(question)
        return {"ok": 1 / (question != "b" or seen.count("b") > 1) > 0}

    def count(scorer):
        (summary,) = score_run(run.warehouse, run.state(), [scorer]).values()
        return summary["ok"]["true_count"]

    assert [count(flaky) for _ in range(3)] == [2, 3, 3]
    assert sorted(seen) == ["a", "b", "b", "c"]

    def flaky(question):
        return {"ok": question == "a"}

    assert count(flaky) == 1


def test_arguments_are_checked_before_any_scorer_runs(run):
    with pytest.raises(InputError, match=r"'ExactMatch' .* 'expected'.*'question', 'gold'"):
        score_run(run.warehouse, run.state(), [lambda output: True, ExactMatch()])
    assert get_calls(scored_by="lambda") == []
