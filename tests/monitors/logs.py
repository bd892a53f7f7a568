"""Scripted logs of a support bot. A reply that starts with BAD fails the check in `CHECKS`."""

import random
from datetime import date, timedelta

from bench_core.config.monitors import parse_monitor_config
from bench_core.monitors.status import monitor_status
from bench_core.monitors.upkeep import add_conversations
from bench_core.store.database import Store

CHECKS = [{"name": "helps", "type": "must_not_include", "value": "BAD"}]
TOPICS = {"refunds": 0.15, "shipping": 0.35, "billing": 0.3, "account": 0.2}


def day(number):
    return (date(2026, 3, 1) + timedelta(days=number - 1)).isoformat()


def chat(id_, when, reply="Done.", question="Can you help?", **columns):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    return {"conversation_id": id_, "timestamp": when, "messages": messages, **columns}


def chats(number, size=100, rates=None, mix=TOPICS, **columns):
    """One day's chats. A topic passes at 92% unless `rates` says otherwise."""
    rng, rows = random.Random(number), []
    for place in range(size):
        [topic] = rng.choices(list(mix), list(mix.values()))
        reply = "Done." if rng.random() < (rates or {}).get(topic, 0.92) else "BAD luck."
        when = f"{day(number)}T{place * 24 // size:02}:{place % 60:02}:30Z"
        own = {"topic": topic, "channel": rng.choice(["web", "app"]), "customer_id": f"c{number}x{place}"}
        rows.append(
            chat(f"{number}-{place}", when, reply, f"Help with {topic}, case {number}-{place}.", **own | columns)
        )
    return rows


def add(rows, name="bot", **settings):
    config = parse_monitor_config({"checks": CHECKS, "redact": False} | settings) if settings else None
    return add_conversations(Store(), name, [rows], config)


def status(name="bot"):
    return monitor_status(Store(), name)


def counts(name="bot"):
    return {facts["day"]: facts["n"] for facts in status(name).day_facts()}
