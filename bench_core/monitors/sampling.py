"""Draw the judge's sample from a day that arrives in batches, without knowing how many are still to come.

Each batch is sampled at its own rate, and a drawn conversation is weighted by one over that rate. So the day's figures
are right however well its volume was foreseen, and a poor forecast only widens their interval.
"""

import random
from collections.abc import Sequence
from datetime import datetime
from statistics import median

from bench_core.config.monitors import MonitorConfig
from bench_core.store import conversations, monitors
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from bench_core.store.tables import MonitorDay

_KEPT_FOR_LATE_ROWS = 0.1
_DAYS_OF_VOLUME = 7
_EARLIEST_FORECAST = 0.05
"""Before this share of a day has passed, its volume so far says too little of the rest."""


def draw_sample(store: Store, name: str, day: str, config: MonitorConfig) -> dict[int, float]:
    """Return the weight of each conversation that waits on this day, by response id. It is 0 outside the sample.

    The draw is stored, so that a process which is killed does not draw again.
    """
    with store.transaction() as writing:
        weights = conversations.waiting_weights(writing, name, day)
        new = [response_id for response_id, weight in weights.items() if weight is None]
        drawn = dict.fromkeys(new, 1.0)
        if new and config.grading.judge_model:
            stored = monitors.get_day(writing, name, day)
            rng = random.Random(f"{name} {day} {stored.received}")
            drawn = sample(new, _budget_left(writing, stored, config), _to_come(writing, stored, new, config), rng)
            stored.drawn += sum(weight > 0 for weight in drawn.values())
            monitors.save_day(writing, stored)
        if drawn:
            conversations.set_weights(writing, drawn)
    return {response_id: drawn[response_id] if weight is None else weight for response_id, weight in weights.items()}


def sample(batch: Sequence[int], budget_left: int, to_come: float, rng: random.Random) -> dict[int, float]:
    """Return the weight of each of the batch, having drawn its fair share of what is left of the budget."""
    if len(batch) + to_come <= budget_left:
        return dict.fromkeys(batch, 1.0)
    chance = (1 - _KEPT_FOR_LATE_ROWS) * budget_left / (len(batch) + to_come)
    size = int(chance * len(batch) + rng.random())  # Rounding at random gives a batch of one its chance too.
    chosen = set(rng.sample(batch, size))
    return {each: 1 / chance if each in chosen else 0.0 for each in batch}


def _budget_left(store: Store, day: MonitorDay, config: MonitorConfig) -> int:
    left = config.judge_budget - day.drawn
    spent = get_run(store, str(day.run_id)).spent
    if config.grading.max_cost and spent and day.drawn:
        left = min(left, int((config.grading.max_cost - spent) * day.drawn / spent))
    return max(left, 0)


def _to_come(store: Store, day: MonitorDay, batch: Sequence[int], config: MonitorConfig) -> float:
    """Forecast the day's remaining conversations, from earlier days and from how much of it has passed."""
    volumes = monitors.recent_volumes(store, day.monitor, day.day, _DAYS_OF_VOLUME)
    by_history = max(median(volumes) - day.received, 0) if volumes else 0
    if volumes and day.day != datetime.now(config.zone).date().isoformat():
        return by_history
    latest = datetime.fromisoformat(conversations.latest_moment(store, batch)).astimezone(config.zone)
    passed = (latest.hour * 60 + latest.minute) / (24 * 60)
    if not passed:  # The log has dates alone.
        return by_history
    return max(by_history, day.received * (1 - passed) / max(passed, _EARLIEST_FORECAST))
