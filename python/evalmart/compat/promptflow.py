"""The names of `promptflow.tracing`."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import evalmart
from evalmart.attributes import COLLECTION
from evalmart.records.instrumenting import instrument as trace

__all__ = ["ThreadPoolExecutorWithContext", "start_trace", "trace"]

# Any thread pool keeps its work in the caller's record.
ThreadPoolExecutorWithContext = ThreadPoolExecutor


def start_trace(
    *,
    resource_attributes: Mapping[str, Any] | None = None,
    collection: str | None = None,
    **options: Any,
) -> None:
    """`evalmart.init`: name the collection, and trace the model clients that are installed."""
    collection = collection or (resource_attributes or {}).get(COLLECTION)
    evalmart.init(collection=collection, resource_attributes=resource_attributes, **options)
