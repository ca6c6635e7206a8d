"""Write the public tables into a copy: all of their rows, or those that have changed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import duckdb

# The `publish` macro's conditions use this name.
_COPY = "evalmart_draft"
EVENTS = "evalmart__events"


class Copy:
    """A database file that is attached to dbt's connection."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def _value(self, query: str) -> object:
        return self._connection.sql(query).fetchall()[0][0]

    @property
    def change_id(self) -> int:
        """The first change that this copy may lack, or 0 if that is unknown."""
        found = self._value(
            "select max(try_cast(comment as bigint)) from duckdb_views() "
            f"where database_name = '{_COPY}' and view_name = '{EVENTS}'"
        )
        return found if isinstance(found, int) else 0

    def finish(self, events_query: str, change_id: int) -> None:
        view = f"{_COPY}.main.{EVENTS}"
        self._connection.execute(f"create or replace view {view} as {events_query}")
        self._connection.execute(f"comment on view {view} is '{change_id}'")

    def replace(self, name: str, source: str) -> None:
        self._connection.execute(f"create or replace table {_COPY}.main.{name} as from {source}")

    def update(self, name: str, source: str, change: Mapping[str, str], since: int) -> int:
        """Apply a change of the `changes_to_publish` macro. Returns the number of rows written."""
        run, copy = self._connection.execute, f"{_COPY}.main.{name}"
        if ("main", name, "BASE TABLE") not in self._relations() or not self._agrees(
            "select list((column_name, column_type)) from (describe from {})", source, copy
        ):
            self.replace(name, source)
            return 0
        run(f"set variable evalmart_since = {since}")
        run(f"set variable evalmart_mark = ({change.get('mark', 'null')})")
        run(f"delete from {copy} where {change['gone']}")
        # Finding the first row apart spares reading the text of all those before it.
        first, count = run(
            f"select min(rowid), count(*) from {source} where {change['added']}"
        ).fetchall()[0]
        if count:
            run(f"insert into {copy} from {source} where rowid >= {first} and {change['added']}")
        if not self._agrees("select count(*) from {}", source, copy):
            self.replace(name, source)
        return int(count)

    def _agrees(self, query: str, source: str, copy: str) -> bool:
        return self._value(query.format(source)) == self._value(query.format(copy))

    def _relations(self) -> list[tuple[str, str, str]]:
        return self._connection.sql(
            "select table_schema, table_name, table_type from information_schema.tables "
            f"where table_catalog = '{_COPY}'"
        ).fetchall()

    def keep_only(self, names: Mapping[str, str]) -> None:
        for schema, name, kind in self._relations():
            if name not in names:
                parts = (_COPY, schema, name)
                quoted = ".".join('"' + part.replace('"', '""') + '"' for part in parts)
                self._connection.execute(f"drop {'view' if kind == 'VIEW' else 'table'} {quoted}")

    def unused_bytes(self) -> int:
        self._connection.execute(f"checkpoint {_COPY}")
        unused = self._value(
            "select free_blocks * block_size from pragma_database_size() "
            f"where database_name = '{_COPY}'"
        )
        return int(str(unused))


@contextmanager
def attached(connection: duckdb.DuckDBPyConnection, file: Path) -> Iterator[Copy]:
    connection.execute(f"attach {duckdb.ConstantExpression(str(file))} as {_COPY}")
    try:
        yield Copy(connection)
        connection.execute(f"checkpoint {_COPY}")
    finally:
        connection.execute(f"detach {_COPY}")
