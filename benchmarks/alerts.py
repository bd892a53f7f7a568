"""How often a monitor raises a false alarm, and how soon it catches a real drop, on simulated traffic.

    python -m benchmarks.alerts [--quarters 1000] [--stress]

The traffic of all quarters is drawn at once. Each quarter is then shown, day by day, to the product's own detector.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit

from bench_core.analysis.monitor.detector import look
from bench_core.analysis.monitor.history import History
from bench_core.schema.alerts import Alert, Slice
from bench_core.stats.grouped import Floats, Mask, ratio

TOPICS, CHANNELS = 16, 4
SLICES: list[Slice | None] = [
    None,
    *(("topic", f"t{number}") for number in range(TOPICS)),
    *(("channel", f"c{number}") for number in range(CHANNELS)),
]
BROKEN = 1
"""The row of the first topic, which has a tenth of the traffic."""


@dataclass(frozen=True)
class Traffic:
    chats: int = 500
    days: int = 90
    noise: float = 0.12
    """The day-to-day noise in log odds, for all topics together and again for each. At 90%, 0.12 is 1.1 points."""
    lingering: float = 0.0
    """The correlation of one day's noise with the next day's."""
    drop_day: int = 90
    drop: float = 0.0
    slice_drop: float = 0.0
    surge: float = 1.0
    """From `drop_day` on, the three hardest topics are this many times as common."""


def simulate(traffic: Traffic, quarters: int, seed: int) -> tuple[Floats, Floats]:
    """Return the passes and the conversations, by quarter, row of `SLICES` and day.

    Topics pass 75% to 97% of the time. Each is up to about twice as common, or half as common, at weekends.
    """
    rng, days = np.random.default_rng(seed), np.arange(traffic.days)
    is_late = (days >= traffic.drop_day)[:, None]
    usual = np.concatenate([np.full((quarters, 1, 1), 0.9), 0.75 + 0.22 * rng.beta(2, 1, (quarters, 1, TOPICS - 1))], 2)
    mix = rng.gamma(4, size=usual.shape) * np.exp(rng.normal(0, 0.4, usual.shape) * (days % 7 >= 5)[:, None])
    is_hard = usual <= np.sort(usual)[..., 2:3]
    mix = mix * np.where(is_hard & is_late, traffic.surge, 1)
    mix[..., 0] = mix[..., 1:].sum(-1) / 9
    cells = (mix / mix.sum(-1, keepdims=True))[..., None] * np.array([0.5, 0.3, 0.15, 0.05])
    counts = rng.multinomial(traffic.chats, cells.reshape(quarters, traffic.days, -1)).reshape(cells.shape)

    shocks = rng.normal(0, traffic.noise, (quarters, traffic.days, 1)) + rng.normal(0, traffic.noise, mix.shape)
    noise = lfilter([np.sqrt(1 - traffic.lingering**2)], [1, -traffic.lingering], shocks, axis=1)
    rates = expit(logit(usual) + noise) - is_late * (traffic.drop + traffic.slice_drop * (np.arange(TOPICS) == 0))
    passes = rng.binomial(counts, rates.clip(0, 1)[..., None])

    def by_row(values: np.ndarray) -> Floats:
        rows = np.concatenate([values.sum((2, 3))[..., None], values.sum(3), values.sum(2)], axis=2)
        return rows.transpose(0, 2, 1).astype(float)

    return by_row(passes), by_row(counts)


def alerts_of(passes: Floats, counts: Floats, first_day: int = 0) -> list[Alert]:
    """Show one quarter to the product's detector, a day at a time."""
    days = [f"{number:04}" for number in range(counts.shape[1])]
    rates = np.nan_to_num(ratio(passes, counts))
    history = History("check", "check", False, days, SLICES, rates, counts, counts / counts[0])
    alerts: list[Alert] = []
    for day in days[first_day:]:
        alerts += look(history, day, alerts)
    return alerts


def monitor(passes: Floats, counts: Floats, first_day: int) -> Mask:
    """Return, by quarter and row, whether there was an alert from this day on."""
    raised = np.zeros(passes.shape[:2], dtype=bool)
    for quarter, own in enumerate(zip(passes, counts, strict=True)):
        for alert in alerts_of(*own, first_day):
            raised[quarter, SLICES.index(alert.slice)] = True
    return raised


def _earlier(values: Floats) -> Floats:
    """Return the sum over the 28 days before each day."""
    return np.asarray(lfilter([0, *[1] * 28], [1], values, axis=-1))


def fixed_threshold(passes: Floats, counts: Floats, first_day: int) -> Mask:
    """Alert when a day is 5 points under the first week's rate, or a slice with 20 chats is 20 points under its own."""
    usual = ratio(passes[..., :7].sum(-1), counts[..., :7].sum(-1))[..., None]
    margin = np.array([0.05, *[0.2] * (len(SLICES) - 1)])[:, None]
    return np.asarray(((ratio(passes, counts) < usual - margin) & (counts >= 20))[..., max(first_day, 7) :].any(-1))


def daily_z_test(passes: Floats, counts: Floats, first_day: int) -> Mask:
    """Alert when a day, or a slice with 20 chats, is under its previous 28 days at p < 0.05, two-sided."""
    pooled = ratio(_earlier(passes) + passes, _earlier(counts) + counts)
    error = np.sqrt(pooled * (1 - pooled) * (ratio(1, counts) + ratio(1, _earlier(counts))))
    z = ratio(ratio(_earlier(passes), _earlier(counts)) - ratio(passes, counts), error)
    return np.asarray(((z > 1.96) & (counts >= 20))[..., first_day:].any(-1))


Method = Callable[[Floats, Floats, int], Mask]


def figures(method: Method, traffic: Traffic, quarters: int, history: int = 45, seed: int = 0) -> dict[str, float]:
    """Return the share of quarters in which each thing happens. A drop comes after `history` days, and is given two."""
    short = replace(traffic, days=history + 2, drop_day=history)

    def raised(kind: Traffic, first_day: int, number: int) -> Mask:
        return method(*simulate(kind, quarters, 10 * seed + number), first_day)

    return {
        "quiet quarter has an alert": raised(traffic, 0, 0).any(1).mean(),
        "10-point drop caught": raised(replace(short, drop=0.1), history, 1).any(1).mean(),
        "40-point slice named": raised(replace(short, slice_drop=0.4), history, 2)[:, BROKEN].mean(),
        "harder mix has an alert": raised(replace(short, days=history + 14, surge=4), history, 3).any(1).mean(),
    }


def _show(name: str, found: dict[str, float]) -> None:
    print(f"{name:<26}", "   ".join(f"{what}: {share:.1%}" for what, share in found.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quarters", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stress", action="store_true", help="Also try other volumes, noise and lengths of history.")
    given = parser.parse_args()
    for method in (monitor, fixed_threshold, daily_z_test):
        _show(method.__name__, figures(method, Traffic(), given.quarters, seed=given.seed))
    if given.stress:
        for name, traffic, history in (
            ("4 days of history", Traffic(), 4),
            ("twice the noise", Traffic(noise=0.24), 45),
            ("noise that lingers (0.5)", Traffic(lingering=0.5), 45),
            ("50 chats a day", Traffic(chats=50), 45),
            ("20,000 chats a day", Traffic(chats=20_000), 45),
            ("a year", Traffic(days=360, drop_day=360), 300),
        ):
            _show(name, figures(monitor, traffic, given.quarters // 5, history, given.seed))


if __name__ == "__main__":
    main()
