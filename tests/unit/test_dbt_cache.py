"""What is kept between starts of dbt is never stale, and never needed."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from evalmart import settings
from evalmart.warehouses.dbt import cache, manifests

SHELF = cache.Shelf("test", size=2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALMART_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(manifests, "_in_memory", {})
    return tmp_path / "cache" / "dbt-test"


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = tmp_path / "project"
    (project / "models").mkdir(parents=True)
    (project / "models" / "a.sql").write_text("select 1")
    (project / "dbt_project.yml").write_text("name: \"{{ env_var('PROJECT_NAME') }}\"")
    monkeypatch.setattr(settings, "bundled_project_dir", lambda: project)
    return project


def test_an_entry_is_found_by_its_key_under_the_same_libraries(monkeypatch):
    SHELF.write("a", b"one")
    assert (SHELF.read("a"), SHELF.read("b")) == (b"one", None)
    monkeypatch.setattr(cache, "_versions", lambda: "dbt-core 9")
    assert SHELF.read("a") is None


def test_a_damaged_entry_is_not_found(folder):
    SHELF.write("a", b"one")
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert SHELF.read("a") is None


def test_a_folder_that_others_may_write_to_is_not_used(folder):
    SHELF.write("a", b"one")
    assert SHELF.is_usable() and folder.stat().st_mode & 0o077 == 0
    folder.chmod(0o777)
    assert (SHELF.is_usable(), SHELF.read("a")) == (False, None)


def test_without_a_folder_a_manifest_is_kept_in_memory_and_dbt_parses_partially(folder):
    folder.parent.write_text("a file in its place")
    manifest = SimpleNamespace(nodes={}, env_vars={})
    manifests.keep("key", manifest)
    assert manifests.find("key") is manifest
    assert manifests.parse_flags() == []


def test_pruning_leaves_as_many_as_fit(folder):
    for key in "abcd":
        SHELF.write(key, b"one")
    SHELF.prune()
    assert len(list(folder.iterdir())) == SHELF.size


def test_whatever_dbt_parses_from_changes_the_key(project, monkeypatch):
    changes = [
        lambda: (project / "models" / "a.sql").write_text("select 2"),
        lambda: (project / "models" / "a.sql").rename(project / "models" / "b.sql"),
        lambda: (project / "models" / "b.yml").write_text("models: []"),
        lambda: (project / "profiles.yml").write_text("other: {}"),
        lambda: monkeypatch.setenv("PROJECT_NAME", "other"),
        lambda: monkeypatch.setenv("DBT_ENGINE_STATIC_PARSER", "false"),
    ]
    keys = [manifests.key_of("other vars"), manifests.key_of("vars")]
    for change in changes:
        change()
        keys.append(manifests.key_of("vars"))
    assert len(set(keys)) == len(keys)
    monkeypatch.setenv("EVALMART_HOME", str(Path("elsewhere").resolve()))
    assert manifests.key_of("vars") == keys[-1]


def test_a_manifest_serves_another_process_while_the_variables_it_read_are_the_same(monkeypatch):
    manifest = SimpleNamespace(nodes={}, env_vars={"CHOSEN_JUDGE": "its default"})
    manifests.keep("key", manifest)
    manifests._in_memory.clear()
    assert manifests.find("key") == manifest
    monkeypatch.setenv("CHOSEN_JUDGE", "local")
    assert manifests.find("key") is None
