"""The results that agents return, and the states that graphs and pipelines pass along.

Each is known by several of its fields together, so that a function's own dictionary with an
`output` or an `answer` is not taken for one.
"""

from typing import Any

from evalmart_udfs.conventions.fields import Fields, at, fields_of, first, items_of, word
from evalmart_udfs.conventions.messages import ASSISTANT, USER
from evalmart_udfs.conventions.providers.entries import Said, Thread, final_answer

# The field with the final answer, and the fields that mark the object.
_RESULTS = (
    ("final_output", ("new_items", "raw_responses")),  # OpenAI Agents
    ("output", ("_state", "_output_tool_name")),  # Pydantic AI
    ("output", ("steps", "token_usage", "state")),  # smolagents
    ("output", ("input", "intermediate_steps")),  # LangChain's AgentExecutor
    ("response", ("source_nodes",)),  # LlamaIndex's query and chat engines
    ("response_txt", ("source_nodes",)),
    ("text", ("additional_kwargs", "raw", "delta")),  # LlamaIndex's completions
    ("raw", ("tasks_output", "token_usage")),  # CrewAI
    ("content", ("run_id", "content_type", "messages")),  # Agno
    ("result", ("num_turns", "duration_api_ms")),  # Claude Agent SDK
    ("summary", ("chat_history", "chat_id", "cost")),  # AutoGen
)
# The field with the final message, likewise.
_REPLIES = (
    ("response", ("current_agent_name",)),  # LlamaIndex's agents
    ("message", ("raw", "delta")),  # LlamaIndex's chat
    ("message", ("stop_reason",)),  # Strands
    ("message", ("model", "done")),  # Ollama
    ("message", ("finish_reason",)),  # One of a reply's choices
)
_QUESTIONS = ("question", "input", "query")
_ANSWERS = (
    "structured_response",
    "final_answer",
    "final_output",
    "answer",
    "output",
    "generation",
    "response",
    "reply",
    "result",
)
_WORKING = ("reasoning", "rationale", "trajectory", "history", "termination_reason")
_DOCUMENTS = ("context", "documents", "source_documents", "docs")


def unwrap(fields: Fields, kind: str) -> list[Any] | None:
    for name, marks in _RESULTS:
        if name in fields and all(mark in fields for mark in marks):
            return (
                [*_steps(fields), *final_answer(fields[name])] if fields[name] is not None else []
            )
    for name, marks in _REPLIES:
        if at(fields, name, "role") is not None and all(mark in fields for mark in marks):
            return [Thread(fields[name], ASSISTANT)]
    if "init_state" in fields and "start_event" in fields:
        return []
    if "_completions" in fields and (outputs := fields_of(fields.get("_store"))):
        # DSPy adds the model's working to the outputs that a signature asks for.
        asked = {name: item for name, item in outputs.items() if name not in _WORKING}
        return final_answer(next(iter(asked.values())) if len(asked) == 1 else asked or None)
    if "raw_item" in fields and "agent" in fields:
        return [Thread(fields["raw_item"], ASSISTANT)]
    if isinstance(replies := fields.get("replies"), list) and replies:
        # Haystack's generators. A forum's post has replies too, but not in these forms.
        is_chat = at(replies, 0, "_role") is not None
        if is_chat or at(fields, "meta", 0, "model") is not None:
            return [Thread(replies[0], ASSISTANT)]
    return _retrieval_state(fields)


def _steps(fields: Fields) -> list[Any]:
    """What led up to a result, for its tool calls."""
    history = at(fields, "_state", "message_history") or fields.get("new_items")
    return [Thread(history, ASSISTANT)] if history else []


def _retrieval_state(fields: Fields) -> list[Any] | None:
    """LangChain's retrieval chains and graphs return the question, the documents and the answer."""
    document = fields_of(at(first(fields, *_DOCUMENTS), 0))
    if "page_content" not in (fields_of(document.get("kwargs")) or document):
        return None
    question, answer = word(first(fields, *_QUESTIONS)), first(fields, *_ANSWERS)
    return [Said(USER, question), *final_answer(answer)] if question and answer else None


def named_answer(state: Fields) -> list[Any]:
    """A state may keep its answer beside its messages, which then hold only the working."""
    answers = (state.get(name) for name in _ANSWERS)
    return final_answer(next((a for a in answers if word(a) or fields_of(a)), None))


def named_question(state: Fields) -> list[Any]:
    """Likewise its question, and then its messages are only the history."""
    question = word(first(state, *_QUESTIONS))
    return [Said(USER, question)] if question else []


def inner_states(fields: Fields) -> list[Any] | None:
    """The states under the names of a graph's nodes or a pipeline's components."""
    if "interrupts" in fields and "value" in fields:
        return [fields["value"]]
    if "goto" in fields and "update" in fields:
        return [fields["update"]]
    if len(fields) == 1 and isinstance(fields.get("data"), dict):
        fields = fields["data"]
    values = [
        value for name, value in fields.items() if value is not None and name != "__interrupt__"
    ]
    if not all(isinstance(value, dict) for value in values):
        return None
    if replies := [value for value in values if items_of(value.get("replies"))]:
        return replies
    return values if values and all("messages" in value for value in values) else None
