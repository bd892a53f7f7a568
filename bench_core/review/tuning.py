"""Hold a criterion's versions against people's labels: which of them agrees best, and where each parts from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, originals
from bench_core.analysis.columns import KEY
from bench_core.analysis.compare.pairing import overall_change
from bench_core.analysis.trust.judge_quality import JudgeQuality, judge_quality
from bench_core.analysis.wording import counted, p_text, points
from bench_core.checks.criteria import criteria
from bench_core.errors import InputError
from bench_core.query.frames import frame
from bench_core.review.criteria import rating_under, try_criterion, versions
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.stored import stored_config
from bench_core.schema import Verdict
from bench_core.schema.run_spec import CriterionVersion
from bench_core.schema.verdicts import standard_of
from bench_core.stats.grouped import Floats
from bench_core.store.database import Store
from bench_core.store.results import Record, load_records, reviewed_results
from bench_core.store.runs import get_run, run_tasks
from bench_core.store.tables import Run


@dataclass(frozen=True)
class Labelled:
    """The rows that people have labelled for a criterion."""

    records: list[Record]
    labels: Floats
    cluster: np.ndarray
    under_another_wording: int
    """How many of the labels were given under another wording. They measure each version, and overrule no row."""


@dataclass(frozen=True)
class Rated:
    """One version's ratings of the labelled rows."""

    number: int
    version: CriterionVersion
    in_use: bool
    verdicts: Floats
    reasons: list[str]
    is_example: np.ndarray
    quality: JudgeQuality
    """Its agreement on the rows that none of its examples came from."""


@dataclass(frozen=True)
class Tuning:
    labelled: Labelled
    versions: list[Rated]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"version": each.number, "in_use": each.in_use, "check": each.version.check, "judge": each.version.judge}
            | vars(each.quality)
            for each in self.versions
        )

    def latest(self) -> str | None:
        """Compare the newest version with the one before it."""
        return self.against(self.versions[-2], self.versions[-1]) if len(self.versions) > 1 else None

    def against(self, first: Rated, second: Rated) -> str:
        """Give the paired test of two versions' agreement, on the labels that no example of either came from."""
        fair = np.where(first.is_example | second.is_example, np.nan, self.labelled.labels)
        first_agrees, second_agrees = (1 - np.abs(each.verdicts - fair) for each in (first, second))
        test = overall_change(first_agrees, second_agrees, self.labelled.cluster).iloc[0]
        if not test["n"]:
            return f"Versions {first.number} and {second.number} have rated no label in common."
        relations = {"better": "agrees more often than", "worse": "agrees less often than"}
        relation = relations.get(test["verdict"], "cannot be told from")
        return (
            f"Version {second.number} {relation} version {first.number}: {points(test['difference'], '+')} points on "
            f"{counted(test['n'], 'label')} that no example came from (95% interval {points(test['ci_low'], '+')} to "
            f"{points(test['ci_high'], '+')}, {p_text(test['p_value'])})."
        )


def labelled_rows(store: Store, run: Run, name: str) -> Labelled:
    """Return the rows with a label on any wording of this criterion, or with one that came with their output."""
    rows = originals(frame(store, [run.run_id], name))
    rows = rows[~rows["status"].isin(["provider_error", "truncated"])]
    uses_file_labels = rows["label"].notna().any() and _file_labels_are_about(store, run, name)
    reviewed = {graded.response_id for graded in reviewed_results(store, [run.run_id])}
    rows = rows[rows["response_id"].isin(reviewed) | (rows["label"].notna() & rows["decides"] & uses_file_labels)]

    wordings = [version.check for version in versions(run, name)]
    records, labels, lapsed = [], [], 0
    for record in load_records(store, rows[KEY].itertuples(index=False, name=None)):
        standards = {standard_of(record.task, wording) for wording in wordings}
        earlier = [label for label in record.labels if label.check == name and label.standard in standards]
        label = record.standing.checks[name].review_passed
        if label is None and earlier:
            label, lapsed = earlier[-1].passed, lapsed + 1
        if label is None and uses_file_labels and record.result.deciding_check == name:
            label = record.label
        if label is not None:
            records.append(record)
            labels.append(label)
    clusters = rows["cluster"][rows["response_id"].isin({record.response_id for record in records})]
    return Labelled(records, np.array(labels, dtype=float), codes(clusters)[0], lapsed)


def _file_labels_are_about(store: Store, run: Run, name: str) -> bool:
    """Tell whether the labels that came with the run's recorded outputs are about this criterion.

    They are about the checks that the run was first graded by. If it had no checks and no references, they are taken to
    be about any criterion.
    """
    first_settings = run.spec.earlier_scorings[0].settings if run.spec.earlier_scorings else run.config
    if first_settings.get("checks"):
        return name in criteria(first_settings)
    return not any(task.accepted for _, task in run_tasks(store, run.run_id))


def tuning(store: Store, run_id: str, name: str) -> Tuning:
    with store.snapshot() as still:
        run = get_run(still, run_id)
        labelled = labelled_rows(still, run, name)
    in_use = criteria(run.config)[name].fingerprint
    return Tuning(
        labelled,
        [
            _rated(number, version, version.fingerprint == in_use, labelled)
            for number, version in enumerate(versions(run, name), 1)
        ],
    )


def _rated(number: int, version: CriterionVersion, in_use: bool, labelled: Labelled) -> Rated:
    ratings: list[Verdict | None] = [
        record.result.checks[version.name] if in_use else rating_under(version, record) for record in labelled.records
    ]
    verdicts = np.array([rating.passed if rating else None for rating in ratings], dtype=float)
    examples = {" ".join(str(example["output"]).split()) for example in version.check.get("examples", [])}
    is_example = np.array(
        [" ".join(record.response.text.split()) in examples for record in labelled.records], dtype=bool
    )
    quality = judge_quality(verdicts, np.where(is_example, np.nan, labelled.labels), labelled.cluster)
    reasons = [rating.reason if rating else "" for rating in ratings]
    return Rated(number, version, in_use, verdicts, reasons, is_example, quality)


def criteria_to_tune(run: Run, changes: Mapping[str, Any], only: str | None) -> list[str]:
    """Return the criteria that the changed config has, or the one that is named. The run must have them already."""
    stated = criteria(stored_config(run, changes).model_dump(mode="json"))
    names = [name for name in stated if only in (None, name)]
    missing = [name for name in names if name not in criteria(run.config)]
    if names and not missing:
        return names
    which = f" {missing[0] if missing else only!r}" if missing or only else ""
    raise InputError(
        f"run '{run.run_id}' has no criterion{which}. "
        "Give it one first: capbench rescore RUN --config FILE, with a rubric check and a judge_model."
    )


def try_on_labels(
    store: Store, run_id: str, changes: Mapping[str, Any], only: str | None = None, watcher: Watcher = UNWATCHED
) -> None:
    """Rate the labelled rows by the versions of the criteria that these changes to the run's settings make."""
    run = get_run(store, run_id)
    config = stored_config(run, changes)
    stated, in_use = criteria(config.model_dump(mode="json")), criteria(run.config)
    for name in criteria_to_tune(run, changes, only):
        records = labelled_rows(store, run, name).records
        if not records:
            raise InputError(
                f"nobody has labelled '{name}' yet. Use the Review page, or: capbench review export --check."
            )
        if stated[name].fingerprint != in_use[name].fingerprint:
            try_criterion(store, run_id, config, name, records, watcher)
