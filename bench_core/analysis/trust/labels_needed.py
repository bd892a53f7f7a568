"""How many more labels a blind audit needs, as one sentence for the reviewer."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from bench_core.analysis.trust.audit import FEWEST_LABELS
from bench_core.analysis.wording import counted, listed


def labels_needed(estimates: pd.DataFrame, newer_labels: Mapping[str, int]) -> dict[str, int]:
    """Return how many more labels each system needs before its pass rate can be corrected.

    `estimates` is an `audit_estimate`, and `newer_labels` has how many labels each system has gained since. A system
    that has too few answers ever to be corrected is left out.
    """
    needed = {}
    for system in estimates[estimates["n"] >= FEWEST_LABELS].to_dict("records"):
        lacking = FEWEST_LABELS - system["audited"] - newer_labels.get(system["model_name"], 0)
        needed[system["model_name"]] = max(lacking, 1) if pd.isna(system["estimate"]) else 0
    return needed


def for_pass_rates(needed: Mapping[str, int], systems: int) -> str:
    """Put `labels_needed` into words, without a full stop. `systems` is how many are being audited."""
    if not needed:
        return f"A pass rate can be corrected only for a model that has at least {FEWEST_LABELS} graded answers"
    by_count: dict[int, list[str]] = defaultdict(list)
    for name, count in needed.items():
        by_count[count].append(name)
    if len(by_count) == 1:
        [(count, names)] = by_count.items()
        if len(names) in (1, systems):
            subject = names[0] if len(names) == 1 else "Each model"
            if count:
                return f"{subject} needs {counted(count, 'more label')} before its pass rate can be corrected"
            return f"{subject} has enough labels for its pass rate to be corrected"
    needs = [_need(names, count) for count, names in sorted(by_count.items(), reverse=True)]
    return f"For a corrected pass rate, {listed(needs, limit=len(needs))}"


def _need(names: list[str], count: int) -> str:
    labels = counted(count, "more label") if count else "no more labels"
    return f"{names[0]} needs {labels}" if len(names) == 1 else f"{listed(names)} each need {labels}"


def for_the_comparison(more_labels: int | None, unlabelled: int) -> str:
    """Say what would settle which of two systems is better, as a clause. `more_labels` is None once it is settled."""
    if more_labels is None:
        return "the comparison is settled, so you can stop"
    if not unlabelled:
        return "the two cannot be told apart, although every answer has a label"
    if more_labels >= unlabelled:
        return f"even labelling the remaining {counted(unlabelled, 'answer')} may not settle which is better"
    return f"about {counted(more_labels, 'more label')} in all should settle which is better"
