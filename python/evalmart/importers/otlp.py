"""Read OTLP trace requests, as protobuf or as JSON. A malformed one raises `ValueError`."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status, TracesData

from evalmart.importers.spans import Arrival
from evalmart.tracing.encoding import clean_text, to_jsonable
from evalmart.tracing.span_events import INTERNAL, UNSET, FinishedSpan

JSON_KEYS = ("resourceSpans", "resource_spans")

_KINDS = {number: name for name, number in Span.SpanKind.items() if number}
_STATUSES = {number: name for name, number in Status.StatusCode.items()}


def from_protobuf(data: bytes) -> Iterator[Arrival]:
    # On the wire, `TracesData` is the same as the collector's export request.
    try:
        return _arrivals(TracesData.FromString(data))
    except DecodeError:
        raise ValueError("it is not an OTLP protobuf message") from None


def from_json(document: Any) -> Iterator[Arrival]:
    if not isinstance(document, Mapping):
        raise ValueError("it is not a JSON object")
    if document and not any(key in document for key in JSON_KEYS):
        raise ValueError("it has no `resourceSpans`")
    try:
        traces = json_format.ParseDict(dict(document), TracesData(), ignore_unknown_fields=True)
    except Exception as error:
        # Besides its ParseError, the reader lets out whatever a value of the wrong type causes.
        raise ValueError(clean_text(" ".join(str(error).split())[-300:])) from None
    # It also takes a text or an array for an empty message.
    resources = _objects([document], *JSON_KEYS)
    _objects(resources, "scopeSpans", "scope_spans")
    return _arrivals(traces)


def as_request(document: Any) -> Any:
    """Grafana Tempo's exports, and OTLP before 0.15, in today's names. Others stay as they are."""
    if not isinstance(document, dict):
        return document
    trace = document.get("trace")
    if isinstance(trace, dict) and trace.keys() & {"batches", *JSON_KEYS}:
        document = trace
    resources = document.get("batches", document.get(JSON_KEYS[0]))
    if not isinstance(resources, list):
        return document
    return {JSON_KEYS[0]: list(map(_with_scopes, resources))}


def _with_scopes(resource: Any) -> Any:
    libraries = resource.get("instrumentationLibrarySpans") if isinstance(resource, dict) else None
    if not isinstance(libraries, list) or resource.get("scopeSpans"):
        return resource
    scopes = [
        {"scope": one.get("instrumentationLibrary"), **one} if isinstance(one, dict) else one
        for one in libraries
    ]
    return {**resource, "scopeSpans": scopes}


def _objects(parents: Iterable[Mapping[str, Any]], *keys: str) -> list[Mapping[str, Any]]:
    items = [item for parent in parents for key in keys for item in parent.get(key) or ()]
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f"`{keys[0]}` must hold objects")
    return items


def _arrivals(traces: TracesData) -> Iterator[Arrival]:
    for of_resource in traces.resource_spans:
        resource = _attributes(of_resource.resource.attributes)
        resource_json = orjson.dumps(resource)
        for of_scope in of_resource.scope_spans:
            scope = to_jsonable(of_scope.scope.name) or None
            for span in of_scope.spans:
                yield Arrival(_finished(span, scope), resource, resource_json)


def _finished(span: Span, scope: str | None) -> FinishedSpan:
    trace_id, span_id = _hex(span.trace_id, 16), _hex(span.span_id, 8)
    if not trace_id or not span_id:
        raise ValueError(f"the span {span.name[:80]!r} has no trace id or no span id")
    start_time = span.start_time_unix_nano or span.end_time_unix_nano
    return FinishedSpan(
        trace_id=trace_id,
        span_id=span_id,
        parent_span_id=_hex(span.parent_span_id, 8),
        name=to_jsonable(span.name),
        start_time=start_time,
        end_time=max(span.end_time_unix_nano, start_time),
        attributes=_attributes(span.attributes),
        kind=_KINDS.get(span.kind, INTERNAL),
        status=_STATUSES.get(span.status.code, UNSET),
        status_message=to_jsonable(span.status.message) or None,
        scope=scope,
        events=[
            {"name": e.name, "timestamp": e.time_unix_nano, "attributes": _attributes(e.attributes)}
            for e in span.events
        ],
    )


def _hex(identifier: bytes, size: int) -> str | None:
    # OTLP's JSON spells ids in hex, which protobuf's reader has decoded as if it were base64.
    if len(identifier) == size * 3 // 2:
        try:
            identifier = bytes.fromhex(base64.b64encode(identifier).decode())
        except ValueError:
            raise ValueError("a trace or span id is not hexadecimal") from None
    if len(identifier) not in (0, size):
        raise ValueError(f"an id must have {size} bytes, which is {2 * size} hexadecimal digits")
    return identifier.hex() if any(identifier) else None


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: to_jsonable(_plain(pair.value)) for pair in pairs}


def _plain(value: AnyValue) -> Any:
    field = value.WhichOneof("value")
    if field == "array_value":
        return [_plain(item) for item in value.array_value.values]
    if field == "kvlist_value":
        return {pair.key: _plain(pair.value) for pair in value.kvlist_value.values}
    return getattr(value, field) if field else None
