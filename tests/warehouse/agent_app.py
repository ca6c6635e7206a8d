"""A LangGraph agent behind FastAPI, on a scripted model. Instrumentors need their own process."""

import asyncio

import httpx
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import BaseModel

from evalmart import App, RunConfig, SpanAttributes, instrument
from evalmart.compat.promptflow import start_trace
from evalmart.tracing import context

QUESTIONS = ["Please refund order A1", "When will the money arrive?", "Refund B2 too"]


@tool
def lookup_order(order_id: str) -> str:
    """What an order cost."""
    if order_id != "A1":
        raise LookupError(f"no order {order_id}")
    return "A1 cost 89 euros"


@tool
@instrument(span_type="tool")
def refund(order_id: str, amount: int, reason: str = "asked") -> str:
    """Pay an order back."""
    return "done"


class Scripted(BaseChatModel):
    _llm_type = "scripted"

    def _generate(self, messages, **options):
        reply = {
            QUESTIONS[0]: ("lookup_order", {"order_id": "A1"}),
            "A1 cost 89 euros": ("refund", {"order_id": "A1", "amount": 89}),
            "done": "I refunded order A1.",
            QUESTIONS[1]: "In two days.",
            QUESTIONS[2]: ("lookup_order", {"order_id": "B2"}),
        }.get(messages[-1].content, "There is no such order.")
        # One id for every call, as some models give.
        calls = [] if isinstance(reply, str) else [{"id": "0", "name": reply[0], "args": reply[1]}]
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        message = AIMessage("" if calls else reply, tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [Scripted().invoke(state["messages"])]})
builder.add_node("tools", ToolNode([lookup_order, refund], handle_tool_errors=True))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile(checkpointer=InMemorySaver())


def given(message, session_id):
    return {"messages": [("user", message)]}, {"configurable": {"thread_id": session_id}}


def agent(message, session_id):
    return graph.invoke(*given(message, session_id))


class Chat(BaseModel):
    message: str
    session: str


web = FastAPI()


@web.post("/undecorated")
def undecorated(chat: Chat):
    with context(session_id=chat.session, user_id="ann", plan="pro"):
        return agent(chat.message, chat.session)["messages"][-1].content


@web.post("/decorated")
def decorated(chat: Chat):
    with context(session_id=chat.session, user_id="ann", plan="pro"):
        return instrument(agent)(chat.message, chat.session)["messages"][-1].content


@web.post("/streamed")
@instrument(attributes=lambda result, error, chat: {SpanAttributes.RECORD_ROOT.INPUT: chat.message})
async def streamed(chat: Chat):
    async def body():
        with context(session_id=chat.session, user_id="ann", plan="pro"):
            async for update in graph.astream(*given(chat.message, chat.session)):
                if "model" in update:
                    yield update["model"]["messages"][-1].content

    return StreamingResponse(body(), media_type="text/plain")


async def converse(path, session):
    transport = httpx.ASGITransport(web)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        for message in QUESTIONS:
            reply = await client.post(f"/{path}", json={"message": message, "session": session})
            reply.raise_for_status()


async def serve(app_name, path):
    with App(app_name=app_name):
        await asyncio.gather(*(converse(path, f"{app_name}-{number}") for number in (1, 2)))


if __name__ == "__main__":
    asyncio.run(serve("without instrumentors", "decorated"))
    start_trace()
    for path in ("undecorated", "decorated", "streamed"):
        asyncio.run(serve(path, path))
    config = RunConfig(run_name="first", dataset_spec={"turns": "say", "user_id": "user"})
    run = App(app_name="played", main_method=agent).add_run(config)
    run.start([{"say": QUESTIONS, "user": "ann"}] * 2, max_workers=2)
