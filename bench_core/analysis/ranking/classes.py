"""A label check's answers as a classifier's: the confusion matrix, precision and recall by class, and macro-F1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_original, is_scored, is_sequential
from bench_core.analysis.reading import reads
from bench_core.schema import NO_LABEL, SEVERAL_LABELS
from bench_core.stats.grouped import Codes, Floats, ratio, renumber, totals
from bench_core.stats.intervals import as_if_watched, rate_intervals, wilson

_NOT_CLASSES = [NO_LABEL, SEVERAL_LABELS]


@dataclass(frozen=True)
class Classification:
    """The classification metrics of one system's scored replies.

    A reply that names no label, or several, is a false negative of its expected class, and a false positive of none.
    """

    n: int
    macro_f1: float
    """The mean F1 of the classes that were expected or given."""
    ci_low: float
    ci_high: float
    no_label: int
    several_labels: int
    matrix: pd.DataFrame
    """The confusion matrix, with the expected classes down and the given ones across.

    The last two columns count the replies with no label and with several.
    """
    classes: pd.DataFrame
    """Each class's `label`, `expected` and `given` counts, `f1`, and `precision` and `recall` with their intervals."""

    @property
    def cells(self) -> pd.DataFrame:
        """Return `expected`, `given` and `rows` for each cell of the matrix that is not empty, the fullest first."""
        counts = self.matrix.to_numpy()
        down, across = np.nonzero(counts)
        table = {
            "expected": self.matrix.index[down],
            "given": self.matrix.columns[across],
            "rows": counts[down, across],
        }
        return pd.DataFrame(table).sort_values("rows", ascending=False, kind="stable", ignore_index=True)


def labelled_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that a label check sorted into classes. The rows of any other type of check give none."""
    return rows[is_scored(rows) & is_original(rows) & rows["expected_label"].notna().to_numpy()]


@reads("status", "variant", "expected_label", "answer", "cluster", "stopping")
def classification(rows: pd.DataFrame) -> Classification | None:
    """Return the metrics of one system's rows under one check, or None if no row was sorted into classes."""
    rows = labelled_rows(rows)
    if rows.empty:
        return None
    from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

    labels = sorted({*rows["expected_label"].unique(), *rows["answer"].unique()} - set(_NOT_CLASSES))
    columns, classes = pd.Index([*labels, *_NOT_CLASSES]), np.arange(len(labels))
    expected, given = columns.get_indexer(rows["expected_label"]), columns.get_indexer(rows["answer"])
    counts = confusion_matrix(expected, given, labels=np.arange(len(columns)))[classes]
    precision, recall, f1, support = precision_recall_fscore_support(expected, given, labels=classes, zero_division=0)
    table = pd.DataFrame({"label": labels, "expected": support, "given": counts.sum(axis=0)[classes]})
    cluster, correct = codes(rows["cluster"])[0], (expected == given).astype(float)
    for name, rate, group in (("precision", precision, given), ("recall", recall, expected)):
        intervals = rate_intervals(correct, group, len(columns), cluster, is_sequential(rows)).iloc[classes]
        table = table.assign(**{name: rate, f"{name}_low": intervals["ci_low"], f"{name}_high": intervals["ci_high"]})
    no_label, several_labels = counts[:, len(labels) :].sum(axis=0)
    low, high = _macro_interval(expected, given, cluster, f1, is_sequential(rows))
    return Classification(
        n=len(rows),
        macro_f1=float(f1.mean()),
        ci_low=low,
        ci_high=high,
        no_label=int(no_label),
        several_labels=int(several_labels),
        matrix=pd.DataFrame(counts, index=labels, columns=columns),
        classes=table.assign(f1=f1),
    )


def _macro_interval(expected: Codes, given: Codes, cluster: Codes, f1: Floats, sequential: bool) -> tuple[float, float]:
    """Return Wilson's interval for macro-F1, on the sample size at which a plain rate would be as uncertain.

    That size is the least of three estimates: the jackknife's; one from the sizes of the classes, since a class whose
    few rows all agree seems to have no variance; and the effective sample size of the accuracy. With few rows a class,
    macro-F1 is biased low, so the interval also covers the one around the jackknife's bias-corrected figure.
    """
    size, macro_f1, correct = len(f1), f1.mean(), (expected == given).astype(float)
    cluster, distinct = renumber(cluster, int(cluster.max()) + 1)
    # A row mentions its expected class and its given one. A class's F1 is the share of its mentions that are correct.
    gives_class = given < size
    mention_cluster = np.concatenate([cluster, cluster[gives_class]])
    mention_class = np.concatenate([expected, given[gives_class]])
    is_hit = np.concatenate([correct, correct[gives_class]])
    hits, mentions = totals(is_hit, mention_class, size), totals(None, mention_class, size)

    # The jackknife leaves out one cluster at a time, which changes only the F1 of the classes that it mentions.
    cell, keys = renumber(mention_cluster * size + mention_class, len(distinct) * size)
    cell_cluster, cell_class = np.divmod(keys, size)
    f1_without = ratio(
        hits[cell_class] - totals(is_hit, cell, len(keys)), mentions[cell_class] - totals(None, cell, len(keys))
    )
    classes_left = size - totals(np.isnan(f1_without), cell_cluster, len(distinct))
    sum_without = f1.sum() + totals(np.nan_to_num(f1_without) - f1[cell_class], cell_cluster, len(distinct))
    shifts = np.nan_to_num(ratio(sum_without, classes_left) - macro_f1)
    bias_corrected = np.clip(macro_f1 - (len(shifts) - 1) * shifts.mean(), 0, 1)

    by_jackknife = ratio(macro_f1 * (1 - macro_f1), len(shifts) * shifts.var())
    by_accuracy = rate_intervals(correct, np.zeros_like(cluster), 1, cluster)["effective_n"].item()
    by_class_sizes = size**2 / (2 / np.maximum(mentions, 2)).sum() * by_accuracy / len(correct)
    effective = np.nanmin([by_jackknife or np.nan, by_class_sizes, by_accuracy])
    low, high = wilson([macro_f1, bias_corrected], as_if_watched(effective) if sequential else effective)
    return float(low.min()), float(high.max())
