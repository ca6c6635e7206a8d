"""Python calls the package's macros as dbt would."""

import pytest

from evalmart.errors import InputError
from evalmart.warehouses.macros import Macros


def test_a_macro_returns_a_value_and_reads_the_users_vars(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Macros("duckdb").setting("max_judge_attempts") == 3
    (tmp_path / "evalmart.yml").write_text("evalmart_max_judge_attempts: 5")
    assert Macros("duckdb").setting("max_judge_attempts") == 5


def test_each_warehouse_gets_its_own_form():
    assert Macros("duckdb").literal("a\\b") == "'a\\b'"
    assert Macros("snowflake").literal("a\\b") == "'a\\\\b'"


def test_a_refusal_is_an_input_error_and_an_unknown_macro_is_named():
    with pytest.raises(InputError, match="no such thing"):
        Macros("duckdb").fail("no such thing.")
    with pytest.raises(AttributeError, match="no macro 'missing'"):
        Macros("duckdb").missing()
