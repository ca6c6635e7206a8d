"""A Run and an Evaluation treat the same rows alike."""

import asyncio
import hashlib
import threading

import pandas as pd
import pytest

from evalmart import App, Evaluation, InputError, RunConfig
from tests.unit.runs.test_invocation import recorded

ROWS = [
    {"Id": 7.0, "Question": "Why?", "gold": "WHY?", "answer": "So.", "input_id": "x"},
    {"Id": None, "Question": None, "gold": " ", "answer": None, "input_id": None},
    {"Id": float("nan"), "Question": 12, "gold": "12", "answer": "No.", "input_id": "y"},
]


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def shout(text):
    return str(text).upper()


def evaluated(rows, model, scorers=(), **options):
    evaluation = Evaluation(rows, scorers, max_concurrency=1, **options)
    return asyncio.run(evaluation.evaluate(model)), evaluation.run


@pytest.mark.parametrize("form", [list, pd.DataFrame])
@pytest.mark.parametrize(
    ("spec", "ids"),
    [
        ({"RECORD_ROOT.INPUT": "question"}, [md5("Why?"), md5("12")]),
        ({"query_text": "question", "ground_truth_output": "gold"}, [md5("Why?"), md5("12")]),
        ({"input": "question", "input_id": "id"}, ["7", md5("12")]),
        ({"input": "question", "output": "answer"}, [md5("Why?"), md5("12")]),
        ({"output": "answer"}, [md5("So."), md5("No.")]),
    ],
)
def test_the_same_rows_and_spec_give_the_same_records(form, spec, ids):
    model, mode = (None, "LOG_INGESTION") if "output" in spec else (shout, "APP_INVOCATION")
    run = App(model, app_name="shop").add_run(RunConfig(run_name="r", dataset_spec=spec, mode=mode))
    run.start(form(ROWS))
    _, other = evaluated(form(ROWS), model, dataset_spec=spec)
    assert recorded(other, "input_id") == ids
    for key in ("input", "output", "ground_truth_output"):
        assert recorded(other, f"record_root.{key}") == recorded(run, f"record_root.{key}")
    assert recorded(run, "input_id") == ids


@pytest.mark.parametrize(
    ("row", "model", "expected"),
    [
        ({"text": "a", "gold": 1}, shout, md5('{"gold":1,"text":"a"}')),
        ({"text": "a", "output": "old"}, shout, md5('{"text":"a"}')),
        ({"text": "a", "Input": "b"}, shout, md5("b")),
        ({"text": "a", "input": "b", "Input ID": 3}, shout, "3"),
        ({"query_text": "a", "output": "b"}, None, md5('{"query_text":"a"}')),
    ],
)
def test_an_evaluation_with_no_spec_keeps_its_ids(row, model, expected):
    assert recorded(evaluated([row], model)[1], "input_id") == [expected]


def test_a_spec_gives_the_model_its_input_and_scorers_their_fields():
    def right(output, ground_truth_output, input):
        return output == ground_truth_output == input.upper()

    rows = [{"question": "a", "tone": "!", "gold": "A"}]
    spec = {"input": "question", "ground_truth_output": "gold", "output": "tone"}
    for model in (shout, lambda tone, question: question.upper()):
        assert evaluated(rows, model, [right], dataset_spec=spec)[0]["right"]["true_count"] == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"inputs": "question"}, "Unknown dataset key 'inputs'"),
        ({"input": "q"}, "Unknown column 'q'"),
        ({"input": "id"}, "Row 3 of the dataset has no 'Id'"),
        ("question", "must be a dict"),
    ],
)
def test_a_wrong_spec_writes_nothing(spec, message, home):
    with pytest.raises(InputError, match=message):
        evaluated(ROWS, shout, dataset_spec=spec)
    assert not list(home.rglob("*.parquet"))


def test_a_main_method_keeps_its_defaults_and_its_thread():
    def main(text, home_town, model="small", **options):
        return f"{text} {home_town} {model} {options} {threading.current_thread().name}"

    run = App(main, app_name="shop").add_run(RunConfig(run_name="r", dataset_spec={"input": "q"}))
    run.start([{"q": "a", "text": "b", "Home Town": "Oslo", "Model": "large"}])
    assert recorded(run) == [f"a Oslo small {{}} {threading.current_thread().name}"]


def test_an_async_app_that_exits_leaves_a_run_that_can_go_on():
    asked = []

    async def main(text):
        asked.append(text)
        if asked == ["a", "b"]:
            raise KeyboardInterrupt
        return text

    rows = [{"q": letter} for letter in "abc"]
    run = App(main, app_name="shop").add_run(RunConfig(run_name="r", dataset_spec={"input": "q"}))
    with pytest.raises(KeyboardInterrupt):
        run.start(rows)
    assert run.start(rows) == "INVOCATION_COMPLETED"
    assert recorded(run) == ["a", "b", "c"]
