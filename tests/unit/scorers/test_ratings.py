from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from evalmart import App, InputError, RunConfig, add_feedback, get_call, get_calls, remove_feedback
from evalmart.cli.feedback import feedback
from evalmart.scorers import load_feedback
from tests.workspace import set_vars


@pytest.fixture
def ids():
    """The record ids of the inputs 007 and 8."""
    set_vars(metrics={"intent": {"prompt": "About what? {input}", "labels": ["billing", "other"]}})
    spec = {"input_id": "id", "input": "question", "output": "answer"}
    config = RunConfig(run_name="one", dataset_spec=spec, mode="LOG_INGESTION")
    rows = [{"id": key, "question": key, "answer": "a"} for key in ("007", "8")]
    App(app_name="shop").add_run(config).start(rows)
    found = {call.inputs["input"]: call.id for call in get_calls()}
    return found["007"], found["8"]


def ratings(record_id):
    feedback = get_call(record_id).feedback
    return [(f.name, f.payload["output"], f.judge_name, f.explanation) for f in feedback]


def load(text, **options):
    Path("ratings.csv").write_text(text)
    return load_feedback("ratings.csv", **options)


def test_a_rating_is_stored_from_0_to_1(ids):
    add_feedback(ids[0], "Ａnswer Relevance.", 4, "Nearly.", "ana", scale=(1, 5))
    add_feedback(ids[0], "helpful", False, app_name="shop", scale=(1, 5))
    assert ratings(ids[0]) == [
        ("answer_relevance", 0.75, "ana", "Nearly."),
        ("helpful", 0.0, "anonymous", None),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"score": 4}, "outside the scale 0 to 1"),
        ({"score": float("nan")}, "not a number"),
        ({"score": "good"}, "not a number"),
        ({"scale": (5, 1)}, "lowest, highest"),
        ({"metric_name": " "}, "metric_name"),
        ({"metric_name": "..."}, "no name for a metric"),
        ({"score": None}, "not a number"),
        ({"label": "rude"}, "not both"),
        ({"metric_name": "intent"}, "takes a label, not a score: 'billing', 'other'"),
        ({"metric_name": "intent", "score": None, "label": "x"}, "Unknown label.*'billing'"),
        ({"metric_name": "toxicity", "score": None, "label": "x"}, "takes a score"),
        ({"record_id": "gone"}, "no record 'gone'"),
    ],
)
def test_a_wrong_rating_is_refused(ids, arguments, message):
    with pytest.raises(InputError, match=message):
        add_feedback(**{"record_id": ids[0], "metric_name": "helpful", "score": 1, **arguments})
    assert ratings(ids[0]) == []


def test_loading_a_file_again_adds_only_what_changed(ids):
    text = f"Review\nRecord ID;Metric;Score;Rater\n{ids[0]};tone;０,５;ana\n{ids[1]};tone;Yes;bo\n"
    text += f"{ids[1]};tone;;ana\n"
    assert load(text) == (2, 0, 1)
    assert load(text) == (0, 2, 1)
    assert load(text.replace("Yes", "no")) == (1, 1, 1)
    assert load(text) == (1, 1, 1)
    assert ratings(ids[0]) == [("tone", 0.5, "ana", None)]
    assert [score for _, score, _, _ in ratings(ids[1])] == [1, 0, 1]


def test_the_command_finds_records_by_run_and_input_id(ids):
    Path("stars.csv").write_text("ticket,stars,comment\n007,5,Good\n8,2,\n")
    options = "--app shop --run one --metric helpful --scale 1 5 --rater ana"
    command = f"stars.csv {options} --map input_id=ticket --map score=stars"
    cli = typer.Typer()
    cli.command()(feedback)
    assert "Ratings added: 2." in CliRunner().invoke(cli, command).output
    assert ratings(ids[0]) + ratings(ids[1]) == [
        ("helpful", 1.0, "ana", "Good"),
        ("helpful", 0.25, "ana", None),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("one,8,4", "row 2: The score 4 is outside .* --scale"),
        ("one,8,good", "'good' is not a number"),
        ('one,8,"1,000"', "'1,000' is not a number"),
        ("one,9,1", "no records with the input id '9'"),
        ("two,8,1", "'two'.*'one'"),
        ("one,007,0", "same record and metric as row 1"),
        (",8,1", "needs a record_id"),
    ],
)
def test_one_bad_row_stores_nothing(ids, row, message):
    with pytest.raises(InputError, match=message):
        load(f"run,input_id,score\none,007,1\n{row}\n", app_name="shop", metric_name="tone")
    assert ratings(ids[0]) == []


def test_a_missing_column_names_its_option(ids):
    with pytest.raises(InputError, match=r"--metric NAME.*'record_id', 'score'"):
        load(f"record_id,score\n{ids[0]},1\n")


def test_a_rating_can_be_a_label_and_can_be_removed(ids):
    add_feedback(ids[0], "Intent", label="BILLING", rater="ana")
    add_feedback(ids[0], "mood", label=" calm ", rater="bo")
    assert ratings(ids[0]) == [("intent", "billing", "ana", None), ("mood", "calm", "bo", None)]
    remove_feedback(ids[0], "intent", "Ana")
    assert ratings(ids[0]) == [("mood", "calm", "bo", None)]


def test_a_file_gives_labels_in_either_column(ids):
    text = f"record_id,metric,score,label\n{ids[0]},intent,,Billing\n{ids[1]},intent,other,\n"
    text += f"{ids[0]},tone,1,not a rating\n{ids[1]},tone,,not a rating\n"
    assert load(text) == (3, 0, 1)
    assert load(f"record_id,label\n{ids[1]},calm\n", metric_name="mood") == (1, 0, 0)
    given = {(name, value) for one in ids for name, value, _, _ in ratings(one)}
    assert given == {("intent", "billing"), ("intent", "other"), ("tone", 1), ("mood", "calm")}


def test_names_that_differ_in_case_are_one_rating_in_a_file(ids):
    rows = f"record_id,metric,score,rater\n{ids[0]},helpful,1,Ana\n"
    assert load(rows) == (1, 0, 0)
    assert load(rows.replace("helpful,1,Ana", "Helpful,1,ana")) == (0, 1, 0)
    with pytest.raises(InputError, match="same record and metric as row 1"):
        load(f"{rows}{ids[0]},Helpful,0,ana\n")
