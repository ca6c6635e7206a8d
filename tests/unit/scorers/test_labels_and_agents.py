import asyncio
from enum import Enum

import pytest

import evalmart
from evalmart import App, Evaluation, InputError, RunConfig
from evalmart.attributes import ScoreAttributes
from evalmart.records import event_queries
from evalmart.runs.run_scoring import score_run
from evalmart.scorers import Judge, PersonalData, ToolMatch
from evalmart.scorers.results import leaves_of
from tests.judge_server import JudgeServer, valid_reply
from tests.scoring_cases import AGENT_ROWS
from tests.workspace import set_vars

Language = Enum("Language", {"GERMAN": "de"})
JUDGES = ["openai/a", "openai/b", "openai/c"]


@pytest.fixture
def server(monkeypatch):
    set_vars(judge="openai/a", metrics={"exact": {"sql": "true"}})
    with JudgeServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def evaluate(rows, scorers, **options):
    return asyncio.run(Evaluation(rows, scorers, **options).evaluate())


def stored(*keys):
    evalmart.flush()
    events = event_queries.select("select * from evalmart__events where event_type = 'score'")
    return {tuple(event["record_attributes"].get(key) for key in keys) for event in events}


@pytest.mark.parametrize(
    ("result", "leaves"),
    [
        (" de ", [((), "de")]),
        (Language.GERMAN, [((), "de")]),
        ({"label": "de", "reason": "Umlauts."}, [((), "de")]),
        ({"label": "de", "is_sure": True}, [(("label",), "de"), (("is_sure",), None)]),
        ({"language": "de"}, []),
        ("Two lines\nof prose", []),
        ("", []),
    ],
)
def test_short_text_is_a_label(result, leaves):
    assert [(leaf.path, leaf.label) for leaf in leaves_of(result)] == leaves


def test_a_label_is_stored_without_a_score_and_its_failure_under_the_same_name():
    def language(output):
        return {"Hallo": "de"}[output]

    evaluate([{"output": "Hallo"}, {"output": "Ciao"}], [language])
    keys = (ScoreAttributes.METRIC_NAME, ScoreAttributes.SCORE, ScoreAttributes.LABEL)
    assert stored(*keys, ScoreAttributes.STATUS) == {
        ("language", None, "de", "scored"),
        ("language", None, None, "scorer_error"),
    }


def test_the_ready_made_rules_read_logged_conversations():
    spec = {"messages": "traj", "expected_tool_calls": "plan"}
    scorers = [ToolMatch(mode="superset"), PersonalData(), "valid_json"]
    summary = evaluate(AGENT_ROWS, scorers, dataset_spec=spec)
    assert summary["ToolMatch"]["match"]["true_count"] == 2
    assert summary["PersonalData"]["found"]["true_count"] == 0
    assert summary["valid_json"] == {"score": {"mean": 0}}


def test_a_jury_stores_each_vote_beside_its_verdict(server):
    votes = {"a": "calm", "b": "calm", "c": "?"}
    server.script = lambda request: valid_reply(request.prompt, choice=votes[request.body["model"]])
    tone = Judge("tone", prompt="{output}", labels=["calm", "angry"], judges=JUDGES)
    assert evaluate([{"output": "Fine."}], [tone])["tone"] == {"label": {"calm": 1}}
    assert stored(ScoreAttributes.JUDGE_NAME, ScoreAttributes.LABEL, ScoreAttributes.STATUS) == {
        *((judge, "calm", "scored") for judge in ("jury", "openai/a", "openai/b")),
        ("openai/c", None, "out_of_range"),
    }


def test_a_pair_takes_the_baselines_answer_from_a_column(server):
    better = Judge("better", prompt="Better?", pairwise=True, column_map={"baseline_output": "old"})
    assert evaluate([{"output": "New", "old": "Old"}], [better])["better"]["score"]["mean"] == 0.5
    assert sorted(prompt.index("New") < prompt.index("Old") for prompt in server.prompts) == [0, 1]


def test_a_session_is_judged_once_on_its_last_record(server):
    spec = {"input": "input", "output": "output", "session_id": "chat"}
    run = App(app_name="desk").add_run(
        RunConfig(run_name="logged", dataset_spec=spec, mode="LOG_INGESTION")
    )
    run.start([{"chat": "s", "input": f"Q{n}", "output": f"A{n}"} for n in range(2)])
    score_run(run.warehouse, run.state(), ["goal_completion"])
    [prompt] = server.prompts
    assert "1. user: Q0\n2. assistant: A0\n3. user: Q1\n4. assistant: A1" in prompt
    assert stored(ScoreAttributes.STATUS) == {("scored",), ("missing_session_end",)}
    assert run.state().scorings["goal_completion"]["failed_count"] == 0


def test_an_sql_rule_is_no_scorer(server):
    with pytest.raises(InputError, match="only a build computes"):
        Judge("exact")
