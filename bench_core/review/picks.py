"""People's picks between two answers. Each belongs to the criterion that its picker was shown."""

from collections.abc import Sequence
from pathlib import Path

from bench_core.errors import InputError
from bench_core.query.frames import frame
from bench_core.query.pairs import comparison_of, preferences_under
from bench_core.review.labels import reviewer_name
from bench_core.review.pairs import WINNERS, answers_of, record_comparison
from bench_core.review.sheets import sheet_rows
from bench_core.schema.preferences import Pair, Preference, criterion_key
from bench_core.schema.run_spec import Comparison
from bench_core.store.database import Store
from bench_core.store.pairs import add_preferences, list_preferences, withdraw_preference
from bench_core.store.runs import get_run
from bench_core.tasks.files import cells
from bench_core.tasks.files.problems import Problems


def give_pick(
    store: Store, run_id: str, criterion: str, pair: Pair, reviewer: str, first_won: bool | None, note: str = ""
) -> None:
    if len(answers_of(store, run_id, pair)) < 2:
        raise InputError("That pair is no longer stored.")
    _store_picks(store, run_id, criterion, [_pick(criterion, pair, reviewer, first_won, note)])


def last_pick(store: Store, run_id: str, criterion: str, reviewer: str) -> Preference | None:
    """Return the pick that this reviewer's Undo takes back: their newest one under this criterion."""
    picks = [each for each in preferences_under(store, run_id, criterion) if each.source == "person"]
    return next((each for each in reversed(picks) if each.author == reviewer), None)


def undo_pick(store: Store, run_id: str, pick_id: int | None, reviewer: str) -> None:
    for each in list_preferences(store, run_id):
        if (each.id, each.source, each.author, each.withdrawn_at) == (pick_id, "person", reviewer, None):
            withdraw_preference(store, each)


def _pick(criterion: str, pair: Pair, reviewer: str, first_won: bool | None, note: str = "") -> Preference:
    return Preference(
        **pair._asdict(),
        criterion=criterion_key(criterion),
        source="person",
        author=reviewer_name(reviewer),
        winner=WINNERS[first_won],
        reason=note,
    )


def _store_picks(store: Store, run_id: str, criterion: str, picks: Sequence[Preference]) -> None:
    """Store the picks, and record their criterion in the run's spec.

    They can then be found again after the run has been compared by another criterion.
    """
    with store.transaction() as writing:
        add_preferences(writing, run_id, picks)
        known = {criterion_key(each.criterion) for each in get_run(writing, run_id).spec.comparisons}
        if criterion_key(criterion) not in known:
            record_comparison(writing, run_id, Comparison(criterion=criterion))


def import_picks(store: Store, run_id: str, path: Path, reviewer: str, criterion: str | None = None) -> int:
    """Store a table of `task_id`, `winner` (a system, or `tie`) and, among several systems, `first` and `second`.

    Without a `criterion`, the picks belong to that of the run's newest comparison. Return how many there were.
    """
    criterion = criterion or comparison_of(get_run(store, run_id)).criterion
    rows, problems, picks = frame(store, [run_id]), Problems(), []
    answered = set(rows[["task_id", "model_name"]].itertuples(index=False, name=None))
    names = list(rows["model_name"].unique())

    def system(cell: object) -> str:
        """Read a system's name in any letter case, unless two systems differ by that alone."""
        alike = [name for name in names if name.casefold() == cells.text(cell).casefold()]
        return alike[0] if len(alike) == 1 else cells.text(cell)

    for place, row in sheet_rows(path, path.name, "task_id", "winner"):
        task_id, winner = cells.text(row["task_id"]), system(row["winner"])
        if not winner:
            continue
        first, second = (system(row.get(side) or "") for side in ("first", "second"))
        if not (first or second) and len(names) == 2:
            first, second = names
        if first == second or not answered.issuperset([(task_id, first), (task_id, second)]):
            problems.add(place, f"'first' and 'second' must name two systems that answered task '{task_id}'.")
        elif winner in (first, second):
            picks.append(_pick(criterion, Pair(task_id, 0, first, second), reviewer, winner == first))
        elif winner.lower() == "tie":
            picks.append(_pick(criterion, Pair(task_id, 0, first, second), reviewer, None))
        else:
            problems.add(place, f"the winner must be {first}, {second} or tie.")
    problems.refuse()
    _store_picks(store, run_id, criterion, picks)
    return len(picks)
