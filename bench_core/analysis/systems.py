"""Make results from several runs fit to rank: one name per system, and the same tasks for each."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, counts, group_codes, groups, is_original, is_sequential, keep
from bench_core.analysis.unlike_grading import THRESHOLDS, UnlikeGrading, unlike_versions
from bench_core.analysis.wording import counted, listed
from bench_core.schema import CAPABILITY_LABELS
from bench_core.stats.grouped import Codes, Mask, renumber

LIKE_FOR_LIKE_INPUTS = [
    *("run_id", "model_name", "task_key", "capability", "variant"),
    *("scorer_version", "threshold", "stopping"),
]


def name_systems(frame: pd.DataFrame) -> pd.DataFrame:
    """Rename a model to "name (run)" in the runs where it met a task that it also met in another run.

    A model whose runs have no task in common stays one system. Rows keep their order and index.
    """
    run, _ = codes(frame["run_id"])
    if not len(run) or run.min() == run.max() or not _in_several_runs(*codes(frame["task_key"]), run).any():
        return frame
    attempt, attempts = group_codes(frame, ["model_name", "task_key"])
    repeated = _in_several_runs(attempt, attempts, run)
    if not repeated.any():
        return frame
    system, keys = groups(frame, ["model_name", "run_id"])
    ambiguous = counts(repeated[attempt], system, len(keys)) > 0
    names = pd.Categorical(keys["model_name"].mask(ambiguous, keys["model_name"] + " (" + keys["run_id"] + ")"))
    return frame.assign(model_name=names.take(system))


def _in_several_runs(group: Codes, size: int, run: Codes) -> Mask:
    """Return a mask of the groups whose rows come from more than one run."""
    # Each group keeps one of its runs. A row from any other run shows that it has several.
    some_run = np.empty(size, dtype=np.intp)
    some_run[group] = run
    found = np.zeros(size, dtype=bool)
    found[group[some_run[group] != run]] = True
    return found


def like_for_like(frame: pd.DataFrame, *, same_tasks: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows on which systems can be ranked across all capabilities, and notes on what was left out."""
    rows, task_notes = like_for_like_by_capability(frame, same_tasks=same_tasks)
    rows, capability_notes = shared_capabilities(rows, same_tasks=same_tasks)
    return rows, task_notes + capability_notes


