"""Every model under every prompt: was it the prompt or the model that made the difference?"""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_original, is_sequential, keep, numbers
from bench_core.analysis.compare.sentences import standing
from bench_core.analysis.compare.verdict import COMPARED, compare
from bench_core.analysis.ranking.leaderboard import RANKING_INPUTS
from bench_core.analysis.reading import reads
from bench_core.analysis.standing import counted_both_ways
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.analysis.wording import counted, points
from bench_core.schema import shown_name
from bench_core.stats.bias import Bias, PairedBias
from bench_core.stats.grouped import Codes, Floats, means, ratio, renumber
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import paired_differences

_PARTIAL_RUN = "That is on the tasks that every system had before any was dropped. Resume the run for all of them."


@dataclass(frozen=True)
class PromptGrid:
    """A two-factor analysis of pass rates, with the model and the prompt as its factors."""

    cells: pd.DataFrame
    """`base_model`, `prompt_name`, `model_name` and the figures of `pass_rates`, on the tasks that all were given."""
    effects: pd.DataFrame
    """The main effects: the best prompt against each other prompt, averaged over the models, and likewise for models.

    Columns: `factor` (`prompt` or `model`), `best`, `other`, `n`, `difference`, `ci_low`, `ci_high`, `p_value`, and
    `clear`: significant after Bonferroni's correction for every pair of that factor, as the best was picked from them.
    """
    cause: str
    """`prompt`, `model`, `both` or `neither`."""
    interaction: bool
    """Whether a prompt's effect clearly depends on the model."""
    sentence: str
    provisional: bool = False
    """The grader's own error, or unscored rows, could undo what the sentence says."""


@reads(*RANKING_INPUTS, *COMPARED, "base_model", "prompt_name", stored=True)
def prompt_grid(frame: pd.DataFrame) -> PromptGrid | None:
    """Test the effects of prompt and model. Return None unless there are several prompts, and one system per cell."""
    if len(frame["prompt_name"].cat.categories) < 2:
        return None
    rows = keep(frame, frame["prompt_name"].notna().to_numpy())
    original_rows = int(is_original(rows).sum())
    rows, _ = like_for_like(rows, same_tasks=True)
    cells = pass_rates(rows, ["base_model", "prompt_name", "model_name"])
    if cells["prompt_name"].nunique() < 2 or cells.duplicated(["base_model", "prompt_name"]).any():
        return None
    models, prompts = (pd.Index(cells[name].unique()) for name in ("base_model", "prompt_name"))
    countings = counted_both_ways(rows)
    arrays, cluster = _by_task(rows, [*countings, *row_bias(rows), numbers(rows, "output_mark")], models, prompts)
    tables, errors = arrays[: len(countings)], arrays[len(countings) :]
    scripted = set(cells["base_model"][cells["scripted"]])
    shown = [shown_name(model, model in scripted) for model in models]
    sequential = is_sequential(rows)
    by_prompt = [table.swapaxes(0, 1) for table in tables]
    errors_by_prompt = [table.swapaxes(0, 1) for table in errors]
    parts = [
        _effects("prompt", by_prompt, errors_by_prompt, list(prompts), cluster, sequential),
        _effects("model", tables, errors, shown, cluster, sequential),
    ]
    effects = pd.concat([part for part in parts if len(part)], ignore_index=True)
    clear = set(effects["factor"][effects["clear"]])
    cause = "both" if len(clear) == 2 else next(iter(clear), "neither")
    interaction = len(models) > 1 and all(_interacts(table, cluster, sequential) for table in tables)
    caveat = _caveat(rows, effects, dict(zip(shown, models, strict=True)))
    sentence = _sentence(effects, cause, interaction, len(models))
    if sequential and len(rows) < original_rows:
        sentence += f" {_PARTIAL_RUN}"
    if caveat:
        sentence += f" {caveat}"
    return PromptGrid(cells, effects, cause, interaction, sentence, caveat is not None)


def _caveat(rows: pd.DataFrame, effects: pd.DataFrame, models: dict[str, str]) -> str | None:
    """Return why an effect that the sentence gives is provisional, or None. `models` maps shown names to real ones."""
    for effect in effects.drop_duplicates("factor").to_dict("records"):
        column, other, best = "prompt_name", effect["other"], effect["best"]
        if effect["factor"] == "model":
            column, other, best = "base_model", models[other], models[best]
        if caveat := compare(rows[rows[column] == other], rows[rows[column] == best]).caveat:
            return caveat
    return None


