"""The demo's monitor: a scripted support bot, with one harmless change of traffic and one real drop."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

from bench_core.config.monitors import parse_monitor_config
from bench_core.errors import collected_notices
from bench_core.monitors.receiving import receive
from bench_core.monitors.upkeep import catch_up
from bench_core.store.database import Store
from bench_core.store.monitors import find_monitor, list_days

NAME = "demo-support"
DAYS, CHATS_A_DAY = 14, 120
SHIFT_DAY, DROP_DAY = 7, 13
_CONFIG = {
    "notes": "Demo: a scripted support bot. Its customers, replies, latency and cost are all simulated.",
    "models": [{"name": NAME, "provider": "recorded", "scripted": True}],
    "checks": [{"name": "resolves", "type": "must_not_include", "value": ["unable to", "contact support"]}],
    "judge_model": None,
    "redact": False,
}
_RESOLVED_SHARES = {"refunds": 0.94, "shipping": 0.96, "billing": 0.94, "setup": 0.72}
_QUESTIONS = {
    "refunds": ["I want my money back for order {}.", "When is order {} refunded?"],
    "shipping": ["Where is order {}?", "Has order {} left the warehouse?"],
    "billing": ["Why was I charged twice for order {}?", "Send me the invoice of order {}."],
    "setup": ["The hub from order {} will not pair.", "How do I reset the hub from order {}?"],
}
_GOOD_REPLIES = {
    "refunds": "Order {} is refunded.",
    "shipping": "Order {} arrives tomorrow.",
    "billing": "The corrected invoice of order {} is on its way.",
    "setup": "Hold the button of the hub from order {} for ten seconds.",
}
_USUAL_MIX, _MIX_AFTER_A_LAUNCH = (25, 40, 27, 8), (22, 22, 16, 40)
_GIVES_UP = "That is beyond me. Please contact support."
_BROKEN_REFUND = "I am unable to find a refund policy for this purchase."


def fill_monitor(store: Store) -> None:
    """Add the demo's monitor, or finish it. A monitor of the user's own that has its name is left alone."""
    known = find_monitor(store, NAME)
    if known is not None and known.config["grading"]["notes"] != _CONFIG["notes"]:
        return
    if sum(day.received for day in list_days(store, NAME)) < DAYS * CHATS_A_DAY:
        first_day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
        rng = random.Random(1)
        rows = [_chat(rng, first_day, day, place) for day in range(1, DAYS + 1) for place in range(CHATS_A_DAY)]
        with collected_notices():  # They say how a log was read, and this one is not the user's.
            receive(store, NAME, [rows], parse_monitor_config(_CONFIG))
    catch_up(store, NAME)


def _chat(rng: random.Random, first_day: datetime, day: int, place: int) -> dict[str, Any]:
    [topic] = rng.choices(list(_QUESTIONS), _MIX_AFTER_A_LAUNCH if day >= SHIFT_DAY else _USUAL_MIX)
    order = 1000 * day + place
    reply = _GOOD_REPLIES[topic].format(order) if rng.random() < _RESOLVED_SHARES[topic] else _GIVES_UP
    if day >= DROP_DAY and topic == "refunds" and rng.random() < 0.7:
        reply = _BROKEN_REFUND
    return {
        "conversation_id": f"chat-{order}",
        "timestamp": (first_day + timedelta(days=day - 1 + (place + 0.5) / CHATS_A_DAY)).isoformat(),
        "customer_id": f"customer-{rng.randrange(600)}",
        "topic": topic,
        "channel": rng.choice(["web", "app"]),
        "prompt_version": "v2" if day >= DROP_DAY else "v1",
        "latency_ms": round(rng.lognormvariate(6.6 if day >= DROP_DAY else 6.8, 0.3)),
        "cost": round(rng.uniform(0.001, 0.003), 5),
        "messages": [
            {"role": "user", "content": rng.choice(_QUESTIONS[topic]).format(order)},
            {"role": "assistant", "content": reply},
        ],
    }
