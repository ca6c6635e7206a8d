"""Run dbt in this process. dbt keeps global state, so the process must be ours."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import cache
from typing import Any
from unittest.mock import patch

from evalmart.landing.compaction import compact_if_needed
from evalmart.warehouses.dbt.command import DbtCommand, DbtResult

_FLAGS = ["--no-send-anonymous-usage-stats", "--no-version-check"]
_QUIET = ["--log-level", "none", "--log-level-file", "info", "--no-write-json", "--no-use-colors"]
_KEPT_MANIFESTS = 4
# Notices reach the app as warnings, and this one is routine.
_PUBLISHED = "evalmart: published "
# A failed run-operation has no message in its result.
_OPERATION_ERRORS = ("RunningOperationCaughtError", "RunningOperationUncaughtError")

_manifests: dict[str, Any] = {}


def run_dbt(command: DbtCommand, *, quiet: bool) -> DbtResult:
    with patch.dict(os.environ, command.env, clear=True), chdir(command.folder):
        try:
            # Here, because compaction waits for other builds and the caller must not.
            compact_if_needed()
            return _invoke(command, [*command.project_args, *_FLAGS, *(_QUIET if quiet else [])])
        finally:
            _release_database()


def _invoke(command: DbtCommand, shared_args: list[str]) -> DbtResult:
    _tune_process()
    from dbt.cli.main import dbtRunner

    key = command.manifest_key
    if key and key not in _manifests:
        parsed = dbtRunner().invoke(["parse", *shared_args])
        if not parsed.success:
            return _result(parsed, None, [], [])
        if len(_manifests) >= _KEPT_MANIFESTS:
            del _manifests[next(iter(_manifests))]
        _manifests[key] = parsed.result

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

    runner = dbtRunner(manifest=_manifests.get(key or ""), callbacks=[listen])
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


@cache
def _tune_process() -> None:
    """A quarter of a small build goes on collecting garbage and compiling Jinja again."""
    gc.set_threshold(50_000, 20, 20)
    from dbt_common.clients.jinja import MacroFuzzEnvironment

    compile_anew = MacroFuzzEnvironment.compile
    compiled: dict[tuple[type, str], Any] = {}

    def compile_once(environment: Any, source: Any, *args: Any, **options: Any) -> Any:
        if args or options or not isinstance(source, str):
            return compile_anew(environment, source, *args, **options)
        key = type(environment), source
        if key not in compiled:
            compiled[key] = compile_anew(environment, source)
        return compiled[key]

    MacroFuzzEnvironment.compile = compile_once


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
