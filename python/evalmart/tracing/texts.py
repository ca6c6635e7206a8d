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
    message = (
        None
        if _is_prose(result)
        else readers.messages.answering_message(
            readers.providers.read(result, readers.messages.ASSISTANT).messages
        )
    )
    if message is None:
        return readers.media.without_media(to_jsonable(result) if type(result) is str else snapshot)
    structured = message.parts[0].value
    return readers.media.without_media(
        to_jsonable(message.text if structured is None else structured)
    )


def _is_prose(value: Any) -> bool:
    return type(value) is str and not value.startswith(("{", "["))
