"""From responses to results, the same way for every check: `assess`, then `refine` if any waits, then `conclude`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bench_core.checks.answers.kinds import by_label
from bench_core.checks.base import Check, NothingToGradeBy
from bench_core.checks.context import Context, DatasetProfile
from bench_core.checks.diagnostics import diagnose, flag_unstable
from bench_core.checks.endings import spelt_out
from bench_core.checks.judge import JudgeError, RubricJudge, load_rubrics
from bench_core.checks.metric_checks import MetricCheck
from bench_core.checks.metrics.classic import classic_profile, supporting_metrics
from bench_core.checks.metrics.similarity import (
    Embedder,
    Similarity,
    embedding_similarity,
    local_embedder,
    tfidf_similarity,
)
from bench_core.checks.outcomes import (
    NO_REFERENCE,
    TRUNCATED,
    Assessment,
    Fault,
    Outcome,
    check_metrics,
    combined,
    despite_a_hidden_secret,
    record,
    scorer_fault,
    settled,
    verdict_of,
)
from bench_core.checks.per_task import per_task
from bench_core.checks.profiling import profile_tasks
from bench_core.checks.run_checks import load_checks, with_run_wide_rubrics
from bench_core.checks.selection import Applied, Selection
from bench_core.checks.whole_chats import as_a_whole, logged_turns
from bench_core.checks.written import WrittenCheck
from bench_core.config.run import ScoringConfig
from bench_core.errors import InputError
from bench_core.schema import DEFAULT_CHECK, UNSURE, Response, Result, Score, Task, text_of
from bench_core.schema.results import CUSTOMER_FAULT, Basis
from bench_core.schema.verdicts import standard_of
from bench_core.text import split_reasoning

Attempt = tuple[int, Response, Assessment]
"""A repeat's number, its response, and what the checks have made of it."""


