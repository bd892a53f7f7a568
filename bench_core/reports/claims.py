"""What a run shows about its systems, before any gate or weak slice qualifies it: the start of a report's verdict."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from bench_core.analysis.compare.pairwise import Pairwise
from bench_core.analysis.compare.sentences import in_a_hundred
from bench_core.analysis.expenses import cost_in_words, duration, is_cheaper, is_faster, per_thousand, speed_in_words
from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.ranking.recommendation import Candidate, Recommendation
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import counted, points
from bench_core.schema import shown_name

Row = dict[Any, Any]


@dataclass(frozen=True)
class Claim:
    text: str
    """The headline, without its full stop."""
    advice: str
    subject: str | None = None
    """The system that it is about, whose weak spot and failures the first page shows."""
    details: list[str] = field(default_factory=list)
    price: str = ""
    """A clause on the subject's cost or speed, which ends the headline unless there is something worse to say."""


def claim_of(
    board: Leaderboard, systems: list[Candidate], recommendation: Recommendation | None, pairwise: Pairwise | None
) -> Claim:
    ranked = board.overall[board.overall["rank"].notna()].to_dict("records")
    if not ranked:
        return _without_pass_rates(board, pairwise)
    if len(ranked) == 1:
        return _about_one(ranked[0])
    if recommendation:
        return _within_a_loss(recommendation)
    by_name = {system.model_name: system for system in systems}
    in_order = [by_name[row["model_name"]] for row in ranked]
    about = _about_a_tie if ranked[0]["tied_with"] else _about_a_winner
    return about(board, ranked[0], in_order)


def _without_pass_rates(board: Leaderboard, pairwise: Pairwise | None) -> Claim:
    if pairwise is None or len(pairwise.systems) < 2:
        how_much = "too little" if board.overall["n"].any() else "nothing"
        return Claim(f"No verdict: {how_much} was scored", "Have the answers scored before you decide.")
    best, second = pairwise.systems.head(2).to_dict("records")
    name, rival = (shown_name(row["model_name"], row["scripted"]) for row in (best, second))
    if second["rank"] == 1:
        text = f"No clear winner: the answers of {name} and {rival} are preferred about as often"
        return Claim(text, "Choose on other grounds, such as cost, or compare more pairs.", best["model_name"])
    return Claim(
        f"The answers of {name} are preferred to those of {rival}",
        f"Of those tested, choose {name}.",
        best["model_name"],
    )


def _about_one(row: Row) -> Claim:
    name = shown_name(row["model_name"], row["scripted"])
    text = f"{name} passes {row['pass_rate']:.1%} of {counted(row['n'], 'scored result')}"
    if is_mostly_guessed(row):
        text = f"{name} passes between {row['ci_low']:.0%} and {row['ci_high']:.0%} of its results"
    return Claim(text, f"Use it only if a pass rate as low as {row['ci_low']:.0%} would be enough.", row["model_name"])


def _within_a_loss(found: Recommendation) -> Claim:
    choice = next((system for system in found.systems if system.model_name == found.choice), None)
    advice = "Gather more evidence before you choose, or accept a larger loss."
    if choice:
        advice = f"Of those tested, choose {choice.name}."
    return Claim(found.headline.removesuffix("."), advice, (choice or found.systems[0]).model_name, found.details)


