"""Record calls as spans: a decorator, and a processor for other libraries' spans."""

from evalmart.landing.process import dropped_spans
from evalmart.tracing.configuration import configure
from evalmart.tracing.decorator import instrument, is_instrumented, span_type_of
from evalmart.tracing.encoding import to_jsonable
from evalmart.tracing.records import Scope, current_scope
from evalmart.tracing.scoping import context, scope, watch
from evalmart.tracing.sink import emit, flush

__all__ = [
    "Scope",
    "configure",
    "context",
    "current_scope",
    "dropped_spans",
    "emit",
    "flush",
    "instrument",
    "is_instrumented",
    "scope",
    "span_type_of",
    "to_jsonable",
    "watch",
]
