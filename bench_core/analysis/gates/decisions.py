"""A gate's outcome in words: for the whole run, and as a decision to ship each model or not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bench_core.analysis.gates.gate import WORST_FIRST, Check, worst
from bench_core.analysis.gates.limits import Verdict
from bench_core.analysis.wording import counted, listed
from bench_core.schema import shown_name

NO_BASELINE = "No baseline was chosen to compare with."

_OUTCOMES = {"pass": "passes", "fail": "fails", "inconclusive": "is inconclusive"}
_HEADLINES = {"pass": "Ship {}.", "fail": "Do not ship {}.", "inconclusive": "Cannot tell yet whether to ship {}."}
_STATES = {
    "fail": ("is not met", "are not met"),
    "inconclusive": ("cannot be decided", "cannot be decided"),
    "no baseline": ("needs a baseline", "need a baseline"),
    "pass": ("is met", "are met"),
}
"""What is said of one rule, and of several."""


@dataclass(frozen=True)
class Decision:
    """Whether one model may ship."""

    name: str
    """The model's name as it is shown."""
    checks: list[Check]
    """The model's own checks and those of the whole run, with the failures first."""

    @property
    def verdict(self) -> Verdict:
        return worst(check.verdict for check in self.checks)

    @property
    def headline(self) -> str:
        return _HEADLINES[self.verdict].format(self.name)

    @property
    def summary(self) -> str:
        """How many rules are not met, undecided and met, and whether the verdict is provisional."""
        tally = _tally(self.checks)
        return f"{tally[0].upper()}{tally[1:]}. {_provisional_note(self.checks)}".strip()


def decisions(checks: Sequence[Check]) -> list[Decision]:
    """Return the decision on each model, starting with those that may ship, and then by pass rate."""
    in_order = sorted(checks, key=lambda check: WORST_FIRST.index(check.verdict))
    rates: dict[str, float] = {}
    for check in checks:
        if check.kind == "min_pass_rate":
            rates.setdefault(shown_name(check.model_name, check.scripted), check.value or 0.0)
    found = [
        Decision(shown, [check for check in in_order if check.model_name in ("", name)])
        for name, shown in _models(checks).items()
    ]
    return sorted(found, key=lambda each: (WORST_FIRST.index(each.verdict), rates.get(each.name, 0.0)), reverse=True)


def conclusion(checks: Sequence[Check]) -> str:
    """Return the sentences that sum up a gate: its verdict, the models that decide it, and if it is provisional."""
    verdict = worst(check.verdict for check in checks)
    names = list(_models([check for check in checks if check.verdict == verdict]).values())
    outcome = f"The gate {_OUTCOMES[verdict]}" + (f" for {listed(names)}" if names else "")
    models = len(_models(checks))
    if models > 1:
        sentence = f"{outcome}. Over the {models:,} models, {_tally(checks)}."
    else:
        sentence = f"{outcome}: {_tally(checks)}."
    return f"{sentence} {_provisional_note(checks)}".strip()


def _models(checks: Sequence[Check]) -> dict[str, str]:
    """Return the shown name of each model that these checks are about."""
    return {check.model_name: shown_name(check.model_name, check.scripted) for check in checks if check.model_name}


def _tally(checks: Sequence[Check]) -> str:
    """Count the rules by their state, as in "1 rule is not met and 3 are met"."""
    counts = Counter("no baseline" if check.evidence == NO_BASELINE else check.verdict for check in checks)
    if counts["pass"] == len(checks) > 1:
        return f"all {len(checks):,} rules are met"
    parts: list[str] = []
    for state, (of_one, of_several) in _STATES.items():
        if count := counts[state]:
            subject = f"{count:,}" if parts else counted(count, "rule")
            parts.append(f"{subject} {of_one if count == 1 else of_several}")
    return listed(parts)


def _provisional_note(checks: Sequence[Check]) -> str:
    verdict = worst(check.verdict for check in checks)
    provisional = [check.provisional for check in checks if check.verdict == verdict]
    # One settled failure settles a failed gate, while one provisional check unsettles any other.
    is_provisional = all(provisional) if verdict == "fail" else any(provisional)
    if not is_provisional:
        return ""
    return f"That is provisional: the grader's error could change the outcome of {counted(sum(provisional), 'rule')}."
