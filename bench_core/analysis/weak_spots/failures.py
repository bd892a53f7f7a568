"""Why rows did not pass: one kind per row, and a ledger per model."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, distinct_counts, groups, is_original, keep, outcomes, with_trait
from bench_core.analysis.columns import VERDICT
from bench_core.analysis.flags import flag_sets, has_flag
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import FAULTS
from bench_core.stats.grouped import Mask, renumber

CAUSE = "cause:"
FEWEST_AGREEING_MODELS = 3
"""Two models that are both wrong on a yes/no question always agree, so two prove nothing."""
FAILURE_INPUTS = [
    *VERDICT,
    "flags",
    "answer",
    "capability",
    "by_checks",
    "expected_label",
    "task_key",
    "base_model",
    "review_passed",
]
"""The columns that `failure_kinds` reads."""

_REFUSALS = ("refusal", "non_answer")
_FORMAT_MISSES = ("format_miss", "empty_output")


def failure_kinds(frame: pd.DataFrame) -> pd.Series:
    """Return each row's kind of failure, which is missing for a pass.

    The first of these that applies wins: `truncated`, `provider_error`, `judge_error`; `suspect_reference`; a
    `cause:<name>` flag; `refusal`; `format_miss`; `wrong`. Pass every model's rows, since a suspect reference is seen
    only across models.
    """
    by_flags = [kind_of_failure(flags) for flags in flag_sets(frame)]
    causes = sorted({kind for kind in by_flags if kind.startswith(CAUSE)})
    kinds = ["wrong", "format_miss", "refusal", *causes, "suspect_reference", *FAULTS]
    code = np.array([kinds.index(kind) for kind in by_flags]).take(frame["flags"].array.codes)
    code = np.where(outcomes(frame) == 0, code, -1)
    code[suspect_references(frame)] = kinds.index("suspect_reference")
    for fault in FAULTS:
        code[(frame["status"] == fault).to_numpy()] = kinds.index(fault)
    return pd.Series(pd.Categorical.from_codes(code, kinds), index=frame.index, name="kind")


@reads(*FAILURE_INPUTS, "model_name", "unsure", stored=True)
def failure_ledger(frame: pd.DataFrame) -> pd.DataFrame:
    """Count each model's failures by kind: `model_name`, `kind`, `rows`, the model's `total` rows, and `share`.

    `unsure` counts those of the `rows` whose verdict is a guess that nobody has settled.
    """
    is_unsure = (outcomes(frame) == 0) & frame["unsure"].to_numpy()
    rows = keep(frame[["model_name"]].assign(kind=failure_kinds(frame), unsure=is_unsure), is_original(frame))
    group, table = groups(rows, ["model_name", "kind"])
    table["rows"] = np.bincount(group, minlength=len(table))
    table["unsure"] = np.bincount(group[rows["unsure"].to_numpy()], minlength=len(table))
    table["total"] = table.groupby("model_name")["rows"].transform("sum")
    return table.assign(share=table["rows"] / table["total"]).dropna(subset="kind").reset_index(drop=True)


@reads(*FAILURE_INPUTS, "response_id", stored=True)
def suspect_responses(frame: pd.DataFrame) -> list[int]:
    """Return the response ids of the rows of `suspect_references`."""
    return list(frame["response_id"][suspect_references(frame)].tolist())


def suspect_references(frame: pd.DataFrame) -> Mask:
    """Return a mask of the failed rows whose answer was also given by most of the models scored on their task.

    A reviewer's verdict clears the suspicion.
    """
    verdicts = outcomes(frame)
    answer, answers = codes(frame["answer"])
    voting = (verdicts == 0) & (answer < answers - 1) & (frame["answer"] != "").to_numpy()
    voting &= ~has_flag(frame, *_REFUSALS, *_FORMAT_MISSES) & with_trait(frame, "votes")
    # Under several checks an answer may be right, and another check the cause.
    voting &= ~frame["by_checks"].to_numpy() | ("expected_label" in frame)
    task, tasks = codes(frame["task_key"])
    model, models = codes(frame["base_model"])  # Under other prompts, one model has no more votes.
    scored = ~np.isnan(verdicts)
    models_per_task = distinct_counts(model[scored], models, task[scored], tasks)

    choice, keys = renumber(task[voting] * answers + answer[voting], tasks * answers)
    votes = distinct_counts(model[voting], models, choice, len(keys))
    suspect = np.zeros(len(frame), dtype=bool)
    has_majority = (votes >= FEWEST_AGREEING_MODELS) & (2 * votes > models_per_task[keys // answers])
    suspect[voting] = has_majority[choice]
    return suspect & frame["review_passed"].isna().to_numpy()


def kind_of_failure(flags: list[str]) -> str:
    """Return the kind of failure that a failed row's flags show."""
    if causes := [flag for flag in flags if flag.startswith(CAUSE)]:
        return causes[0]
    if not set(flags).isdisjoint(_REFUSALS):
        return "refusal"
    return "wrong" if set(flags).isdisjoint(_FORMAT_MISSES) else "format_miss"
