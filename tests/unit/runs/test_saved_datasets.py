"""Saved datasets, with no build."""

import asyncio
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import evalmart
from evalmart import App, Dataset, Evaluation, InputError, NotFoundError, RunConfig
from evalmart.cli.main import app

HOURS = {"input": "When do you open?", "ground_truth_output": "At nine."}
PARKING = {"input_id": "parking", "input": "Is parking free?", "tier": {"b": 1, "a": 2**60}}


@evalmart.instrument
def answer(question, language="en"):
    return f"{language}: no idea"


def inputs(dataset, version=None):
    return [row["input"] for row in dataset.rows(version)]


def command(*args):
    return CliRunner().invoke(app, ["datasets", *args], catch_exceptions=False).output


def test_each_change_makes_a_version_and_earlier_ones_stay():
    saved = Dataset("faq")
    assert (saved.version, saved.rows()) == (0, [])
    assert saved.add([HOURS, PARKING]) == 1
    assert saved.add([PARKING | {"input": "Is the car park free?"}]) == 2
    assert saved.remove([saved.rows()[0]["input_id"]]) == 3

    again = Dataset("faq")
    assert inputs(again, 1) == ["When do you open?", "Is parking free?"]
    assert inputs(again, 2) == ["When do you open?", "Is the car park free?"]
    assert inputs(again) == ["Is the car park free?"]
    assert json.dumps(again.rows(1)[1]["tier"]) == json.dumps(PARKING["tier"])
    assert again.add(again.rows()) == 3


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda d: d.remove(["parking", "nope"]), NotFoundError, "no input id 'nope'"),
        (lambda d: d.rows(2), NotFoundError, "no version 2. Its latest is 1"),
        (lambda d: d.add([HOURS, HOURS | {"tier": 1}]), InputError, "Rows 1 and 2 have the same"),
        (lambda d: d.add([HOURS, {"input": "x" * 1_000_001}]), InputError, "the limit is"),
        (lambda d: d.add_records(["nope"]), NotFoundError, "no record 'nope'"),
        (lambda d: d.add_records(["a", "b"], ["one"]), InputError, "2 records and 1 expected"),
        (lambda d: Dataset("faq@1"), InputError, "without '@'"),
        (lambda d: asyncio.run(Evaluation("fqa@1").evaluate(answer)), NotFoundError, "faq"),
    ],
)
def test_a_mistake_changes_nothing(change, error, message):
    saved = Dataset("faq")
    saved.add([PARKING])
    with pytest.raises(error, match=message):
        change(saved)
    assert (saved.version, inputs(saved)) == (1, ["Is parking free?"])


def test_a_record_gives_its_question_and_arguments_but_never_its_answer():
    with App(app_name="support"):
        _, first = answer.call("Wann?", language="de")
        _, second = answer.call("Why?")
    saved = Dataset("bad answers")
    saved.add_records([first.id, second.id], expected={first.id: "Um neun."})

    german, english = saved.rows()
    assert (german["input"], german["language"]) == ("Wann?", "de")
    assert (german["ground_truth_output"], german["source_record_id"]) == ("Um neun.", first.id)
    assert "no idea" not in str(saved.rows()) and "ground_truth_output" not in english
    assert saved.add_records([first.id]) == 1
    assert "support" in command("list")

    evaluation = Evaluation(saved)
    asyncio.run(evaluation.evaluate(answer))
    assert list(evaluation.results["output"]) == ["de: no idea", "en: no idea"]


def test_a_run_keeps_to_the_version_that_it_began_with():
    saved = Dataset("faq")
    saved.add([HOURS])
    asked = []
    faq = App(lambda question: asked.append(question) or "Yes.", app_name="faq")
    run = faq.add_run(RunConfig(run_name="first"))
    run.start(saved)
    saved.add([PARKING])
    run.start(saved)
    run.start()
    assert asked == [HOURS["input"]]
    assert (run.describe()["dataset_name"], run.describe()["dataset_version"]) == ("faq", 1)
    with pytest.raises(InputError, match="began with faq@1"):
        run.start("faq@2")

    faq.add_run(RunConfig(run_name="second", dataset_name="faq@2")).start()
    assert asked[1:] == [HOURS["input"], PARKING["input"]]


def test_people_who_add_at_once_lose_nothing():
    script = (
        "import sys, evalmart\n"
        "for n in range(5): evalmart.Dataset('shared').add([{'input': f'{sys.argv[1]} {n}'}])"
    )
    people = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [person.wait() for person in people] == [0, 0, 0]
    saved = Dataset("shared")
    assert [len(saved.rows(version)) for version in range(1, 16)] == list(range(1, 16))


def test_two_applications_may_use_one_name():
    Dataset("faq", app_name="shop").add([HOURS])
    Dataset("faq", app_name="bank").add([PARKING])
    assert inputs(Dataset("faq", app_name="shop")) == [HOURS["input"]]
    with pytest.raises(InputError, match="'bank' and 'shop' each have"):
        Dataset("faq").rows()


def test_the_commands_add_a_file_and_export_a_version(tmp_path):
    (tmp_path / "faq.csv").write_text("Question;Expected\nWhen?;Nine.\n=1+1;Two.\n")
    mapping = ["--map", "input=question", "--map", "ground_truth_output=expected"]
    assert "now at version 1. Rows: 2." in command("add", "faq", "faq.csv", *mapping)
    assert "unchanged at version 1" in command("add", "faq", "faq.csv", *mapping)
    first, second = json.loads(command("export", "faq"))
    assert (first["input"], first["ground_truth_output"]) == ("When?", "Nine.")

    command("remove", "faq", first["input_id"])
    assert json.loads(command("export", "faq")) == [second]
    assert "'=1+1" in command("export", "faq@1", "--format", "csv")
    assert json.loads(command("list", "--format", "json"))[0]["row_count"] == 1


def test_an_export_is_utf_8_whatever_the_locale(monkeypatch):
    evalmart.Dataset("cases").add([{"input": "Wer ist Zoë?"}])
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "evalmart", "datasets", "export", "cases"]
    assert json.loads(subprocess.check_output(command))[0]["input"] == "Wer ist Zoë?"
