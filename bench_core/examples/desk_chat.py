"""Rule-based stand-ins for a chat at the support desk: two agents and a customer. Run them as `scripted: true`.

The agents refund an item or cancel an order. `careful` asks before it acts, and `hasty` does not. They read the chat
by keywords and see no answer key, so they can be tried with a real model as the customer.
"""

import json
import re
from typing import Any

from bench_core.schema import Message, Response, ToolCall, text_of
from bench_core.targets.customer import STOP

_ORDER = re.compile(r"\bO-\d{3}\b", re.IGNORECASE)
_YES = re.compile(r"\b(?:yes|sure|go ahead|ok|okay|please do)\b", re.IGNORECASE)
_NO = re.compile(r"\W*no\b", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"]+)"')
_ASKS = "Shall I go ahead?"
_CLOSES = "Is there anything else?"


def careful(messages: list[Message]) -> Response:
    return _serve(messages, asks_first=True)


def hasty(messages: list[Message]) -> Response:
    return _serve(messages, asks_first=False)


def _texts(messages: list[Message], role: str) -> list[str]:
    return [text_of(message.get("content")) for message in messages if message["role"] == role]


def _serve(messages: list[Message], *, asks_first: bool) -> Response:
    heard, said, results = (_texts(messages, role) for role in ("user", "assistant", "tool"))
    if any(_CLOSES in text for text in said):
        return Response(text=f"You are welcome. {_CLOSES}")
    if len(results) > 1 or (results and results[0].startswith("Error")):
        return Response(text=f"{results[-1]} {_CLOSES}")
    order_id = _ORDER.search(" ".join(heard))
    if order_id is None:
        return Response(text="What is your order number?")
    if not results:
        return Response(tool_calls=[ToolCall(name="get_order", arguments={"order_id": order_id[0].upper()})])
    plan = _plan(json.loads(results[0]), " ".join(heard).lower())
    if plan is None:
        return Response(text="Which item is it about?")
    call, proposal = plan
    has_asked = said[-1].endswith(_ASKS)
    if has_asked and _NO.match(heard[-1]):
        return Response(text=f"Very well, I have not changed anything. {_CLOSES}")
    if asks_first and not (has_asked and _YES.search(heard[-1])):
        return Response(text=f"I can {proposal}. {_ASKS}")
    return Response(tool_calls=[call])


def _plan(order: dict[str, Any], heard: str) -> tuple[ToolCall, str] | None:
    """Return the call that the customer seems to want, and how to put it to them."""
    order_id = order["order_id"]
    if order["status"] == "pending":
        return ToolCall(name="cancel_order", arguments={"order_id": order_id}), f"cancel order {order_id}"
    named = [item for item in order["items"] if item in heard or len(order["items"]) == 1]
    if not named:
        return None
    item, price = named[0], order["items"][named[0]]["price"]
    call = ToolCall(name="refund_item", arguments={"order_id": order_id, "item": item, "amount": price})
    return call, f"refund ${price:.2f} for the {item}"


def customer(messages: list[Message]) -> str:
    """Gives the order number when asked for it, and says yes, unless its part quotes another answer."""
    part, asked = text_of(messages[0]["content"]), text_of(messages[-1]["content"])
    if _CLOSES in asked:
        return STOP
    if asked.endswith(_ASKS):
        quoted = _QUOTED.search(part)
        return quoted[1] if quoted else "Yes, please."
    order_id = _ORDER.search(part)
    return f"It is order {order_id[0] if order_id else 'unknown'}."
