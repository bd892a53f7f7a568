import numpy as np
import pytest

from bench_core.analysis.ranking.prompt_grid import prompt_grid
from tests.frames import results, stack


def grid(rates, seed=0, tasks=300):
    """`rates[model][prompt]`, on tasks that differ in how hard they are."""
    draw = np.random.default_rng(seed)
    ease = draw.uniform(-0.2, 0.2, tasks)
    return stack(
        *(
            results(draw.random(tasks) < rate + ease, model_name=f"m{m}+p{p}", base_model=f"m{m}", prompt_name=f"p{p}")
            for m, own in enumerate(rates)
            for p, rate in enumerate(own)
        )
    )


@pytest.mark.parametrize(
    ("rates", "cause", "interaction", "words"),
    [
        ([[0.4, 0.4, 0.7], [0.4, 0.4, 0.7]], "prompt", False, "The prompt made the difference. The prompt “p2” is"),
        ([[0.4, 0.4], [0.7, 0.7]], "model", False, "The model “m1” is"),
        ([[0.3, 0.5], [0.5, 0.7]], "both", False, "Both"),
        ([[0.5, 0.5], [0.5, 0.5]], "neither", False, "does not settle it"),
        ([[0.3, 0.7], [0.7, 0.3]], "neither", True, "depends on the model"),
        ([[0.3, 0.7]], "prompt", False, "The prompt made a difference."),
    ],
)
def test_it_says_what_made_the_difference(rates, cause, interaction, words):
    found = prompt_grid(grid(rates))
    assert (found.cause, found.interaction, len(found.cells)) == (cause, interaction, np.size(rates))
    assert words in found.sentence


def test_an_effect_is_the_mean_gap_between_the_cells():
    found = prompt_grid(grid([[0.3, 0.5], [0.5, 0.7]]))
    by_prompt = found.cells.groupby("prompt_name")["pass_rate"].mean()
    assert found.effects["difference"][0] == pytest.approx(by_prompt["p1"] - by_prompt["p0"])


@pytest.mark.simulation
def test_equal_prompts_are_seldom_told_apart_beside_unequal_models():
    found = [prompt_grid(grid([[0.3] * 3, [0.6] * 3], seed, 100)) for seed in range(60)]
    assert sum(each.cause != "model" for each in found) <= 3 and sum(each.interaction for each in found) <= 3


def test_there_is_no_grid_without_prompts_and_no_claim_without_scores():
    assert prompt_grid(results([1, 0])) is None
    rows = grid([[0.5, 0.5]], tasks=5)
    assert "No task was scored" in prompt_grid(rows.assign(status=rows["status"].where(rows.index < 5))).sentence
