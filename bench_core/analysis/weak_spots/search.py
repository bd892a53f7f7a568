"""Search the slices of one or two conditions for those whose tasks have low values, with false-discovery control.

Nothing in a column of numbers says whether it holds codes or a quantity, so it is searched in both ways: value by
value, and in ranges. The slices that explain the data best are kept.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.analysis.weak_spots.slices import Condition, count_values, describe, is_about_a_blank
from bench_core.analysis.weak_spots.values import Split
from bench_core.stats.grouped import Codes, Floats, Mask, ratio, renumber, totals
from bench_core.stats.intervals import ALPHA
from bench_core.stats.paired import benjamini_hochberg
from bench_core.stats.shortfall import Parents

FEWEST_CLUSTERS = 6
MOST_FINDINGS = 12
_MOST_PAIRED_FIELDS = 8
_MOST_CANDIDATES = 60

SliceTest = Callable[[Codes, int], Floats]
"""A test takes each task's slice and the number of slices, and returns a p-value for each slice."""


@dataclass(frozen=True, eq=False)
class Finding:
    conditions: list[Condition]
    tasks: Mask
    q_value: float

    def row(self) -> dict[str, object]:
        return {"slice": describe(self.conditions), "conditions": self.conditions, "q_value": self.q_value}

    def contains(self, other: "Finding") -> bool:
        return not (other.tasks & ~self.tasks).any()

    def is_wider_than(self, other: "Finding") -> bool:
        """Tell whether both are about one and the same field, and this contains the other, as "≥ 3" does "≥ 5"."""
        fields = [field for field, _ in (*self.conditions, *other.conditions)]
        return fields == fields[:1] * 2 and self.contains(other)

    def overlaps_on_a_field(self, other: "Finding") -> bool:
        shares_a_field = not dict(self.conditions).keys().isdisjoint(dict(other.conditions))
        return shares_a_field and bool((self.tasks & other.tasks).any())


class _Cut(NamedTuple):
    """The tasks, as one split of one field divides them."""

    field: str
    value: Codes
    """Each task's place among the field's values."""
    split: Split

    def groups(self) -> tuple[Codes, int]:
        """Return each task's group, and the number of groups. The last is for the tasks that the split leaves out."""
        return self.split.group[self.value], len(self.split.labels) + 1


class _Tested(NamedTuple):
    """The slices that one cut, or two crossed cuts, make. The arrays have an entry for each that could be tested."""

    cuts: tuple[_Cut, ...]
    example: Codes
    """The position of one task of the slice."""
    p_value: Floats
    p_overall: Floats
    """The p-value of the test against all the other tasks alone."""
    shortfall: Floats
    """How far the slice falls short for its size. It orders the slices whose p-values are too small for a float."""


class _Candidate(NamedTuple):
    p_overall: float
    shortfall: float
    q_value: float
    cuts: tuple[_Cut, ...]
    example: int

    @property
    def conditions(self) -> list[Condition]:
        return [(cut.field, cut.split.labels[cut.split.group[cut.value[self.example]]]) for cut in self.cuts]

    @property
    def side(self) -> int | None:
        """For a slice that is one of the two sides of a threshold, which side it is."""
        cut = self.cuts[0]
        is_threshold = len(self.cuts) == 1 and len(cut.split.labels) == 2
        return int(cut.split.group[cut.value[self.example]]) if is_threshold else None

    def finding(self) -> Finding:
        groups = [cut.groups()[0] for cut in self.cuts]
        tasks = np.logical_and.reduce([group == group[self.example] for group in groups])
        return Finding(self.conditions, tasks, self.q_value)


