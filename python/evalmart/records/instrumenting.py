"""The public `@instrument`: the tracer's decorator, whose functions also get `.call`."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from evalmart import tracing

_Decorator = TypeVar("_Decorator", bound=Callable[..., Any])


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    # Imported here, since an app that only traces should not load the scorers.
    from evalmart.records.calls import call

    return call(function, *args, **kwargs)


def _adding_call(decorator: _Decorator) -> _Decorator:
    @functools.wraps(decorator, assigned=("__doc__", "__name__", "__qualname__"))
    def decorate(fn: Any = None, **options: Any) -> Any:
        made = decorator(fn, **options)
        if fn is None:
            return functools.partial(decorate, **options)
        function = made.__func__ if isinstance(made, staticmethod | classmethod) else made
        cast(Any, function).call = functools.partial(_call, function)
        return made

    return cast(_Decorator, decorate)


instrument = _adding_call(tracing.instrument)
