"""A message's content as parts, whichever provider's blocks it is made of."""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, fields_of, first, json_text, parsed, word
from evalmart_udfs.conventions.messages import (
    MEDIA,
    TOOL,
    TOOL_CALL,
    TOOL_RESULT,
    UNREAD,
    USER,
    Message,
    Part,
    media_part,
    text_part,
    tool_result,
)
from evalmart_udfs.conventions.providers import (
    anthropic,
    bedrock,
    cortex,
    frameworks,
    gemini,
    gen_ai,
    langchain,
    openai,
    vercel,
)
from evalmart_udfs.conventions.providers.entries import Said

# Where two give a type the same name, the one that asks more of the fields comes first.
_PROVIDERS = (openai, anthropic, langchain, vercel, gen_ai, cortex, bedrock, frameworks, gemini)
CONTENT_FIELDS = ("content", "parts", "tool_calls", "function_call", "content_list", "refusal")


def block_parts(block: Any) -> list[Part] | None:
    """None for a block of no known kind."""
    if isinstance(block, Part):
        return [block]
    if isinstance(block, str):
        return [text_part(block)] if block else []
    if isinstance(block, bytes):
        return [media_part("file")]
    fields = fields_of(block)
    kind = word(fields.get("type"))
    for provider in _PROVIDERS if fields else ():
        if (found := provider.part(fields, kind)) is not None:
            return found if isinstance(found, list) else [found]
    return None


def blocks_of(content: Any) -> list[Any] | tuple[Any, ...]:
    if isinstance(content, (list, tuple)) and not isinstance(content, Part):
        return content
    return [] if content is None else [content]


def said_in(fields: Fields, role: str) -> Said:
    """A message in the form that nearly all share: a role, and `content` or `parts`."""
    content, name = fields.get("parts") or fields.get("content"), fields.get("name")
    if fields.get("parts"):
        content = [_typed(block) for block in blocks_of(content)]
    if role == TOOL:
        found = [part for block in blocks_of(content) for part in block_parts(block) or ()]
        if not any(part.type == TOOL_RESULT for part in found):
            call_id = first(fields, "tool_call_id", "toolCallId", "id")
            if "parts" in fields:
                content = "\n".join(part.text for part in found)
            found = [tool_result(call_id, name or fields.get("tool_name"), content)]
        return Said(TOOL, found, name)
    if isinstance(content, dict) and block_parts(content) is None:
        content = json_text(content)
    before, after = openai.beside_content(fields)
    blocks = _blocks_in_text(content) or blocks_of(content)
    return Said(role, [*before, *blocks, *cortex.beside_content(fields), *after], name)


def _typed(part: Any) -> Any:
    """Some tracers leave out the type of a text part."""
    fields = fields_of(part)
    is_text = isinstance(fields.get("content"), str) and fields.get("type") is None
    return text_part(fields["content"]) if is_text else part


def _blocks_in_text(content: Any) -> list[Part] | None:
    """Instrumentors write a list of blocks as JSON text. An answer may be other JSON, though."""
    if not (isinstance(content, str) and content.startswith("[")):
        return None
    blocks = parsed(content)
    return typed_parts(blocks) if isinstance(blocks, list) else None


def typed_parts(blocks: Any, is_content: bool = False) -> list[Part] | None:
    """The parts of a list, if each item is plainly a block.

    Bedrock's `{"text": ...}` could be anyone's, so it counts only beside another kind of block or
    where the list is known to be content.
    """
    parts: list[Part] = []
    for block in blocks:
        fields = fields_of(block)
        is_typed = "type" in fields or "toolUse" in fields or "toolResult" in fields
        if not (is_typed or len(fields) == 1) or (found := block_parts(block)) is None:
            return None
        parts += found
        is_content = is_content or (is_typed and any(part.type != MEDIA for part in found))
    return parts if is_content else None


def message_of(said: Said) -> Message:
    parts: list[Part] = []
    # Where the calls with each id and name are. Some models give several calls one id.
    places: dict[tuple[str, str | None], list[int]] = {}
    for block in blocks_of(said.content):
        for part in block_parts(block) or ():
            if part.type == TOOL_CALL and part.id:
                # Frameworks list a call both in the content and beside it.
                earlier = places.setdefault((part.id, part.name), [])
                same = next((n for n in earlier if _is_repeat(part, parts[n])), None)
                if same is not None:
                    parts[same] = parts[same] if parts[same].arguments else part
                    continue
                earlier.append(len(parts))
            parts.append(part)
    if said.role == USER and not parts and any(map(_is_unknown, blocks_of(said.content))):
        parts.append(Part(UNREAD))
    # Anthropic, Gemini and Bedrock send tools' results in the user's name.
    is_results = said.role == USER and parts and all(part.type == TOOL_RESULT for part in parts)
    return Message(TOOL if is_results else said.role, tuple(parts), word(said.name) or None)


def _is_repeat(call: Part, earlier: Part) -> bool:
    """A streamed block's arguments may be left empty, or as the text that had arrived."""
    are_whole = all(one.arguments and isinstance(one.arguments, dict) for one in (call, earlier))
    return call.arguments == earlier.arguments or not are_whole


def _is_unknown(block: Any) -> bool:
    return any(fields_of(block).values()) and block_parts(block) is None
