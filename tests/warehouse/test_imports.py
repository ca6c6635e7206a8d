"""Other tracers' spans, and code written for them, give the same tables."""

import json
from itertools import product

import pandas as pd
import pytest
from typer.testing import CliRunner

from evalmart import App
from evalmart.attributes import ScoreAttributes
from evalmart.cli.main import app as command_line
from evalmart.compat import promptflow
from evalmart.compat.trulens import RunConfig, SpanAttributes, TruApp, instrument
from evalmart.importers import import_file
from tests.judge_server import JudgeServer
from tests.reading_cases import KEYS
from tests.traces import CONVENTIONS, TRULENS, fixture_text, otlp_file
from tests.workspace import build, enter, rows, workspace

TRULENS_LEADERBOARD = {
    "answer_relevance": 0.761905,
    "coherence": 0.666667,
    "context_relevance": 0.791667,
    "correctness": 0.666667,
    "groundedness": 0.619048,
}


class TruLensRag:
    @instrument(
        span_type=SpanAttributes.SpanType.RETRIEVAL,
        attributes={
            SpanAttributes.RETRIEVAL.QUERY_TEXT: "query",
            SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return",
        },
    )
    def retrieve_context(self, query):
        return ["We open at nine."]

    @instrument(span_type=SpanAttributes.SpanType.GENERATION)
    def generate(self, tokens):
        details = {"cached_tokens": 0, "audio_tokens": None}
        usage = {"prompt_tokens": tokens, "completion_tokens": None}
        return {"usage": usage | {"prompt_tokens_details": details}}

    @instrument(span_type=SpanAttributes.SpanType.RECORD_ROOT)
    def answer_query(self, query):
        self.generate(10)
        self.generate(20)
        return self.retrieve_context(query)[0]


@promptflow.trace
def greet(input):
    with promptflow.ThreadPoolExecutorWithContext() as pool:
        return pool.submit(promptflow.trace(str.title), input).result()


def trulens_run():
    rag = TruLensRag()
    config = RunConfig(
        run_name="first",
        source_type="DATAFRAME",
        dataset_name="hours",
        dataset_spec={
            "RETRIEVAL.QUERY_TEXT": "q",
            "RECORD_ROOT.INPUT": "q",
            "RECORD_ROOT.GROUND_TRUTH_OUTPUT": "a",
        },
        llm_judge_name="openai/gpt-4o",
    )
    run = TruApp(rag, rag.answer_query, app_name="rag", app_version="v1").add_run(run_config=config)
    run.start(input_df=pd.DataFrame({"q": ["When?"], "a": ["Nine."]}))
    run.compute_metrics(metrics=["groundedness", "correctness"])
    return run


def odd_spans():
    """Every key that the models read, with each kind of value that it should not have."""
    keys = [*KEYS, "ai.observability.input_id", "evalmart.dataset_row", "evalmart.is_logged"]
    keys += [value for name, value in vars(ScoreAttributes).items() if name.isupper()]
    row = json.loads(fixture_text(TRULENS).splitlines()[0])
    kinds = ["record_root", "retrieval", "eval_root"]
    odd_values = ["text", "{", "\0", -1, 2**63 - 1, 1e308, True, [1, None, {}], {"a": [1]}]
    own_keys = [key for key in keys if key.startswith(("ai.observability.", "evalmart."))]
    for number, (odd, chosen) in enumerate(product(odd_values, (keys, own_keys)), 1):
        attributes = dict.fromkeys(chosen, odd) | {SpanAttributes.RUN_NAME: "odd"}
        for span_id, kind in enumerate(kinds, 1):
            yield row | {
                "trace": {"trace_id": number, "span_id": span_id},
                "record_attributes": attributes | {SpanAttributes.SPAN_TYPE: kind},
            }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with JudgeServer() as judge, workspace(tmp_path_factory.mktemp("imports"), judge.env) as folder:
        for convention in CONVENTIONS:
            import_file(otlp_file(convention), app_name=convention)
        import_file(TRULENS)
        (folder / "odd.json").write_text(json.dumps(list(odd_spans())))
        import_file("odd.json", app_name="odd")
        with App(app_name="flow"):
            greet("hello")
        assert trulens_run().wait() == "COMPLETED"
        yield folder


