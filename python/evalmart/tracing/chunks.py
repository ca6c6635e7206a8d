"""Gather a stream's chunks into its call's output, in bounded memory."""

import codecs
import time
from typing import Any

from evalmart.attributes import SpanAttributes
from evalmart.tracing import faults, readers
from evalmart.tracing.calls import Call
from evalmart.tracing.encoding import MAX_VALUE_BYTES, TRUNCATED, Encoder, to_jsonable
from evalmart.tracing.mapping import RETURN
from evalmart.tracing.web_events import WebEvents, own_text

CHUNK_COUNT = "ai.observability.generation.chunks_received"
FIRST_CHUNK_MS = "ai.observability.generation.time_to_first_token_ms"
# The reader closed or dropped the stream before its end.
IS_ABANDONED = "evalmart.stream.is_abandoned"

_Decoder = codecs.getincrementaldecoder("utf-8")
_BINARY_TYPES = ("image/", "audio/", "video/", "application/pdf", "application/zip")


class Chunks:
    """Text and a model's chunks are joined. Anything else, and a retriever's, stays a list."""

    def __init__(self, call: Call, media_type: str = "") -> None:
        self.call = call
        self._count = 0
        self._reader = readers.providers.StreamReader(MAX_VALUE_BYTES)
        # A character's bytes may be split between two chunks.
        self._decoder = _Decoder(errors="replace")
        self._events = WebEvents.of(media_type)
        self._is_binary = media_type.startswith(_BINARY_TYPES)
        self._items, self._item_room = list[Any](), Encoder()
        # Kept only for an `attributes` callable, which gets the chunks themselves.
        self._originals: list[Any] = []
        self._is_cut = False
        traced = call.traced
        self._is_text = (
            traced.span_type != SpanAttributes.SpanType.RETRIEVAL
            and traced.sources.get(SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS) != RETURN
        )

    def add(self, chunk: Any) -> None:
        span = self.call.span
        if span is None:
            return
        self._count += 1
        if self._count == 1:
            span.attributes[FIRST_CHUNK_MS] = (time.time_ns() - span.start_time) / 1e6
        try:
            if not self._is_binary:
                self._keep(chunk)
                self._read(chunk)
        except Exception:
            faults.report(f"read a chunk of {self.call.traced.name}")

    def _keep(self, chunk: Any) -> None:
        if self._item_room.room > 0:
            self._items.append(self._item_room.encode(chunk))
            if self.call.traced.compute is not None:
                self._originals.append(chunk)
        else:
            self._is_cut = True

    def _read(self, chunk: Any) -> None:
        if isinstance(chunk, (bytes, memoryview)):
            chunk = self._decoder.decode(bytes(chunk))
        if self._events is None or not isinstance(chunk, str):
            if self.call.usage is not None:
                self.call.usage.read(chunk)
            self._is_text = self._is_text and self._reader.add(chunk)
            return
        for event in self._events.feed(chunk):
            if self.call.usage is not None:
                self.call.usage.read(event)
            if not self._reader.add(event):
                self._reader.add(own_text(event))

    def end(self, error: BaseException | None = None, *, is_abandoned: bool = False) -> None:
        """End the call with what has arrived. Ending it again does nothing."""
        output = answer = None
        if span := self.call.span:
            span.attributes[CHUNK_COUNT] = self._count
            if is_abandoned:
                span.attributes[IS_ABANDONED] = True
            try:
                if not self._is_binary and (self._count or not (error or is_abandoned)):
                    output, answer = self._gathered()
            except Exception:
                faults.report(f"join the chunks of {self.call.traced.name}")
        self.call.end(self._originals, output, error, output if answer is None else answer)

    def _gathered(self) -> tuple[Any, str | None]:
        """What is stored as the result and, if that is more than text, the text."""
        items = [*self._items, TRUNCATED] if self._is_cut else self._items
        if not self._is_text:
            return items, None
        # The last event may lack its blank line.
        self._read(self._decoder.decode(b"", final=True) + ("\n\n" if self._events else ""))
        message = self._reader.message()
        text = message.text
        if any(
            part.type in (readers.messages.TOOL_CALL, readers.messages.TOOL_RESULT)
            for part in message.parts
        ):
            return to_jsonable(message.as_data()), text if message.has_words else None
        if self._events is not None:
            return to_jsonable("".join(map(str, items))), text or None
        return to_jsonable(text) if text or not any(items) else items, None
