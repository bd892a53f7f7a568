"""Reasoning: a final answer reached in steps."""

from bench_core.scoring.answers.cutoff import has_marked_answer
from bench_core.scoring.answers.kinds import check, reference_answer
from bench_core.scoring.answers.prompts import ask
from bench_core.scoring.base import Capability
from bench_core.scoring.reasoning.grader import score_reasoning

STEP_BY_STEP = "Work through this step by step. Finish with a line that starts with 'Final answer:'."

CAPABILITY = Capability(
    prompt=lambda task: ask(task, STEP_BY_STEP),
    score=lambda task, response, _context: score_reasoning(task, response.text),
    complete=has_marked_answer,
    prompt_version="1",
    scorer_version="1",
    needs_reference=True,
    check=check,
    reference_answer=reference_answer,
)
