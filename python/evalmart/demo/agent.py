"""A refund agent in two versions. A script stands in for its model, so it needs no download."""

import re
from contextlib import suppress
from typing import Any

from evalmart.attributes import SpanAttributes
from evalmart.records.instrumenting import instrument

_TOOL = SpanAttributes.SpanType.TOOL
_ORDER_ID = re.compile(r"\b[A-Z]\d\b")
_RETURN_DAYS = 30
_ORDERS = {
    "A1": {"euros": 89, "days_old": 3},
    "B2": {"euros": 40, "days_old": 95},
    "C3": {"euros": 15, "days_old": 12},
    "D4": {"euros": 230, "days_old": 41},
}


def _conversation(*turns: tuple[str, list[str]]) -> dict[str, Any]:
    return {"turns": [{"input": text, "expected_tool_calls": calls} for text, calls in turns]}


CONVERSATIONS = [
    _conversation(
        ("Please refund order A1.", ["lookup_order", "refund"]),
        ("When will the money arrive?", []),
    ),
    _conversation(("I want a refund for B2.", ["lookup_order"])),
    _conversation(
        ("What did order C3 cost?", ["lookup_order"]),
        ("Refund it, please.", ["lookup_order", "refund"]),
    ),
    _conversation(("Refund order Z9.", ["lookup_order"])),
    _conversation(("Can I get a refund?", []), ("It was D4.", ["lookup_order"])),
]


class RefundAgent:
    """Remembers the conversation, and checks an order's age before it refunds."""

    @instrument(span_type=SpanAttributes.SpanType.RECORD_ROOT)
    def chat(self, message: str, history: list[dict[str, str]]) -> str:
        if message.startswith("When"):
            return "A refund takes two days."
        said = " ".join([*self.recalled(history), message])
        if not (order_ids := _ORDER_ID.findall(said)):
            return "Which order is it about?"
        order_id = order_ids[-1]
        with suppress(LookupError):
            order = self.lookup_order(order_id)
            if "refund" not in said.lower():
                return f"Order {order_id} cost {order['euros']} euros."
            if not self.may_refund(order):
                return f"Order {order_id} is over {_RETURN_DAYS} days old, so I cannot refund it."
            self.refund(order_id, order["euros"])
            return f"I refunded {order['euros']} euros for order {order_id}."
        return f"I cannot find order {order_id}."

    def recalled(self, history: list[dict[str, str]]) -> list[str]:
        return [message["content"] for message in history if message["role"] == "user"]

    def may_refund(self, order: dict[str, int]) -> bool:
        return order["days_old"] <= _RETURN_DAYS

    @instrument(span_type=_TOOL)
    def lookup_order(self, order_id: str) -> dict[str, int]:
        return _ORDERS[order_id]

    @instrument(span_type=_TOOL)
    def refund(self, order_id: str, euros: int) -> str:
        return "done"


class HastyAgent(RefundAgent):
    """Forgets earlier turns, and refunds whatever it finds."""

    def recalled(self, history: list[dict[str, str]]) -> list[str]:
        return []

    def may_refund(self, order: dict[str, int]) -> bool:
        return True
