"""The engine: it opens runs' results, and works each figure out once for all who ask."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from bench_core.analysis.reading import columns_read, is_stored
from bench_core.analysis.trust.grader_error import judge_error_rates
from bench_core.query.column_files import revision_mark
from bench_core.query.memory import Memory
from bench_core.query.results import Results
from bench_core.query.reviews import JudgeErrors, Reviews
from bench_core.query.run_reviews import RunReviews
from bench_core.query.selection import Selection
from bench_core.query.stored_figures import stored_figure
from bench_core.query.view import Naming, View
from bench_core.schema import digest
from bench_core.store.database import Store
from bench_core.store.judge_record import Compared, JudgeRecords, compared_in
from bench_core.store.results import Graded
from bench_core.store.tables import ACTIVE, Run
from bench_core.store.verdicts import ReviewState, review_states

T = TypeVar("T")
COLUMN_BYTES = 700_000_000
"""All the columns of a million results take about a third of this."""
FIGURE_BYTES = 200_000_000


class Engine:
    """It is safe to share between threads. What it returns is shared too, and must not be changed in place."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._columns = Memory(COLUMN_BYTES, fewest=5, most=2000)
        self._figures = Memory(FIGURE_BYTES, fewest=5, most=2000)

    def results(self, runs: Sequence[Run], naming: Naming = "stored") -> Results:
        """Return the results of these runs, with the verdicts that stand on them now."""
        revisions = digest([revision_mark(run) for run in runs])
        view = self._columns.keep(("view", revisions), lambda: View(self.store, runs, self._columns))
        of_runs = self._reviews_of(runs)
        judge_errors = self._judge_errors(runs, of_runs)
        state = digest([view.key, [each.state for each in of_runs.values()], list(judge_errors.items())])
        reviews = self._figures.keep(("reviews", state), lambda: Reviews(view, list(of_runs.values()), judge_errors))
        is_finished = all(run.status not in ACTIVE for run in runs)
        return Results(self.store, [run.run_id for run in runs], reviews, naming, is_finished, self._columns)

    def figure(
        self, analysis: Callable[..., T], sides: Sequence[tuple[Results, Selection]], arguments: Sequence[Any] = ()
    ) -> T:
        """Return `analysis(*frames, *arguments)`, with a frame for each side that has the columns which it reads."""
        names = [columns_read(analysis, results.names(selection), arguments) for results, selection in sides]
        keys = [results.key(selection, own) for (results, selection), own in zip(sides, names, strict=True)]
        key = digest([keys, analysis.__module__, analysis.__qualname__, repr(arguments)])

        def make() -> T:
            frames = (results.frame(selection, own) for (results, selection), own in zip(sides, names, strict=True))
            return analysis(*frames, *arguments)

        if is_stored(analysis) and all(results.is_finished for results, _ in sides):
            return self._figures.keep(key, partial(stored_figure, self.store, key, make))
        return self._figures.keep(key, make)

    def figure_of_checks(self, analysis: Callable[..., T], results: Results, selection: Selection) -> T:
        """Return `analysis(frame, checks)`, whose second argument has a row for each result and check."""
        names = columns_read(analysis, results.names(selection), ())
        key = digest([results.key(selection, names), analysis.__module__, analysis.__qualname__])
        return self._figures.keep(key, lambda: analysis(results.frame(selection, names), results.checks()))

    def about(self, runs: Sequence[Run], read: Callable[..., T], *arguments: Any) -> T:
        """Return `read(*arguments)`, which reads these runs for itself. A change to them or a review discards it."""
        of_runs = self._reviews_of(runs)
        states = [revision_mark(run) for run in runs], [each.state for each in of_runs.values()]
        judge_errors = list(self._judge_errors(runs, of_runs).items())
        key = digest([states, judge_errors, read.__module__, read.__qualname__, repr(arguments)])
        return self._figures.keep(key, lambda: read(*arguments))

    def labelled(self, runs: Sequence[Run]) -> list[Graded]:
        """Return the results of these runs that people have labelled."""
        return [graded for reviews in self._reviews_of(runs).values() for graded in reviews.labelled.values()]

    def _reviews_of(self, runs: Sequence[Run]) -> dict[str, RunReviews]:
        """Return the reviews of each of these runs that has any."""
        states, found = review_states(self.store, [run.run_id for run in runs]), {}
        for run in runs:
            if run.run_id in states:
                key = ("reviews of a run", revision_mark(run))
                reviews = self._figures.get(key) or RunReviews()
                if reviews.state != states[run.run_id]:
                    reviews = reviews.brought_up_to(self.store, run.run_id, states[run.run_id])
                    self._figures.put(key, reviews)
                found[run.run_id] = reviews
        return found

    def _judge_errors(self, runs: Sequence[Run], of_runs: Mapping[str, RunReviews]) -> JudgeErrors:
        """Return the error of each checked judge that graded one of these runs or gave opinions on it."""
        judges: list[tuple[Run, str, str | None]] = []
        for run in runs:
            own = [each for each in run.spec.screenings if run.spec.judge and each.judge == run.spec.judge.name]
            if own:
                judges.append((run, own[-1].version, None))
            if run.run_id in of_runs:
                judges += [(run, version, version) for version in of_runs[run.run_id].judge_versions]
        if not judges:
            return {}
        # A judge's error goes by its labels in all runs.
        states = review_states(self.store)
        records = self._figures.keep(("judges", digest(states)), lambda: self._judge_records(states))
        errors = {}
        for run, version, name in judges:
            passed_its_screening = any(each.passed for each in run.spec.screenings if each.version == version)
            if rates := judge_error_rates(records.for_run(run, version), passed_its_screening):
                errors[run.run_id, name] = rates
        return errors

    def _judge_records(self, states: Mapping[str, ReviewState]) -> JudgeRecords:
        """Return the judges' records, reading again only the runs whose reviews have changed."""

        def compared(run_id: str) -> Compared:
            return self._figures.keep(("compared", run_id, states[run_id]), lambda: compared_in(self.store, run_id))

        return JudgeRecords(self.store, {run_id: compared(run_id) for run_id in states})
