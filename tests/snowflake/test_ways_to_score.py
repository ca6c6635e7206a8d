"""Rules, labels, pairs, juries and sessions give on Snowflake what they give on DuckDB."""

import json

import pytest

from evalmart import warehouses
from evalmart.errors import BuildError
from tests import scoring_cases as cases
from tests.snowflake.accounts import grant, new_account
from tests.workspace import build, set_vars

JUDGES = ["claude-haiku-4-5", "llama3.1-8b", "llama3.3-70b"]


def test_every_way_to_score_works_with_cortex(tmp_path):
    declared = cases.settings(JUDGES, has_failing_cast=False)
    set_vars(**declared)
    with new_account(tmp_path) as account:
        account.cortex = lambda model, prompt, _: json.loads(
            cases.reply(JUDGES.index(model), prompt)
        )
        for model in JUDGES:
            grant("--builder", "--role", "builder", "--model", model)
        warehouses.connect("builder")
        cases.deliver()
        build()
        for scorer, expected in cases.EXPECTED_SCORES.items():
            assert cases.scores(*scorer) == pytest.approx(expected), scorer
        assert cases.details("preferred", "biased")["is_order_dependent"]

        call_count = len(account.cortex_calls)
        set_vars(**declared | {"metrics": declared["metrics"] | {"exact": {"sql": "outptu = 1"}}})
        with pytest.raises(BuildError, match=r"(?i)Metric 'exact'.*outptu"):
            build("--select", "int_evalmart__rule_scores", "+evalmart__judge_calls")
        assert len(account.cortex_calls) == call_count
