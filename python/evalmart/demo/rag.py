"""A small RAG app over a handbook, in two versions that differ in how they retrieve."""

import re
from importlib.resources import files

from evalmart.attributes import SpanAttributes
from evalmart.records.instrumenting import instrument
from evalmart_udfs.judges import embedded

_CONTEXT_COUNT = 2


class HandbookAssistant:
    """Finds sections by the meaning of their text."""

    def __init__(self) -> None:
        handbook = files(__package__).joinpath("handbook.md").read_text(encoding="utf-8")
        self.sections: dict[str, str] = dict(re.findall(r"^## (.+)\n(.+)$", handbook, re.MULTILINE))
        self._vectors = embedded.embed(self.indexed_texts())

    def indexed_texts(self) -> list[str]:
        return [f"{title}. {text}" for title, text in self.sections.items()]

    @instrument(span_type=SpanAttributes.SpanType.RECORD_ROOT)
    def answer(self, question: str) -> str:
        return self.generate(question, self.retrieve(question)).text

    @instrument(
        span_type=SpanAttributes.SpanType.RETRIEVAL,
        attributes={
            SpanAttributes.RETRIEVAL.QUERY_TEXT: "query",
            SpanAttributes.RETRIEVAL.RETRIEVED_CONTEXTS: "return",
        },
    )
    def retrieve(self, query: str) -> list[str]:
        similarities = self._vectors @ embedded.embed([query])[0]
        texts = list(self.sections.values())
        return [texts[index] for index in (-similarities).argsort()[:_CONTEXT_COUNT]]

    @instrument(
        span_type=SpanAttributes.SpanType.GENERATION,
        attributes=lambda reply, error, *args, **kwargs: (
            reply
            and {
                SpanAttributes.COST.MODEL: "local",
                SpanAttributes.COST.NUM_PROMPT_TOKENS: reply.prompt_tokens,
                SpanAttributes.COST.NUM_COMPLETION_TOKENS: reply.completion_tokens,
            }
        ),
    )
    def generate(self, question: str, contexts: list[str]) -> embedded.Generation:
        passage = " ".join(contexts)
        prompt = f"Read this and answer the question.\n\n{passage}\n\nQuestion: {question}"
        return embedded.generate(prompt, max_tokens=32)


class TitleOnlyAssistant(HandbookAssistant):
    """Indexes only the titles, which often say too little."""

    def indexed_texts(self) -> list[str]:
        return list(self.sections)
