"""How far each of several systems may be below the best of them, when the data do not say which the best is."""

import numpy as np

from bench_core.stats.grouped import Floats, Mask
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import paired_interval
from bench_core.stats.task_tables import TaskTables


def worst_losses(by_task: TaskTables, verdicts: Floats, measured: Mask, sequential: bool = False) -> Floats:
    """Return, for each measured system, an upper limit on how far its pass rate is below the best one's.

    With a chance of at least 95%, all the limits hold at once, so a system may be picked by looking at them. Each
    system is held against every other, since the one that leads on these tasks may not be the best. Only the
    comparisons with the true best can then mislead, and Bonferroni's correction is for that many.

    A verdict that is NaN counts as a failure for the system that is being bounded, and as a pass for its rival. A
    system that is not measured gets NaN.
    """
    size = len(measured)
    rivals, systems = np.nonzero(np.outer(measured, measured) & ~np.eye(size, dtype=bool))
    at_best, at_worst = (by_task.of(np.nan_to_num(verdicts, nan=unknown)) for unknown in (1.0, 0.0))
    # One end of an interval misses half as often as the whole. With up to three systems, this is the usual interval.
    alpha = min(ALPHA, 2 * ALPHA / max(int(measured.sum()) - 1, 1))
    low, _ = paired_interval(*by_task.changes(at_best, at_worst, rivals, systems), sequential, alpha)
    losses = np.where(measured, 0.0, np.nan)
    np.maximum.at(losses, systems, np.nan_to_num(-low, nan=1.0))  # Two that share no task may be any way apart.
    return losses
