"""Python scorers' results and people's ratings in the warehouse's tables."""

import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from evalmart import App, Evaluation, RunConfig, Scorer, SpanAttributes, add_feedback, instrument
from evalmart.runs.run_scoring import score_run
from evalmart.scorers import ExactMatch, load_feedback
from tests.judge_server import JudgeServer
from tests.workspace import enter, rows, workspace

ROWS = [
    {"input_id": "no", "country": "Norway", "expected": "Oslo"},
    {"input_id": "pe", "country": "Peru", "expected": "Lima"},
    {"input_id": "td", "country": "Chad", "expected": "N'Djamena"},
    {"input_id": "xx", "country": "Atlantis", "expected": "None"},
]
COST = SpanAttributes.COST


def billed(tokens):
    usage = {COST.MODEL: "gpt-4o", COST.NUM_PROMPT_TOKENS: tokens, COST.NUM_COMPLETION_TOKENS: 0}
    return instrument(span_type="generation", attributes=lambda *_, **__: usage)


@instrument(attributes={SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return"})
def search(country):
    return [f"About {country}."]


@billed(10)
def capital(country):
    search(country)
    return {"Norway": "Oslo", "Peru": "Lima", "Chad": "Paris"}[country]


class Style(Scorer):
    higher_is_better: dict[str, bool] = {"size.letters": False}  # noqa: RUF012

    @billed(1000)
    def score(self, output):
        if output == "Paris":
            raise ValueError("no French")
        size = {"letters": len(output), "is_odd": True if output == "Oslo" else None}
        return {"size": size, "reason": "Counted.", "letters": list(output)}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """One build over an evaluation, a run scored later, a live call and ratings."""
    folder = tmp_path_factory.mktemp("evaluations")
    with JudgeServer() as server, workspace(folder, server.env, judge="openai/gpt-4o"):
        evaluation = Evaluation(ROWS, [ExactMatch(), Style(), "groundedness"])
        asyncio.run(evaluation.evaluate(capital, app_name="atlas", run_name="evaluated"))

        _, call = capital.call("Peru")
        asyncio.run(call.apply_scorer(Style()))
        add_feedback(call.id, "toxicity", 1, "Calm.", "ana", scale=(1, 5))
        Path("ratings.csv").write_text("input_id,score\nno,1\ntd,0\n")
        for _ in range(2):
            load_feedback("ratings.csv", app_name="atlas", run_name="evaluated", metric_name="good")

        attempts = []

        def flaky(output):
            attempts.append(output)
            return {"ok": 1 / (len(attempts) > 2) > 0}

        config = RunConfig(run_name="later", dataset_spec={"input": "country"})
        run = App(capital, app_name="atlas").add_run(config)
        run.start(ROWS[:2])
        score_run(run.warehouse, run.state(), [flaky])
        run.compute_metrics([flaky, "groundedness"])
        status = run.wait()
        yield SimpleNamespace(**locals())


@pytest.fixture(autouse=True)
def inside(scored, home, monkeypatch):
    enter(monkeypatch, scored.folder, scored.server.env)


def test_each_leaf_is_a_metric_and_a_failure_is_never_a_number():
    assert rows(
        "select metric_name, higher_is_better, mean_score, scored_count, unscored_count "
        "from evalmart__run_metrics where run_name = 'evaluated' and source = 'scorer' order by 1"
    ) == [
        ("ExactMatch", True, pytest.approx(2 / 3), 3, 1),
        ("Style.size.is_odd", True, 1, 1, 3),
        ("Style.size.letters", False, 4, 2, 2),
        ("groundedness", True, 1, 3, 1),
    ]
    assert rows(
        "select input_id, score, status, explanation from evalmart__scores "
        "where run_name = 'evaluated' and metric_name = 'Style.size.is_odd' order by 1"
    ) == [
        ("no", 1, "scored", "Counted."),
        ("pe", None, "no_number", None),
        ("td", None, "scorer_error", "ValueError: no French"),
        ("xx", None, "app_error", "The app raised KeyError: 'Atlantis'"),
    ]


def test_the_whole_result_and_the_version_are_kept(scored):
    [(details, version, name)] = rows(
        "select details, metric_version, judge_name from evalmart__scores "
        "where record_id = ? and metric_name = 'Style.size.letters'",
        scored.call.id,
    )
    assert json.loads(details) == Style().score("Lima")
    assert Style().ref.uri().endswith(f"/{name}:{version}")


def test_a_scorers_spans_and_tokens_are_not_the_apps():
    assert rows(
        "select span_count, total_tokens, count(*) from evalmart__records group by all"
    ) == [(2, 10, 7)]


def test_a_judge_as_a_scorer_shares_its_verdicts_with_the_build(scored):
    assert len(scored.server.requests) == 3
    assert rows("select count(*), count(cost_usd) from evalmart__judge_calls") == [(3, 3)]
    assert rows(
        "select count(distinct metric_version), count(distinct source), count(score) "
        "from evalmart__scores where metric_name = 'groundedness'"
    ) == [(1, 2, 5)]


def test_a_retry_replaces_its_failures(scored):
    assert (
        rows("select metric_name, score from evalmart__scores where judge_name = 'flaky'")
        == [("flaky.ok", 1)] * 2
    )


def test_the_run_holds_its_status_and_its_summaries(scored):
    statuses = [("evaluated", "PARTIALLY_COMPLETED"), ("later", "COMPLETED")]
    assert rows("select run_name, status from evalmart__runs order by 1") == statuses
    assert [scored.evaluation.run.get_status(), scored.status] == [s for _, s in statuses]
    [(text,)] = rows("select scorer_summaries from evalmart__runs where run_name = 'evaluated'")
    summaries = {entry["scorer"]: entry["summary"] for entry in json.loads(text)}
    assert summaries["ExactMatch"]["true_count"] == 2


def test_ratings_are_scores_of_their_own_source():
    assert rows(
        "select metric_name, judge_name, score, higher_is_better, explanation "
        "from evalmart__scores where source = 'human' order by 1, 3"
    ) == [
        ("good", "anonymous", 0, True, None),
        ("good", "anonymous", 1, True, None),
        ("toxicity", "ana", 0, False, "Calm."),
    ]


def test_a_query_or_a_table_is_a_dataset(scored):
    with duckdb.connect("mine.duckdb") as database:
        database.execute("create table faq as select 'Peru' as country, 'Lima' as expected")
    query = (
        "select input as country, output as expected from evalmart__records where run_id is null"
    )
    for dataset in (query, "mine.main.faq"):
        summary = asyncio.run(Evaluation(dataset, [ExactMatch()]).evaluate(capital))
        assert summary["ExactMatch"] == {"true_count": 1, "true_fraction": 1.0}
