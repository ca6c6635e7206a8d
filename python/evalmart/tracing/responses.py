"""Streams that a function returns inside something else: a web response, or a reply of Bedrock."""

import sys
import weakref
from typing import Any

from evalmart.tracing.chunks import Chunks


def is_web_stream(result: Any) -> bool:
    """Starlette's and FastAPI's `StreamingResponse`, and responses that are built like it."""
    responses = sys.modules.get("starlette.responses")
    if responses is None or not isinstance(result, responses.Response):
        return False
    return "body_iterator" in vars(result)


def media_type_of(response: Any) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def end_with_sending(response: Any, chunks: Chunks) -> None:
    """When the client goes, Starlette stops reading the body and does not close it."""
    if not isinstance(response, sys.modules["starlette.responses"].StreamingResponse):
        return
    # An inner instrumented call may have been here already.
    earlier = vars(response).get("stream_response")
    # A response that is never sent ends its call by being dropped, so it must not hold itself.
    unbound, reference = type(response).stream_response, weakref.ref(response)

    async def stream_response(send: Any) -> None:
        try:
            await (earlier(send) if earlier else unbound(reference(), send))
        finally:
            chunks.end(is_abandoned=True)

    response.stream_response = stream_response


def is_event_stream(kind: type) -> bool:
    """Botocore's stream can be looped over, but is no iterator."""
    return kind.__name__ == "EventStream" and kind.__module__ == "botocore.eventstream"


def event_stream_field(result: Any) -> str | None:
    """The field in which a streaming reply of Bedrock has its stream."""
    if type(result) is not dict or "ResponseMetadata" not in result:
        return None
    names = ("stream", "body")
    return next((name for name in names if is_event_stream(result.get(name).__class__)), None)
