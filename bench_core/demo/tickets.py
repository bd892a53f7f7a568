"""The demo of prompts, checks and pairs: a real model's recorded answers, and a scripted judge."""

import json
import re
from pathlib import Path

from bench_core.config.load import load_config
from bench_core.config.pairwise import PairwiseConfig
from bench_core.config.paths import bundled
from bench_core.review.pairs import judge_pairs
from bench_core.runs.plan.plan import Plan
from bench_core.runs.recorded import register_outputs
from bench_core.store.database import Store
from bench_core.store.tables import Run
from bench_core.tasks import read_outputs, read_tasks

RUN_ID = "demo-tickets"
NOTES = "Demo: a real model's recorded answers under two prompts and two checks. The judge of the pairs is scripted."
_ANSWERS = re.compile(r"<<<BEGIN answer [AB] \w+>>>\n(.*?)\n<<<END answer", re.DOTALL)


def begin(store: Store, run_id: str, notes: str) -> tuple[Run, Plan]:
    config = load_config(bundled("configs/demo_tickets.yaml"), run_id=run_id, notes=notes, models=[])
    config = config.model_copy(update={"judge_model": config.judge_model})  # The demo never calls the default judge.
    folder = bundled("datasets/demo/tickets")
    outputs = read_outputs(folder / "answers.jsonl", tasks=read_tasks(folder / "tasks.csv"))
    return register_outputs(store, [(Path("tickets"), outputs)], config, "grade")


def prefers_the_shorter(prompt: str) -> str:
    first, second = (len(answer.split()) for answer in _ANSWERS.findall(prompt))
    winner = "tie" if first == second else "A" if first < second else "B"
    return json.dumps({"reason": f"A has {first} words and B has {second}.", "winner": winner})


def compare_in_pairs(store: Store, run_id: str) -> None:
    judge = {"name": "Word counter", "provider": "python", "model": f"{__name__}:prefers_the_shorter", "scripted": True}
    judge_pairs(store, run_id, PairwiseConfig(criterion="It is brief."), {"judge_model": judge})
