"""A record as a scorer sees it, whether it has just been made or is read back from its spans."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from evalmart.attributes import SpanAttributes
from evalmart.datasets.columns import as_contexts

# What any record may offer a scorer, beside the columns of its row.
FIELDS = ("output", "input", "inputs", "query_text", "retrieved_contexts")

_ROOT, _CALL = SpanAttributes.RECORD_ROOT, SpanAttributes.CALL
_RETRIEVAL = SpanAttributes.RETRIEVAL
_OPENINFERENCE_DOCUMENT = re.compile(r"retrieval\.documents\.(\d+)\.document\.content")


def arguments_of(attributes: Mapping[str, Any]) -> dict[str, Any]:
    prefix = _CALL.KWARGS + "."
    return {k.removeprefix(prefix): v for k, v in attributes.items() if k.startswith(prefix)}


def output_of(attributes: Mapping[str, Any]) -> Any:
    """The tracer stores a result under one key only."""
    keys = (_CALL.RETURN, _ROOT.OUTPUT, _RETRIEVAL.RETRIEVED_CONTEXTS, "output.value")
    return next((attributes[key] for key in keys if key in attributes), None)


def fields_of(own: Mapping[str, Any], inner: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """A call's fields, from its span's attributes and those of the spans inside it, oldest first.

    Retrievals are merged as in `evalmart__records`, so that a judge is asked the same question.
    """
    arguments = arguments_of(own)
    retrievals = [(one, found) for one in inner if (found := _contexts(one)) is not None]
    queries = (one.get(_RETRIEVAL.QUERY_TEXT) for one in (own, *(one for one, _ in retrievals)))
    fields = {
        "output": own.get(_ROOT.OUTPUT, output_of(own)),
        "input": own.get(_ROOT.INPUT, next(iter(arguments.values()), None)),
        "inputs": arguments,
    }
    fields["query_text"] = next((query for query in queries if query), fields["input"])
    if _ROOT.GROUND_TRUTH_OUTPUT in own:
        fields["ground_truth_output"] = own[_ROOT.GROUND_TRUTH_OUTPUT]
    if (contexts := _contexts(own)) is not None:
        fields["retrieved_contexts"] = contexts
    elif retrievals:
        merged = [context for _, found in retrievals for context in found]
        fields["retrieved_contexts"] = list(dict.fromkeys(merged)) if retrievals[1:] else merged
    return fields


def _contexts(attributes: Mapping[str, Any]) -> list[str] | None:
    if _RETRIEVAL.RETRIEVED_CONTEXTS in attributes:
        return as_contexts(attributes[_RETRIEVAL.RETRIEVED_CONTEXTS])
    if attributes.get("openinference.span.kind") != "RETRIEVER":
        return None
    matches = filter(None, map(_OPENINFERENCE_DOCUMENT.fullmatch, attributes))
    return [attributes[match[0]] for match in sorted(matches, key=lambda match: int(match[1]))]
