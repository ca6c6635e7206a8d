"""Read a record's own messages and tool calls from its spans' outlines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evalmart_udfs.conventions.executions import Request, executions_in, joined
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    TOOL,
    TOOL_CALL,
    TOOL_RESULT,
    USER,
    Message,
    Part,
    answer_in,
    text_part,
    tool_calls_in,
)
from evalmart_udfs.conventions.records import Outline, RecordTexts, Span, in_time_order, main_line
from evalmart_udfs.conventions.spans.content import AGENT, GENERATION
from evalmart_udfs.conventions.steps import Step
from evalmart_udfs.conventions.tool_calls import ToolCall, answers, calls_in

_Steps = list[tuple[Span, Step]]


class Conversation(NamedTuple):
    # Without earlier turns. None if the question and the answer say it all.
    messages: Sequence[Message] | None = None
    # None if the record cannot show whether it made any.
    tool_calls: Sequence[ToolCall] | None = None

    @staticmethod
    def given(transcript: Sequence[Message]) -> "Conversation":
        return Conversation(transcript, calls_in(transcript)) if transcript else Conversation()

    def as_data(self) -> dict[str, Any]:
        """The columns of `evalmart__records` that have these names."""
        messages, calls = self
        span_ids = [call.span_id for call in calls or ()]
        return {
            "messages": None if messages is None else [message.as_data() for message in messages],
            "tool_calls": None if calls is None else [call.as_data() for call in calls],
            "tool_call_count": None if calls is None else len(calls),
            "tool_span_ids": span_ids if any(span_ids) else None,
        }


def conversation_of(
    spans: Sequence[Span], root: Span, outlines: dict[str, Outline], texts: RecordTexts
) -> Conversation:
    own = outlines[root.event_id].step
    if own.transcript or own.is_logged:
        return Conversation.given(own.transcript)
    longest_first = sorted(in_time_order(spans), key=lambda span: span.ended_at, reverse=True)
    ordered = sorted(longest_first, key=lambda span: span.started_at)
    inner = [span for span in ordered if span.event_id != root.event_id]
    line = [(span, outlines[span.event_id]) for span in (root, *main_line(inner, root, outlines))]
    replies = _each_once([(s, o.step) for s, o in line if o.span_type == GENERATION])
    threads = [(s, o.step) for s, o in line if o.span_type != GENERATION and o.step.answered]
    instructions = replies[0][1].instructions if replies else ()
    if threads and not any(tool_calls_in(step.answered) for _, step in replies):
        replies = threads[:1]

    requests = [_requests(replies, number, threads) for number in range(len(replies))]
    asked, unasked = joined(
        [request for made in requests for request in made], executions_in(ordered, outlines)
    )
    calls = iter(asked)
    events = [
        (span.started_at, step.answered, [next(calls) for _ in made])
        for (span, step), made in zip(replies, requests, strict=True)
    ]
    events += [(span.started_at, [_asking(call)], [call]) for span, call, _ in unasked]
    events.sort(key=lambda event: event[0])

    made = [call for _, _, calls_made in events for call in calls_made]
    if not made and sum(not step.is_own for _, step in replies) < 2:
        return Conversation(None, [] if _shows_tools([o for _, o in line], texts) else None)
    said = [message for _, reply, calls_made in events for message in _said(reply, calls_made)]
    if texts.output is not None and answer_in(said) != texts.output:
        said.append(Message(ASSISTANT, (text_part(texts.output),)))
    question = [] if texts.input is None else [Message(USER, (text_part(texts.input),))]
    return Conversation([*instructions, *question, *said], made)


def _each_once(model_calls: _Steps) -> _Steps:
    """A framework and the client under it may both report one call. The fuller report stays."""
    kept: _Steps = []
    for span, step in model_calls:
        if not step.answered:
            continue
        around = (n for n, (outer, _) in enumerate(kept) if span.ended_at <= outer.ended_at)
        place = next((n for n in around if _is_one_reply(kept[n][1], step)), None)
        if place is not None and tool_calls_in(kept[place][1].answered):
            continue
        if place is not None:
            del kept[place]
        kept.append((span, step))
    return kept


def _is_one_reply(outer: Step, inner: Step) -> bool:
    text, calls, repeats = (
        answer_in(outer.answered),
        tool_calls_in(outer.answered),
        tool_calls_in(inner.answered),
    )
    # The app's own function may run a whole loop of calls, and return its own text.
    if outer.is_own and not inner.is_own and not calls:
        return True
    if not (calls and repeats):
        return text is not None and text == answer_in(inner.answered)
    return len(calls) == len(repeats) and all(
        (a.name, a.arguments) == (b.name, b.arguments) and (a.id == b.id or None in (a.id, b.id))
        for a, b in zip(calls, repeats, strict=True)
    )


def _requests(replies: _Steps, number: int, threads: _Steps) -> list[Request]:
    """The calls of one reply. Their results are the newest that the next model call was shown."""
    span, step = replies[number]
    parts, calls = tool_calls_in(step.answered), calls_in(step.answered)
    for distance, (_, later) in enumerate(replies[number + 1 :] if calls else ()):
        shown = list(later.results)
        for place in reversed(range(len(calls))):
            fits = (n for n in reversed(range(len(shown))) if answers(shown[n], parts[place]))
            # Further on, only an id tells this call's result from that of a later one.
            is_open = calls[place].result is None and (distance == 0 or parts[place].id)
            if is_open and (found := next(fits, None)) is not None:
                calls[place] = ToolCall.asked_for(parts[place], shown.pop(found))
        if all(call.result is not None for call in calls):
            break
    # A turn that ends with a tool shows its result to no model.
    returned = calls_in(threads[0][1].answered) if threads and calls else []
    for place, call in enumerate(calls):
        same = (one for one in returned if (*one[:2], one.call_id) == (*call[:2], call.call_id))
        calls[place] = next(same, call) if call.result is None else call
    return [Request(span.started_at, call) for call in calls]


def _asking(call: ToolCall) -> Message:
    part = Part(TOOL_CALL, id=call.call_id, name=call.name, arguments=call.arguments)
    return Message(ASSISTANT, (part,))


def _said(reply: Sequence[Message], calls: Sequence[ToolCall]) -> list[Message]:
    """A reply, with each call's result directly after the message that asked for it."""
    said: list[Message] = []
    results: list[Message] = []
    waiting = iter(calls)
    for message in (message for message in reply if message.role == ASSISTANT):
        parts: list[Part] = []
        for part in message.parts:
            if part.type == TOOL_CALL and (call := next(waiting, None)):
                results += _result_of(call)
            elif (
                results and part.type != TOOL_RESULT and part.text.strip() and _runs_tools(message)
            ):
                said += [message._replace(parts=tuple(parts)), *results]
                parts, results = [], []
            if part.type != TOOL_RESULT:
                parts.append(part)
        said += [*([message._replace(parts=tuple(parts))] if parts else []), *results]
        results = []
    return said


def _runs_tools(message: Message) -> bool:
    """A provider's own tools are called and answered within one message."""
    return any(part.type == TOOL_RESULT for part in message.parts)


def _result_of(call: ToolCall) -> list[Message]:
    if call.result is None and not call.is_error:
        return []
    part = Part(TOOL_RESULT, call.result or "", call.call_id, call.name, is_error=call.is_error)
    return [Message(TOOL, (part,))]


def _shows_tools(outlines: Sequence[Outline], texts: RecordTexts) -> bool:
    """Whether a call would have left a mark: as an agent's span, or in a model's reply."""
    foreign = [outline for outline in outlines if not outline.step.is_own]
    if any(one.span_type == AGENT or one.step.answered for one in foreign):
        return True
    is_silent = any(one.span_type == GENERATION and not one.is_error for one in foreign)
    return not is_silent and (outlines[0].step.is_own or not texts.unread_reason)
