"""Compare a run's answers in pairs: ask the judge about them, and read back the win rates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from bench_core.analysis.compare.pairwise import GAME, Pairwise, draw_games, summarise
from bench_core.analysis.wording import counted
from bench_core.checks.judge import JudgeError
from bench_core.checks.judge.pairs import pick, shown_answer
from bench_core.config.pairwise import PairwiseConfig
from bench_core.errors import InputError, suggest
from bench_core.query.frames import frame
from bench_core.runs.execute.budget import CapReached
from bench_core.runs.execute.judge_requests import ask_judge, judging_plan, stop_if_mostly_failed, stop_on
from bench_core.runs.execute.judging import Judging, judge_version
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.stored import stored_config
from bench_core.schema.preferences import USUAL_CRITERION, Pair, Preference, Winner, criterion_key
from bench_core.schema.run_spec import Comparison
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.pairs import add_preferences, list_preferences
from bench_core.store.results import Record, load_records
from bench_core.store.tables import Run

MOST_PAIRS = 200_000
WINNERS: dict[bool | None, Winner] = {True: "first", False: "second", None: "tie"}
"""The winner of a pair, keyed by whether the first answer is the better one."""


def comparison_of(run: Run, number: int | None = None) -> Comparison:
    """Return the run's comparison of this number, counted from 1, or else its newest."""
    comparisons = run.spec.comparisons or [Comparison(criterion=USUAL_CRITERION)]
    if number is not None and not 1 <= number <= len(comparisons):
        raise InputError(
            f"run '{run.run_id}' has {counted(len(comparisons), 'comparison')}, so it has no number {number}."
        )
    return comparisons[-1 if number is None else number - 1]


def record_comparison(store: Store, run_id: str, comparison: Comparison) -> None:
    """Make this the run's newest comparison. It takes the place of one by people alone under the same criterion."""
    replaced = (comparison, comparison.changed(judge=None, judge_version="", scripted=False))
    runs.change_spec(
        store,
        run_id,
        lambda spec: spec.changed(
            comparisons=[*(each for each in spec.comparisons if each not in replaced), comparison]
        ),
    )


def pairs_to_compare(store: Store, run: Run, comparison: Comparison) -> pd.DataFrame:
    rows, baseline = frame(store, [run.run_id]), comparison.baseline
    names = list(rows["model_name"].unique())
    if len(names) < 2:
        raise InputError(
            f"run '{run.run_id}' has the answers of one system. A pair needs two: run or grade them together."
        )
    if baseline and baseline not in names:
        raise InputError(
            f"run '{run.run_id}' has no system '{baseline}' to be the baseline. {suggest(baseline, names)}"
        )
    pairs = len(rows) if baseline else len(rows) * (len(names) - 1) / 2
    # With `pairs_per_task`, all pairs are listed before some are drawn, which costs memory and no calls.
    if pairs > (10 * MOST_PAIRS if comparison.pairs_per_task else MOST_PAIRS):
        raise InputError(
            f"that is over {MOST_PAIRS:,} pairs, the limit. Set a baseline or pairs_per_task, or use fewer tasks."
        )
    return draw_games(rows, baseline, comparison.pairs_per_task)


def pairs_in(games: pd.DataFrame) -> list[Pair]:
    return [Pair(*game) for game in games[GAME].itertuples(index=False, name=None)]


def preferences_under(store: Store, run_id: str, criterion: str) -> list[Preference]:
    """Return the preferences that were given under this criterion and not withdrawn, oldest first."""
    key = criterion_key(criterion)
    return [each for each in list_preferences(store, run_id) if each.criterion == key and not each.withdrawn_at]


def _judges_choices(preferences: Sequence[Preference], comparison: Comparison) -> dict[Pair, Preference]:
    return {
        each.pair: each for each in preferences if each.source == "judge" and each.version == comparison.judge_version
    }


def peoples_scores(preferences: Sequence[Preference]) -> dict[Pair, dict[str, float]]:
    """Return each person's newest score for the first answer of each pair, in either order."""
    scores: dict[Pair, dict[str, float]] = defaultdict(dict)
    for each in preferences:
        if each.source == "person":
            scores[each.pair][each.author] = each.score
            scores[each.pair.turned()][each.author] = 1 - each.score
    return scores


