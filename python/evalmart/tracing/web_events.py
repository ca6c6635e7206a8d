"""The chunks inside a web response's body of server-sent events or of lines of JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evalmart.tracing.encoding import MAX_VALUE_BYTES

_LINE_TYPES = ("application/x-ndjson", "application/ndjson", "application/jsonl")
# What apps call the events, and the fields of events, that carry the answer.
_TEXT_NAMES = ("token", "delta", "text", "content", "chunk", "answer", "message", "response")


class WebEvents:
    def __init__(self, is_server_sent: bool) -> None:
        self._is_server_sent = is_server_sent
        self._unfinished = ""
        self._name = ""
        self._data: list[str] = []

    @classmethod
    def of(cls, media_type: str) -> "WebEvents | None":
        if media_type == "text/event-stream" or media_type in _LINE_TYPES:
            return cls(is_server_sent=media_type not in _LINE_TYPES)
        return None

    def feed(self, text: str) -> Iterator[Any]:
        """Each event that `text` completes: its text, or its JSON object."""
        *lines, unfinished = re.split(r"\r?\n", self._unfinished + text)
        self._unfinished = unfinished[:MAX_VALUE_BYTES]
        for line in lines:
            if not self._is_server_sent:
                yield _decoded(line)
            elif line:
                field, _, value = line.partition(":")
                if field == "event":
                    self._name = value.strip()
                elif field == "data" and sum(map(len, self._data), len(self._data)) < 100_000:
                    self._data.append(value.removeprefix(" "))
            else:
                name, data = self._name, "\n".join(self._data)
                self._name, self._data = "", []
                event = _decoded(data)
                is_for_text = name in ("", "data", *_TEXT_NAMES)
                if data != "[DONE]" and (is_for_text or (type(event) is dict and "type" in event)):
                    yield event


def own_text(event: dict[str, Any]) -> str:
    """The text of an event in the app's own form, such as `{"token": "Hi"}`."""
    if event.get("type", event.get("event", "text")) not in _TEXT_NAMES:
        return ""
    texts = (event.get(name) for name in (*_TEXT_NAMES, "data"))
    return next((text for text in texts if isinstance(text, str)), "")


def _decoded(data: str) -> Any:
    try:
        return json.loads(data) if data.startswith(("{", '"')) else data
    except (ValueError, RecursionError):
        return data
