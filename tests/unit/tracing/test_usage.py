import json
from types import SimpleNamespace

import pytest

from evalmart.attributes import SpanAttributes
from evalmart.tracing import instrument
from tests.stored import stored_events

CHAT = {
    "model": "gpt",
    "choices": [{"message": {"content": "Hi"}}],
    "usage": {
        "prompt_tokens": 1000,
        "completion_tokens": 50,
        "prompt_tokens_details": {"cached_tokens": 800, "audio_tokens": None},
        "completion_tokens_details": None,
    },
}
RESPONSE = {
    "model": "gpt",
    "usage": {
        "input_tokens": 1000,
        "output_tokens": 50,
        "input_tokens_details": {"cached_tokens": 800},
    },
}
ANTHROPIC = {
    "model": "claude",
    "usage": {
        "input_tokens": 150,
        "cache_creation_input_tokens": 50,
        "cache_read_input_tokens": 800,
        "output_tokens": 50,
    },
}
LANGCHAIN = {
    "response_metadata": {"model_name": "gpt"},
    "usage_metadata": {
        "input_tokens": 1000,
        "output_tokens": 50,
        "input_token_details": {"cache_read": 800},
    },
}
CORTEX_USAGE = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
CORTEX = json.dumps({"choices": [{"messages": "Hi"}], "model": "llama", "usage": CORTEX_USAGE})


def as_objects(data):
    return json.loads(json.dumps(data), object_hook=lambda fields: SimpleNamespace(**fields))


def generation(fn, **options):
    return instrument(fn, span_type=SpanAttributes.SpanType.GENERATION, **options)


def costs():
    (span,) = stored_events()
    return {key[5:]: value for key, value in span.attributes.items() if key.startswith("cost.")}


def expected(model, cached):
    counts = {"num_prompt_tokens": 1000, "num_completion_tokens": 50, "num_tokens": 1050}
    counts |= {"num_cache_write_tokens": 50} if model == "claude" else {}
    return {"model": model, **counts} | ({"num_cached_tokens": cached} if cached else {})


@pytest.mark.parametrize("shaped", [lambda data: data, as_objects])
@pytest.mark.parametrize(
    ("reply", "model", "cached"),
    [
        (CHAT, "gpt", 800),
        (RESPONSE, "gpt", 800),
        (ANTHROPIC, "claude", 800),
        (LANGCHAIN, "gpt", 800),
        (CORTEX, "cortex/llama", None),
        ([[CORTEX]], "cortex/llama", None),
        (json.loads(CORTEX), "cortex/llama", None),
    ],
)
def test_usage_is_read_from_a_reply(reply, model, cached, shaped):
    generation(lambda: shaped(reply))()

    assert costs() == expected(model, cached)


@pytest.mark.parametrize(
    ("chunks", "model", "cached"),
    [
        (
            [
                {"model": "gpt", "choices": [{"delta": {"content": "Hi"}}], "usage": None},
                {"model": "", "choices": [], "usage": CHAT["usage"]},
            ],
            "gpt",
            800,
        ),
        (
            [
                {"type": "response.output_text.delta", "delta": "Hi"},
                {"type": "response.completed", "response": RESPONSE},
            ],
            "gpt",
            800,
        ),
        (
            [
                {
                    "type": "message_start",
                    "message": ANTHROPIC | {"usage": ANTHROPIC["usage"] | {"output_tokens": 1}},
                },
                {"type": "content_block_delta", "delta": {"text": "Hi"}},
                {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 50}},
            ],
            "claude",
            800,
        ),
        (
            [
                {"model": "llama", "choices": [{"delta": {"content": "Hi", "content_list": []}}]},
                {"model": "llama", "choices": [{"delta": {}}], "usage": CORTEX_USAGE},
            ],
            "cortex/llama",
            None,
        ),
    ],
)
def test_usage_and_text_are_read_from_a_stream(chunks, model, cached):
    assert len(list(generation(lambda: iter(as_objects(chunks)))())) == len(chunks)

    assert costs() == expected(model, cached)
    assert stored_events()[0].attributes["record_root.output"] == "Hi"


@pytest.mark.parametrize(
    "reply", ["plain text", 'the word "usage"', None, {"usage": "a lot"}, {"usage": {"x": None}}]
)
def test_a_reply_without_usage_has_no_counts(reply, caplog):
    generation(lambda: reply)()

    assert costs() == {} and not caplog.records


@pytest.mark.parametrize(
    "reply",
    [
        CHAT,
        CORTEX,
        ANTHROPIC | {"content": [{"type": "thinking"}, {"type": "text", "text": "Hi"}]},
        RESPONSE
        | {"output": [{"type": "reasoning"}, {"type": "message", "content": [{"text": "Hi"}]}]},
        LANGCHAIN | {"content": "Hi"},
    ],
)
def test_a_record_that_returns_a_models_reply_has_its_text_as_output(reply):
    instrument(lambda: reply)()

    (span,) = stored_events()
    assert (span.attributes["record_root.output"], span.attributes["call.return"]) == ("Hi", reply)


def test_a_reply_that_names_no_model_gets_the_one_asked_for():
    generation(lambda model: {"structured_output": [], "usage": CORTEX_USAGE})("llama")

    assert costs() == expected("cortex/llama", None)


def test_mapped_attributes_win():
    generation(lambda model: CHAT, attributes={SpanAttributes.COST.MODEL: "model"})("mine")

    assert costs() == expected("mine", 800)