def games_of(store: Store, run: Run, comparison: Comparison) -> pd.DataFrame:
    """Return the comparison's pairs with the judge's and people's choices, as `summarise` takes them."""
    games, preferences = (
        pairs_to_compare(store, run, comparison),
        preferences_under(store, run.run_id, comparison.criterion),
    )
    judged, people, pairs = _judges_choices(preferences, comparison), peoples_scores(preferences), pairs_in(games)
    picks = [list(people.get(pair, {}).values()) for pair in pairs]
    return games.assign(
        forward=[judged[pair].score if pair in judged else np.nan for pair in pairs],
        backward=[1 - judged[pair.turned()].score if pair.turned() in judged else np.nan for pair in pairs],
        reason=[judged[pair].reason if pair in judged else "" for pair in pairs],
        identical=np.array([pair in judged and judged[pair].identical for pair in pairs], dtype=bool),
        pick=[fmean(scores) if scores else np.nan for scores in picks],
        pickers=np.array([len(scores) for scores in picks], dtype=int),
        unanimous=np.array([len(set(scores)) == 1 for scores in picks], dtype=bool),
    )


def answers_of(store: Store, run_id: str, pair: Pair) -> list[Record]:
    return load_records(store, [(run_id, system, pair.task_id, pair.repeat) for system in (pair.first, pair.second)])


def pairwise_of(store: Store, run_id: str, number: int | None = None) -> Pairwise:
    """Return the win rates of the run's comparison of this number, or else of its newest."""
    with store.snapshot() as still:
        run = runs.get_run(still, run_id)
        comparison = comparison_of(run, number)
        games = games_of(still, run, comparison)
    return summarise(games, comparison, set(runs.scripted_models(run)), runs.stopping_note(run))


def judge_pairs(
    store: Store, run_id: str, settings: PairwiseConfig, changes: Mapping[str, Any], watcher: Watcher = UNWATCHED
) -> str | None:
    """Ask the judge about each pair in both orders. If some are left without an answer, return why.

    Its stored replies are used until they expire, so the same command goes on where it stopped.
    """
    run = runs.get_run(store, run_id)
    plan = judging_plan(stored_config(run, changes), run_id)
    judge = plan.config.judge_model
    assert judge
    comparison = Comparison(
        criterion=settings.criterion or USUAL_CRITERION,
        judge=judge.name,
        judge_version=judge_version(judge),
        scripted=judge.is_scripted,
        baseline=settings.baseline,
        pairs_per_task=settings.pairs_per_task,
    )
    pairs = [each for pair in pairs_in(pairs_to_compare(store, run, comparison)) for each in (pair, pair.turned())]
    choices: list[Preference] = []
    causes: list[str] = []

    async def ask(pair: Pair, judging: Judging) -> None:
        try:
            choices.append(await _choice(judging, comparison.criterion, pair, answers_of(store, run_id, pair)))
        except JudgeError as error:
            causes.append(str(error))

    with runs.exclusive(store, run_id):
        halt = ask_judge(store, run_id, plan, [partial(ask, pair) for pair in pairs], watcher)
        # What was judged before the cap was reached is sound, and is kept.
        is_capped = halt is not None and halt.status == "stopped"
        asked = sum(not choice.identical for choice in choices) + len(causes)
        stop_on(None if is_capped and asked else halt)
        stop_if_mostly_failed(causes, asked, "request")
        _store_choices(store, run_id, comparison, choices)
    if isinstance(halt, CapReached):
        return f"{halt} Ask again with a higher max_cost to go on."
    if halt:
        return str(halt)
    return f"The judge failed on {counted(len(causes), 'request')}: {causes[0]}" if causes else None


async def _choice(judging: Judging, criterion: str, pair: Pair, answers: Sequence[Record]) -> Preference:
    first, second = answers
    identical = shown_answer(first.task, first.response) == shown_answer(first.task, second.response)
    if identical:
        first_won, reason = None, "The two answers are the same, so the judge was not asked."
    else:
        first_won, reason = await pick(judging.judge(), criterion, first.task, first.response, second.response)
    return Preference(
        **pair._asdict(),
        criterion=criterion_key(criterion),
        source="judge",
        author=judging.name,
        version=judging.version,
        winner=WINNERS[first_won],
        reason=reason,
        identical=identical,
    )


def _store_choices(store: Store, run_id: str, comparison: Comparison, choices: Sequence[Preference]) -> None:
    with store.transaction() as writing:
        before = _judges_choices(preferences_under(writing, run_id, comparison.criterion), comparison)
        known = {pair: (each.winner, each.reason) for pair, each in before.items()}
        add_preferences(
            writing, run_id, [each for each in choices if known.get(each.pair) != (each.winner, each.reason)]
        )
        record_comparison(writing, run_id, comparison)