class Grader:
    """A run's scoring settings, loaded and checked. Building it raises InputError for any that cannot work."""

    def __init__(
        self, config: ScoringConfig, embed: Embedder | None = None, profile: DatasetProfile | None = None
    ) -> None:
        self.config = config
        self.rubrics = load_rubrics([Path(path) for path in config.rubrics])
        self._similarity = _similarity(config, embed)
        self._checks = load_checks(config)
        self._written = {each.name: each for each in self._checks if isinstance(each, WrittenCheck)}
        self._metric_checks = [each for each in self._checks if isinstance(each, MetricCheck)]
        self.adopt(profile or DatasetProfile())
        if config.nli:
            from bench_core.targets.nli import entailment

            entailment([("The model loads.", "It loads.")])

    def profile(self, tasks: Iterable[Task]) -> DatasetProfile:
        """Return what the run's checks need to know of these tasks as a whole."""
        return profile_tasks(list(tasks), list(self._written.values()), self.rubrics)

    def adopt(self, profile: DatasetProfile) -> None:
        """Grade by this profile of the datasets from now on."""
        self.context = Context(self.config, self._similarity, self.rubrics, profile, by_label(profile.labels or ()))
        selection = Selection(with_run_wide_rubrics(self._checks, profile), self.context)
        self.checks_of = per_task(selection.of)
        self.standards = per_task(self._standards)

    def check(self, tasks: Sequence[Task]) -> None:
        """Refuse a task that these settings cannot grade, and a check that no task would get, before any call."""
        unused = set(self._written)
        for task in tasks:
            name = DEFAULT_CHECK
            # Where no check is written, the reader has already asked the capability's check to admit the task.
            default_is_admitted = not (self._written or task.checks or task.test)
            try:
                if task.has("overlap") and task.settings.scoring_profile and task.settings.verdict_from is None:
                    classic_profile(task)
                for applied in self.checks_of(task):
                    name = applied.check.name
                    unused.discard(name)
                    if not (applied.check.type == DEFAULT_CHECK and default_is_admitted):
                        applied.check.admit(task, self.context)
            except InputError as error:
                where = f"task '{task.task_id}'"
                if name != DEFAULT_CHECK:
                    where += f", check '{name}'"
                raise InputError(f"{where}: {error}") from None
        if tasks and unused:
            raise InputError(f"the check '{min(unused)}' is about a turn that no task has.")

    def basis(self, task: Task) -> Basis:
        """Return all that this task's results are graded by. A stored result with the same needs no rescoring."""
        checks, standards = self.checks_of(task), self.standards(task)
        named = frozenset(
            (each.check.name, standards[each.check.name], each.version, each.threshold, each.check.required)
            for each in checks
        )
        return Basis(_version(checks), checks[0].threshold, named)

    def _standards(self, task: Task) -> dict[str, str]:
        """Return the standard of each of the task's checks, by name."""
        standards = {}
        for applied in self.checks_of(task):
            name = applied.check.name
            written = self._written[name].written if name in self._written else {}
            standards[name] = standard_of(task, written)
        return standards

    def waits(self, task: Task) -> bool:
        """Tell whether any of the task's checks has a part that waits, for which `refine` must be called."""
        return any(applied.check.waits(task, self.context) for applied in self.checks_of(task))

    def assess(self, task: Task, response: Response, external: Mapping[str, float]) -> Assessment:
        """Do all the grading that is offline. `external` holds another tool's scores, which are always kept."""
        checks = self.checks_of(task)
        answer, _ = split_reasoning(response.text)
        if answer != response.text:  # The response was stored before its form of think block was known.
            response = response.model_copy(update={"text": answer})
        theirs = {f"external.{name}": value for name, value in external.items()}
        fault = response.fault
        if fault is not None:
            flags = (CUSTOMER_FAULT,) if response.customer and response.customer.fault else ()
            return Assessment([[Fault("provider_error", fault, flags)] for _ in checks], theirs)
        context = replace(self.context, external=external) if external else self.context
        outcomes = [
            [offline(applied.check, *view, context) for view in _turns(applied.check, task, response)]
            for applied in checks
        ]
        scores = [outcome for turns in outcomes for outcome in turns if isinstance(outcome, Score)]
        try:
            metrics = self._metrics(task, response, scores[0].metrics) if scores else {}
        except Exception as error:
            return Assessment([[scorer_fault(error)] for _ in checks], theirs)
        return Assessment(outcomes, metrics | theirs)

    def _metrics(self, task: Task, response: Response, known: Mapping[str, float]) -> dict[str, float]:
        """Return the metrics that belong to no verdict. `known` holds those that the leading check has worked out."""
        metrics = {}
        if task.has("overlap") and "classic_score" not in known:
            metrics = supporting_metrics(task, response.text, self.context.similarity)
        for check in self._metric_checks:
            score = check.score(task, response, self.context)
            if score is not None:
                metrics |= score.metrics
        return metrics

    async def refine(self, task: Task, response: Response, assessment: Assessment, judge: RubricJudge | None) -> None:
        """Let each check that waits revise its scores, in the assessment itself."""
        for applied, outcomes in zip(self.checks_of(task), assessment.outcomes, strict=True):
            check = applied.check
            if not check.waits(task, self.context):
                continue
            views = _turns(check, task, response)
            for place, outcome in enumerate(outcomes):
                so_far, reply = views[place]
                if not isinstance(outcome, Score) or reply is None:
                    continue
                try:
                    outcomes[place] = await check.refine(so_far, reply, outcome, self.context, judge)
                except JudgeError as error:
                    outcomes[place] = Fault("judge_error", f"The judge failed: {error}", ("judge_failed",))
                except InputError as error:
                    outcomes[place] = scorer_fault(error)

    def conclude(self, task: Task, model_name: str, attempts: Sequence[Attempt]) -> list[Result]:
        """Return the results of one system's attempts at one task."""
        checks = self.checks_of(task)
        for place, applied in enumerate(checks):
            own = [(response, assessment.outcomes[place]) for _, response, assessment in attempts]
            scored = [(response, turns, turns[0]) for response, turns in own if isinstance(turns[0], Score)]
            if scored:
                responses, turns_of_each, scores = zip(*scored, strict=True)
                revised = applied.check.across_repeats(task, responses, list(scores), self.context)
                for turns, score in zip(turns_of_each, revised, strict=True):
                    turns[0] = score
        results = [self._result(task, model_name, checks, attempt) for attempt in attempts]
        graded = [result for result in results if result.status == "scored"]
        if len(graded) > 1:
            flag_unstable(graded)
        return results

    def _result(self, task: Task, model_name: str, checks: list[Applied], attempt: Attempt) -> Result:
        repeat, response, assessment = attempt
        pairs = zip(checks, map(settled, checks, assessment.outcomes), strict=True)
        outcomes = [(applied, outcome) for applied, outcome in pairs if outcome is not None]
        if any(reply.secret_hidden for reply in (response, *response.earlier_replies)):
            outcomes = [(applied, despite_a_hidden_secret(applied, outcome)) for applied, outcome in outcomes]
        whole, band = combined(outcomes, checks[0].threshold), self.config.near_threshold_band
        status = "scored" if isinstance(whole, Score) else whole.status
        result = Result(task.task_id, model_name, repeat, status, whole.reason, checks[0].threshold, _version(checks))
        metrics = dict(assessment.metrics)
        for applied, outcome in outcomes:
            if isinstance(outcome, Score):
                metrics |= check_metrics(applied, outcome)
        record(result, whole, metrics if status == "scored" else _external(metrics))
        standards = self.standards(task)
        for applied, outcome in outcomes:
            result.checks[applied.check.name] = verdict_of(applied, standards[applied.check.name], outcome, band)
        broken = any(each.status == "judge_error" for each in result.checks.values())
        found = {
            "reused": response.reused,
            "hit_token_limit": status == "scored" and response.hit_token_limit,
            "earlier_turn_cut_off": any(reply.hit_token_limit for reply in response.earlier_replies),
            "check_failed": status == "scored" and broken,
        }
        result.flags += [flag for flag, raised in found.items() if raised and flag not in result.flags]
        if status == "scored":
            diagnose(task, result, band)
        return result

    def wants_a_second_opinion(self, task: Task, result: Result) -> bool:
        """Tell whether the only doubt is if the reply gives the expected answer, which is what a judge is asked."""
        if not result.by_checks:
            return True
        checks = {each.check.name: each.check for each in self.checks_of(task)}
        doubted = [name for name, verdict in result.checks.items() if verdict.required and UNSURE in verdict.flags]
        return UNSURE in result.flags and all(name in checks and checks[name].asks_for_the_answer for name in doubted)


