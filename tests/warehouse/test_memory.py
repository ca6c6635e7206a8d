"""Large records, under a small limit on DuckDB's memory."""

import pyarrow.parquet as pq
import pytest

from evalmart import BuildError
from evalmart.landing.batches import ROW_GROUP_BYTES, write_batch
from tests.judge_server import JudgeServer
from tests.workspace import build, root, rows, workspace


def large_records(count):
    return [root(f"r{n}", "Why?", f"Because {n}. " + "So it is. " * 20_000) for n in range(count)]


def test_a_large_batch_is_written_in_groups_that_duckdb_can_hold():
    file = pq.ParquetFile(write_batch(large_records(400)))
    sizes = [file.read_row_group(index).nbytes for index in range(file.num_row_groups)]
    assert file.metadata.num_rows == 400
    assert ROW_GROUP_BYTES / 2 < max(sizes) < ROW_GROUP_BYTES * 1.1


def test_running_out_of_memory_names_the_setting_and_loses_nothing(tmp_path, monkeypatch):
    with workspace(tmp_path):
        write_batch(large_records(100))
        monkeypatch.setenv("EVALMART_MEMORY_LIMIT", "60MB")
        with pytest.raises(BuildError, match=r"Out of Memory.*Raise EVALMART_MEMORY_LIMIT"):
            build()
        monkeypatch.delenv("EVALMART_MEMORY_LIMIT")
        build()
        assert rows("select count(*) from evalmart__records") == [(100,)]
        [(cause,)] = rows("select cause from evalmart__unfinished_builds")
        assert "Raise EVALMART_MEMORY_LIMIT" in cause


def test_a_backlog_is_judged_in_slices_that_share_one_cap(tmp_path):
    monitor = {"app_name": "shop", "metrics": ["coherence"]}
    settings = {"judge": "openai/gpt-4o", "monitors": [monitor], "max_judge_calls": 500}
    statuses = "select status, count(*) from evalmart__scores group by 1 order by 1"
    with JudgeServer() as server, workspace(tmp_path, server.env, **settings):
        write_batch(large_records(600))
        build()
        assert rows(statuses) == [("pending", 100), ("scored", 500)]
        build()
        assert rows(statuses) == [("scored", 600)]
        assert len(set(server.prompts)) == len(server.prompts) == 600
