"""Apps as people write them: real LangGraph, FastAPI and OpenAI clients, on loopback servers."""

import asyncio
import base64
import json
import socket
import threading
import time
from contextlib import contextmanager
from typing import Annotated, TypedDict

import httpx
import openai
import pytest
import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode, tools_condition

from evalmart.tracing import instrument
from tests.stored import stored_by_name, stored_events

QUESTION, ANSWER = "Please refund order A1", "I refunded order A1."
ASKED = [{"role": "user", "content": QUESTION}]
CALL = {"type": "tool_call", "id": "call_1", "name": "refund", "arguments": {"order_id": "A1"}}
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4000).decode()
ABANDONED = "evalmart.stream.is_abandoned"


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def model_url():
    """A model that says a word and calls a tool, and answers once it has the tool's result."""
    app = FastAPI()

    @app.post("/chat/completions")
    async def complete(request: Request):
        body = await request.json()
        called = {"name": "refund", "arguments": '{"order_id": "A1"}'}
        call = {"index": 0, "id": "call_1", "type": "function", "function": called}
        message = {"role": "assistant", "content": "One moment.", "tool_calls": [call]}
        deltas = [
            {"role": "assistant", "content": "One "},
            {"content": "moment."},
            {"tool_calls": [call | {"function": called | {"arguments": '{"order_'}}]},
            {"tool_calls": [{"index": 0, "function": {"arguments": 'id": "A1"}'}}]},
        ]
        if body["messages"][-1]["role"] == "tool":
            deltas = [message := {"role": "assistant", "content": ANSWER}]
        reply = {"id": f"reply-{len(body['messages'])}", "model": "gpt", "created": 1}
        usage = {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}
        if not body.get("stream"):
            return reply | usage | {"choices": [{"index": 0, "message": message}]}
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        events = [f"data: {json.dumps(reply | c)}\n\n" for c in [*chunks, {"choices": []} | usage]]
        return StreamingResponse(iter(events), media_type="text/event-stream")

    with serving(app) as url:
        yield url


@pytest.fixture(scope="module")
def graph(model_url):
    class State(TypedDict):
        messages: Annotated[list, add_messages]

    def refund(order_id: str) -> str:
        """Refund an order."""
        return "done"

    model = ChatOpenAI(model="gpt", base_url=model_url, api_key="none").bind_tools([refund])
    builder = StateGraph(State)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode([refund]))
    builder.add_edge(START, "model").add_edge("tools", "model")
    return builder.add_conditional_edges("model", tools_condition).compile()


def root():
    (found,) = [event for event in stored_events() if "record_root.input" in event.attributes]
    return found


def texts():
    attributes = root().attributes
    return attributes["record_root.input"], attributes.get("record_root.output")


@pytest.mark.parametrize("asked", [ASKED, [HumanMessage(QUESTION)], [("user", QUESTION)], QUESTION])
def test_a_graphs_state_gives_the_question_and_the_final_text(graph, asked):
    state = instrument(lambda state: graph.invoke(state))({"messages": asked})

    assert texts() == (QUESTION, ANSWER)
    assert len(state["messages"]) == len(root().attributes["call.return"]["messages"]) == 4


@pytest.mark.parametrize("mode", ["values", "updates", "messages"])
def test_a_graphs_stream_gives_the_final_text(graph, mode):
    list(instrument(lambda state: graph.stream(state, stream_mode=mode))({"messages": ASKED}))

    assert texts() == (QUESTION, ANSWER)
    assert "refund" in json.dumps(root().attributes["call.return"]).replace(QUESTION, "")


def test_a_picture_that_fills_the_snapshot_hides_neither_text(graph):
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}}
    message = {"role": "user", "content": [picture, {"type": "text", "text": QUESTION}]}

    instrument(lambda state: graph.invoke(state))({"messages": [message]})

    assert texts() == (f"[image]\n{QUESTION}", ANSWER)


def test_media_in_a_functions_own_data_is_a_marker():
    data = {"caption": "A cat", "picture": PICTURE[:4000]}

    instrument(lambda data: data)(data)

    assert texts() == ({"caption": "A cat", "picture": "[image]"},) * 2
    assert root().attributes["call.return"] == data


def test_an_agents_structured_result_keeps_its_secrets_out():
    result = {"final_output": {"city": "Oslo", "api_key": "sk-1"}, "new_items": []}

    instrument(lambda question: result | {"raw_responses": []})(QUESTION)

    assert texts()[1] == {"city": "Oslo", "api_key": "<withheld>"}


