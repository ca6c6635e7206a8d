"""`context` gives records their session, user and attributes, and never another's."""

import asyncio
import contextvars
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import trace

from evalmart import SpanAttributes, instrument
from evalmart.tracing import context, providers
from tests.stored import stored_events


@instrument
def answer(question):
    return question


@instrument
def stream(question):
    yield from question


def sessions():
    roots = [event.attributes for event in stored_events() if event.is_root]
    return {root["record_root.input"]: root.get("conversation_id") for root in roots}


def test_an_inner_block_adds_to_an_outer_one_and_both_end():
    with context(session_id=7, user_id="ann", plan="free", language="de"):
        with context(user_id="bob", plan="pro"):
            answer("inner")
        answer("outer")
    answer("after")

    keys = ("conversation_id", SpanAttributes.USER_ID, "evalmart.context")
    assert [tuple(map(event.attributes.get, keys)) for event in stored_events()] == [
        ("7", "bob", {"plan": "pro", "language": "de"}),
        ("7", "ann", {"plan": "free", "language": "de"}),
        (None, None, None),
    ]


def test_within_a_call_it_gives_the_record_only_what_it_lacks():
    @instrument
    def endpoint(question):
        with context(session_id="inner", user_id="ann"):
            return answer(question)

    with context(session_id="outer"):
        endpoint("q")

    owners = [
        (e.attributes["conversation_id"], e.attributes["evalmart.user_id"]) for e in stored_events()
    ]
    assert owners == [("outer", "ann")] * 2


def test_tasks_keep_their_own_even_after_the_block():
    async def later(question):
        await asyncio.sleep(0)
        return answer(question)

    async def main():
        tasks = []
        for name in "abc":
            with context(session_id=name):
                tasks.append(asyncio.create_task(later(name)))
        await asyncio.gather(*tasks, later("none"))

    asyncio.run(main())

    assert sessions() == {"a": "a", "b": "b", "c": "c", "none": None}


def test_a_pools_worker_has_the_marks_of_each_job():
    with ThreadPoolExecutor(1) as pool:
        for name in "ab":
            with context(session_id=name):
                pool.submit(answer, name)
        pool.submit(answer, "none")

    assert sessions() == {"a": "a", "b": "b", "none": None}


def test_a_thread_that_outlives_the_block_does_not_mark_other_users_records():
    jobs = queue.SimpleQueue()
    with context(session_id="first"):
        worker = threading.Thread(target=lambda: list(map(answer, iter(jobs.get, None))))
        worker.start()
    for job in ("its own", "another's", None):
        jobs.put(job)
    worker.join()

    assert sessions() == {"its own": "first", "another's": None}


def test_a_stream_keeps_the_marks_that_it_began_with():
    with context(session_id="a"):
        chunks = stream("q")
    with context(session_id="b"):
        list(chunks)

    assert sessions() == {"q": "a"}


def test_a_block_in_a_generator_leaks_to_no_later_record(caplog):
    def body(name):
        with context(session_id=name):
            yield answer(name)

    first, second, third = body("a"), body("b"), body("c")
    next(first), next(second), list(first), list(second)
    answer("after interleaving")
    next(third)
    contextvars.copy_context().run(list, third)
    answer("after moving")

    assert sessions() == {"a": "a", "b": "b", "c": "c"} | dict.fromkeys(
        ("after interleaving", "after moving")
    )
    assert caplog.text == ""


def test_another_librarys_trace_is_marked_though_its_web_request_began_earlier():
    providers.connect()
    tracer = trace.get_tracer("web")
    with tracer.start_as_current_span("POST /chat"), context(session_id="s", plan="pro"):
        tracer.start_span("chat", attributes={"gen_ai.operation.name": "chat"}).end()

    marks = [
        (e.attributes["conversation_id"], e.attributes["evalmart.context"]) for e in stored_events()
    ]
    assert marks == [("s", {"plan": "pro"})] * 2


def test_an_exception_passes_through_and_ends_the_block():
    with pytest.raises(KeyError), context(session_id="s", odd=object()):
        raise KeyError
    answer("after")

    assert sessions() == {"after": None}
