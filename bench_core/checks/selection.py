"""Which checks a task gets: the run's, its own, the rubrics that apply to it, and `default` where none decides."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench_core.checks.answers.typed.data import is_data
from bench_core.checks.base import Check
from bench_core.checks.builtin.default import RunDefault
from bench_core.checks.builtin.rubric import RubricCheck
from bench_core.checks.capabilities import capability_check
from bench_core.checks.context import Context
from bench_core.checks.judge import required_rubrics
from bench_core.checks.registry import build_check, rubric_check
from bench_core.checks.run_checks import RunCheck
from bench_core.checks.task_checks import own_checks
from bench_core.checks.whole_chats import logged_turn_count
from bench_core.checks.written import WrittenCheck
from bench_core.schema import DEFAULT_CHECK, Task

STEP_RUBRICS = ("step_validity", "contradiction", "premise_adherence")
_SHAPE_CHECKS = ("json_schema", "requires_json")
_SEARCHING_CHECKS = ("contains", "regex", "must_include", "must_not_include", "no_personal_data")


@dataclass(frozen=True, slots=True)
class Applied:
    """A check as one task gets it."""

    check: Check
    version: str
    threshold: float


class Selection:
    """Chooses each task's checks, from the run's list and the task's own settings."""

    def __init__(self, checks: Sequence[RunCheck], context: Context) -> None:
        self._context = context
        [self._default] = [each for each in checks if isinstance(each, RunDefault)]
        self._written = [each for each in checks if isinstance(each, WrittenCheck)]
        self._run_wide_rubrics = [each for each in checks if isinstance(each, RubricCheck)]
        self._differs_by_row = any(each.templates or each.is_additional for each in self._written)
        self._by_kind_of_task: dict[tuple[str, bool, bool, bool], list[Applied]] = {}

    def of(self, task: Task) -> list[Applied]:
        """Return the task's checks. The first leads: `default` if it is required, and else the first that is."""
        settings = task.settings
        is_unusual = task.checks or task.is_conversation or task.test or settings.verdict_from or settings.judge_steps
        if self._differs_by_row or is_unusual or required_rubrics(task):
            return self._select(task)
        kind = task.capability, bool(task.accepted), _expects_data(task), _asks_for_json(task)
        if kind not in self._by_kind_of_task:
            self._by_kind_of_task[kind] = self._select(task)
        return self._by_kind_of_task[kind]

    def _select(self, task: Task) -> list[Applied]:
        written = [each.for_task(task) for each in self._written]
        fingerprints = {each.name: each.fingerprint for each in self._written}
        # An imported verdict takes the place of all that the task asks for, unless the run has checks that do.
        is_imported = task.settings.verdict_from is not None and all(check.additional for check in written)
        if task.checks and not is_imported:
            written += own_checks(task, fingerprints.keys())
        written = [check for check in written if not isinstance(check.turn, int) or check.turn <= _last_turn(task)]
        if task.test and not is_imported and self._default.function is None:
            written += _code_check(written)
        usual = [check for check in written if not check.additional]
        additional = [check for check in written if check.additional]

        taken = {check.name for check in written}
        values = [] if is_imported else _values_check(task, usual, taken)
        rubrics = [] if is_imported else self._rubrics(task, usual, taken)
        chosen = [
            *((check, fingerprints.get(check.name, "")) for check in usual),
            *((check, "") for check in [*values, *rubrics]),
            *((check, fingerprints.get(check.name, "")) for check in additional),
        ]
        if self._needs_default(task, usual, additional, has_rubrics=bool(rubrics)):
            others = [(check, fingerprint) for check, fingerprint in chosen if check.name != DEFAULT_CHECK]
            chosen = [(self._default, ""), *others]
        applied = [self._applied(check, task, fingerprint) for check, fingerprint in chosen]
        return sorted(applied, key=lambda each: (not each.check.required, each.check.type != DEFAULT_CHECK))

    def _applied(self, check: Check, task: Task, fingerprint: str) -> Applied:
        says_no_turn = "turn" not in check.model_fields_set
        if check.type == DEFAULT_CHECK:
            check = self._default.resolve(check, task)
        if task.customer and says_no_turn:
            check = check.model_copy(update={"turn": _turn_with_a_customer(check, task)})
        version = check.version(task, self._context)
        if fingerprint:
            version += f"#{fingerprint}"
        threshold = check.usual_threshold(task, self._context) if check.threshold is None else check.threshold
        return Applied(check, version, threshold)

    def _needs_default(self, task: Task, usual: list[Check], additional: list[Check], *, has_rubrics: bool) -> bool:
        """Tell whether `default` joins the task's checks, so that no answer passes for want of one."""
        required = [check for check in usual if check.required]
        if any(not isinstance(check.turn, int) or check.turn == _last_turn(task) for check in required):
            return False
        if any(check.required for check in additional) and not self._default.can_grade(task, self._context):
            return False
        if self._default.function is not None:
            return True
        if required:  # They are all about earlier turns, which leaves the last turn's answer to be graded.
            return bool(task.accepted)
        return not (has_rubrics and capability_check(task).lacks_reference(task))

    def _rubrics(self, task: Task, written: list[Check], taken: set[str]) -> list[Check]:
        """Return a check for each rubric that applies to the task, and that no written check applies already."""
        candidates = [*map(rubric_check, required_rubrics(task)), *self._run_wide_rubrics]
        if task.settings.judge_steps and self._context.has_judge:
            candidates += map(rubric_check, STEP_RUBRICS)
        covered = [check.rubric or check.value for check in written if isinstance(check, RubricCheck)]
        rubrics = []
        for check in candidates:
            if check.name in covered:
                continue
            covered.append(check.name)
            if check.name in taken:
                check = check.model_copy(update={"name": f"{check.name} rubric"})
            rubrics.append(check)
        return rubrics


def _last_turn(task: Task) -> int:
    return max(len(task.turns), logged_turn_count(task), 1)


def _turn_with_a_customer(check: Check, task: Task) -> str:
    """Return the turn for a check that names none. With a simulated customer, the last reply may be just a goodbye."""
    if check.USES_JUDGE or check.type in _SEARCHING_CHECKS:
        return "whole"
    if check.reads_expected and task.accepted and not (check.type == DEFAULT_CHECK and task.has("actions")):
        return "every" if check.negated else "any"
    return "last"


def _code_check(written: list[Check]) -> list[Check]:
    """Return the `code` check for a task with a test, unless written checks decide it or already run the test."""
    if any((check.required and not check.additional) or "code" in (check.type, check.name) for check in written):
        return []
    return [build_check({"type": "code", "name": "code"})]


def _expects_data(task: Task) -> bool:
    return bool(task.accepted) and is_data(task.accepted[0])


def _asks_for_json(task: Task) -> bool:
    return any(task.settings.constraints.get(name) for name in _SHAPE_CHECKS)


def _values_check(task: Task, written: list[Check], taken: set[str]) -> list[Check]:
    """Return a `json` check where only the shape of the JSON would be checked, though the task expects values.

    None is added if a written check says what becomes of the expected values.
    """
    if not _expects_data(task) or "json" in taken or any(check.reads_expected or check.RUNS_CODE for check in written):
        return []
    by_a_check = any(check.type in _SHAPE_CHECKS and check.required and not check.negated for check in written)
    by_default = _asks_for_json(task) and not any(check.required for check in written)
    if by_a_check or by_default:
        return [build_check({"type": "json", "name": "json"})]
    return []
