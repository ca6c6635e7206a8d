"""Saved datasets in the tables, and purging users and sessions. The tests share one folder."""

import asyncio

import pytest

import evalmart
from evalmart import Dataset, Evaluation, warehouses
from evalmart.warehouses.purge import Selection, preview, purge
from tests.warehouse.test_purge import holders
from tests.workspace import build, enter, root, rows, span, workspace

LISTED = "select version, input, ground_truth_output from evalmart__dataset_rows order by all"


def exact(output, ground_truth_output):
    return output == ground_truth_output


def from_python(saved):
    return sorted(
        (version, row["input"], row.get("ground_truth_output"))
        for version in range(1, saved.version + 1)
        for row in saved.rows(version)
    )


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with workspace(tmp_path_factory.mktemp("datasets")) as folder:
        warehouses.connect().append(
            [
                root("r1", "PRIVATE-USER", attributes={"user.id": "ana", "session.id": "s1"}),
                root("r2", "PRIVATE-SESSION", attributes={"user.id": "bo"}),
                span("r2", {"gen_ai.conversation.id": "s2"}, parent="root"),
                root("r3", "When?", attributes={"user.id": "bo", "session.id": "s3"}),
            ]
        )
        yield folder


@pytest.fixture
def saved(shop, monkeypatch):
    enter(monkeypatch, shop)
    return Dataset("cases")


def test_runs_on_two_versions_are_compared_on_the_rows_that_they_share(saved):
    saved.add([{"input": text, "ground_truth_output": text.upper()} for text in "abc"])
    before = Evaluation(saved, [exact])
    asyncio.run(before.evaluate(str.upper, run_name="before", parameters={"case": "upper", "n": 1}))
    build()
    saved.remove(saved.rows()[0]["input_id"])
    saved.add([{"input": "d", "ground_truth_output": "D"}])
    after = Evaluation("cases@3", [exact])
    asyncio.run(after.evaluate(str.lower, run_name="after", parameters={"case": "lower", "n": 1}))

    compared = after.run.compare("before").iloc[0]

    assert (compared["metric_name"], compared["pair_count"]) == ("exact", 2)
    assert compared["changed_parameters"] == 'case: "upper" -> "lower"'
    assert rows(
        "select run_name, dataset_name, dataset_version from evalmart__runs order by 3"
    ) == [
        ("before", "cases", 1),
        ("after", "cases", 3),
    ]
    assert rows("select distinct baseline_run_name from evalmart__run_comparisons") == [("before",)]
    assert rows(LISTED) == from_python(saved)


def test_a_purged_user_leaves_the_dataset_too(saved, shop):
    saved.add_records(["r1", "r3"], ["Never.", "Nine."])
    saved.add([row | {"source_record_id": None} for row in saved.rows() if "PRIV" in row["input"]])
    build()

    counts = purge(warehouses.connect(), Selection(user_id="ana"))

    assert (counts["records"], counts["runs"], counts["dataset rows"]) == (1, 0, 1)
    assert not holders(shop / ".evalmart", "PRIVATE-USER")
    assert (saved.version, [row["input"] for row in saved.rows()]) == (5, [*"bcd", "When?"])
    assert rows(LISTED) == from_python(saved)


def test_filters_combine_and_an_inner_span_may_name_the_session(saved, shop):
    warehouse = warehouses.connect()
    assert preview(warehouse, Selection(user_id="bo"))["records"] == 2
    assert purge(warehouse, Selection(user_id="bo", session_id="s2"))["records"] == 1
    assert not holders(shop / ".evalmart", "PRIVATE-SESSION")
    assert evalmart.get_call("r3").record_id == "r3"
