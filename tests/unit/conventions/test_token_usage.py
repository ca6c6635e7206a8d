import json

import pytest
from langchain_core.messages import AIMessageChunk

from evalmart_udfs.conventions.usage import Usage, UsageMeter, usage_from_counts, usage_in

BILLED = Usage(1000, 800, None, 50, 30, 1050)


def chat(prompt, completion, **more):
    return {"usage": {"prompt_tokens": prompt, "completion_tokens": completion, **more}}


DETAILS = {
    "prompt_tokens_details": {"cached_tokens": 800},
    "completion_tokens_details": {"reasoning_tokens": 30},
}
GEMINI = {
    "promptTokenCount": 900,
    "toolUsePromptTokenCount": 100,
    "cachedContentTokenCount": 800,
    "candidatesTokenCount": 20,
    "thoughtsTokenCount": 30,
}
CONVERSE = {"inputTokens": 900, "outputTokens": 50, "cacheWriteInputTokens": 100}


@pytest.mark.parametrize("form", [dict, json.dumps])
@pytest.mark.parametrize(
    ("reply", "usage"),
    [
        (chat(1000, 50, total_tokens=1050, **DETAILS), BILLED),
        (chat(1000, 20, total_tokens=1050, **DETAILS), BILLED),
        (chat(1000, 20, **DETAILS), BILLED),
        ({"usageMetadata": GEMINI}, BILLED),
        ({"usageMetadata": GEMINI | {"totalTokenCount": 1050}}, BILLED),
        (chat(1000, 20, total_tokens=1050), Usage(1000, None, None, 50, None, 1050)),
        (chat(1000, 50, cache_read_input_tokens=800), Usage(1000, 800, None, 50, None, 1050)),
        ({"usage": CONVERSE}, Usage(1000, None, 100, 50, None, 1050)),
        ({"usage": CONVERSE | {"totalTokens": 1050}}, Usage(1000, None, 100, 50, None, 1050)),
        (
            {"usage": {"input_tokens": 900, "output_tokens": 50, "cache_read_input_tokens": 100}},
            Usage(1000, 100, None, 50, None, 1050),
        ),
        ({"usage": {"prompt_tokens": 8, "total_tokens": 8}}, Usage(8, total_tokens=8)),
        ({"prompt_token_count": 8, "generation_token_count": 2}, Usage(8, None, None, 2, None, 10)),
        (chat(-1, True, total_tokens=1e300), Usage()),
    ],
)
def test_cache_and_reasoning_end_up_inside_their_counts(reply, usage, form):
    assert usage_in(form(reply)) == usage


@pytest.mark.parametrize(
    ("counts", "prompt", "completion"),
    [
        ({"cached": 10_000}, 10_100, 10),
        ({"cached": 10_000, "total": 110}, 10_100, 10),
        ({"cached": 60}, 100, 10),
        ({"cached": 60, "is_cache_beside": True}, 160, 10),
        ({"cached": "60", "total": 170.0}, 160, 10),
        ({"cached": 60, "cache_write": 500, "total": 610}, 600, 10),
        ({"cached": 60, "reasoning": 5, "total": 175}, 160, 15),
        ({"reasoning": 5, "total": 110, "is_reasoning_beside": True}, 100, 10),
    ],
)
def test_bare_counts_follow_the_same_rule(counts, prompt, completion):
    usage = usage_from_counts(prompt=100, completion=10, **counts)

    assert (usage.prompt_tokens, usage.completion_tokens) == (prompt, completion)


def increment(prompt, completion):
    counts = {"input_tokens": prompt, "output_tokens": completion}
    return AIMessageChunk("", usage_metadata=counts | {"total_tokens": prompt + completion})


def chunk(reply_id, **more):
    return {"id": reply_id, "choices": [{"delta": {}}], **more}


@pytest.mark.parametrize(
    "chunks",
    [
        [increment(100, 1), increment(0, 9), increment(0, 10)],
        [chunk("a", **chat(100, 1)), chunk("b", **chat(100, 20))],
        [chunk("a", **chat(40, 5)), chunk("b"), chunk("b", **chat(60, 15))],
        [
            {"type": "message_start", "message": {"usage": {"input_tokens": 100}}},
            {"type": "message_delta", "usage": {"input_tokens": 0, "output_tokens": 20}},
        ],
    ],
    ids=["increments", "running totals", "two replies", "a later zero"],
)
def test_a_stream_counts_each_token_once(chunks):
    meter = UsageMeter()
    for each in chunks:
        meter.read(each)

    assert meter.usage == Usage(100, None, None, 20, None, 120)
