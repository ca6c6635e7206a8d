"""What is left of purged rows in DuckDB's files, once the `purge` macro has deleted them."""

from pathlib import Path

import duckdb
from filelock import FileLock

from evalmart import settings
from evalmart.landing.batches import sweep
from evalmart_udfs.drafts import PURGE_DRAFT, remove_draft


def erase_remains() -> None:
    _remove_drafts()
    if settings.user_project_dir() is None:
        _rewrite(settings.home() / "work.duckdb")


def _remove_drafts() -> None:
    """A compaction or a writer that was killed leaves a half-written file of events."""
    with FileLock(settings.home() / "compact.lock"):
        for draft in settings.landing_dir().rglob("*.draft"):
            draft.unlink()
    sweep(settings.landing_dir())


def _rewrite(database: Path) -> None:
    """Deleted rows stay in the file until their blocks are reused, and publishing copies it."""
    draft = database.with_name(PURGE_DRAFT)
    with FileLock(settings.home() / "build.lock"):
        remove_draft(draft)
        with duckdb.connect(database, config={"autoinstall_known_extensions": False}) as source:
            tables = source.sql("select table_name from duckdb_tables()").fetchall()
            source.execute(f"attach {duckdb.ConstantExpression(str(draft))} as draft")
            # The build that follows makes the views again.
            for (name,) in tables:
                quoted = '"' + name.replace('"', '""') + '"'
                source.execute(f"create table draft.{quoted} as from main.{quoted}")
        draft.replace(database)
