"""The one path from rows to records, which `Run.start` and `Evaluation.evaluate` both take."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from evalmart import tracing
from evalmart.datasets.arguments import Arguments
from evalmart.datasets.examples import Example
from evalmart.progress import progress_bar
from evalmart.runs.app_function import Answer, AppFunction
from evalmart.runs.invocation import Invocation
from evalmart.runs.logged import logged_fields, logged_record
from evalmart.runs.workers import Workers
from evalmart.scorers.score_targets import Subject, Target

logger = logging.getLogger("evalmart")


@dataclass(frozen=True)
class BoundApp:
    """The app, with its arguments for each example by number. Binding comes before any call."""

    function: AppFunction
    arguments: Mapping[int, Arguments]


def record_all(
    invocation: Invocation,
    app: BoundApp | None,
    workers: Workers,
    concurrency: int,
    on_answer: Callable[[int, Answer], Any] = lambda place, answer: None,
) -> None:
    """Make a record of each remaining input: by calling the app, or with none from the row itself.

    `on_answer` gets the input's place in `invocation.remaining`, in the thread that recorded it.
    Cancelling and Ctrl-C start no further input.
    """

    def record(place: int) -> None:
        example = invocation.remaining[place]
        if app is None:
            answer = _log(invocation, example)
        else:
            with tracing.scope(invocation.scope(example)):
                answer = app.function.answer(app.arguments[example.number], example.row, workers)
        if answer.error is not None and not invocation.error_count:
            logger.warning("evalmart: input %s failed: %s", example.input_id, answer.error)
        invocation.count(is_error=answer.error is not None)
        on_answer(place, answer)
        advance()

    # An app may hold what only this thread can use, such as a SQLite connection.
    is_here = concurrency == 1 and not (app and app.function.is_async)
    title, count = invocation.run.run_name, len(invocation.remaining)
    with progress_bar(title, invocation.input_count, invocation.record_count) as advance:
        workers.each(record, count, concurrency, invocation.cancelled, in_this_thread=is_here)


def _log(invocation: Invocation, example: Example) -> Answer:
    # A session's turns are in the order of their rows, whichever worker writes them.
    at = invocation.started_at + example.number
    tracing.emit(record := logged_record(invocation.run, example, at))
    target = Target(str(record.record_id), record.app_name, record.run_id)
    return Answer(lambda: Subject(target, example.row, logged_fields(example)))
