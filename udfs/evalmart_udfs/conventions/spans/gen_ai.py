"""OpenTelemetry's GenAI attributes: messages as JSON, and the numbered keys that came before."""

from collections.abc import Sequence
from typing import Any

from evalmart_udfs.conventions.fields import Fields, fields_of, first, word
from evalmart_udfs.conventions.messages import (
    ASSISTANT,
    REASONING,
    SYSTEM,
    USER,
    Message,
    text_part,
)
from evalmart_udfs.conventions.providers import messages_in, parts_in
from evalmart_udfs.conventions.spans import gen_ai_events
from evalmart_udfs.conventions.spans.content import (
    AGENT,
    EMBEDDING,
    GENERATION,
    TOOL,
    Content,
    Events,
    Facts,
    first_choice,
    in_order,
    numbered,
)

PREFIXES = ("gen_ai.",)
_TYPES = {
    **dict.fromkeys(("chat", "text_completion", "generate_content"), GENERATION),
    # Semantic Kernel's.
    **dict.fromkeys(("chat.completions", "chat.streaming_completions"), GENERATION),
    **dict.fromkeys(("invoke_agent", "create_agent"), AGENT),
    "embeddings": EMBEDDING,
    "execute_tool": TOOL,
}
# Under `gen_ai.usage.`: the specification's name, then those that instrumentors chose.
_COUNTS = {
    "prompt": "input_tokens prompt_tokens",
    "cached": """cache_read.input_tokens cache_read_input_tokens input_tokens.cached
        details.cache_read_tokens details.cache_read_input_tokens""",
    "cache_write": """cache_write.input_tokens cache_creation.input_tokens cache_write_input_tokens
        cache_creation_input_tokens input_tokens.cache_write details.cache_write_tokens
        details.cache_creation_input_tokens""",
    "completion": "output_tokens completion_tokens",
    "reasoning": """reasoning.output_tokens reasoning_tokens output_tokens.reasoning
        details.reasoning_tokens""",
    "total": "total_tokens",
}
_COUNT_KEYS = {
    count: [f"gen_ai.usage.{name}" for name in names.split()] for count, names in _COUNTS.items()
}


def facts(attributes: Fields) -> Facts:
    operation = word(attributes.get("gen_ai.operation.name")).lower()
    return Facts(
        span_type=_TYPES.get(operation, operation or None),
        model=first(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        counts={name: first(attributes, *keys) for name, keys in _COUNT_KEYS.items()},
        session_id=attributes.get("gen_ai.conversation.id"),
        user_id=first(attributes, "enduser.id", "gen_ai.user.id"),
    )


def content(attributes: Fields, events: Events) -> Content:
    is_in_events = "gen_ai.output.messages" not in attributes
    attributes = {**gen_ai_events.lifted_attributes(events), **attributes}
    logged_asked, logged_answered = gen_ai_events.messages(events)
    asked = _messages(attributes, "gen_ai.input.messages", "gen_ai.prompt", USER) or logged_asked
    answered: Sequence[Message] = _messages(
        attributes, "gen_ai.output.messages", "gen_ai.completion", ASSISTANT
    )
    # An agent's messages are its steps, and a model's are its choices.
    span_type = facts(attributes).span_type
    answered = (
        first_choice(answered) if span_type in (GENERATION, None) else answered
    ) or logged_answered
    if span_type == AGENT and is_in_events:
        answered = list(map(_unprinted, answered))
    instructions = parts_in(attributes.get("gen_ai.system_instructions"))
    if asked and instructions and asked[0].role != SYSTEM:
        asked = [Message(SYSTEM, instructions), *asked]
    return Content(
        asked=asked,
        answered=answered,
        # LangSmith writes any step's arguments and result under the last two keys.
        given=first(attributes, "gen_ai.tool.call.arguments", "gen_ai.prompt"),
        returned=first(attributes, "gen_ai.tool.call.result", "gen_ai.completion"),
        query=attributes.get("gen_ai.retrieval.query.text"),
        documents=attributes.get("gen_ai.retrieval.documents"),
        tool_name=attributes.get("gen_ai.tool.name"),
        tool_call_id=attributes.get("gen_ai.tool.call.id"),
    )


def _messages(attributes: Fields, key: str, older_key: str, role: str) -> list[Message]:
    entries = attributes.get(key) or list(map(_numbered_message, numbered(attributes, older_key)))
    return messages_in(entries, role)


def _unprinted(message: Message) -> Message:
    """Strands prints an agent's result, which ends it with a line break."""
    parts = (part._replace(text=part.text.removesuffix("\n")) for part in message.parts[-1:])
    return message._replace(parts=(*message.parts[:-1], *parts))


def _numbered_message(entry: Any) -> dict[str, Any]:
    fields = fields_of(fields_of(entry).get("message") or entry)
    if word(fields.get("role")) in ("thinking", REASONING):
        return {"role": ASSISTANT, "content": [text_part(fields.get("content"), REASONING)]}
    if "user" in fields and "content" not in fields:
        # The prompt of a plain completion.
        return {"role": USER, "content": fields["user"]}
    role = None if word(fields.get("role")) == "unknown" else fields.get("role")
    return {**fields, "role": role, "tool_calls": in_order(fields.get("tool_calls"))}
