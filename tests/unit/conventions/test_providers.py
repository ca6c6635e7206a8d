import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

from evalmart_udfs.conventions.media import without_media
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    TOOL_RESULT,
    USER,
    last_exchange,
    tool_calls_in,
)
from evalmart_udfs.conventions.providers import (
    PLAIN,
    RECOGNISED,
    WRAPPER,
    StreamReader,
    messages_in,
    parts_in,
    read,
)

ARGUMENTS = {"id": 1}
PNG = "iVBORw0KGgo" + "A" * 400


def said(role, content):
    return {"role": role, "content": content}


def turn(call, result, answer, key="content", text=lambda text: text, model="assistant", to="user"):
    rows = [("user", text("Q")), (model, [call]), (to, [result]), (model, answer)]
    return [{"role": role, key: content} for role, content in rows]


LANGCHAIN = [
    HumanMessage("Q"),
    AIMessage("", tool_calls=[{"id": "c", "name": "find", "args": ARGUMENTS}]),
    ToolMessage("found", tool_call_id="c"),
    AIMessage([{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "A"}]),
]
FUNCTION = {"name": "find", "arguments": json.dumps(ARGUMENTS)}
CONVERSATIONS = {
    "chat": [
        said("user", "Q"),
        said("assistant", None) | {"tool_calls": [{"id": "c", "function": FUNCTION}]},
        said("tool", "found") | {"tool_call_id": "c"},
        said("assistant", "A") | {"reasoning_content": "Hm"},
    ],
    "responses": [
        said("user", [{"type": "input_text", "text": "Q"}]),
        {"type": "reasoning", "summary": [{"text": "Hm"}]},
        {"type": "function_call", "call_id": "c", **FUNCTION},
        {"type": "function_call_output", "call_id": "c", "output": "found"},
        {"type": "item_reference", "id": "x"},
        said("assistant", [{"type": "output_text", "text": "A"}]),
    ],
    "anthropic": turn(
        {"type": "tool_use", "id": "c", "name": "find", "input": ARGUMENTS},
        {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "found"}]},
        [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "A"}],
    ),
    "gemini": turn(
        {"functionCall": {"id": "c", "name": "find", "args": ARGUMENTS}},
        {"function_response": {"id": "c", "name": "find", "response": {"result": "found"}}},
        [{"text": "Hm", "thought": True}, {"text": "A"}],
        *("parts", lambda text: [{"text": text}], "model"),
    ),
    "bedrock": turn(
        {"toolUse": {"toolUseId": "c", "name": "find", "input": ARGUMENTS}},
        {"toolResult": {"toolUseId": "c", "content": [{"text": "found"}]}},
        [{"reasoningContent": {"reasoningText": {"text": "Hm"}}}, {"text": "A"}],
    ),
    "cortex": turn(
        {"type": "tool_use", "tool_use": {"tool_use_id": "c", "name": "find", "input": ARGUMENTS}},
        {"type": "tool_results", "tool_results": {"tool_use_id": "c", "content": "found"}},
        [{"type": "text", "text": "A"}],
        *("content_list", lambda text: [{"type": "text", "text": text}]),
    ),
    "gen_ai": turn(
        {"type": "tool_call", "id": "c", **FUNCTION},
        {"type": "tool_call_response", "id": "c", "response": "found"},
        [{"type": "reasoning", "content": "Hm"}, {"type": "text", "content": "A"}],
        key="parts",
        to="tool",
    ),
    "vercel": turn(
        {"type": "tool-call", "toolCallId": "c", "toolName": "find", "input": ARGUMENTS},
        {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "found"}},
        "A",
        to="tool",
    ),
    "vercel ui": [
        said("user", "Q"),
        {
            "role": "assistant",
            "parts": [
                {"type": "text", "text": "One moment."},
                {"type": "tool-find", "toolCallId": "c", "input": ARGUMENTS, "output": "found"},
                {"type": "step-start"},
                {"type": "text", "text": "A"},
            ],
        },
    ],
    "langchain": [message.model_dump() for message in LANGCHAIN],
    "langchain dumpd": dumpd(LANGCHAIN),
    "langchain to_dict": messages_to_dict(LANGCHAIN),
}


def as_objects(data):
    return json.loads(json.dumps(data), object_hook=lambda fields: SimpleNamespace(**fields))


@pytest.mark.parametrize("form", [list, json.dumps, lambda messages: {"messages": messages}])
@pytest.mark.parametrize("name", CONVERSATIONS)
def test_every_providers_conversation_reads_alike(name, form):
    value = form(CONVERSATIONS[name])

    kind, messages, answer = read(value)

    assert (kind, read(value, USER).text, answer) == (RECOGNISED, "Q", "A")
    assert [(c.id, c.name, c.arguments) for c in tool_calls_in(messages)] == [
        ("c", "find", ARGUMENTS)
    ]
    results = [(p.id, p.text) for m in messages for p in m.parts if p.type == TOOL_RESULT]
    assert results == [("c", "found")]
    assert read([message.as_data() for message in messages]).messages == messages


