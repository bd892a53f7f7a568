"""Every model under every prompt: was it the prompt or the model that made the difference?"""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import Codes, Floats, codes, keep, means, outcomes, ratio, renumber
from bench_core.analysis.intervals import ALPHA
from bench_core.analysis.leaderboard import RANKING_INPUTS, informative_only
from bench_core.analysis.paired import paired_differences
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.wording import counted, points
from bench_core.schema import shown_name


@dataclass(frozen=True)
class PromptGrid:
    cells: pd.DataFrame
    """`base_model`, `prompt_name`, `model_name` and the figures of `pass_rates`, on the tasks that all were given."""
    effects: pd.DataFrame
    """The best prompt against each other, averaged over the models, and likewise the best model.

    Columns: `factor` (`prompt` or `model`), `best`, `other`, `n`, `difference`, `ci_low`, `ci_high`, `p_value`, and
    `clear`: significant after a correction for every pair of that factor, as the best was picked from among them.
    """
    cause: str
    """`prompt`, `model`, `both` or `neither`."""
    interaction: bool
    """Whether a prompt's effect clearly depends on the model."""
    sentence: str


def prompt_grid(frame: pd.DataFrame) -> PromptGrid | None:
    """None unless there are several prompts, and each pair of model and prompt is one system."""
    if len(frame["prompt_name"].cat.categories) < 2:
        return None
    rows = keep(frame.filter([*RANKING_INPUTS, "base_model", "prompt_name"]), frame["prompt_name"].notna().to_numpy())
    rows = informative_only(like_for_like(rows)[0])
    cells = pass_rates(rows, ["base_model", "prompt_name", "model_name"])
    if cells["prompt_name"].nunique() < 2 or cells.duplicated(["base_model", "prompt_name"]).any():
        return None
    models, prompts = (pd.Index(cells[name].unique()) for name in ("base_model", "prompt_name"))
    table, cluster = _by_task(rows, models, prompts)
    scripted = set(cells["base_model"][cells["scripted"]])
    shown = [shown_name(model, model in scripted) for model in models]
    parts = [_effects("prompt", table.swapaxes(0, 1), list(prompts), cluster), _effects("model", table, shown, cluster)]
    effects = pd.concat([part for part in parts if len(part)], ignore_index=True)
    clear = set(effects["factor"][effects["clear"]])
    cause = "both" if len(clear) == 2 else next(iter(clear), "neither")
    interaction = len(models) > 1 and _interacts(table, cluster)
    return PromptGrid(cells, effects, cause, interaction, _sentence(effects, cause, interaction, len(models)))


def _by_task(rows: pd.DataFrame, models: pd.Index, prompts: pd.Index) -> tuple[Floats, Codes]:
    """Mean verdicts as models by prompts by tasks, and each task's cluster."""
    task, distinct = renumber(*codes(rows["task_key"]))
    cluster = np.empty(len(distinct), dtype=np.intp)
    cluster[task] = codes(rows["cluster"])[0]
    cell = models.get_indexer(rows["base_model"]) * len(prompts) + prompts.get_indexer(rows["prompt_name"])
    shape = (len(models), len(prompts), len(distinct))
    return means(outcomes(rows), cell * len(distinct) + task, int(np.prod(shape))).reshape(shape), cluster


def _mean(values: Floats, axis: Any) -> Floats:
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def _tests(changes: Floats, cluster: Codes) -> pd.DataFrame:
    """One paired test for each row of changes by task."""
    group = np.repeat(np.arange(len(changes)), len(cluster))
    return paired_differences(changes.ravel(), group, len(changes), np.tile(cluster, len(changes)))


def _effects(factor: str, table: Floats, names: list[str], cluster: Codes) -> pd.DataFrame:
    """`table` has this factor first. A task counts once, however many levels the other factor has."""
    if len(names) < 2:
        return pd.DataFrame()
    best = int(np.nan_to_num(_mean(table - _mean(table, 0), (1, 2)), nan=-1).argmax())
    others = [place for place in range(len(names)) if place != best]
    tests = _tests(_mean(table[best] - table[others], 1), cluster)[["n", "difference", "ci_low", "ci_high", "p_value"]]
    named = pd.DataFrame({"factor": factor, "best": names[best], "other": [names[place] for place in others]})
    clear = (tests["p_value"] * comb(len(names), 2) < ALPHA) & (tests["difference"] > 0)
    return named.join(tests).assign(clear=clear).sort_values(["clear", "difference"], ascending=False)


def _interacts(table: Floats, cluster: Codes) -> bool:
    """Does any cell stand out from what its model and its prompt add up to, on the tasks that all cells scored?"""
    left = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean(axis=(0, 1))
    tests = _tests(left.reshape(-1, len(cluster)) / 2, cluster)
    return bool((tests["p_value"] * len(tests) < ALPHA).any())


def _sentence(effects: pd.DataFrame, cause: str, interaction: bool, models: int) -> str:
    opening = {
        "prompt": "The prompt made the difference.",
        "model": "The model made the difference.",
        "both": "Both the prompt and the model made a difference.",
        "neither": "Neither the prompt nor the model made a clear difference.",
    }[cause]
    if models == 1:
        opening = "The prompt made a difference." if cause == "prompt" else "The prompt made no clear difference."
    said = [opening]
    for row in effects.drop_duplicates("factor").to_dict("records"):
        if not row["n"]:
            said.append(f"No task was scored under two {row['factor']}s.")
            continue
        gap = f"{points(row['difference'])} points above {row['other']}"
        span = f"95% interval {points(row['ci_low'], '+')} to {points(row['ci_high'], '+')}"
        doubt = "" if row["clear"] else ", which could be chance"
        said.append(f"The {row['factor']} {row['best']} is {gap} on {counted(row['n'], 'task')} ({span}){doubt}.")
    return " ".join(said + ["How much a prompt helps depends on the model."] * interaction)