@pytest.fixture(autouse=True)
def in_folder(home, folder, monkeypatch):
    enter(monkeypatch, folder)


def evalmart_command(*arguments):
    result = CliRunner().invoke(command_line, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_gives_the_same_records(convention):
    assert rows(
        "select count(*), count_if(is_error), sum(total_tokens), count(latency_ms), "
        "count(cost_usd) from evalmart__records where app_name = ?",
        convention,
    ) == [(4, 1, 4281, 4, 3)]
    ((question, answer),) = rows(
        "select input, output from evalmart__records where app_name = ? "
        "order by started_at limit 1",
        convention,
    )
    assert question.endswith("How long does a refund take?")
    assert answer.startswith("Refund requests are answered")


def test_trulens_gives_its_records_and_its_runs():
    assert rows("select count(*) from evalmart__records where app_name = 'support_rag'") == [(21,)]
    runs = rows(
        "select run_name, record_count, error_count, status from evalmart__runs "
        "where app_name = 'support_rag' order by created_at"
    )
    assert runs == [
        ("baseline", 7, 0, "PARTIALLY_COMPLETED"),
        ("candidate", 7, 0, "PARTIALLY_COMPLETED"),
        ("with_error", 3, 1, "INVOCATION_PARTIALLY_COMPLETED"),
        ("from_logs", 2, 0, "PARTIALLY_COMPLETED"),
        ("live", 1, 0, "INVOCATION_COMPLETED"),
    ]
    app = App(app_name="support_rag")
    assert [run.get_status() for run in app.list_runs()] == [status for *_, status in runs]
    assert len(app.get_run("baseline").get_records()) == 7
    assert app.get_run("baseline").describe()["app_version"] == "v1"


@pytest.mark.parametrize("run_name", ["baseline", "candidate"])
def test_trulens_gives_its_leaderboard_and_minus_one_is_no_score(run_name):
    of_run = "where app_name = 'support_rag' and run_name = ?"
    means = rows(f"select metric_name, mean_score from evalmart__run_metrics {of_run}", run_name)

    assert dict(means) == pytest.approx(TRULENS_LEADERBOARD, abs=1e-6)
    assert rows(
        f"select metric_name, source, status from evalmart__scores {of_run} and score is null",
        run_name,
    ) == [("context_relevance", "imported", "failed")]


def test_odd_values_in_a_span_do_not_stop_the_build():
    assert rows("select count(*) from evalmart__records where app_name = 'odd'") == [(18,)]


def test_a_judges_tokens_are_not_the_apps():
    spans = [json.loads(line)["record_attributes"] for line in fixture_text(TRULENS).splitlines()]
    generations = [s for s in spans if s["ai.observability.span_type"] == "generation"]
    tokens = sum(span.get(SpanAttributes.COST.NUM_TOKENS, 0) for span in generations)

    total = "select sum(total_tokens) from evalmart__records where app_name = 'support_rag'"
    assert rows(total) == [(tokens,)]


def test_code_written_for_trulens_or_promptflow_needs_only_new_imports():
    columns = "select input, output, span_count, prompt_tokens from evalmart__records"

    assert rows(f"{columns} where app_name = 'rag'") == [("When?", "We open at nine.", 4, 30)]
    assert rows(f"{columns} where app_name = 'flow'") == [("hello", "Hello", 2, None)]


def test_compacting_and_importing_again_change_no_table():
    def tables():
        names = ("events", "spans", "records", "scores", "runs")
        counts = [rows(f"select count(*) from evalmart__{name}") for name in names]
        return counts, rows("select record_id, load_id from evalmart__records order by 1")

    before = tables()
    assert evalmart_command("compact").startswith("Merged")
    assert evalmart_command("import", TRULENS).startswith("Nothing new: 255")
    build()

    assert tables() == before
