"""Read a record's messages, tool calls, session and user from its spans."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalmart_udfs.conventions.fields import fields_of, parsed, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    TOOL_RESULT,
    USER,
    Message,
    Part,
    answer_in,
    last_turn,
    text_part,
    tool_call,
    tool_calls_in,
    tool_result,
)
from evalmart_udfs.conventions.records import (
    Span,
    in_time_order,
    main_line,
    outlines_of,
    record_texts,
    root_of,
)
from evalmart_udfs.conventions.spans import span_content, span_facts, with_messages
from evalmart_udfs.conventions.spans.content import GENERATION, TOOL, Content


class ToolCall(NamedTuple):
    """None is what no span says. `span` is the tool's own, if it has one."""

    name: str | None
    arguments: Any
    result: str | None
    is_error: bool
    call_id: str | None
    span: Span | None


class Conversation(NamedTuple):
    # The earlier turns that the model was shown, and this one.
    messages: list[Message]
    # This turn's alone, each once.
    tool_calls: list[ToolCall]
    session_id: str | None
    user_id: str | None


def read_conversation(spans: Sequence[Span]) -> Conversation:
    root = root_of(spans)
    inner = [span for span in in_time_order(spans) if span.event_id != root.event_id]
    outlines = outlines_of(spans, root)
    texts = record_texts(spans, root, outlines)
    steps = [(span, outlines[span.event_id]) for span in (root, *main_line(inner, root, outlines))]
    model_calls = list(_model_calls([s for s, one in steps if one.span_type == GENERATION]))
    last = model_calls[-1][1] if model_calls else _content(root)
    messages = [*last.asked, *last.answered]
    if texts.input is not None and not any(message.role == USER for message in messages):
        messages.insert(0, Message(USER, (text_part(texts.input),)))
    if texts.output is not None and answer_in(messages) != texts.output:
        messages.append(Message(ASSISTANT, (text_part(texts.output),)))

    replies = [(span.ended_at, content.answered) for span, content in model_calls]
    requests = [
        (at, call)
        for at, reply in replies or [(root.started_at, last_turn(messages))]
        for call in tool_calls_in(reply)
    ]
    shown = [*(m for _, content in model_calls for m in content.asked), *messages]
    tools = [_executed(span, one.is_error) for span, one in steps if one.span_type == TOOL]
    facts = [span_facts(span.attributes) for span in (root, *inner)]
    return Conversation(
        messages,
        _tool_calls(requests, _results(shown), tools),
        next(filter(None, (each.session_id for each in facts)), None),
        next(filter(None, (each.user_id for each in facts)), None),
    )


def _content(span: Span) -> Content:
    return with_messages(span_content(span.attributes, span.record.get("events")))


def _model_calls(spans: Sequence[Span]) -> Iterator[tuple[Span, Content]]:
    """A framework and the client under it may both report one call."""
    earlier: tuple[Span, Content] | None = None
    for span in spans:
        content = _content(span)
        is_inside = earlier is not None and span.ended_at <= earlier[0].ended_at
        is_repeat = is_inside and earlier is not None and _said(earlier[1]) == _said(content)
        if content.answered and not is_repeat:
            yield (earlier := (span, content))


def _said(content: Content) -> tuple[str | None, list[tuple[str | None, Any]]]:
    calls = tool_calls_in(content.answered)
    return answer_in(content.answered), [(call.name, call.arguments) for call in calls]


def _results(messages: Sequence[Message]) -> dict[str | None, Part]:
    parts = (part for message in messages for part in message.parts)
    return {part.id: part for part in parts if part.type == TOOL_RESULT and part.id}


def _executed(span: Span, is_error: bool) -> ToolCall:
    content = _content(span)
    name = word(content.tool_name) or word(span.record.get("name")) or None
    given = parsed(content.given)
    # LlamaIndex gives the arguments of its own wrapper.
    given = given["kwargs"] if fields_of(given).keys() == {"kwargs"} else given
    parts = (
        p for m in (*content.answered, *content.asked) for p in m.parts if p.type == TOOL_RESULT
    )
    result = next(parts, None)
    if result is None and content.returned is not None:
        result = tool_result(None, name, content.returned)
    return ToolCall(
        name,
        None if given is None else tool_call(None, name, given).arguments,
        result.text if result else None,
        is_error or bool(result and result.is_error),
        word(content.tool_call_id) or (result.id if result else None),
        span,
    )


def _tool_calls(
    requests: Sequence[tuple[Any, Part]], results: dict[str | None, Part], tools: list[ToolCall]
) -> list[ToolCall]:
    """What a model asked for, joined with the spans that did it. The model's own words win."""
    timed = []
    for at, call in requests:
        namesakes = [tool for tool in tools if tool.name == call.name]
        fits = [tool for tool in tools if call.id and tool.call_id == call.id]
        fits = fits or [tool for tool in namesakes if tool.arguments == call.arguments] or namesakes
        done = fits[0] if fits else ToolCall(call.name, None, None, False, call.id, None)
        tools = [tool for tool in tools if tool is not done]
        if result := results.get(call.id):
            done = done._replace(result=result.text, is_error=done.is_error or result.is_error)
        named = done._replace(name=call.name, arguments=call.arguments)
        timed.append((at, named._replace(call_id=call.id or done.call_id)))
    timed += [(tool.span.started_at, tool) for tool in tools if tool.span]
    return [call for _, call in sorted(timed, key=lambda pair: pair[0])]
