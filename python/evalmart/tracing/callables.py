"""Stand-ins for the two things that a plain wrapper function cannot be.

A wrapper of a generator function must run when it is called, to see its caller's context, yet
frameworks must still find a generator function. And a bound method's `.call` must know its object.
"""

from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any


class Function:
    """Passes for `original` under inspection, and runs `wrapper`."""

    __slots__ = ("__dict__", "__weakref__", "_original", "_wrapper")

    def __init__(self, wrapper: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._wrapper, self._original = wrapper, original
        vars(self).update(vars(wrapper), __doc__=wrapper.__doc__, __module__=wrapper.__module__)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return FunctionType

    def __getattr__(self, name: str) -> Any:
        is_code = name in ("__code__", "__defaults__", "__kwdefaults__", "__globals__")
        return getattr(self._original if is_code else self._wrapper, name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._wrapper(*args, **kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else Method(self, instance)

    def __reduce__(self) -> str:
        return str(self.__qualname__)

    def __repr__(self) -> str:
        return repr(self._wrapper)


class Method:
    """Passes for a bound method."""

    __slots__ = ("__func__", "__self__", "__weakref__")

    def __init__(self, function: Function, instance: Any) -> None:
        self.__func__, self.__self__ = function, instance

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return MethodType

    @property
    def __doc__(self) -> str | None:  # type: ignore[override]
        return self.__func__.__doc__

    def __getattribute__(self, name: str) -> Any:
        # Every class has a `__module__` of its own, which `__getattr__` would never be asked for.
        owner = object.__getattribute__(self, "__func__") if name == "__module__" else self
        return object.__getattribute__(owner, name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__func__, name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__func__._wrapper(self.__self__, *args, **kwargs)

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Return the result and its `Call`. As in Weave, the object may be passed again first."""
        is_repeated = bool(args) and args[0] is self.__self__
        # The function's own `call` is a partial, whose first argument is what gets called.
        return self.__func__.call.func(self, *args[is_repeated:], **kwargs)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, MethodType)
            and other.__func__ is self.__func__
            and other.__self__ is self.__self__
        )

    def __hash__(self) -> int:
        return hash(MethodType(self.__func__, self.__self__))

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.__self__, self.__name__)

    def __repr__(self) -> str:
        return repr(MethodType(self.__func__, self.__self__))
