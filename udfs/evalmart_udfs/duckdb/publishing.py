"""Replace the published file. Readers open that one, since a reader of dbt's own blocks dbt."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import duckdb

from evalmart_udfs import published_files
from evalmart_udfs.drafts import REMAINS_MARKER, remove_draft

_EVENTS = "evalmart__events"


def publish(connection: duckdb.DuckDBPyConnection, home: Path, plan_json: str) -> Path:
    """`plan_json` is made by the `publish` macro. The caller holds the build lock."""
    plan = json.loads(plan_json)
    owner = plan["published_target"] or published_files.owner(home) or plan["target"]
    is_owner = owner == plan["target"]
    published = published_files.path(home, None if is_owner else plan["target"])
    draft = home / "publishing.duckdb"
    tables = {name: source for name, source in plan["relations"].items() if name != _EVENTS}
    with connection:
        (working,) = connection.sql(
            "select path from duckdb_databases() where database_name = current_database()"
        ).fetchall()[0]
        if working and Path(working).resolve() == published:
            raise ValueError(f"dbt must not build in {published}. Give the profile another path.")
        remove_draft(draft)
        if not plan["is_whole"]:
            # The other tables and the file's date stay those of the last whole build.
            began = published.stat().st_mtime_ns if published.exists() else 0
            if published.exists():
                shutil.copyfile(published, draft)
            _copy_tables(connection, tables, draft)
            return _put_in_place(draft, published, began)
        # Copying the file is many times quicker than writing its text again.
        is_clean = not (home / REMAINS_MARKER).exists()
        if plan["is_own_file"] and working and is_clean and not Path(f"{working}.wal").exists():
            shutil.copyfile(working, draft)
        else:
            _copy_tables(connection, tables, draft)
    _keep_only(draft, tables, plan["events_query"])
    published_files.set_owner(home, owner)
    # Dated from the start of the build, so that any later batch shows the file to be behind.
    _put_in_place(draft, published, (home / "build.pid").stat().st_mtime_ns)
    if is_owner:
        published_files.path(home, owner).unlink(missing_ok=True)
    return published


def _put_in_place(draft: Path, published: Path, date_ns: int) -> Path:
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    os.utime(draft, ns=(date_ns, date_ns))
    return draft.replace(published)


def _copy_tables(
    connection: duckdb.DuckDBPyConnection, tables: Mapping[str, str], draft: Path
) -> None:
    connection.execute(f"attach {duckdb.ConstantExpression(str(draft))} as evalmart_draft")
    try:
        for name, source in tables.items():
            copy = f"evalmart_draft.main.{name}"
            connection.execute(f"create or replace table {copy} as from {source}")
    finally:
        connection.execute("detach evalmart_draft")


def _keep_only(draft: Path, tables: Mapping[str, str], events_query: str) -> None:
    with duckdb.connect(draft, config={"autoinstall_known_extensions": False}) as copy:
        found = copy.sql(
            "select table_schema, table_name, table_type from information_schema.tables"
        )
        for schema, name, kind in found.fetchall():
            if name not in tables:
                quoted = ".".join('"' + part.replace('"', '""') + '"' for part in (schema, name))
                copy.execute(f"drop {'view' if kind == 'VIEW' else 'table'} {quoted}")
        copy.execute(f"create view {_EVENTS} as {events_query}")
