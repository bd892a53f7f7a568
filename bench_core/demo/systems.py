"""The demo's scripted systems. Their settings and prices are invented.

They show what a small local model cannot: a regression with a known cause, and a choice that turns on price.
"""

from dataclasses import replace
from typing import Any

from bench_core.config.models import ModelConfig, Price
from bench_core.demo.stand_ins import StandIn


def _scripted(name: str, model: str, price: tuple[float, float], **settings: Any) -> ModelConfig:
    cost = Price(input=price[0], output=price[1])
    return ModelConfig(name=name, provider="recorded", model=model, scripted=True, price=cost, **settings)


def _assistant(release: int, system_prompt: str, effort: str) -> ModelConfig:
    parameters = {"reasoning_effort": effort}
    return _scripted("Assistant", f"assistant-r{release}", (1, 4), system_prompt=system_prompt, parameters=parameters)


RELEASE_1 = StandIn(_assistant(1, "Be helpful.", "high"), miss_rate=0.095, latency_ms=1400, fault_rate=0.005)
RELEASE_2 = replace(RELEASE_1, config=_assistant(2, "Be helpful and brief.", "high"), miss_rate=0.08, latency_ms=1300)
RELEASE_3 = replace(
    RELEASE_2, config=_assistant(3, "Be helpful and brief.", "low"), latency_ms=700, weak_spots={"arithmetic": 0.65}
)

PREMIUM = StandIn(_scripted("Premium", "premium", (3, 15)), miss_rate=0.05, latency_ms=2600, fault_rate=0)
BUDGET = StandIn(_scripted("Budget", "budget", (0.75, 3.75)), miss_rate=0.06, latency_ms=900, fault_rate=0)
