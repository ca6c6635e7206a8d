"""The readers of the conventions, loaded at first use so that importing evalmart stays quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalmart_udfs.conventions import documents, media, messages, providers, usage

__all__ = ["documents", "media", "messages", "providers", "usage"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    module = globals()[name] = import_module(f"evalmart_udfs.conventions.{name}")
    return module
