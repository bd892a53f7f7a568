"""Which rows deserve a second look. Both queues are rows of the frame, with its index, most urgent first.

They are picked by score, so what is learnt from them corrects those rows alone. `audit` corrects the headline.
"""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import counts, group_codes, is_original, largest, numbers, outcomes
from bench_core.analysis.columns import ROW
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.thresholds import SECOND_OPINIONS, THRESHOLD_INPUTS, has_second_opinion, is_movable
from bench_core.stats.grouped import Floats, means, ratio


@reads(*ROW, *SECOND_OPINIONS, "status", "unsure", "review_priority")
def review_queue(frame: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Return up to `budget` scored rows, passes and fails alike, that no judge or reviewer has checked.

    The unsure ones come first. Models take turns, each giving its highest `review_priority`, and one that runs out
    leaves its turns to the others.
    """
    waiting = np.flatnonzero(~np.isnan(outcomes(frame)) & ~has_second_opinion(frame))
    model, models = group_codes(frame, ["model_name"])
    model, priority = model[waiting], np.nan_to_num(numbers(frame, "review_priority")[waiting])
    sure = ~frame["unsure"].to_numpy()[waiting]
    priority = np.where(sure, priority - 2, priority)  # This puts every sure row behind every unsure one.
    picks = []
    for code in range(models):
        model_rows = np.flatnonzero(model == code)
        picks.append(model_rows[largest(priority[model_rows], budget)])
    if not picks:
        return frame
    picked, turn = np.concatenate(picks), np.concatenate([np.arange(len(rows)) for rows in picks])
    order = np.lexsort((-priority[picked], turn, sure[picked]))  # The last key sorts first.
    return frame.iloc[waiting[picked[order[:budget]]]]


def is_close_call(frame: pd.DataFrame, band: float) -> np.ndarray:
    """Return a mask of the rows whose verdict a threshold can move, and whose score is within `band` of it."""
    distance = np.abs(numbers(frame, "score") - numbers(frame, "threshold"))
    return is_movable(frame) & is_original(frame) & (distance <= band + 1e-9)


@reads(*THRESHOLD_INPUTS, "variant")
def count_close_calls(frame: pd.DataFrame, band: float) -> int:
    return int(is_close_call(frame, band).sum())


@reads(*ROW, *THRESHOLD_INPUTS, "variant")
def close_calls(frame: pd.DataFrame, band: float, limit: int = 200) -> pd.DataFrame:
    """Return the close calls that matter most to the order of the models.

    For another threshold, apply `with_threshold` first. The added columns are `distance` (score minus threshold),
    `flips_to_tie` (how many flips like this one would bring the model level with its neighbour; NaN if there is none
    in that direction), and `effect`: closeness to the threshold, divided by one more than `flips_to_tie`.
    """
    verdicts = np.where(is_original(frame), outcomes(frame), np.nan)
    model, models = group_codes(frame, ["model_name"])
    rate, n = means(verdicts, model, models), counts(~np.isnan(verdicts), model, models)
    lead = rate[:, None] - rate
    np.fill_diagonal(lead, np.nan)

    close = np.flatnonzero(is_close_call(frame, band))
    model = model[close]
    flips = np.where(verdicts[close] == 1, _nearest(lead)[model], _nearest(-lead)[model]) * n[model]
    distance = (numbers(frame, "score") - numbers(frame, "threshold"))[close]
    closeness = np.maximum(1 - np.nan_to_num(ratio(np.abs(distance), band)), 0)
    # With no neighbour to reach, a row ranks as if every one of its model's rows had to flip.
    effect = closeness / (1 + np.where(np.isnan(flips), n[model], flips))
    top = largest(effect, limit)
    return frame.iloc[close[top]].assign(distance=distance[top], flips_to_tie=flips[top].round(1), effect=effect[top])


def _nearest(lead: Floats) -> Floats:
    """Return each model's smallest lead over another, or NaN if it leads none."""
    return np.fmin.reduce(np.where(lead >= 0, lead, np.nan), axis=1, initial=np.nan)