ANSWERED = said("assistant", "A")


@pytest.mark.parametrize("form", [lambda data: data, json.dumps, as_objects])
@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"index": 1, "message": said("assistant", "B")}, {"message": ANSWERED}]},
        {"choices": [{"text": "A", "finish_reason": "stop"}]},
        {"choices": [{"message": said("assistant", None) | {"refusal": "A"}}]},
        {"object": "response", "output": CONVERSATIONS["responses"][1:]},
        {"candidates": [{"content": CONVERSATIONS["gemini"][-1]}]},
        {"output": {"message": CONVERSATIONS["bedrock"][-1]}, "stopReason": "end_turn"},
        {"generation": "A", "stop_reason": "stop"},
        {"inputTextTokenCount": 1, "results": [{"outputText": "A"}]},
        {"choices": [{"messages": "A"}]},
        {"generations": [[{"text": "A", "generation_info": None}]]},
        {"messages": [["user", "Q"], ["ai", "A"]]},
        {"messages": [said("user", "Q"), said("assistant", "A draft")], "final_answer": "A"},
        {"final_output": "A", "new_items": [], "raw_responses": []},
        {"output": "A", "_state": {}, "_output_tool_name": None},
        {"kind": "response", "parts": [{"part_kind": "text", "content": "A"}]},
        {"response": "A", "source_nodes": []},
        {"role": "assistant", "blocks": [{"block_type": "text", "text": "A"}]},
        {"replies": [{"_role": "assistant", "_content": [{"text": "A"}]}]},
        {"message": ANSWERED, "stop_reason": "end_turn"},
        {"_store": {"reasoning": "Hm", "answer": "A"}, "_completions": None},
        {"question": "Q", "context": [Document("A text").model_dump()], "answer": "A"},
    ],
)
def test_a_reply_or_an_agents_result_gives_its_answer(reply, form):
    assert read(form(reply)).text == "A"


@pytest.mark.parametrize(
    "request_",
    [
        {"model": "m", "instructions": "Be brief.", "input": "Q"},
        {"model": "m", "contents": ["Q"], "config": {"system_instruction": "Be brief."}},
        {"modelId": "m", "body": json.dumps({"messages": [said("user", "Q")]})},
        {"messages": [[dumpd(HumanMessage("Q"))]]},
        {"messages": [said("user", "Earlier"), ANSWERED], "question": "Q"},
        [said("user", "Q"), said("assistant", "It begins"), said("developer", "Be brief.")],
    ],
)
def test_a_request_gives_its_question(request_):
    assert read(request_, USER).text == "Q"


@pytest.mark.parametrize(
    "value",
    [
        {"messages": CONVERSATIONS["chat"][:2]},
        {"messages": [*CONVERSATIONS["chat"], said("user", "And then?")]},
        {"messages": [*CONVERSATIONS["chat"], "<truncated>"]},
        json.dumps({"messages": CONVERSATIONS["chat"]})[:-9],
        said("assistant", [{"type": "thinking", "thinking": "Hm"}]),
        said("assistant", [{"type": "image", "source": {"data": PNG}}]),
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"messages": ["ChatMessage(_role=<ChatRole.ASSISTANT: 'assistant'>, _content=[])"]},
        "StopEvent(result=AgentOutput(response=...",
        repr(LANGCHAIN[-1]),
        str(LANGCHAIN[-1]),
        "<StreamingResponse>",
    ],
)
def test_a_wrapper_without_this_turns_answer_gives_none(value):
    assert (read(value).kind, read(value).text) == (WRAPPER, None)


@pytest.mark.parametrize(
    "value",
    [
        *("A", "Point(x=1)", "<b>", "[1] says so", '{"city": "Oslo"}', 7, None, [], {}),
        ["user", "admin"],
        [{"text": "A"}, {"text": "B"}],
        [{"type": "file", "name": "a.txt"}],
        {"answer": "A", "sources": [Document("A text")]},
        {"output": "A", "input": "Q"},
        {"role": "admin", "content": "A"},
        {"role": "user", "name": "Ann"},
        {"messages": ["Saved.", "Sent."], "ok": True},
        {"choices": [{"text": "Red"}, {"text": "Blue"}]},
        {"candidates": [{"name": "Ann"}]},
        {"post": {"replies": ["First!"]}},
    ],
)
def test_a_functions_own_value_is_plain(value):
    assert read(value).kind == PLAIN


def test_a_finished_transcript_may_end_with_the_user():
    messages = messages_in([said("user", "Q"), ANSWERED, said("user", "Thanks")], USER)

    assert last_exchange(messages) == ("Q", "A")


def test_a_turn_of_media_alone_does_not_borrow_an_earlier_question():
    picture = said("user", [{"type": "image_url", "image_url": {"url": PNG}}])

    assert read([said("user", "Q"), ANSWERED, picture], USER).text == "[image]"


