"""Seeded, scripted systems. They read the answer key, and their tokens, latency and cost are simulated.

A script decides only what is said. The graders decide what passes, as they do for a real model.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from bench_core.config.models import ModelConfig
from bench_core.demo import replies
from bench_core.examples import scripted_agents
from bench_core.prompts.defaults import default_prompt
from bench_core.schema import Message, Prompt, Response, Task

_HARDNESS = {"easy": 0.4, "medium": 1.0, "hard": 2.2}
_FLAWED_AGENTS = (
    scripted_agents.careless,
    scripted_agents.boaster,
    scripted_agents.quitter,
    scripted_agents.looper,
    scripted_agents.rule_breaker,
)
_PROVIDER_ERRORS = ("HTTP 503: the server is overloaded (simulated)", "No reply within 120 s (simulated)")
_CHARACTERS_PER_TOKEN = 4
_DRIFT = 0.15
"""The share of tasks on which one release of a system is luckier or unluckier than the others."""


@dataclass(frozen=True)
class StandIn:
    config: ModelConfig
    miss_rate: float
    """The chance of missing a task of medium difficulty."""
    latency_ms: float
    """The median, for a reply of a few words."""
    fault_rate: float = 0.008
    """The chance of a provider error or a cut-off reply."""
    weak_spots: Mapping[str, float] = field(default_factory=dict)
    """Categories with a miss rate of their own."""

    def misses(self, task: Task, draw: Random) -> bool:
        # Systems of one name find the same tasks hard, as releases of one product do.
        luck = draw if draw.random() < _DRIFT else Random(f"{self.config.name}/{task.task_id}")
        rate = self.weak_spots.get(task.category, self.miss_rate)
        return luck.random() > (1 - rate) ** _HARDNESS[task.columns.get("difficulty", "medium")]

    def answer(self, task: Task) -> Response:
        draw = Random(f"{self.config.model}/{task.task_id}")
        prompt = default_prompt(task)
        missed, fault = self.misses(task, draw), draw.random()
        if fault < self.fault_rate / 2:
            return Response(error=draw.choice(_PROVIDER_ERRORS))
        if fault < self.fault_rate:
            response = self._metered(Response(text=replies.CUT_OFF, finish_reason="length"), prompt, draw)
        else:
            text = (replies.wrong if missed else replies.right)(task, draw)
            response = self._metered(Response(text=text, finish_reason="stop"), prompt, draw)
        return response.model_copy(update={"sent": prompt.messages})

    def _metered(self, response: Response, prompt: Prompt, draw: Random) -> Response:
        written = 1 + len(response.text) // _CHARACTERS_PER_TOKEN
        read = len(prompt.text) // _CHARACTERS_PER_TOKEN
        latency = round(self.latency_ms * draw.lognormvariate(0, 0.3) * (1 + written / 100))
        return response.model_copy(update={"input_tokens": read, "output_tokens": written, "latency_ms": latency})


def patchy_agent(question: str, messages: list[Message]) -> Response:
    """Fails about as often as `scripted_agents.erratic`, but always on the same tasks, so its pass^k curve is flat."""
    draw = Random(question)
    agent = draw.choice(_FLAWED_AGENTS) if draw.random() < 0.3 else scripted_agents.solver
    return agent(question, messages)
