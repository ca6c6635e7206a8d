"""Where a run's inputs come from, and what is refused before anything is written."""

import duckdb
import pandas as pd
import pytest

from evalmart import App, InputError, RunConfig, RunStatus, SpanAttributes
from evalmart.datasets.rows import rows_of
from evalmart.runs.config import examples_of


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"run_name": " "}, "run_name must be some text"),
        ({"source_type": "FILE"}, "'DATAFRAME', 'TABLE'"),
        ({"source_type": "table"}, "dataset_name must name the table"),
        ({"mode": "LOG"}, "'LOG_INGESTION'"),
        ({"dataset_spec": {"RECORD_ROOT.INPUTS": "q"}}, "'RECORD_ROOT.INPUTS'.*'input_id'"),
        ({"dataset_spec": {"RECORD_ROOT.OUTPUT": "a"}}, "LOG_INGESTION"),
        ({"dataset_spec": {"input": "a", "RECORD_ROOT.INPUT": "b"}}, "two columns"),
        ({"invocation_max_workers": 0}, "at least 1"),
        ({"llm_judge_name": "gpt-4o"}, "gpt-4o.*local"),
        ({"baseline": "absent"}, "Unknown baseline 'absent'"),
    ],
)
def test_a_wrong_setting_is_named(options, message, home):
    with pytest.raises(InputError, match=message):
        App(app_name="shop").add_run(RunConfig(**{"run_name": "run", **options}))
    assert not list(home.rglob("*.parquet"))


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (None, "needs an input_df"),
        ("faq.csv", "not a str"),
        (pd.DataFrame({"id": [], "q": []}), "empty"),
        ([{"id": None, "q": " "}], "empty"),
        ([{"id": 1, "question": "a"}], "'q'.*'question'"),
        ([{"id": 1, "q": "a"}, {"id": "1", "q": "b"}], "Duplicate input id '1' in rows 1 and 2"),
        ([{"id": 1, "q": "a"}, {"id": 2, "q": None}], "Row 2 of the dataset has no 'q'"),
        (pd.DataFrame([[1, "a", "b"]], columns=["id", "q", "q"]), "more than one column"),
    ],
)
def test_a_wrong_dataset_leaves_the_run_as_it_was(dataset, message):
    config = RunConfig(run_name="run", dataset_spec={"input": "q", "input_id": "id"})
    run = App(str.upper, app_name="shop").add_run(config)
    with pytest.raises(InputError, match=message):
        run.start(dataset)
    assert run.get_status() == RunStatus.CREATED


def test_keys_and_columns_match_however_they_are_spelt():
    spec = {SpanAttributes.RECORD_ROOT.INPUT: "question", "record_root.input_id": "ID"}
    frame = pd.DataFrame({" Question": ["a", None, "c"], "id": [7, None, 9]})
    examples = examples_of(rows_of(frame), RunConfig(run_name="run", dataset_spec=spec))
    assert [(e.input_id, e.fields["input"]) for e in examples] == [("7", "a"), ("9", "c")]


def inputs_of_table(name):
    asked = []
    app = App(asked.append, app_name="shop")
    config = RunConfig(
        run_name=name, source_type="TABLE", dataset_name=name, dataset_spec={"input": "q"}
    )
    app.add_run(config).start()
    return asked


@pytest.fixture
def shop(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute("""
            create table faq as select 'main' as q;
            create schema qa;
            create table qa.faq as select 'qa' as q;
            create view qa."odd ""name""; --" as select 'odd' as q;
        """)
    return tmp_path / "shop.duckdb"


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("FAQ", "main"),
        ("qa.faq", "qa"),
        ("shop.faq", "main"),
        ("shop.qa.faq", "qa"),
        ('"shop.duckdb".qa.faq', "qa"),
        ('qa."odd ""name""; --"', "odd"),
    ],
)
def test_a_table_is_found_in_the_users_own_file(shop, name, question):
    assert inputs_of_table(name) == [question]


def test_a_table_is_found_while_this_process_has_the_file_open(shop):
    with duckdb.connect(shop) as connection:
        connection.execute("insert into faq values ('new')")
        assert inputs_of_table("faq") == ["main", "new"]


def test_a_table_is_found_through_the_projects_profile(shop, tmp_path, monkeypatch):
    project = tmp_path / "project"
    project.mkdir()
    shop.rename(project / "dev.duckdb")
    (project / "dbt_project.yml").write_text("{name: mine, profile: mine}")
    (project / "profiles.yml").write_text(
        """mine: {target: dev, outputs: {dev: {path: "{{ env_var('DB', 'dev') }}.duckdb"}}}"""
    )
    monkeypatch.setenv("EVALMART_PROJECT_DIR", str(project))
    assert inputs_of_table("dev.qa.faq") == ["qa"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("faqs", "Unknown table 'faqs'.*shop.main.faq"),
        ("faq; drop table faq", "not a table name"),
        ("read_csv('x')", "not a table name"),
        ("faq other", "not a table name"),
    ],
)
def test_what_is_not_a_table_is_refused(shop, name, message):
    with pytest.raises(InputError, match=message):
        inputs_of_table(name)