def like_for_like_by_capability(frame: pd.DataFrame, *, same_tasks: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """Keep, within each capability, the tasks that all its systems were given, graded by one version and threshold.

    Return those rows, and notes on what was left out. Systems are named by `name_systems`, and robustness variants are
    dropped. An unscored row counts as given. If the systems have no task in common, the largest group that does is
    kept.

    In a run that drops beaten systems, each system has the start of one random order of tasks. It counts as having been
    given all that any of them was, unless `same_tasks` is set. The ranks test each pair on the tasks that the two
    share.
    """
    rows = name_systems(keep(frame, is_original(frame)))
    shared, notes = _shared_rows(rows, same_tasks)
    return keep(rows, shared), notes


def _shared_rows(rows: pd.DataFrame, same_tasks: bool) -> tuple[Mask, list[str]]:
    # An item is a task under one way of grading it.
    item, items = group_codes(rows, graded_alike(rows))
    systems = len(rows["model_name"].cat.categories) + 1
    capability, _ = codes(rows["capability"])
    given_system, given_item = _given(rows, item, items, same_tasks)
    item_capability = np.empty(items, dtype=np.intp)
    item_capability[item] = capability
    systems_per_item = np.bincount(given_item, minlength=items)
    names = rows["model_name"].cat.categories

    shared, notes = np.zeros(items, dtype=bool), []
    given_capability = item_capability[given_item]
    for code in np.unique(item_capability):
        in_capability = item_capability == code
        present = counts(given_capability == code, given_system, systems) > 0
        most_systems = systems_per_item[in_capability].max()
        common = in_capability & (systems_per_item == most_systems)
        ranked = present
        if most_systems < present.sum():
            common, ranked = _largest_group(common, given_system, given_item, systems)
        shared |= common
        if (in_capability & ~common).any():
            name = rows["capability"].cat.categories[code]
            label = CAPABILITY_LABELS.get(name, name)
            notes.append(_subset_note(label, rows[graded_alike(rows)], in_capability[item], int(common.sum())))
            if (present & ~ranked).any():
                unranked = listed(list(names[(present & ~ranked)[:-1]]))
                notes.append(f"{label}: not ranked, for lack of those tasks under that grading: {unranked}.")
    return shared[item], notes


def _given(rows: pd.DataFrame, item: Codes, items: int, same_tasks: bool) -> tuple[Codes, Codes]:
    """Return each distinct pair of a system and an item (a task or a capability) that it was given, as two arrays."""
    system, systems = codes(rows["model_name"])
    pairs = system * items + item
    if not same_tasks and is_sequential(rows):
        run = codes(rows["run_id"])[0]
        parts = [pairs]
        for stopping_run in np.unique(run[rows["stopping"].notna().to_numpy()]):
            in_run = run == stopping_run
            parts.append(np.add.outer(np.unique(system[in_run]) * items, np.unique(item[in_run])).ravel())
        pairs = np.concatenate(parts)
    return np.divmod(renumber(pairs, systems * items)[1], max(items, 1))


def graded_alike(rows: pd.DataFrame) -> list[str]:
    """Return the columns on which results must agree to be compared."""
    columns = ["task_key", "scorer_version"]
    # Grouping by a float is slow, so the threshold is left out where it does not vary.
    if rows["threshold"].min() != rows["threshold"].max():
        columns.append("threshold")
    return columns


def shared_capabilities(rows: pd.DataFrame, *, same_tasks: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """Narrow the result of `like_for_like_by_capability` to systems and capabilities that fill a whole table.

    Of the sets of capabilities that some system has, the one that keeps most rows wins, and a comparison of several
    systems beats a single one.
    """
    system, systems = codes(rows["model_name"])
    capability, width = codes(rows["capability"])
    sizes = np.bincount(system * width + capability, minlength=systems * width).reshape(systems, width)
    has_capability = sizes > 0
    if is_sequential(rows):
        has_capability[_given(rows, capability, width, same_tasks)] = True
    present = has_capability.any(axis=1)
    options = np.unique(has_capability[present], axis=0)
    if len(options) <= 1:
        return rows, []

    def systems_with(wanted: Mask) -> Mask:
        return np.asarray(has_capability[:, wanted].all(axis=1))

    def merit(wanted: Mask) -> tuple[bool, int]:
        kept = systems_with(wanted)
        return bool(kept.sum() > 1), sizes[kept][:, wanted].sum()

    chosen = max(options, key=merit)
    labels = [CAPABILITY_LABELS.get(name, name) for name in rows["capability"].cat.categories[chosen[:-1]]]
    note = f"Overall figures cover {listed(labels, limit=len(labels))}, as not every system was given every capability."
    if unranked := list(rows["model_name"].cat.categories[(present & ~systems_with(chosen))[:-1]]):
        note += f" Not ranked overall: {listed(unranked)}."
    return rows[systems_with(chosen)[system] & chosen[capability]], [note]


def _largest_group(candidates: Mask, given_system: Codes, given_item: Codes, systems: int) -> tuple[Mask, Mask]:
    """Return the largest set of candidate items that were given to the very same systems, and those systems."""
    # A sum of random 64-bit hashes tells sets of systems apart without building a set per task.
    hashes = np.random.default_rng(0).integers(2**63, size=systems, dtype=np.uint64)
    signature = np.zeros(len(candidates), dtype=np.uint64)
    np.add.at(signature, given_item, hashes[given_system])
    signatures, sizes = np.unique(signature[candidates], return_counts=True)
    common = candidates & (signature == signatures[sizes.argmax()])
    return common, counts(common[given_item], given_system, systems) > 0


def _subset_note(label: str, rows: pd.DataFrame, in_capability: Mask, shared: int) -> str:
    left_out = rows["task_key"][in_capability].nunique() - shared
    note = f"{label}: ranked on {counted(shared, 'shared task')}"
    note += f"; {left_out:,} that not every system shares left out." if left_out else "."
    if unlike := _unlike_grading(rows.filter(["task_key", "scorer_version", "threshold"])[in_capability]):
        return f"{note} The results were graded with different {unlike.setting}. {unlike.fix}"
    return note


def _unlike_grading(rows: pd.DataFrame) -> UnlikeGrading | None:
    """Return what differs between two results of one task. Different tasks may well have different checks."""
    for column in ("scorer_version", "threshold"):
        if column not in rows or rows[column].nunique() < 2:
            continue
        ways = rows[["task_key", column]].drop_duplicates()
        repeated = ways["task_key"][ways["task_key"].duplicated()]
        if len(repeated):
            first, second = ways[column][ways["task_key"] == repeated.iloc[0]].iloc[:2]
            return THRESHOLDS if column == "threshold" else unlike_versions(first, second)
    return None
