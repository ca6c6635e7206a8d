"""What a score is attached to, and the record as a scorer sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Target:
    """What a score is attached to. `span_id` is set for a call inside the record."""

    record_id: str
    app_name: str
    run_id: str | None = None
    span_id: str | None = None


@dataclass(frozen=True)
class Subject:
    target: Target
    row: Mapping[str, Any]
    fields: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
