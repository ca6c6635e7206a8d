"""Blocks of code that say whom the calls inside belong to."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opentelemetry import context as otel_context
from opentelemetry.context import Context
from opentelemetry.trace import INVALID_SPAN, set_span_in_context

from evalmart.tracing import providers
from evalmart.tracing.records import (
    LENDER_KEY,
    LISTENERS_KEY,
    RECORD_KEY,
    VISIT_KEY,
    WATCHER_KEY,
    Scope,
    Visit,
    current_context,
)
from evalmart.tracing.span_events import FinishedSpan
from evalmart.tracing.spans import Span


@contextmanager
def scope(owner: Scope) -> Iterator[None]:
    """Give the records made inside to `owner`. In a run or a scorer, each call is a new trace."""
    providers.connect()
    visit = Visit(owner)
    context = Context({**current_context(), VISIT_KEY: visit, LENDER_KEY: None})
    if owner.is_evaluation:
        apart = Context({**context, RECORD_KEY: None, LISTENERS_KEY: ()})
        context = set_span_in_context(INVALID_SPAN, apart)
    try:
        with _attached(context):
            yield
    finally:
        visit.is_open = False


@contextmanager
def watch(
    on_start: Callable[[Span], object],
    on_end: Callable[[Mapping[str, Any]], object] | None = None,
    on_span: Callable[[FinishedSpan], object] | None = None,
) -> Iterator[None]:
    """Follow the calls made inside, which are never sampled out.

    `on_start` gets the span of each outermost instrumented call. `on_end` gets the attributes of
    every span as it ends, before redaction, and `on_span` all of it. With tracing off they are
    called and nothing is stored.
    """
    context = current_context()
    listeners: Any = context.get(LISTENERS_KEY, ())
    if on_end:
        listeners = (*listeners, lambda span: on_end(span.attributes))
    if on_span:
        listeners = (*listeners, on_span)
    with _attached(Context({**context, WATCHER_KEY: on_start, LISTENERS_KEY: listeners})):
        yield


@contextmanager
def _attached(context: Context) -> Iterator[None]:
    token = otel_context.attach(context)
    try:
        yield
    finally:
        otel_context.detach(token)
