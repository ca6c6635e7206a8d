"""A record's question and answer, from what its function was given and what it returned.

They are read from the values themselves, since a long conversation's snapshot is cut short.
"""

from typing import Any

from evalmart.tracing.encoding import to_jsonable
from evalmart_udfs.conventions.media import without_media
from evalmart_udfs.conventions.messages import ASSISTANT, USER, answering_message
from evalmart_udfs.conventions.providers import read


def question_of(given: Any, snapshot: Any) -> Any:
    text = None if _is_prose(given) else read(given, USER).text
    return without_media(snapshot) if text is None else to_jsonable(text)


def answer_of(result: Any, snapshot: Any) -> Any:
    """A wrapper with no answer in it stays whole, so that a build can say why it has no score."""
    message = None if _is_prose(result) else answering_message(read(result, ASSISTANT).messages)
    if message is None:
        return without_media(to_jsonable(result) if type(result) is str else snapshot)
    structured = message.parts[0].value
    return without_media(to_jsonable(message.text if structured is None else structured))


def _is_prose(value: Any) -> bool:
    return type(value) is str and not value.startswith(("{", "["))