def _by_task(
    rows: pd.DataFrame, columns: list[Floats], models: pd.Index, prompts: pd.Index
) -> tuple[list[Floats], Codes]:
    """Return an array of means (models × prompts × tasks) for each of the columns, and each task's cluster."""
    task, distinct = renumber(*codes(rows["task_key"]))
    cluster = np.empty(len(distinct), dtype=np.intp)
    cluster[task] = codes(rows["cluster"])[0]
    cell = models.get_indexer(rows["base_model"]) * len(prompts) + prompts.get_indexer(rows["prompt_name"])
    shape = (len(models), len(prompts), len(distinct))
    position, size = cell * len(distinct) + task, int(np.prod(shape))
    return [means(values, position, size).reshape(shape) for values in columns], cluster


def _mean(values: Floats, axis: Any) -> Floats:
    """Return the mean of the known values. Unlike `np.nanmean`, it does not warn where there is none."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def _tests(changes: Floats, cluster: Codes, sequential: bool, bias: PairedBias | None = None) -> pd.DataFrame:
    """Run one paired test for each row of a matrix of changes, whose columns are the tasks."""
    group = np.repeat(np.arange(len(changes)), len(cluster))
    return paired_differences(changes.ravel(), group, len(changes), np.tile(cluster, len(changes)), sequential, bias)


def _effects(
    factor: str, tables: list[Floats], errors: list[Floats], names: list[str], cluster: Codes, sequential: bool
) -> pd.DataFrame:
    """Test the best level of the factor against each other level. The factor is the first axis of each table.

    A task counts once, however many levels the other factor has. An effect must be clear under every way of counting.
    """
    if len(names) < 2:
        return pd.DataFrame()
    strict = tables[-1]  # Here truncated outputs count as failures.
    best = int(np.nan_to_num(_mean(strict - _mean(strict, 0), (1, 2)), nan=-1).argmax())
    others = [level for level in range(len(names)) if level != best]
    under, over, output = errors
    # Where two cells gave the same output, the grader errs alike on both, and it cancels.
    differs = (output[best] != output[others]) | (tables[0][best] != tables[0][others])

    def bias_of(levels: Any) -> Bias:
        return Bias(*(np.nan_to_num(_mean(side[levels] * differs, 1)).ravel() for side in (under, over)))

    bias = bias_of(others), bias_of(best)
    tests = [_tests(_mean(table[best] - table[others], 1), cluster, sequential, bias) for table in tables]
    pairs = comb(len(names), 2)
    clear = np.all([(test["p_value"] * pairs < ALPHA) & (test["difference"] > 0) for test in tests], axis=0)
    effects = pd.DataFrame({"factor": factor, "best": names[best], "other": [names[level] for level in others]})
    effects = effects.join(tests[0][["n", "difference", "ci_low", "ci_high", "p_value"]])
    return effects.assign(clear=clear).sort_values(["clear", "difference"], ascending=False)


def _interacts(table: Floats, cluster: Codes, sequential: bool) -> bool:
    """Tell whether any cell departs from the sum of its two main effects, after Bonferroni's correction.

    Only the tasks that all cells scored take part.
    """
    residuals = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean(axis=(0, 1))
    # Halved, the residuals lie between -1 and 1, as the changes of a paired test must.
    tests = _tests(residuals.reshape(-1, len(cluster)) / 2, cluster, sequential)
    return bool((tests["p_value"] * len(tests) < ALPHA).any())


def _sentence(effects: pd.DataFrame, cause: str, interaction: bool, models: int) -> str:
    opening = {
        "prompt": "The prompt made the difference.",
        "model": "The model made the difference.",
        "both": "Both the prompt and the model made a difference.",
        "neither": "These results cannot tell which prompt or which model is best overall.",
    }[cause]
    if models == 1:
        is_clear = cause == "prompt"
        opening = "The prompt made a difference." if is_clear else "These results cannot tell which prompt is best."
    sentences = [opening]
    for row in effects.drop_duplicates("factor").to_dict("records"):
        if not row["n"]:
            sentences.append(f"No task was scored under two {row['factor']}s.")
            continue
        interval = f"95% interval {points(row['ci_low'], '+')} to {points(row['ci_high'], '+')} points"
        gap = f"{standing(row['difference'])} “{row['other']}”"
        effect = f"The {row['factor']} “{row['best']}” is {gap} on {counted(row['n'], 'shared task')} ({interval})"
        sentences.append(f"{effect}." if row["clear"] else f"{effect}, which does not settle it.")
    if interaction:
        sentences.append("How much a prompt helps depends on the model.")
    return " ".join(sentences)
