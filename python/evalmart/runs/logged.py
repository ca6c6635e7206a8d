"""Records for answers that were logged elsewhere. No app is called, so no tracer is needed."""

from typing import Any

import orjson

from evalmart import tracing
from evalmart.attributes import IS_LOGGED, SpanAttributes
from evalmart.datasets.examples import Example
from evalmart.events import Event, EventType, new_id, now
from evalmart.runs.log import RunState

_RECORD = orjson.dumps({"name": "logged_answer", "status": "STATUS_CODE_UNSET"})


def logged_fields(example: Example) -> dict[str, Any]:
    """What such a record offers a scorer."""
    return {**example.fields, "inputs": {k: v for k, v in example.row.items() if k != "output"}}


def logged_record(run: RunState, example: Example) -> Event:
    trace_id, span_id, at = new_id(), new_id()[-16:], now()
    attributes = {
        **example.attributes(),
        SpanAttributes.SPAN_TYPE: SpanAttributes.SpanType.RECORD_ROOT.value,
        SpanAttributes.RECORD_ID: trace_id,
        SpanAttributes.APP_NAME: run.app_name,
        SpanAttributes.APP_VERSION: run.settings["app_version"],
        SpanAttributes.RUN_NAME: run.run_name,
        SpanAttributes.INPUT_ID: example.input_id,
        IS_LOGGED: True,
    }
    return Event(
        event_id=f"{trace_id}-{span_id}",
        event_type=EventType.SPAN.value,
        start_timestamp=at,
        timestamp=at,
        app_name=run.app_name,
        run_id=run.run_id,
        record_id=trace_id,
        trace_id=trace_id,
        span_id=span_id,
        parent_span_id=None,
        is_root=True,
        record=_RECORD,
        record_attributes=orjson.dumps(tracing.to_jsonable(attributes)),
        resource_attributes=b"{}",
    )