def search(tasks: pd.DataFrame, values: Floats, cluster: Codes, extra_test: SliceTest | None = None) -> list[Finding]:
    """Return the slices whose values are significantly low.

    `tasks` has a row for each of the values, and a column for each field.

    A slice must be lower than the whole, a pair of conditions lower than each of its two parents too, and both must
    pass `extra_test`. Its p-value is the largest of those tests' (an intersection–union test).

    The findings are in order of evidence, with two exceptions. The worst end of a weak range comes before that range,
    and the findings about a missing value come last.
    """
    if tasks.empty:
        return []
    tester = _Tester(values, cluster, extra_test)
    singles = [[tester.test(cut) for cut in family] for field in tasks for family in _families(tasks, field)]
    # Each field is crossed with the others in the way that came nearest to a finding by itself.
    best_cuts: dict[str, _Cut] = {}
    for tested in sorted((each for family in singles for each in family if len(each.example)), key=_promise):
        best_cuts.setdefault(tested.cuts[0].field, tested.cuts[0])
    promising = list(best_cuts)[:_MOST_PAIRED_FIELDS]
    doubles = [[tested] for tested in tester.test_pairs([best_cuts[field] for field in tasks if field in promising])]

    candidates = sorted([*_significant(singles), *_significant(doubles)], key=_strongest_first)[:_MOST_CANDIDATES]
    candidates.sort(key=lambda candidate: is_about_a_blank(candidate.conditions))
    return _without_redundant(candidates, tester)


def _families(tasks: pd.DataFrame, field: str) -> Iterable[list[_Cut]]:
    """Yield the families of cuts of one field: its values, and for a quantity, its ranges."""
    value, values = count_values(tasks, field)
    if len(values.texts) < 2:
        return
    if values.rows.max() >= FEWEST_CLUSTERS and not (values.is_measured and values.has_ranges):
        yield [_Cut(field, value, values.by_value())]
    ranges = [*values.by_threshold(), *([values.by_range()] if values.has_ranges else [])]
    yield [_Cut(field, value, split) for split in ranges]


class _Tester:
    """Tests slices of one set of tasks."""

    def __init__(self, values: Floats, cluster: Codes, extra_test: SliceTest | None) -> None:
        self.values = values
        cluster, distinct = renumber(cluster, int(cluster.max()) + 1)
        self.cluster = cluster if len(distinct) < len(cluster) else None
        self.whole = Parents(values, np.zeros_like(cluster), 1, self.cluster)
        self.extra_tests = [extra_test] if extra_test else []

    def test(self, cut: _Cut) -> _Tested:
        return self._test((cut,), *cut.groups(), [])

    def test_pairs(self, cuts: Sequence[_Cut]) -> Iterable[_Tested]:
        """Test the slices that each two of these cuts make together."""
        parents = {cut.field: Parents(self.values, *cut.groups(), self.cluster) for cut in cuts}
        for one, two in combinations(cuts, 2):
            (one_group, one_size), (two_group, two_size) = one.groups(), two.groups()
            group, keys = renumber(one_group * two_size + two_group, one_size * two_size)
            yield self._test((one, two), group, len(keys), [parents[one.field].p_values, parents[two.field].p_values])

    def p_value_within(self, tasks: Mask, scope: Mask) -> float:
        """Return the p-value for these tasks being lower than the others of the scope."""
        inside = tasks[scope].astype(np.intp)
        cluster = None if self.cluster is None else self.cluster[scope]
        return float(Parents(self.values[scope], np.zeros_like(inside), 1, cluster).p_values(inside, 2)[1])

    def _test(self, cuts: tuple[_Cut, ...], group: Codes, size: int, parent_tests: list[SliceTest]) -> _Tested:
        tasks = totals(None, group, size)
        example = np.zeros(size, dtype=np.intp)
        example[group] = np.arange(len(group))
        eligible = (tasks if self.cluster is None else _clusters(self.cluster, group, size)) >= FEWEST_CLUSTERS
        for cut in cuts:
            eligible &= cut.split.group[cut.value[example]] < len(cut.split.labels)

        p_value = p_overall = self.whole.p_values(group, size)[eligible]
        for test in (*parent_tests, *self.extra_tests):
            # Further tests can only raise p-values, so they are skipped once none is small enough.
            if (p_value < ALPHA).any():
                p_value = np.maximum(p_value, test(group, size)[eligible])
        shortfall = ratio(totals(self.whole.deficit, group, size), np.sqrt(tasks * (1 - tasks / len(group))))
        return _Tested(cuts, example[eligible], p_value, p_overall, np.nan_to_num(shortfall[eligible]))


