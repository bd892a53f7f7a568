"""Numbers as they are written in sentences."""

from collections.abc import Sequence
from datetime import UTC, datetime

SEQUENTIAL = "Its intervals are sequential ones: wider, to allow for stopping on a result."
NOT_GRADED = (
    "Answers to tasks with no reference are stored, and not graded. "
    "Compare them in pairs (capbench pairwise), or give the judge a criterion."
)


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 task" or "1,200 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def points(difference: float, sign: str = "") -> str:
    """Write a difference of rates in percentage points. A small one keeps its first digit, so it never reads as 0."""
    value = 100 * difference + 0.0  # Adding zero turns -0.0 into 0.0.
    return f"{value:{sign}.1g}" if 0 < abs(value) < 0.05 else f"{value:{sign}.1f}"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"


def listed(names: Sequence[str], limit: int = 4) -> str:
    """Join names as in "a, b and c". Those past the limit are counted, as in "a, b and 3 more"."""
    shown = [*names[:limit], f"{len(names) - limit} more"] if len(names) > limit else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def copies_note(copies: int) -> str:
    return f"Copies of another task: {copies:,}. A task and its copies count as one piece of evidence."


def reuse_note(reused: int, answers: int) -> str:
    return f"{reused:,} of {counted(answers, 'answer')} {'was' if reused == 1 else 'were'} reused from earlier runs."


def age(moment: str) -> str:
    """Say how long ago an ISO time was, as in "3 days"."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(int(seconds // length), unit)
    return "less than a minute"


def judge_reuse_note(replies: int, oldest: str) -> str:
    subject = "1 stored reply of the judge was" if replies == 1 else f"{replies:,} stored replies of the judge were"
    return f"{subject} reused, from {oldest[:10]} or later."
