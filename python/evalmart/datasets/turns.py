"""A conversation as a test case: what the user says in each turn, and what is expected of it."""

from collections.abc import Mapping
from typing import Any

from evalmart_udfs.conventions.documents import written_list
from evalmart_udfs.conventions.tool_calls import expected_calls
from evalmart_udfs.conventions.transcripts import transcript_in, user_turns

# What a row expects of its last turn, and a turn may expect of itself.
EXPECTATIONS = ("ground_truth_output", "expected_tool_calls")

Turn = dict[str, Any]


def turns_in(cell: Any) -> list[Turn] | None:
    """From texts, objects with an `input`, or messages, of which the user's count."""
    if isinstance(cell, str):
        listed = written_list(cell)
        if listed is None and cell.lstrip().startswith(('["', "[{")):
            raise ValueError(f"{cell[:60]!r} is not valid JSON")
        cell = ([cell] if cell.strip() else []) if listed is None else listed
    if not isinstance(cell, list | tuple):
        raise ValueError(f"it must be a list of turns, not a {type(cell).__name__}")
    return [turn for number, entry in enumerate(cell, 1) for turn in _turns(entry, number)] or None


def _turns(entry: Any, number: int) -> list[Turn]:
    if isinstance(entry, str) and entry.strip():
        return [{"input": entry}]
    if isinstance(entry, Mapping) and entry.get("input") is not None:
        if unknown := [k for k, v in entry.items() if v and k not in ("input", *EXPECTATIONS)]:
            keys = ", ".join(("input", *EXPECTATIONS))
            raise ValueError(f"turn {number} has the key {unknown[0]!r}. The choices are: {keys}")
        turn = {**entry, "expected_tool_calls": expected_calls(entry.get("expected_tool_calls"))}
        return [{name: value for name, value in turn.items() if value is not None}]
    if not isinstance(entry, str) and (messages := transcript_in([entry])):
        return [{"input": text} for text in user_turns(messages)]
    raise ValueError(f"turn {number} is not a text, a message or an object with an `input`")
