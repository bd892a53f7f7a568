"""Ask the judge to choose between a run's answers, in pairs. `query/pairs.py` reads the choices back."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bench_core.analysis.wording import counted
from bench_core.checks.judge import JudgeError
from bench_core.checks.judge.pairs import pick, shown_answer
from bench_core.config.pairwise import PairwiseConfig
from bench_core.query.pairs import judges_choices, pairs_in, pairs_to_compare, preferences_under
from bench_core.runs.execute.budget import CapReached
from bench_core.runs.execute.judge_requests import ask_judge, judging_plan, stop_if_mostly_failed, stop_on
from bench_core.runs.execute.judging import Judging, judge_version
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.stored import stored_config
from bench_core.schema.preferences import USUAL_CRITERION, Pair, Preference, Winner, criterion_key
from bench_core.schema.run_spec import Comparison
from bench_core.store import runs
from bench_core.store.database import Store
from bench_core.store.pairs import add_preferences
from bench_core.store.results import Record, load_records

WINNERS: dict[bool | None, Winner] = {True: "first", False: "second", None: "tie"}
"""The winner of a pair, keyed by whether the first answer is the better one."""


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


def answers_of(store: Store, run_id: str, pair: Pair) -> list[Record]:
    return load_records(store, [(run_id, system, pair.task_id, pair.repeat) for system in (pair.first, pair.second)])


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
        before = judges_choices(preferences_under(writing, run_id, comparison.criterion), comparison)
        known = {pair: (each.winner, each.reason) for pair, each in before.items()}
        add_preferences(
            writing, run_id, [each for each in choices if known.get(each.pair) != (each.winner, each.reason)]
        )
        record_comparison(writing, run_id, comparison)
