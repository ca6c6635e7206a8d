"""`evalmart snowflake check` passes on the emulator, and fails where an account would differ."""

import json
from types import SimpleNamespace

import pytest
import yaml

from evalmart.warehouses.snowflake.checks import compiling, judging
from tests.judge_server import KEY, JudgeServer
from tests.snowflake.accounts import command, sql


def check(*args, role="accountadmin"):
    result = command("check", "--connection", role, *args)
    lines = [(line[8:].partition(":")[0], line) for line in result.output.splitlines()]
    assert result.exit_code == ("FAILED" in result.output)
    return dict(lines)


@pytest.fixture(autouse=True)
def without_compiling(monkeypatch):
    """That step starts dbt, and test_setup.py has it."""
    monkeypatch.setattr(compiling, "compile_all", lambda warehouse: [])


@pytest.fixture
def billed(account):
    def cortex(model, prompt, schema):
        if len(prompt) > 1e6:
            raise ValueError("max tokens of 128000 exceeded")
        return {"reason": "1", "score": 2}

    account.cortex = cortex
    tokens = [{"key": {"metric": name}, "value": 500_000} for name in ("input", "output")]
    account.duck.execute(f"""
        attach ':memory:' as SNOWFLAKE; create schema SNOWFLAKE.ACCOUNT_USAGE;
        create table {judging._USAGE.upper()} as select 'llama3.3-70b' as MODEL_NAME,
            '{json.dumps(tokens)}' as METRICS, 0.36 as CREDITS, 'AI_COMPLETE' as FUNCTION_NAME,
            true as IS_COMPLETED, now() as START_TIME""")
    sql(
        account,
        "builder",
        """create table db.evals.evalmart__prices as select 'cortex/llama3.3-70b' as model,
        0.72 as input_usd_per_million, 0.72 as output_usd_per_million, 2 as usd_per_credit""",
    )
    return account


def test_every_check_passes_and_leaves_nothing_behind(billed, tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "entry_points", SimpleNamespace(DEADLINE_SECONDS=0.1))
    billed.secrets["DB", "KEYS", "JUDGE"] = KEY
    with JudgeServer() as server:
        access = {"url": server.url, "integration": "judge_access", "secret": "db.keys.judge"}
        (tmp_path / "evalmart.yml").write_text(yaml.dump({"evalmart_external_access": access}))
        command("setup", "--connection", "builder")
        before = set(billed.privileges.roles), set(billed.agents)

        outcomes = check("--judge", "openai/gpt-5-mini", "--slow")

    assert [line for line in outcomes.values() if not line.startswith("ok")] == []
    assert len(outcomes) == 13
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert not any(KEY in statement for statement in billed.statements)
    assert (billed.privileges.roles, set(billed.agents)) == before
    assert sql(billed, "builder", "select count(*) from db.evalmart_raw.events") == [(0,)]


def test_differences_fail_and_missing_rights_skip(billed):
    billed.cortex = lambda model, prompt, schema: {"reason": "2", "score": 1}
    billed.duck.execute(f"update {judging._USAGE} set credits = 0.72")

    outcomes = check("--judge", "openai/gpt-5-mini", role="builder")

    assert {name for name, line in outcomes.items() if line.startswith("FAILED")} == {
        "Cortex failures",
        "Field order",
        "External judge",
        "Prices",
    }
    assert "billed at 200%" in outcomes["Prices"]
    assert "evalmart_external_access" in outcomes["External judge"]
    assert outcomes["Privileges"].startswith("skipped")


def test_the_judge_that_cannot_be_used_comes_with_advice(account):
    account.model_errors["llama3.3-70b"] = "The model you requested is unavailable in your region."
    assert "CORTEX_ENABLED_CROSS_REGION" in check(role="builder")["Cortex result"]


def test_a_view_that_leaks_fails(account):
    leak = "create or replace secure view db.evals_secure.evalmart__events copy grants as "
    sql(account, "builder", f"{leak} select * from db.evalmart_raw.events")
    assert "Without USAGE the view showed events" in check()["Secure view"]