def _about_a_winner(board: Leaderboard, best: Row, systems: list[Candidate]) -> Claim:
    winner, second = systems[:2]
    assert board.top_two
    text = f"{winner.name} is " + (
        f"better than {second.name}" if len(systems) == 2 else f"the best of {len(systems)} models"
    )
    price, saving = _price_of_the_winner(winner, second)
    lead, advice = board.top_two, f"Of those tested, choose {winner.name}."
    if lead.verdict != "better":  # A blind audit has overruled the ranks.
        return Claim(text, advice, winner.model_name, [lead.headline, *lead.evidence], price)
    assert lead.difference is not None
    if not is_mostly_guessed(best):
        text += f", with a pass rate of {best['pass_rate']:.1%}"
    if saving:
        failures = f"about {in_a_hundred(lead.difference)} more failures in every 100 tasks"
        advice = f"Of those tested, choose {winner.name}, unless the {saving} of {second.name} is worth {failures}."
    gap = (
        f"The lead of {winner.name} over {second.name} is too large to be luck. "
        f"It is {points(lead.difference)} points on the {counted(lead.n, 'task')} that both were scored on."
    )
    return Claim(text, advice, winner.model_name, [gap, *lead.evidence], price)


def _price_of_the_winner(winner: Candidate, second: Candidate) -> tuple[str, str | None]:
    """Return the headline's clause on cost or else on time, and what the runner-up has in its favour, if anything."""
    own, other = winner.expenses, second.expenses
    costs = f"it costs {per_thousand(own.cost)} for 1,000 answers, against {per_thousand(other.cost)} for {second.name}"
    if is_cheaper(other, own):
        return f", but {costs}", "lower price"
    if is_cheaper(own, other):
        return f", and {costs}", None
    if is_faster(other, own):
        times = f"{duration(own.latency_ms)}, against {duration(other.latency_ms)} for {second.name}"
        return f", but a typical answer takes {times}", "speed"
    return "", None


def _about_a_tie(board: Leaderboard, best: Row, systems: list[Candidate]) -> Claim:
    leader, top_two = systems[0], board.top_two
    assert top_two
    tied = [system for system in systems if system.model_name in best["tied_with"]]
    saving = _best_saving(leader, tied)
    # The interval of the top two would put a second, different worst case beside the one in the headline.
    details = [_about_the_worst_case(saving[0])] if saving else list(top_two.evidence)
    if top_two.verdict != "inconclusive":
        details.insert(0, top_two.headline)
        if systems[1] in tied:
            details.append(f"With {len(systems)} models in the running, a gap of that size can still arise by chance.")
    if beaten := len(systems) - 1 - len(tied):
        details.append(f"{leader.name} is clearly better than {beaten} of the {len(systems) - 1} other models.")
    if saving:
        own, other, how_much = saving
        text = f"No clear winner: {own.name} is at worst {points(own.worst_loss)} points below the best"
        merit = "price" if is_cheaper(own.expenses, other.expenses) else "speed"
        advice = (
            f"Of those tested, choose {own.name} for its {merit}, "
            f"if you can accept a loss of up to {points(own.worst_loss)} points."
        )
        return Claim(text, advice, own.model_name, details, f", and compared with {other.name} it is {how_much}")
    rivals = tied[0].name if len(tied) == 1 else f"{len(tied)} other models"
    advice = "Choose between them on other grounds, or add tasks to tell them apart."
    return Claim(
        f"No clear winner: {leader.name} cannot be told apart from {rivals}", advice, leader.model_name, details
    )


def _about_the_worst_case(system: Candidate) -> str:
    unscored = f", and counts {counted(system.unscored, 'unscored result')} against it" if system.unscored else ""
    return f"The worst case for {system.name} allows for luck and for the grader's mistakes{unscored}."


def _best_saving(leader: Candidate, tied: list[Candidate]) -> tuple[Candidate, Candidate, str] | None:
    """Return the cheapest of these systems or else the fastest, the best one that it saves on, and the saving."""
    level = [leader, *tied]
    for figure, saves, in_words in (("cost", is_cheaper, cost_in_words), ("latency_ms", is_faster, speed_in_words)):
        known = [system for system in level if getattr(system, figure) is not None]
        if len(known) > 1:
            own = min(known, key=attrgetter(figure))
            other = next(system for system in known if system is not own)
            if saves(own.expenses, other.expenses) and (how_much := in_words(own.expenses, other.expenses)):
                return own, other, how_much
    return None
