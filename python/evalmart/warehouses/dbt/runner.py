"""Run dbt in this process. dbt keeps global state, so the process must be ours."""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from evalmart.landing.compaction import compact_if_needed
from evalmart.warehouses.dbt import manifests
from evalmart.warehouses.dbt.command import DbtCommand, DbtResult
from evalmart.warehouses.dbt.tuning import tune_process

_FLAGS = ["--no-send-anonymous-usage-stats", "--no-version-check"]
_QUIET = ["--log-level", "none", "--log-level-file", "info", "--no-write-json", "--no-use-colors"]
# Notices reach the app as warnings, and this one is routine.
_PUBLISHED = "evalmart: published "
# A failed run-operation has no message in its result.
_OPERATION_ERRORS = ("RunningOperationCaughtError", "RunningOperationUncaughtError")


def run_dbt(command: DbtCommand, *, quiet: bool) -> DbtResult:
    with patch.dict(os.environ, command.env, clear=True), chdir(command.folder):
        try:
            # Here, because compaction waits for other builds and the caller must not.
            compact_if_needed()
            return _invoke(command, [*command.project_args, *_FLAGS, *(_QUIET if quiet else [])])
        finally:
            _release_database()


def _invoke(command: DbtCommand, shared_args: list[str]) -> DbtResult:
    tune_process()
    from dbt.cli.main import dbtRunner

    manifest = None
    if command.manifest_key:
        key = manifests.key_of(command.manifest_key)
        if (manifest := manifests.find(key)) is None:
            # Only the command that was asked for should speak, and errors still show.
            parse = ["parse", "--quiet", *shared_args, *manifests.parse_flags()]
            parsed = dbtRunner().invoke(parse)
            if not parsed.success:
                return _result(parsed, None, [], [])
            manifest = parsed.result
            if key == manifests.key_of(command.manifest_key):  # No file was edited meanwhile.
                manifests.keep(key, manifest)

    notices: list[str] = []
    errors: list[str] = []
    build_ids: set[str] = set()

    def listen(event: Any) -> None:
        if event.info.name == "JinjaLogInfo" and not event.data.msg.startswith(_PUBLISHED):
            notices.append(event.data.msg)
        elif event.info.name in _OPERATION_ERRORS:
            errors.append(event.data.exc)
        elif event.info.name == "CommandCompleted":
            build_ids.add(event.info.invocation_id)

    runner = dbtRunner(manifest=manifest, callbacks=[listen])
    with _keeping_returns() as returned:
        outcome = runner.invoke([command.verb, *shared_args, *command.args])
    result = _result(outcome, next(iter(build_ids), None), notices, errors)
    return replace(result, returned=next(iter(returned), None))


@contextmanager
def _keeping_returns() -> Iterator[list[Any]]:
    """dbt drops what an operation's macro returns."""
    from dbt.task.run_operation import RunOperationTask

    returned: list[Any] = []
    run_macro = RunOperationTask._run_unsafe

    def keep(*args: Any) -> None:
        returned.append(run_macro(*args))

    with patch.object(RunOperationTask, "_run_unsafe", keep):
        yield returned


def _result(outcome: Any, build_id: str | None, notices: list[str], errors: list[str]) -> DbtResult:
    failed_tests = []
    is_interrupted = outcome.exception is not None and not isinstance(outcome.exception, Exception)
    if outcome.exception is not None:
        errors.append(str(outcome.exception) or "It was interrupted.")
    for result in getattr(outcome.result, "results", []):
        if result.status == "fail":
            failed_tests.append(result.node.name)
        elif result.status == "error" and result.message:
            errors.append(result.message)
    if not (outcome.success or errors or failed_tests):
        errors.append("dbt reported a failure. Run `evalmart build` to see it.")
    return DbtResult(build_id, errors, failed_tests, notices, is_interrupted)


def _release_database() -> None:
    """dbt keeps the file open after a command, which would block every other build."""
    if connections := sys.modules.get("dbt.adapters.duckdb.connections"):
        manager = connections.DuckDBConnectionManager
        environment = manager._ENV
        manager.close_all_connections()
        if environment is not None:
            environment.close()
    if build_lock := sys.modules.get("evalmart_udfs.duckdb.build_lock"):
        build_lock.release()
