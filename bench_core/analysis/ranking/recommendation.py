"""Given the loss of quality that a team accepts, which is the cheapest system that will do, and which the fastest?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, counts, groups, is_sequential, numbers, optional, outcomes
from bench_core.analysis.compare.pairing import PAIRED, pair
from bench_core.analysis.compare.verdict import COMPARED
from bench_core.analysis.expenses import (
    Expenses,
    cost_in_words,
    costs_per_answer,
    duration,
    is_cheaper,
    is_faster,
    median_latencies,
    per_thousand,
    speed_in_words,
)
from bench_core.analysis.ranking.leaderboard import RANKING_INPUTS, why_unranked
from bench_core.analysis.reading import reads
from bench_core.analysis.summary import group_rates
from bench_core.analysis.systems import like_for_like
from bench_core.analysis.trust.audited import audited_difference
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.analysis.trust.provisional import UNCHECKED_CRITERION, rests_on_an_unchecked_criterion
from bench_core.analysis.wording import counted, listed, points
from bench_core.errors import InputError
from bench_core.schema import shown_name
from bench_core.stats.grouped import Codes, Floats, Mask
from bench_core.stats.losses import worst_losses
from bench_core.stats.task_tables import TaskTables


@dataclass(frozen=True)
class Candidate:
    """One ranked system, on the tasks of the overall leaderboard."""

    model_name: str
    scripted: bool
    pass_rate: float
    worst_loss: float
    """How far its pass rate may be below the best system's. These limits hold for all systems at once."""
    cost: float | None
    latency_ms: float | None
    unscored: int
    unsure_share: float

    @property
    def name(self) -> str:
        return shown_name(self.model_name, self.scripted)

    @property
    def expenses(self) -> Expenses:
        return Expenses(self.cost, self.latency_ms)


@dataclass(frozen=True)
class Candidates:
    systems: list[Candidate]
    """The highest pass rate comes first."""
    unranked: list[str]
    provisional: bool
    """A judge that has not been checked decides the verdicts."""


@dataclass(frozen=True)
class Recommendation:
    """`dataclasses.asdict` turns it into valid JSON."""

    accepted_loss: float
    cheapest: str | None
    """The cheapest system with a known price that is shown to be within the accepted loss, if there is one."""
    fastest: str | None
    within: list[str]
    """Every system that is shown to be within the accepted loss, the highest pass rate first."""
    headline: str
    details: list[str]
    provisional: bool
    systems: list[Candidate]

    @property
    def choice(self) -> str | None:
        """The system that the headline names."""
        return self.cheapest or self.fastest or next(iter(self.within), None)


@reads(*RANKING_INPUTS, *COMPARED, *PAIRED, stored=True)
def candidates(frame: pd.DataFrame) -> Candidates:
    """Work out all that a recommendation needs, so that trying another accepted loss costs nothing."""
    rows, _ = like_for_like(frame)
    if rows.empty:
        return Candidates([], [], False)
    group, keys = groups(rows, ["model_name"])
    size, verdicts = len(keys), outcomes(rows)
    rates = group_rates(rows, group, size)
    ranked = why_unranked(rates).isna().to_numpy()
    task, cluster = codes(rows["task_key"])[0], codes(rows["cluster"])[0]
    by_task = TaskTables(group, size, task, cluster, row_bias(rows, verdicts), numbers(rows, "output_mark"))
    losses = worst_losses(by_task, verdicts, ranked, is_sequential(rows))
    losses = np.maximum(losses, _audited_losses(rows, group, ranked))
    costs, latencies = costs_per_answer(rows, group, size), median_latencies(rows, group, size)
    systems = [
        Candidate(
            model_name=row["model_name"],
            scripted=row["scripted"],
            pass_rate=row["pass_rate"],
            worst_loss=float(losses[place]),
            cost=optional(costs[place]),
            latency_ms=optional(latencies[place]),
            unscored=row["total"] - row["n"],
            unsure_share=row["unsure_share"],
        )
        for place, row in enumerate(keys.join(rates).to_dict("records"))
        if ranked[place]
    ]
    systems.sort(key=lambda system: (-system.pass_rate, system.model_name))
    return Candidates(systems, sorted(keys["model_name"][~ranked]), rests_on_an_unchecked_criterion(rows))


def _audited_losses(rows: pd.DataFrame, group: Codes, ranked: Mask) -> Floats:
    """Return each system's worst loss by the blind audits that contradict the grader, and 0 where none does."""
    losses = np.zeros(len(ranked))
    audited = np.flatnonzero(ranked & (counts(rows["audit_passed"].notna().to_numpy(), group, len(ranked)) > 0))
    sides = {system: rows[group == system] for system in audited}
    for first, second in ((one, two) for one in audited for two in audited if one < two):
        pairs = pair(sides[first], sides[second])
        if audit := audited_difference(pairs):
            before, after = pairs.verdicts()
            graded = np.nanmean(after - before)
            if graded > audit.ci_high:
                losses[second] = max(losses[second], -audit.ci_low)
            elif graded < audit.ci_low:
                losses[first] = max(losses[first], audit.ci_high)
    return losses


