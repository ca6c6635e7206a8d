"""Write events, build, compare rows."""

import itertools
import json
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

import evalmart
from evalmart.datasets.rows import rows_of
from evalmart.events import Event

AI = "ai.observability."
METRICS = ["context_relevance", "groundedness", "answer_relevance", "correctness", "coherence"]
NOON = 1_767_268_800_000_000  # 2026-01-01 12:00 UTC

_span_numbers = itertools.count(1)


@contextmanager
def workspace(folder, env=(), **dbt_vars):
    """An empty working folder, for a module's fixture. Use `enter` in the tests that share it."""
    with pytest.MonkeyPatch.context() as patch:
        enter(patch, folder, env)
        set_vars(**dbt_vars)
        yield Path(folder)


def enter(patch, folder, env=()):
    patch.chdir(folder)
    for name, value in {"EVALMART_HOME": str(folder / ".evalmart"), **dict(env)}.items():
        patch.setenv(name, value)


def set_vars(**dbt_vars):
    """Write evalmart.yml. Each distinct set of vars costs dbt a parse."""
    Path("evalmart.yml").write_text(
        yaml.safe_dump({f"evalmart_{k}": v for k, v in dbt_vars.items()})
    )


def build(*args, **options):
    evalmart.build("--exclude-resource-type", "test", *args, **options)


def rows(sql, *params):
    """The result as tuples, with None for NULL and lists for arrays."""
    found = rows_of(evalmart.query(sql, params))
    return [tuple(v.tolist() if hasattr(v, "tolist") else v for v in r.values()) for r in found]


def span(
    record_id,
    attributes=(),
    *,
    span_id=None,
    parent=None,
    is_root=False,
    start_ms=0,
    ms=10,
    error=None,
    name="call",
    scope="evalmart",
    app_name="shop",
    run_id=None,
    resource=(),
):
    """A span event. An attribute key that starts with `~` is under `ai.observability.`."""
    span_id = span_id or f"{next(_span_numbers):016x}"
    record = {"name": name, "scope": scope, "status": "STATUS_CODE_UNSET"}
    if error:
        record |= {"status": "STATUS_CODE_ERROR", "status_message": error}
    attributes = {key.replace("~", AI): value for key, value in dict(attributes).items()}
    return Event(
        event_id=f"{record_id}-{span_id}",
        event_type="span",
        start_timestamp=NOON + start_ms * 1000,
        timestamp=NOON + (start_ms + ms) * 1000,
        app_name=app_name,
        run_id=run_id,
        record_id=record_id,
        trace_id=record_id,
        span_id=span_id,
        parent_span_id=parent,
        is_root=is_root,
        record=json.dumps(record).encode(),
        record_attributes=json.dumps(attributes).encode(),
        resource_attributes=json.dumps(dict(resource)).encode(),
    )


def root(record_id, question="Why?", answer="Because.", attributes=(), **options):
    """The root span of a record. Its span id is "root"."""
    own = {"~span_type": "record_root", "~record_root.input": question}
    if answer is not None:
        own["~record_root.output"] = answer
    options = {"ms": 100, "span_id": "root", **options}
    return span(record_id, own | dict(attributes), is_root=True, **options)


def settled(value):
    """A cell without the noise that a sum's order leaves in a float's last bits."""
    # Twice, since a cost such as 0.0001284375 is a tie at nine places, which noise would decide.
    return round(round(value, 12), 9) + 0 if isinstance(value, float) else value
