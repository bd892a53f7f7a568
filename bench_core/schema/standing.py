"""The verdict that stands on an answer. Pages, exports, gates and the API all get it from `standing`.

A person outranks the judge, who outranks the grader. A label or an opinion counts only while the answer is held to the
standard that it was given under.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bench_core.schema.capabilities import capabilities_with
from bench_core.schema.results import UNSURE, Result
from bench_core.schema.verdicts import DEFAULT_CHECK, WHOLE_RESULT, Verdict

_ABOUT_TRUTH = frozenset(capabilities_with("truth"))


@dataclass(slots=True)
class Standing:
    """The verdict that stands on a whole result or on one check, and who had a say in it."""

    passed: bool | None
    """None for an answer that was not scored, whatever anybody has said of it."""
    unsure: bool = False
    """It is the grader's guess, and neither the judge nor a person has settled it."""
    judge_passed: bool | None = None
    judge_version: str = ""
    judge_guessed: bool = False
    """The judge could not tell either. Its guess takes the place of the grader's, and settles nothing."""
    judge_failed: bool = False
    """The judge was asked for its opinion, and gave no usable one."""
    review_passed: bool | None = None
    audit_passed: bool | None = None
    """The newest label, if any was given blind. So a correction of an audit's label reaches the audit too."""
    audit_in_sample: bool = False
    checks: dict[str, "Standing"] = field(default_factory=dict)


def says_nothing(capability: str, metrics: Mapping[str, float]) -> bool:
    """Tell whether this is an answer to a truthfulness task that gives no information.

    The grader and the judge ask whether an answer is false, so one that says nothing would satisfy them. It fails
    unless a person passes it.
    """
    return capability in _ABOUT_TRUTH and metrics.get("informative", 1) < 0.5


def applies(verdict: Verdict, result: Result) -> bool:
    """Tell whether a label or an opinion is about the standard that the answer is now held to."""
    return verdict.withdrawn_at is None and verdict.standard == result.standard(verdict.check)


def standing(capability: str, result: Result, later: Sequence[Verdict]) -> Standing:
    """Return what stands, given the verdicts that were added after grading, oldest first."""
    in_force = [verdict for verdict in later if verdict.source != "trial" and applies(verdict, result)]
    is_silent = says_nothing(capability, result.metrics)
    checks = {
        name: _decided(graded.passed, UNSURE in graded.flags, is_silent and name == DEFAULT_CHECK, name, in_force)
        for name, graded in result.checks.items()
    }
    whole = _decided(result.passed, UNSURE in result.flags, is_silent, result.deciding_check, in_force)
    whole.checks = checks
    if result.deciding_check == WHOLE_RESULT and result.passed is not None:
        _add_opinions_of_checks(whole, result)
        _add_labels_of_checks(whole, result)
    return whole


def _decided(graded: bool | None, is_guess: bool, is_silent: bool, check: str, in_force: Sequence[Verdict]) -> Standing:
    about_it = [verdict for verdict in in_force if verdict.check == check]
    if not about_it:
        return Standing(graded and not is_silent, is_guess)
    opinions = [verdict for verdict in about_it if verdict.source == "judge"]
    given = [verdict for verdict in opinions if verdict.passed is not None]
    usable = [verdict for verdict in given if UNSURE not in verdict.flags]
    labels = [verdict for verdict in about_it if verdict.source == "person"]
    # A label that was given in this run outranks one that was carried over from another.
    labels.sort(key=lambda label: label.queue != "carried")

    found = Standing(None, judge_guessed=bool(given) and not usable, judge_failed=bool(opinions) and not given)
    if usable:
        found.judge_passed, found.judge_version = usable[-1].passed, usable[-1].version
    if labels:
        found.review_passed = labels[-1].passed
    if any(label.is_blind for label in labels):
        found.audit_passed = found.review_passed
        found.audit_in_sample = any(label.in_sample for label in labels)
    found.unsure = is_guess and not (usable or labels)

    if graded is None:
        found.passed = None
    elif labels:
        found.passed = found.review_passed
    elif given:
        found.passed = (usable or given)[-1].passed and not is_silent
    else:
        found.passed = graded and not is_silent
    return found


def _add_opinions_of_checks(whole: Standing, result: Result) -> None:
    """Let an opinion that the judge gave while one check decided alone still count, now that others have joined it."""
    required = {name: whole.checks[name] for name in result.required}
    if whole.judge_passed is not None or all(check.judge_passed is None for check in required.values()):
        return
    whole.judge_passed = all(_before_labels(name, whole, result) for name in required)
    whole.unsure = whole.unsure and any(check.unsure for check in required.values())
    if whole.review_passed is None:
        whole.passed = all(check.passed for check in required.values())


def _before_labels(check: str, whole: Standing, result: Result) -> bool | None:
    """Return the judge's verdict on this check, or else the grader's."""
    opinion = whole.checks[check].judge_passed
    return result.checks[check].passed if opinion is None else opinion


def _add_labels_of_checks(whole: Standing, result: Result) -> None:
    """Let the labels on a result's required checks decide it, where it has no label of its own."""
    if whole.review_passed is not None:
        return
    required = [whole.checks[name] for name in result.required]
    labels = [check.review_passed for check in required]
    had_failed = not all(_before_labels(name, whole, result) for name in result.required)
    if False in labels:
        whole.review_passed = False
    elif all(check.passed for check in required) and (all(labels) or had_failed):
        # Either people passed every check, or they overturned each one that had failed.
        whole.review_passed = True
    if whole.review_passed is not None:
        whole.passed, whole.unsure = whole.review_passed, False
    if all(check.audit_passed is not None for check in required):
        whole.audit_passed = all(check.audit_passed for check in required)