def recommend(found: Candidates, accepted_loss: float) -> Recommendation:
    """Name the cheapest and the fastest of the systems that are shown to be within this loss of the best one."""
    if not 0 <= accepted_loss < 1:
        raise InputError(f"the accepted loss is {accepted_loss:g}. Give it as a share, such as 0.03 for three points.")
    if len(found.systems) < 2:
        headline = "There is nothing to choose between, as fewer than two systems could be ranked."
        return Recommendation(accepted_loss, None, None, [], headline, [], False, found.systems)
    within = [system for system in found.systems if system.worst_loss <= accepted_loss]
    priced = [system for system in within if system.cost is not None]
    timed = [system for system in within if system.latency_ms is not None]
    cheapest = min(priced, key=lambda system: system.cost or 0, default=None)
    fastest = min(timed, key=lambda system: system.latency_ms or 0, default=None)
    limit = f"within {100 * accepted_loss:g} {'point' if accepted_loss == 0.01 else 'points'} of the best"
    if within:
        headline, *details = _choices(found.systems, within, cheapest, fastest, limit)
    else:
        closest = min(found.systems, key=lambda system: system.worst_loss)
        headline = f"No system is shown to be {limit}, so these tasks cannot make the choice."
        details = [f"The safest is {closest.name}, which is {_at_worst(closest)}. {_what_would_help(closest)}"]
    if found.unranked:
        details.append(f"Too few results of {listed(found.unranked)} were scored to take part in this.")
    provisional = found.provisional and bool(within)
    if provisional:
        details.append(f"This is provisional: {UNCHECKED_CRITERION}. To settle it, label rows in the blind audit.")
    return Recommendation(
        accepted_loss=accepted_loss,
        cheapest=cheapest.model_name if cheapest else None,
        fastest=fastest.model_name if fastest else None,
        within=[system.model_name for system in within],
        headline=headline,
        details=details,
        provisional=provisional,
        systems=found.systems,
    )


def _choices(
    systems: list[Candidate], within: list[Candidate], cheapest: Candidate | None, fastest: Candidate | None, limit: str
) -> list[str]:
    """Return the headline, and then the sentences that explain it."""
    leader, choice = systems[0], cheapest or fastest or within[0]
    unpriced = [system.name for system in within if system.cost is None]
    if within == [leader]:
        said = [f"{choice.name} has the highest pass rate, and no other system is shown to be {limit}."]
    elif len(within) == 1:
        said = [f"{choice.name} is the only system that is shown to be {limit}."]
    elif cheapest:
        merit = "the cheapest and the fastest" if cheapest is fastest else "the cheapest"
        kind = "system with a known price" if unpriced else "system"
        said = [f"{choice.name} is {merit} {kind} that is shown to be {limit}."]
    else:
        merit = "the fastest system" if fastest else f"the highest scoring of {len(within)} systems"
        said = [f"{choice.name} is {merit} that {'is' if fastest else 'are'} shown to be {limit}."]
    if len(within) > 1:
        said.append(_standing(choice, leader))
        if fastest and fastest is not choice:
            said.append(f"The fastest of those systems is {fastest.name}. {_standing(fastest, leader)}")
        if unpriced:
            said.append(f"The price of {listed(unpriced)} is unknown. Give a model a price to have its cost count.")
    outside = [system for system in systems if system not in within]
    tempting = [(system, "cheaper") for system in outside if is_cheaper(system.expenses, choice.expenses)]
    tempting = tempting or [(system, "faster") for system in outside if is_faster(system.expenses, choice.expenses)]
    if tempting:
        nearest, merit = min(tempting, key=lambda each: each[0].worst_loss)
        said.append(
            f"{nearest.name} is {merit} and passes {nearest.pass_rate:.1%}, but on the most cautious reading "
            f"it may be {points(nearest.worst_loss)} points below the best."
        )
        if leader.pass_rate - nearest.pass_rate < nearest.worst_loss / 2:
            said.append(_what_would_help(nearest))
    return said


def _standing(system: Candidate, leader: Candidate) -> str:
    """Say what a system risks and what it saves, against the one with the highest pass rate."""
    if system is not leader:
        cost, speed = cost_in_words(system.expenses, leader.expenses), speed_in_words(system.expenses, leader.expenses)
        if differences := list(filter(None, [cost, speed])):
            return f"It is {_at_worst(system)}. Compared with {leader.name}, it is {listed(differences)}."
    figures = []
    if system.cost is not None:
        figures.append(f"costs {per_thousand(system.cost)} for 1,000 answers")
    if system.latency_ms is not None:
        figures.append(f"typically answers in {duration(system.latency_ms)}")
    return f"It is {_at_worst(system)}{', and ' if figures else ''}{listed(figures)}."


def _at_worst(system: Candidate) -> str:
    if system.worst_loss == 0:
        return "shown to be the best"
    return f"at worst {points(system.worst_loss)} points below the best"


def _what_would_help(system: Candidate) -> str:
    if system.unscored:
        return f"That counts {counted(system.unscored, 'unscored result')} against it, so have those scored first."
    if system.unsure_share >= 0.05:
        return "To narrow that, have a judge read the answers that the grader is unsure of, or add tasks."
    return "More tasks would narrow that."
