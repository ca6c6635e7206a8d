"""Keep a call open until the stream or coroutine that it returned is over.

The app gets a stand-in that passes for the original. Each step runs in the call's context,
whichever thread or task takes it.
"""

import inspect
import sys
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import lru_cache, partial
from types import CoroutineType
from typing import Any

from opentelemetry.context import attach, detach, get_current

from evalmart.tracing import faults, responses
from evalmart.tracing.calls import Call
from evalmart.tracing.chunks import Chunks


def conclude(call: Call, result: Any) -> Any:
    """End the call, or arrange to when `result` is over. Return what the app should get."""
    if type(result) is CoroutineType:
        return awaited(call, result)
    try:
        # Not `type`: an instrumentor's proxy has every protocol, and names the class it stands for.
        if stand_in := _stand_in_for(result.__class__, call.usage is not None):
            return stand_in(result, Chunks(call))
        if type(result) is not str and _follow_inside(call, result):
            return result
    except Exception:
        faults.report(f"follow what {call.traced.name} returned")
    call.finish(result)
    return result


def _follow_inside(call: Call, result: Any) -> bool:
    """Put a stand-in in place of the stream that `result` holds, if it holds one."""
    if responses.is_web_stream(result):
        chunks = Chunks(call, responses.media_type_of(result))
        result.body_iterator = _WebBody(result.body_iterator, chunks)
        responses.end_with_sending(result, chunks)
        return True
    if field := responses.event_stream_field(result):
        result[field] = _Iterated(result[field], Chunks(call))
    return field is not None


async def awaited(call: Call, awaitable: Awaitable[Any]) -> Any:
    token = attach(call.context)
    try:
        result = await awaitable
    except BaseException as error:
        call.finish(error=error)
        # A coroutine that is closed by the garbage collector is not in its own context.
        if not isinstance(error, GeneratorExit):
            detach(token)
        raise
    detach(token)
    return conclude(call, result)


class _StandIn:
    __slots__ = ("__weakref__", "_chunks", "_source", "_stream")

    def __init__(self, stream: Any, chunks: Chunks) -> None:
        self._stream = self._source = stream
        self._chunks = chunks
        # Runs when the app drops the stream, or at exit.
        weakref.finalize(self, self._chunks.end, is_abandoned=True)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._stream.__class__

    def __repr__(self) -> str:
        return repr(self._stream)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _StandIn.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._stream, name, value)

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_stream"), name)
        if name == "aclose" or (name == "close" and inspect.iscoroutinefunction(found)):
            return partial(self._step_later, found, is_last=True)
        if name == "close":
            return partial(self._step, found, is_last=True)
        if name in ("send", "throw") and inspect.isgenerator(self._stream):
            return partial(self._step, found)
        if name in ("asend", "athrow"):
            return partial(self._step_later, found)
        return found

    def _step(self, step: Callable[..., Any], *args: Any, is_last: bool = False) -> Any:
        token = attach(self._chunks.call.context)
        try:
            chunk = step(*args)
        except BaseException as error:
            self._stopped(error)
            raise
        finally:
            self._leave(token)
        return self._took(chunk, is_last)

    async def _step_later(self, step: Callable[..., Any], *args: Any, is_last: bool = False) -> Any:
        token = attach(self._chunks.call.context)
        try:
            chunk = await step(*args)
        except BaseException as error:
            self._stopped(error)
            # Unless the app threw it, this is the garbage collector, in a context of its own.
            if not isinstance(error, GeneratorExit) or args:
                self._leave(token)
            raise
        self._leave(token)
        return self._took(chunk, is_last)

    def _leave(self, token: Any) -> None:
        # The stream may have opened a span of its own, which is current again at its next step.
        self._chunks.call.context = get_current()
        detach(token)

    def _took(self, chunk: Any, is_last: bool) -> Any:
        if is_last:
            self._chunks.end(is_abandoned=True)
        else:
            self._chunks.add(chunk)
        return chunk

    def _stopped(self, error: BaseException) -> None:
        if isinstance(error, (StopIteration, StopAsyncIteration)):
            self._chunks.end()
        elif isinstance(error, GeneratorExit):
            self._chunks.end(is_abandoned=True)
        # A running generator has only refused a second reader, and goes on.
        elif not any(getattr(self._stream, flag, None) for flag in ("gi_running", "ag_running")):
            self._chunks.end(error)


class _Iterated(_StandIn):
    __slots__ = ()

    def __iter__(self) -> Any:
        self._source = iter(self._stream)
        return self

    def __next__(self) -> Any:
        return self._step(next, self._source)


class _IteratedLater(_StandIn):
    __slots__ = ()

    def __aiter__(self) -> Any:
        self._source = aiter(self._stream)
        return self

    def __anext__(self) -> Awaitable[Any]:
        return self._step_later(self._source.__anext__)


class _WebBody(_IteratedLater):
    __slots__ = ()

    def _stopped(self, error: BaseException) -> None:
        # The server cancels the sending when the client goes, which is no fault of the app.
        asyncio = sys.modules.get("asyncio")
        is_gone = asyncio is not None and isinstance(error, asyncio.CancelledError)
        super()._stopped(GeneratorExit() if is_gone else error)


class _Entered(_StandIn):
    __slots__ = ()

    def __enter__(self) -> Any:
        entered = self._stream.__enter__()
        return self if entered is self._stream else entered

    def __exit__(self, *exception: Any) -> Any:
        return self._step(self._stream.__exit__, *exception, is_last=True)


class _EnteredLater(_StandIn):
    __slots__ = ()

    async def __aenter__(self) -> Any:
        entered = await self._stream.__aenter__()
        return self if entered is self._stream else entered

    async def __aexit__(self, *exception: Any) -> Any:
        return await self._step_later(self._stream.__aexit__, *exception, is_last=True)


_PROTOCOLS: dict[type, type] = {
    Iterator: _Iterated,
    AsyncIterator: _IteratedLater,
    AbstractContextManager: _Entered,
    AbstractAsyncContextManager: _EnteredLater,
}
# What a stand-in could not pass for.
_OTHER_PROTOCOLS = ("__len__", "__getitem__", "__await__", "__call__", "readinto")


@lru_cache(maxsize=1024)
def _stand_in_for(kind: type, is_model_call: bool) -> type | None:
    """Files, cursors and the app's own iterators do more than iterate, and are left alone."""
    if responses.is_event_stream(kind):
        return _Iterated
    is_stream = (
        is_model_call or kind.__module__ in ("builtins", "itertools") or "Stream" in kind.__name__
    )
    if not (is_stream and issubclass(kind, (Iterator, AsyncIterator))):
        return None
    if any(name in vars(base) for base in kind.__mro__ for name in _OTHER_PROTOCOLS):
        return None
    bases = tuple(base for protocol, base in _PROTOCOLS.items() if issubclass(kind, protocol))
    return type(kind.__name__, bases, {"__slots__": ()})
