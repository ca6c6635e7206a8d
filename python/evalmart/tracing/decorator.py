"""`@instrument`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from opentelemetry.context import attach, detach

from evalmart.attributes import SpanAttributes
from evalmart.errors import InputError
from evalmart.tracing.callables import Function
from evalmart.tracing.calls import begin
from evalmart.tracing.mapping import Attributes, Traced
from evalmart.tracing.streams import awaited, conclude

F = TypeVar("F", bound=Callable[..., Any])

_MARK = "_evalmart_span_type"


@overload
def instrument(
    fn: F,
    *,
    name: str | None = ...,
    span_type: str = ...,
    attributes: Attributes = ...,
    sample_rate: float | None = ...,
) -> F: ...
@overload
def instrument(
    fn: None = ...,
    *,
    name: str | None = ...,
    span_type: str = ...,
    attributes: Attributes = ...,
    sample_rate: float | None = ...,
) -> Callable[[F], F]: ...
def instrument(
    fn: Any = None,
    *,
    name: str | None = None,
    span_type: str = SpanAttributes.SpanType.UNKNOWN,
    attributes: Attributes = None,
    sample_rate: float | None = None,
) -> Any:
    """Record each call of a function as a span: arguments, result, exception and latency.

    It may be plain, async, a generator or an async generator. `attributes` maps a
    `SpanAttributes` key to an argument's name or to "return". It may instead be a callable
    `(result, exception, *args, **kwargs)` that returns the attributes. `sample_rate` replaces the
    general one for the live records that start at this function.
    """
    decorate = functools.partial(
        instrument, name=name, span_type=span_type, attributes=attributes, sample_rate=sample_rate
    )
    if fn is None:
        return decorate
    if isinstance(fn, (staticmethod, classmethod)):
        return type(fn)(decorate(fn.__func__))
    if not callable(fn) or isinstance(fn, type):
        raise InputError(
            f"@instrument goes on a function or a method, not on {fn!r}. Name a span with `name=`."
        )
    traced = Traced(fn, name, span_type, attributes, sample_rate)
    is_async = inspect.iscoroutinefunction(fn) or inspect.iscoroutinefunction(type(fn).__call__)
    wrapper = (_async_wrapper if is_async else _wrapper)(fn, traced)
    # A callable object's attributes are its state, and are not copied.
    functools.update_wrapper(wrapper, fn, updated=("__dict__",) if inspect.isroutine(fn) else ())
    setattr(wrapper, _MARK, SpanAttributes.SpanType(traced.span_type))
    is_generator = inspect.isgeneratorfunction(fn) or inspect.isasyncgenfunction(fn)
    if hasattr(fn, "__code__") and (is_generator or traced.receiver == "self"):
        return Function(wrapper, fn if is_generator else wrapper)
    return wrapper


def is_instrumented(fn: object) -> bool:
    """Whether calling this function or bound method makes a span."""
    return span_type_of(fn) is not None


def span_type_of(fn: object) -> SpanAttributes.SpanType | None:
    """The type that `@instrument` gave a function, or None if it is not instrumented."""
    while isinstance(fn, functools.partial):
        fn = fn.func
    found = getattr(fn, _MARK, None) or getattr(type(fn).__call__, _MARK, None)
    return found if isinstance(found, SpanAttributes.SpanType) else None


def _wrapper(fn: Callable[..., Any], traced: Traced) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = begin(traced, args, kwargs)
        if call is None:
            return fn(*args, **kwargs)
        token = attach(call.context)
        try:
            result = fn(*args, **kwargs)
        except BaseException as error:
            call.finish(error=error)
            raise
        finally:
            detach(token)
        return conclude(call, result)

    return wrapper


def _async_wrapper(fn: Callable[..., Any], traced: Traced) -> Callable[..., Any]:
    async def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return await fn(*args, **kwargs)

    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        call = begin(traced, args, kwargs)
        return await (fn(*args, **kwargs) if call is None else awaited(call, run(args, kwargs)))

    return wrapper
