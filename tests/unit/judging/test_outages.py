"""A judge that stops working leaves its requests for a later build."""

from collections import Counter

import pytest

from tests.judge_server import Answer
from tests.unit.judging.asking import call, requests, statuses

LIMITS = {
    "usage limit": Answer(status=400, error="You have reached your specified API usage limits."),
    "unknown 400": Answer(status=400, error="Come back in January"),
    "empty reply": Answer(content=""),
    "503": Answer(status=503, headers={"Retry-After": "3600"}),
}


@pytest.mark.parametrize("count", [14, 300])
@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_a_limit_that_begins_half_way_settles_nothing(server, home, limit, count):
    server.script = lambda request: limit if request.number > 10 else None
    outcomes = Counter(statuses(call(requests(count), home)))
    assert outcomes["replied"] == 10
    assert set(outcomes) <= {"replied", "failed", "halted", None}
    if count == 300:
        assert outcomes["halted"] == 1
        assert len(server.requests) < 10 + 50 + 32 + 1

    server.script = None
    server.requests.clear()
    assert statuses(call(requests(count), home)) == ["replied"] * count
    assert len(server.requests) == count - 10


@pytest.mark.parametrize(
    ("answer", "status", "why"),
    [
        (LIMITS["503"], "failed", "HTTP 503"),
        (Answer(content="Upgrade your plan"), "replied", "Upgrade your plan"),
        (Answer(content="{", finish_reason="length"), "truncated", "token limit"),
    ],
)
def test_any_failure_that_repeats_halts_and_no_paid_reply_is_dropped(
    server, home, answer, status, why
):
    server.script = lambda _: answer
    replies = call(requests(200, concurrency=1), home)
    assert statuses(replies) == [status] * 50 + ["halted"] + [None] * 149
    assert len(server.requests) == 50
    assert why in replies[50]["error"]


def test_rejections_between_good_replies_are_the_records_own(server, home):
    server.script = lambda r: LIMITS["unknown 400"] if r.number % 2 == 0 else None
    replies = call(requests(6, concurrency=1), home)
    assert statuses(replies) == ["replied", "rejected"] * 2 + ["replied", "failed"]


def test_the_limit_on_a_reply_reaches_a_server_that_knows_only_the_older_name(server, home):
    def ollama(request):
        tokens = request.body.get("max_tokens", 1_000_000)
        return Answer(usage={"prompt_tokens": 10, "completion_tokens": tokens})

    server.script = ollama
    assert [reply["completion_tokens"] for reply in call(requests(2), home)] == [4060] * 2