def test_known_content_may_be_untyped_blocks_as_json_text():
    assert [part.text for part in parts_in('[{"text": "A"}]')] == ["A"]
    assert [message.text for message in messages_in('[{"text": "A"}]', ASSISTANT)] == ["A"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"See ![a](data:image/png;base64,{PNG}) here", "See ![a]([image]) here"),
        (f"data:audio/wav;base64,{'B' * 400}", "[audio]"),
        (f"Look: {PNG}==", "Look: [image]"),
        ("ACGT" * 200, "ACGT" * 200),
    ],
)
def test_only_media_becomes_a_marker(text, left):
    assert without_media(text) == left


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def anthropic_delta(**fields):
    return {"type": "content_block_delta", "index": 1, "delta": fields}


CALLED = {"type": "function_call", "call_id": "c", **FUNCTION}
STREAMS = {
    "chat": [
        delta(reasoning_content="Hm"),
        delta(content="A"),
        delta(tool_calls=[{"index": 0, "id": "c", "function": {"name": "find", "arguments": "{"}}]),
        delta(tool_calls=[{"index": 0, "function": {"arguments": '"id": 1}'}}]),
    ],
    "responses": [
        {"type": "response.output_text.delta", "delta": "A"},
        {
            "type": "response.output_item.added",
            "output_index": 1,
            "item": CALLED | {"arguments": ""},
        },
        {"type": "response.function_call_arguments.delta", "output_index": 1, "delta": '{"id": 1}'},
        {"type": "response.output_item.done", "output_index": 1, "item": CALLED},
    ],
    "anthropic": [
        anthropic_delta(text="A"),
        {"type": "text", "text": "A", "snapshot": "A"},
        {
            "type": "content_block_start",
            "index": 1,
            "content_block": {"type": "tool_use", "id": "c", "name": "find", "input": {}},
        },
        anthropic_delta(partial_json='{"id"'),
        anthropic_delta(partial_json=": 1}"),
    ],
    "gemini": [{"candidates": [{"content": CONVERSATIONS["gemini"][n]}]} for n in (3, 1)],
    "converse": [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"delta": {"text": "A"}}},
        {"contentBlockStart": {"start": {"toolUse": {"toolUseId": "c", "name": "find"}}}},
        {"contentBlockDelta": {"delta": {"toolUse": {"input": '{"id": 1}'}}}},
    ],
    "cortex": [
        delta(content="A", content_list=[{"type": "text", "text": "A"}]),
        delta(content_list=[{"tool_use_id": "c", "name": "find"}]),
        delta(content_list=[{"input": '{"id": 1}'}]),
    ],
    "vercel": [
        {"type": "text-delta", "delta": "A"},
        {"type": "tool-input-available", "toolCallId": "c", "toolName": "find", "input": ARGUMENTS},
    ],
    "an app's own": ["A", {"type": "tool_call", "id": "c", **FUNCTION}],
}
STREAMS["invoke model"] = [
    {"chunk": {"bytes": json.dumps(chunk).encode()}} for chunk in STREAMS["anthropic"]
]


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_keeps_its_text_and_its_tool_call(name):
    reader = StreamReader()

    assert all(map(reader.add, STREAMS[name]))

    calls = [(call.id, call.name, call.arguments) for call in tool_calls_in([reader.message()])]
    assert (reader.message().text, calls) == ("A", [("c", "find", ARGUMENTS)])


def test_calls_that_share_a_slot_stay_apart():
    reader = StreamReader()
    for call_id in "ab":
        reader.add(delta(tool_calls=[{"index": 0, "id": call_id, "function": FUNCTION}]))

    calls = [(call.id, call.arguments) for call in tool_calls_in([reader.message()])]
    assert calls == [("a", ARGUMENTS), ("b", ARGUMENTS)]


def test_cycles_depth_and_an_objects_own_code_do_no_harm():
    class Watchful:
        def __getattribute__(self, name):
            if name != "__class__":
                looked_at.append(name)
            raise RuntimeError(name)

    looked_at, cycle, state = [], [], {}
    cycle += [cycle] * 50
    state["messages"] = [ANSWERED, *[state] * 50]

    for value in (cycle, state, "[" * 100_000, Watchful()):
        assert read(value).kind != RECOGNISED
        assert not StreamReader().add([value])
    assert not looked_at


WORDS = st.sampled_from(
    [
        "role",
        "content",
        "parts",
        "type",
        "text",
        "user",
        "assistant",
        "messages",
        "choices",
        "message",
        "tool_calls",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(VALUES)
def test_whatever_is_read_can_be_stored(value):
    kind, messages, text = read(value)
    reader = StreamReader()
    reader.add(value)

    assert (kind == RECOGNISED) == isinstance(text, str)
    json.dumps([message.as_data() for message in (*messages, reader.message())], allow_nan=False)
