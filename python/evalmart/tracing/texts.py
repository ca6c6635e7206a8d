"""A record's question and answer, from what its function was given and what it returned.

They are read from the values themselves, since a long conversation's snapshot is cut short.
"""

from typing import Any

from evalmart.tracing import readers
from evalmart.tracing.encoding import to_jsonable


def question_of(given: Any, snapshot: Any) -> Any:
    text = None if _is_prose(given) else readers.providers.read(given, readers.messages.USER).text
    return readers.media.without_media(snapshot) if text is None else to_jsonable(text)


def answer_of(result: Any, snapshot: Any) -> Any:
    """A wrapper with no answer in it stays whole, so that a build can say why it has no score."""
    said = () if _is_prose(result) else readers.providers.read(result).messages
    if said and (message := readers.messages.answering_message(said)):
        structured = message.parts[0].value
        snapshot = to_jsonable(message.text if structured is None else structured)
    elif type(result) is str:
        # A stream's text, where the snapshot is all that it held.
        snapshot = to_jsonable(result)
    return readers.media.without_media(snapshot)


def _is_prose(value: Any) -> bool:
    return type(value) is str and not value.startswith(("{", "["))
