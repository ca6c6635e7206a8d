"""A scorer's values as a judge must see them: never a framework's state, only its text."""

from collections.abc import Mapping
from typing import Any

from evalmart_udfs.conventions import records
from evalmart_udfs.conventions.documents import contexts_in
from evalmart_udfs.conventions.exchange import found_in, text_of
from evalmart_udfs.conventions.messages import ASSISTANT, USER
from evalmart_udfs.conventions.providers import PLAIN
from evalmart_udfs.conventions.stored_text import stored_text


def as_judged(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record for a judge: the text in place of a framework's value, and documents as texts."""
    question, answer = found_in(record["input"], USER), found_in(record["output"], ASSISTANT)
    return {
        **record,
        "input": as_given(record["input"], text_of(question), USER),
        "output": as_given(record["output"], text_of(answer), ASSISTANT),
        "retrieved_contexts": contexts_in(record["retrieved_contexts"]),
        "unread_reason": records.unread_reason(question, answer),
    }


def as_given(value: Any, text: str | None, role: str) -> Any:
    """A function's own number, list or dictionary stays one, where the table has its JSON."""
    found = None if isinstance(value, str) else found_in(value, role)
    return value if found and found.kind == PLAIN and text == stored_text(value) else text
