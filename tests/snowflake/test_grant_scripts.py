"""The printed scripts. Neither SQL parser knows agents or AI privileges, so those are spelt out."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sqlfluff
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

from evalmart.errors import InputError
from evalmart.settings import bundled_project_dir
from evalmart.warehouses.macros import Macros
from tests.snowflake.accounts import command

PLACES = ("--database", "d", "--schema", "s", "--warehouse", "w")


def script(*args):
    lines = command("grants", *PLACES, *args).output.splitlines()
    return [line for line in lines if not line.startswith("--")]


def test_the_whole_model_prints_without_a_connection():
    statements = script("--app", "support", "--owner", "--role", "r", "--user", '"bo@example.com"')
    unknown = [s for s in statements if re.search("AGENT|AI FUNCTION|APPLICATION ROLE", s)]
    assert unknown == [
        'GRANT CREATE EXTERNAL AGENT ON SCHEMA "D"."S" TO ROLE "R";',
        'GRANT USE AI FUNCTION AI_COMPLETE ON ACCOUNT TO ROLE "R";',
        'GRANT APPLICATION ROLE SNOWFLAKE."CORTEX-MODEL-ROLE-LLAMA3.3-70B" TO ROLE "R";',
        'CREATE EXTERNAL AGENT IF NOT EXISTS "D"."S"."SUPPORT";',
        'GRANT USAGE ON EXTERNAL AGENT "D"."S"."SUPPORT" TO ROLE "R";',
        'GRANT OWNERSHIP ON EXTERNAL AGENT "D"."S"."SUPPORT" TO ROLE "R" COPY CURRENT GRANTS;',
    ]
    sqlfluff.parse("\n".join(s for s in statements if s not in unknown), dialect="snowflake")
    assert {
        'GRANT DATABASE ROLE SNOWFLAKE.CORTEX_USER TO ROLE "R";',
        'GRANT USAGE ON WAREHOUSE "W" TO ROLE "R";',
        'GRANT ROLE "R" TO USER "bo@example.com";',
    } < set(statements)
    assert [s for s in statements if " ON TABLE " in s] == [
        'GRANT INSERT ON TABLE "D"."EVALMART_RAW".EVENTS TO ROLE "R";',
        'GRANT SELECT ON TABLE "D"."EVALMART_RAW".EVENTS TO ROLE "EVALMART_ADMIN";',
        'GRANT DELETE ON TABLE "D"."EVALMART_RAW".EVENTS TO ROLE "EVALMART_ADMIN";',
    ]


def test_snowflakes_own_roles_are_granted_only_when_asked_for():
    assert [s for s in script("--native-roles") if s not in script()] == [
        'GRANT APPLICATION ROLE SNOWFLAKE.AI_OBSERVABILITY_ADMIN TO ROLE "EVALMART_ADMIN";',
        'GRANT APPLICATION ROLE SNOWFLAKE.AI_OBSERVABILITY_READER TO ROLE "EVALMART_USER";',
        'GRANT APPLICATION ROLE SNOWFLAKE.AI_OBSERVABILITY_EVENTS_LOOKUP TO ROLE "EVALMART_USER";',
    ]
    assert not any("AI_OBSERVABILITY" in statement for statement in script())


@pytest.mark.parametrize("option", ["--role", "--user", "--admin", "--database", "--model"])
@pytest.mark.parametrize("name", ["r; drop database d", '"a"."b"', "r\n", '"\n--"', "", "x" * 256])
def test_a_name_that_is_not_one_is_refused(option, name):
    with pytest.raises(InputError, match="is not"):
        script(option, name)


@settings(max_examples=100)
@given(st.text("'\"\\$;-/* é\n", max_size=8))
def test_text_stays_text(text):
    literal = Macros("snowflake", {}).snowflake_text(text)
    assert "$$" not in literal
    assert sqlglot.parse_one(f"select {literal}", "snowflake").selects[0].name == text


@pytest.mark.parametrize(
    "args", [("--owner",), ("--builder", "--app", "a"), ("--audit", "--apply"), ("--apply",)]
)
def test_options_that_make_no_sense_are_refused(args):
    with pytest.raises(InputError):
        script(*args)


def test_on_duckdb_the_macro_only_prints_and_gives_the_same_script(tmp_path):
    project = str(bundled_project_dir())
    arguments = "{role: r, app_name: a, database: d, schema: s, warehouse: w, apply: true}"
    done = subprocess.run(
        [
            Path(sys.executable).with_name("dbt"),
            *("--quiet", "run-operation", "evalmart.grant_all", "--args", arguments),
            *("--project-dir", project, "--profiles-dir", project),
        ],
        env=os.environ | {"DBT_TARGET_PATH": str(tmp_path), "DBT_LOG_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    note, _, *statements = done.stdout.splitlines()
    assert "DuckDB has no roles" in note
    assert statements == script("--role", "r", "--app", "a")
