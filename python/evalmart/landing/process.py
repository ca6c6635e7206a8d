"""This process's writers, and what happens to them when it forks or exits."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from evalmart import settings
from evalmart.events import Event
from evalmart.landing import termination
from evalmart.landing.writer import Writer, log, writing

EXIT_SECONDS = 30.0
_FORK_SECONDS = 10.0
# A container is killed ten seconds after it was asked to stop.
_TERMINATION_SECONDS = 5.0

_writers: dict[Path, Writer] = {}
_is_exiting = False
_is_forked = False
_is_pool_worker = False
_exit_at_once = os._exit


def put(event: Event, *, may_be_last: bool = True) -> None:
    """Queue an event. `may_be_last` is False if this process is sure to put another after it."""
    home = settings.home()
    writer = _writers.get(home) or _new_writer(home)
    writer.put(event)
    # A pool ends its workers with a signal, and after the exit hook nobody else will flush.
    if _is_exiting or (_is_pool_worker and may_be_last):
        writer.flush(EXIT_SECONDS)


def flush(timeout: float = 60.0) -> bool:
    """Wait until all that has ended is on disk. False if it is refused or time runs out."""
    writer = _writers.get(settings.home())
    return writer is None or writer.flush(timeout)


def dropped_spans(run_id: str | None = None) -> int:
    """How many events of a run this process had to drop; with no run, of live traffic."""
    writer = _writers.get(settings.home())
    return writer.dropped[run_id] if writer else 0


def _new_writer(home: Path) -> Writer:
    global _is_pool_worker, _exit_at_once
    multiprocessing = sys.modules.get("multiprocessing")
    is_worker = multiprocessing is not None and multiprocessing.parent_process() is not None
    _is_pool_worker = multiprocessing is not None and multiprocessing.current_process().daemon
    # Forked children leave through `os._exit`, which runs no exit hooks.
    if (_is_forked or is_worker) and os._exit is not _flush_and_exit:
        _exit_at_once, os._exit = os._exit, _flush_and_exit
    return _writers.setdefault(home, Writer(settings.landing_dir()))


def _flush_and_exit(status: int) -> NoReturn:
    try:
        _flush_at_exit()
    finally:
        _exit_at_once(status)


@contextmanager
def _terminating() -> Iterator[None]:
    global _is_exiting
    was_exiting = _is_exiting
    with suppress(Exception):  # Nothing may keep the process from ending.
        _flush_at_exit(_TERMINATION_SECONDS)
    yield
    _is_exiting = was_exiting


def _flush_at_exit(timeout: float = EXIT_SECONDS) -> None:
    global _is_exiting
    _is_exiting = True
    for writer in list(_writers.values()):
        writer.flush(timeout)
        if lost := writer.unwritten + writer.dropped.total():
            log.warning("evalmart could not write %d events to %s.", lost, writer.landing)


def _before_fork() -> None:
    writing.acquire(timeout=_FORK_SECONDS)


def _after_fork_in_parent() -> None:
    with suppress(RuntimeError):
        writing.release()


def _after_fork_in_child() -> None:
    global _is_forked
    _is_forked = True
    writing._at_fork_reinit()  # type: ignore[attr-defined]
    # What is queued belongs to the parent, which writes it.
    _writers.clear()


atexit.register(_flush_at_exit)
termination.guard(_terminating)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