def _clusters(cluster: Codes, group: Codes, size: int) -> Floats:
    """Return how many clusters each group has."""
    width = int(cluster.max()) + 1
    return totals(None, renumber(group * width + cluster, size * width)[1] // width, size)


def _promise(tested: _Tested) -> tuple[float, float]:
    return float(tested.p_value.min() * len(tested.p_value)), -float(tested.shortfall.max())


def _strongest_first(candidate: _Candidate) -> tuple[float, float]:
    # Rounding keeps two names for the same tasks in the order of their fields, however the sums were added up.
    return float(f"{candidate.p_overall:.6g}"), -round(candidate.shortfall, 6)


def _significant(families: Sequence[Sequence[_Tested]]) -> Iterable[_Candidate]:
    """Yield the strongest of the significant slices of each family.

    Each family has an equal share of the false-discovery rate, and a Benjamini–Hochberg correction of its own. So a
    field of 500 stores does not drown one of four regions, and one field's findings do not lower the bar for another's.
    """
    families = [family for family in families if any(len(tested.example) for tested in family)]
    for family in families:
        slices = [(tested, place) for tested in family for place in range(len(tested.example))]
        q_values = len(families) * benjamini_hochberg(np.concatenate([tested.p_value for tested in family]))
        found = [
            _Candidate(tested.p_overall[place], tested.shortfall[place], q_value, tested.cuts, tested.example[place])
            for (tested, place), q_value in zip(slices, q_values, strict=True)
            if q_value < ALPHA
        ]
        yield from islice(_best_thresholds(sorted(found, key=_strongest_first)), MOST_FINDINGS)


def _best_thresholds(strongest_first: Iterable[_Candidate]) -> Iterable[_Candidate]:
    """Keep one threshold in each direction, as its neighbours say nearly the same thing. Other slices all stay."""
    sides_taken = set()
    for candidate in strongest_first:
        if candidate.side is None or candidate.side not in sides_taken:
            sides_taken.add(candidate.side)
            yield candidate


def _without_redundant(candidates: Sequence[_Candidate], tester: _Tester) -> list[Finding]:
    """Drop each slice that is low only because it overlaps other findings."""
    kept: list[Finding] = []
    for candidate in map(_Candidate.finding, candidates):
        # Any part of a weak range is a candidate too, and one of so many would stand out within it by chance.
        is_one_of_many = any(candidate.overlaps_on_a_field(stronger) for stronger in kept)
        wider = [stronger for stronger in kept if stronger.is_wider_than(candidate)]
        others = [stronger for stronger in kept if wider[0].is_wider_than(stronger)] if wider else kept
        if _p_value_beside(candidate, others, tester) < (ALPHA / len(candidates) if is_one_of_many else ALPHA):
            kept.insert(kept.index(wider[0]) if wider else len(kept), candidate)
        if len(kept) == MOST_FINDINGS:
            break
    # A range of stores may have come first, though its only fault is a few bad stores that were found after it.
    for wide in list(kept):
        others = [other for other in kept if other is not wide and not is_about_a_blank(other.conditions)]
        if any(map(wide.contains, others)) and _p_value_beside(wide, others, tester) >= ALPHA:
            kept.remove(wide)
    return kept


def _p_value_beside(finding: Finding, others: Sequence[Finding], tester: _Tester) -> float:
    """Test a slice again, inside the findings that contain it, with the tasks of all the other findings set aside."""
    scope = np.ones(len(finding.tasks), dtype=bool)
    for other in others:
        scope &= other.tasks if other.contains(finding) else ~other.tasks
    return tester.p_value_within(finding.tasks, scope) if (finding.tasks & scope).any() else 1.0
