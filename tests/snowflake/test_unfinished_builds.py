"""A build that does not finish, on the emulator."""

from pathlib import Path

import pytest

from evalmart import BuildError, warehouses
from tests.browsing import client, text_of
from tests.workspace import build, set_vars

OPEN = "select status, cause from evalmart__unfinished_builds where resolved_at is null"


def test_a_failure_is_shown_until_it_is_made_good_and_only_the_builder_reads_why(account):
    builder = warehouses.connect("builder")
    set_vars(max_judge_calls="many")
    with pytest.raises(BuildError):
        build("--select", "int_evalmart__loads")
    [[status, cause]] = builder.query(f"{OPEN} and app_name is null").to_numpy()
    assert status == "failed" and "evalmart_max_judge_calls must be a number" in cause
    assert "must be a number" in text_of(client().get("/").text)
    [[status, cause]] = warehouses.connect("writer").query(OPEN).to_numpy()
    assert status == "failed" and "must be a number" not in cause

    Path("evalmart.yml").unlink()
    builder = warehouses.connect("builder")
    build("--select", "int_evalmart__loads")
    assert builder.query(OPEN).empty


def test_an_empty_build_runs_every_model_and_is_partial(account):
    builder = warehouses.connect("builder")
    build("--empty")
    recorded = builder.query(f"{OPEN} and app_name is null")
    assert recorded.to_numpy().tolist() == [["partial", "It ran with --empty."]]