def _version(checks: Sequence[Applied]) -> str:
    """Return the version of a whole result: those of its required checks, whatever order they are written in."""
    required = sorted((each.check.type != DEFAULT_CHECK, each.version) for each in checks if each.check.required)
    return "+".join(dict.fromkeys(part for _, version in required for part in version.split("+")))


def _external(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if name.startswith("external.")}


def _turns(check: Check, task: Task, response: Response) -> list[tuple[Task, Response | None]]:
    """Return the conversation up to each turn that the check looks at, with that turn's reply if it was recorded."""
    if check.turn != "last":
        task = task.played(response)
    last = len(task.turns)
    if check.turn == "whole":
        return [as_a_whole(check, task, response)]
    if check.turn != "last" and not task.turns:
        logged = logged_turns(task, response)
        if isinstance(check.turn, int):
            return [logged[check.turn - 1] if check.turn <= len(logged) else (task, None)]
        return [*logged]
    if check.turn == "last" or last < 2:
        return [(task, response)]
    views: list[tuple[Task, Response | None]] = []
    replies = response.earlier_replies
    if response.episode is not None:  # A reply that spent the budget stands for the turns that were never reached.
        replies = [*replies, *[response] * (last - 1 - len(replies))]
    elif len(replies) != last - 1:
        replies = []
    numbers = [check.turn] if isinstance(check.turn, int) else range(1, last + 1)
    for number in numbers:
        so_far = task.model_copy(update={"turns": task.turns[:number], "input_text": text_of(task.turns[number - 1])})
        if number == last:
            views.append((task, response))
        elif replies:
            views.append((so_far, replies[number - 1].model_copy(update={"earlier_replies": replies[: number - 1]})))
        else:
            views.append((so_far, None))
    return views


def offline(check: Check, task: Task, response: Response | None, context: Context) -> Outcome | None:
    """Return the check's offline score of one reply, or the fault that keeps it from giving one."""
    try:
        if response is None:
            raise InputError(f"the reply to turn {len(task.turns)} was not recorded. Give the whole chat as 'trace'.")
        if response.hit_token_limit and not check.complete(task, response, context):
            return TRUNCATED
        if check.type == DEFAULT_CHECK:
            response = spelt_out(response)
        return check.score(task, response, context)
    except NothingToGradeBy:
        return NO_REFERENCE
    except Exception as error:  # One row that a scorer cannot handle must not cost the rest of the run.
        return scorer_fault(error)


def _similarity(config: ScoringConfig, embed: Embedder | None) -> Similarity:
    if config.semantic_similarity == "tfidf":
        return tfidf_similarity
    if config.semantic_similarity == "local":
        return embedding_similarity(local_embedder())
    assert embed is not None, "the runner supplies the provider's embedder"
    return embedding_similarity(embed)
