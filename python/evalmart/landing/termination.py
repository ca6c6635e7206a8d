"""Write what is queued before SIGTERM ends the process, which then runs no exit hook."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import FrameType


def guard(last_moments: Callable[[], AbstractContextManager[None]]) -> None:
    """Let the signal's default action happen only inside `last_moments`.

    A handler of the app's own stays in place, and one that it sets later replaces ours.
    """
    raise_signal = signal.raise_signal

    def terminate(number: int, frame: FrameType | None) -> None:
        # An app's handler may call the one that it replaced, and would not have called the default.
        if signal.getsignal(number) is terminate:
            signal.signal(number, signal.SIG_DFL)
            raise_after_writing(number)
            # Still here, as process 1 of a container ignores the default action.
            signal.signal(number, terminate)

    def raise_after_writing(number: int, /) -> None:
        if number == signal.SIGTERM and signal.getsignal(number) == signal.SIG_DFL:
            with last_moments():
                raise_signal(number)
        else:
            raise_signal(number)

    def restore_default() -> None:
        # A pool must be able to end a worker that is stuck outside Python.
        if signal.getsignal(signal.SIGTERM) is terminate:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    # uvicorn may import the app while its own handler is set. After its last request it puts the
    # default back and raises the signal again, so no handler of ours would run.
    signal.raise_signal = raise_after_writing
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=restore_default)
