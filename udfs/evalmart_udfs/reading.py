"""What SQL calls to read spans and cells. Each takes text, gives JSON text and never raises."""

from collections.abc import Callable

READING_FUNCTIONS: tuple[Callable[..., str], ...] = ()
