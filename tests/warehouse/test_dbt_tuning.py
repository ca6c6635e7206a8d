"""dbt as evalmart starts it gives what plain dbt gives."""

import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from evalmart import warehouses
from evalmart.warehouses.dbt import background
from evalmart.warehouses.dbt.command import dbt_command
from tests.stored import run_script
from tests.workspace import set_vars

PROJECT = {
    "dbt_project.yml": "{name: shop, profile: shop}",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
    "macros/own.sql": """
        {% macro whose() %}shop{% endmacro %}
        {% macro only_here() %}shop{% endmacro %}
        {% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) %}shop{% endmacro %}
        {% macro asked(number) %}
            {{- run_query('select ' ~ number)[0][0] }} in {{ this.name -}}
        {% endmacro %}
    """,
    "models/root.sql": """
        -- {{ ref('packaged') }}
        {% if execute %}
        {% do log('said aloud', info=true) %}{% do log('said quietly') %}
        select '{{ whose() }}', '{{ other.whose() }}', '{{ dbt.dateadd('day', 1, 'x') }}',
            '{{ asked(1) }}, {{ asked(2) }}', '{{ context['whose']() }}',
            '{{ adapter.get_relation(database, schema, 'packaged').identifier }}',
            '{{ adapter.get_relation(database, schema, 'package') }}'
        {% endif %}
    """,
    "dbt_packages/other/dbt_project.yml": "{name: other}",
    "dbt_packages/other/macros/own.sql": "{% macro whose() %}other{% endmacro %}",
    "dbt_packages/other/models/packaged.sql": """
        select '{{ whose() }}', '{{ only_here() }}', '{{ asked(3) if execute }}'
    """,
}


@pytest.fixture
def shop(monkeypatch):
    for name, text in PROJECT.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setenv("EVALMART_PROJECT_DIR", str(Path.cwd()))


def run(verb, *args):
    return background.result_of(background.submit(dbt_command(warehouses.connect(), verb, args)))


def compiled_project(home):
    text = (home / "dbt" / "target" / "manifest.json").read_text()
    text = re.sub(r'"created_at": [\d.]+', '"created_at": 0', text)
    build_id = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    manifest = json.loads(re.sub(build_id, "build", text))
    return {part: manifest[part] for part in ("nodes", "macros", "disabled", "parent_map")}


def test_the_package_compiles_alike_in_plain_dbt_and_from_the_cache(home, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALMART_CACHE_DIR", str(tmp_path / "cache"))
    set_vars(gates=[{"app_name": "shop", "metric": "coherence", "min_score": 0.5}])
    command = dbt_command(warehouses.connect(), "compile")
    home.mkdir(exist_ok=True)
    dbt = Path(sys.executable).with_name("dbt")
    subprocess.run([dbt, "compile", "--quiet", *command.project_args], env=command.env, check=True)
    plain = compiled_project(home)
    assert sum(bool(node.get("compiled_code")) for node in plain["nodes"].values()) > 50

    assert run("compile", "--write-json").errors == []
    assert compiled_project(home) == plain

    (stored,) = (tmp_path / "cache" / "dbt-manifests").iterdir()
    inode = stored.stat().st_ino
    (home / "dbt" / "target" / "manifest.json").unlink()
    run_script("""
        from evalmart import warehouses
        from evalmart.warehouses.dbt.command import dbt_command
        from evalmart.warehouses.dbt.runner import run_dbt

        command = dbt_command(warehouses.connect(), "compile", ["--write-json"])
        assert run_dbt(command, quiet=True).errors == []
    """)
    assert compiled_project(home) == plain
    assert [file.stat().st_ino for file in stored.parent.iterdir()] == [inode]


def test_macros_and_tables_are_found_by_the_rules_of_dbt(shop):
    result = run("run", "--select", "+root")
    assert (result.errors, result.notices) == ([], ["said aloud"])
    assert result.build_id
    with duckdb.connect("shop.duckdb") as database:
        assert database.sql("from packaged").fetchall() == [("other", "shop", "3 in packaged")]
        assert database.sql("from root").fetchall() == [
            ("shop", "other", "shop", "1 in root, 2 in root", "shop", "packaged", "None")
        ]


def test_a_log_of_debug_level_gets_every_event(shop, home):
    log = home / "dbt" / "dbt.log"
    assert run("run", "--select", "+root").errors == []
    assert "said aloud" in log.read_text() and "said quietly" not in log.read_text()
    assert run("run", "--select", "+root", "--log-level-file", "debug").errors == []
    assert "said quietly" in log.read_text() and "select 2" in log.read_text()


def test_every_patch_fits_the_installed_dbt_and_leaves_its_schemas_alone():
    run_script("""
        from dbt.context.macros import MacroNamespaceBuilder
        from dbt.contracts.graph.nodes import ModelNode
        from dbt.contracts.project import Project
        from mashumaro.jsonschema import build_json_schema

        from evalmart.warehouses.dbt.tuning import PATCHES

        def schemas():
            return [build_json_schema(kind).to_dict() for kind in (ModelNode, Project)]

        before, build_namespace = schemas(), MacroNamespaceBuilder.build_namespace
        for patch in PATCHES:
            patch()
        assert schemas() == before
        assert MacroNamespaceBuilder.build_namespace is not build_namespace
    """)


def test_a_profile_leaves_nothing_in_the_cache(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALMART_CACHE_DIR", str(tmp_path / "cache"))
    Path("profiles.yml").write_text(PROJECT["profiles.yml"].replace("shop.duckdb", "secret.duckdb"))
    Path("models/new.sql").write_text("select {{ 6 * 7 }}")
    assert run("run", "--select", "new").errors == []
    kept = [file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert kept and not any(b"secret.duckdb" in each for each in kept)
