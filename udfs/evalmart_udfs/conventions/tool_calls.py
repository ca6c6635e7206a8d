"""Calls of tools: those that messages hold, and those that a dataset expects."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from evalmart_udfs.conventions.documents import written_list
from evalmart_udfs.conventions.fields import fields_of, first, parsed, plain, word
from evalmart_udfs.conventions.messages import TOOL_CALL, TOOL_RESULT, Message, Part

_NAMES = re.compile(r"[\w.:/-]+(\s*,\s*[\w.:/-]+)*")
_ARGUMENTS = ("arguments", "args", "kwargs", "input", "parameters")
# OpenAI's messages have no flag for a failure, so this is how agents mark one.
_ERROR = "Error:"


class ToolCall(NamedTuple):
    """None is what nothing says. `span_id` is the tool's own span, if it has one."""

    name: str | None
    arguments: Any = None
    result: str | None = None
    is_error: bool = False
    call_id: str | None = None
    span_id: str | None = None

    @staticmethod
    def asked_for(call: Part, result: Part | None) -> "ToolCall":
        made = ToolCall(call.name, call.arguments, call_id=call.id)
        return made._replace(result=result.text, is_error=result.is_error) if result else made

    def as_data(self) -> dict[str, Any]:
        """As an entry of `tool_calls` in `evalmart__records`."""
        is_error = self.is_error or (self.result or "").startswith(_ERROR)
        said = {"name": self.name, "arguments": self.arguments, "result": self.result}
        return said | {"is_error": is_error}


def calls_in(messages: Sequence[Message]) -> list[ToolCall]:
    """Each call with its result. An id may be used again, so a result looks only backwards."""
    calls: list[Part] = []
    results: dict[int, Part] = {}
    # The calls with no result yet, one list for each round of calls.
    rounds: list[list[int]] = [[]]
    for message in messages:
        if rounds[-1] and not any(part.type == TOOL_CALL for part in message.parts):
            rounds.append([])
        for part in message.parts:
            if part.type == TOOL_CALL:
                rounds[-1].append(len(calls))
                calls.append(part)
            elif part.type == TOOL_RESULT:
                waiting = ((r, n) for r in reversed(rounds) for n in r if answers(part, calls[n]))
                if found := next(waiting, None):
                    found[0].remove(found[1])
                    results[found[1]] = part
    return [ToolCall.asked_for(call, results.get(n)) for n, call in enumerate(calls)]


def answers(result: Part, call: Part) -> bool:
    """Whether nothing speaks against this being the call's result."""
    if result.id and call.id:
        return result.id == call.id
    return None in (result.name, call.name) or result.name == call.name


def results_in(messages: Iterable[Message]) -> list[Part]:
    return [part for message in messages for part in message.parts if part.type == TOOL_RESULT]


def expected_calls(value: Any) -> list[dict[str, Any]] | None:
    """`[{name, arguments}]` from names or objects, as a list or as text. None for an empty cell.

    `arguments` is None where only a name is given. Raises ValueError for anything else.
    """
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str):
        value = _written(value.strip())
    if value is None:
        return None
    return list(map(_expected, value if isinstance(value, list | tuple) else [value]))


def _written(text: str) -> Any:
    if text in ("", "null"):
        return None
    if _NAMES.fullmatch(text):
        return text.split(",")
    listed = written_list(text if text.startswith("[") else f"[{text}]")
    if listed is None:
        raise ValueError(f"{text[:60]!r} is neither a JSON list nor names with commas between them")
    return listed


def _expected(entry: Any) -> dict[str, Any]:
    entry = parsed(entry)
    fields = fields_of(entry)
    called = fields_of(fields.get("function")) or fields
    name = word(entry) or word(first(called, "name", "tool_name", "function"))
    if not name.strip():
        raise ValueError(f"{str(entry)[:60]!r} is neither a name nor an object with a `name`")
    return {"name": name.strip(), "arguments": plain(parsed(first(called, *_ARGUMENTS)))}