@pytest.mark.parametrize("client", ["openai", "langchain"])
def test_a_stream_of_text_and_tool_calls_keeps_both(model_url, client):
    @instrument(span_type="generation")
    def ask(messages):
        options = {"base_url": model_url, "api_key": "none"}
        if client == "langchain":
            return ChatOpenAI(model="gpt", **options).stream(messages)
        completions = openai.OpenAI(**options).chat.completions
        return completions.create(model="gpt", messages=messages, stream=True)

    list(ask(ASKED))

    attributes = root().attributes
    assert texts() == (QUESTION, "One moment.")
    assert attributes["call.return"]["parts"] == [{"type": "text", "content": "One moment."}, CALL]
    assert attributes["cost.num_tokens"] == 110


@instrument
def step(word):
    time.sleep(0.03)
    return word


def words():
    yield from map(step, ["I refunded ", "order A1."])


async def words_later():
    for word in words():
        yield word


def endpoint(body, is_async=False, **options):
    def chat(question: str):
        return StreamingResponse(body(), **options)

    async def chat_later(request: Request, question: str):
        return chat(question)

    app = FastAPI()
    app.get("/")(instrument(chat_later if is_async else chat, name="chat"))
    return app


def get(app):
    return TestClient(app).get("/", params={"question": QUESTION})


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("body", [words, words_later, instrument(words), instrument(words_later)])
def test_a_streaming_endpoint_is_one_record_with_its_text_and_latency(body, is_async):
    assert get(endpoint(body, is_async)).text == ANSWER

    steps = [event for event in stored_events() if event.name == "step"]
    assert texts() == (QUESTION, ANSWER) and ABANDONED not in root().attributes
    assert {json.loads(event.trace)["trace_id"] for event in stored_events()} == {
        root().attributes["record_id"]
    }
    assert len(steps) == 2 and root().timestamp >= steps[-1].timestamp


@pytest.mark.parametrize(
    ("media_type", "chunks"),
    [
        ("text/plain", [b"D\xc3", b"\xa9j\xc3\xa0 vu"]),
        ("text/event-stream", ["data: Déjà\n\n: ping\n\nda", "ta:  vu\r\n\r\ndata: [DONE]\n\n"]),
        ("text/event-stream", ['data: {"token": "Déjà vu"}\n\n', "event: done\ndata: bye\n\n"]),
        ("text/event-stream", ['data: {"choices": [{"delta": {"content": "Déjà vu"}}]}']),
        ("application/x-ndjson", ['{"type": "status", "text": "Busy"}\n{"text": "Déjà vu"}\n']),
    ],
)
def test_the_text_is_taken_out_of_the_bodys_framing(media_type, chunks):
    get(endpoint(lambda: iter(chunks), media_type=media_type))

    assert texts()[1] == "Déjà vu"


def test_streamed_sound_is_no_answer():
    get(endpoint(lambda: iter([b"ID3\xff"]), media_type="audio/mpeg"))

    assert texts()[1] is None


def test_a_body_that_fails_is_an_error_with_the_text_so_far():
    def body():
        yield "I ref"
        raise ValueError("no model")

    with pytest.raises(ValueError, match="no model"):
        get(endpoint(body))

    assert texts()[1] == "I ref"
    assert root().attributes["record_root.error"] == "ValueError: no model"


@pytest.mark.parametrize("is_async", [False, True])
def test_a_client_that_goes_leaves_an_abandoned_record_and_no_error(is_async):
    def body():
        yield "I ref"
        while True:
            time.sleep(0.01)
            yield ""

    async def body_later():
        yield "I ref"
        await asyncio.Event().wait()

    with (
        serving(endpoint(body_later if is_async else body)) as url,
        httpx.stream("GET", url, params={"question": QUESTION}, trust_env=False) as response,
    ):
        assert next(response.iter_text()) == "I ref"

    chat = stored_by_name()["chat"]
    assert texts()[1] == "I ref" and chat.attributes[ABANDONED] and not chat.is_error


def test_a_send_that_fails_ends_the_record_while_the_response_is_still_held():
    async def send(message):
        if message.get("body"):
            raise OSError("gone")

    response = instrument(lambda question: StreamingResponse(words_later()))(QUESTION)
    with pytest.raises(OSError, match="gone"):
        asyncio.run(response.stream_response(send))

    assert texts()[1] == "I refunded " and root().attributes[ABANDONED]
