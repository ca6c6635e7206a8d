"""What a run was made with, and how two runs differ in it."""

import json
from collections.abc import Mapping
from textwrap import shorten
from typing import Any, NamedTuple

from evalmart import tracing
from evalmart.errors import InputError

_SHOWN_CHARACTERS = 200


class Change(NamedTuple):
    """A value is None in the run that lacks the parameter."""

    name: str
    baseline: Any
    candidate: Any

    def __str__(self) -> str:
        before, after = (
            "not set" if value is None else shorten(_as_json(value), _SHOWN_CHARACTERS)
            for value in (self.baseline, self.candidate)
        )
        return f"{self.name}: {before} -> {after}"


def stored_parameters(parameters: Mapping[str, Any] | None) -> str | None:
    """JSON text. It passes through the tracer's encoder, which hides credentials."""
    if not isinstance(parameters, Mapping | None):
        raise InputError(f"parameters must be a dict, not {parameters!r}.")
    return _as_json(tracing.to_jsonable(dict(parameters))) if parameters else None


def parameters_in(stored: str | None) -> dict[str, Any]:
    return dict(json.loads(stored or "{}"))


def changed_parameters(baseline: Mapping[str, Any], candidate: Mapping[str, Any]) -> list[Change]:
    names = sorted({*baseline, *candidate})
    changes = (Change(name, baseline.get(name), candidate.get(name)) for name in names)
    return [change for change in changes if change.baseline != change.candidate]


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
