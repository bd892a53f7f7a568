"""A run's pairs of answers, with the choices that the judge and people made between them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from bench_core.analysis.compare.pairwise import GAME, Pairwise, draw_games, summarise
from bench_core.analysis.wording import counted
from bench_core.errors import InputError, suggest
from bench_core.query.frames import frame
from bench_core.schema.preferences import USUAL_CRITERION, Pair, Preference, criterion_key
from bench_core.schema.run_spec import Comparison
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.pairs import list_preferences
from bench_core.store.tables import Run

MOST_PAIRS = 200_000


def comparison_of(run: Run, number: int | None = None) -> Comparison:
    """Return the run's comparison of this number, counted from 1, or else its newest."""
    comparisons = run.spec.comparisons or [Comparison(criterion=USUAL_CRITERION)]
    if number is not None and not 1 <= number <= len(comparisons):
        raise InputError(
            f"run '{run.run_id}' has {counted(len(comparisons), 'comparison')}, so it has no number {number}."
        )
    return comparisons[-1 if number is None else number - 1]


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


def judges_choices(preferences: Sequence[Preference], comparison: Comparison) -> dict[Pair, Preference]:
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
    judged, people, pairs = judges_choices(preferences, comparison), peoples_scores(preferences), pairs_in(games)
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


def pairwise_of(store: Store, run_id: str, number: int | None = None) -> Pairwise:
    """Return the win rates of the run's comparison of this number, or else of its newest."""
    with store.snapshot() as still:
        run = runs.get_run(still, run_id)
        comparison = comparison_of(run, number)
        games = games_of(still, run, comparison)
    return summarise(games, comparison, set(runs.scripted_models(run)), runs.stopping_note(run))
