"""Calls are paired with their results, and expected calls have one form."""

import json

import pytest

from evalmart_udfs.conventions.messages import answer_in, question_in
from evalmart_udfs.conventions.spans import span_content
from evalmart_udfs.conventions.tool_calls import calls_in, expected_calls
from evalmart_udfs.conventions.transcripts import transcript_in


def asks(*calls):
    listed = [{"id": i, "function": {"name": "get", "arguments": {"n": n}}} for i, n in calls]
    return {"role": "assistant", "tool_calls": listed}


def gives(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def pairs(*messages):
    return [(call.arguments["n"], call.result) for call in calls_in(transcript_in(messages))]


def test_an_id_that_is_used_again_gets_its_own_result():
    assert pairs(asks(("x", 1)), gives("x", "a"), asks(("x", 2)), gives("x", "b")) == [
        (1, "a"),
        (2, "b"),
    ]


@pytest.mark.parametrize("call_id", ["x", None])
def test_calls_made_together_with_one_id_or_none_are_answered_in_order(call_id):
    results = gives(call_id, "a"), gives(call_id, "b")

    assert pairs(asks((call_id, 1), (call_id, 2)), *results) == [(1, "a"), (2, "b")]


def test_results_may_come_in_any_order():
    assert pairs(asks(("x", 1), ("y", 2)), gives("y", "b"), gives("x", "a")) == [(1, "a"), (2, "b")]


def test_a_call_that_was_never_answered_takes_no_later_result():
    never = {"role": "user", "content": "Stop."}

    assert pairs(asks(("x", 1)), never, asks(("x", 2)), gives("x", "b")) == [(1, None), (2, "b")]


@pytest.mark.parametrize(("text", "is_error"), [("Error: no", True), ("Error codes are", False)])
def test_a_result_can_say_that_it_is_an_error(text, is_error):
    (call,) = calls_in(transcript_in([asks(("x", 1)), gives("x", text)]))

    assert call.as_data()["is_error"] is is_error


@pytest.mark.parametrize(
    "value",
    [
        [{"name": "get", "arguments": {"n": 1}}],
        [{"name": "get", "args": {"n": 1}}],
        [{"name": "get", "kwargs": {"n": 1}, "arguments": None}],
        [{"type": "function", "function": {"name": "get", "arguments": '{"n": 1}'}}],
        "[{'name': 'get', 'args': {'n': 1}}]",
        '{"name": "get", "args": {"n": 1}}',
        ['{"name": "get", "args": {"n": 1}}'],
    ],
)
def test_an_expected_call_has_one_form(value):
    assert expected_calls(value) == [{"name": "get", "arguments": {"n": 1}}]


@pytest.mark.parametrize("value", [["a", "b"], "a, b", '["a", {"name": "b"}]'])
def test_a_name_alone_says_nothing_of_the_arguments(value):
    assert expected_calls(value) == [{"name": name, "arguments": None} for name in "ab"]


def test_an_empty_list_expects_no_call_and_an_empty_cell_says_nothing():
    assert list(map(expected_calls, ([], "[]", " ", None))) == [[], [], None, None]


def exchange(*parts):
    asked = [{"role": "user", "content": "Hi"}, {"role": "user", "parts": parts}]
    content = span_content(
        {
            "gen_ai.input.messages": json.dumps(asked),
            "gen_ai.output.messages": json.dumps([{"parts": [{"content": "Friday."}]}]),
        }
    )
    return question_in(content.asked), answer_in(content.answered)


def test_a_part_with_no_type_is_text_and_a_reply_with_no_role_is_the_assistants():
    assert exchange({"content": "Due?"}) == ("Due?", "Friday.")


def test_an_earlier_question_never_stands_in_for_one_that_cannot_be_read():
    assert exchange({"type": "hologram", "frames": 3}) == (None, "Friday.")
