"""The names of TruLens' `instrument`, `SpanAttributes`, `TruApp` and `RunConfig`."""

import inspect
from collections.abc import Callable
from typing import Any

from evalmart.attributes import SpanAttributes
from evalmart.records.instrumenting import instrument
from evalmart.runs.app import App
from evalmart.runs.config import RunConfig
from evalmart.runs.run import Run
from evalmart.runs.status import RunStatus

__all__ = [
    "Run",
    "RunConfig",
    "RunStatus",
    "SpanAttributes",
    "TruApp",
    "instrument",
    "instrument_method",
]


class TruApp(App):
    """`App` with TruLens' signature. `connector` is a Snowflake connection, session or name."""

    def __init__(
        self,
        app: Any = None,
        main_method: Callable[..., Any] | None = None,
        *,
        app_name: str,
        app_version: str = "base",
        connector: Any = None,
    ) -> None:
        super().__init__(
            app,
            app_name=app_name,
            app_version=app_version,
            main_method=main_method,
            # TruLens' own connector wraps a Snowpark session.
            connection=getattr(connector, "snowpark_session", connector),
        )


def instrument_method(cls: type, method_name: str, **options: Any) -> None:
    """Instrument a method of a class that you cannot edit. The options are `instrument`'s."""
    method = inspect.getattr_static(cls, method_name)
    setattr(cls, method_name, instrument(method, **options))
