"""Numbers as they are written in sentences."""

from collections.abc import Sequence

SEQUENTIAL = "Its intervals are sequential ones: wider, to allow for stopping on a result."
RESCORE_ALIKE = "Grade them alike, with no call: capbench rescore RUN --threshold T, or --config FILE."
NOT_GRADED = (
    "Answers to tasks with no reference are stored, and not graded. "
    "Compare them in pairs (capbench pairwise), or give the judge a criterion."
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def points(difference: float, sign: str = "") -> str:
    """A difference of rates in percentage points. A small one keeps its first digit, so it never reads as zero."""
    value = 100 * difference + 0.0
    return f"{value:{sign}.1g}" if 0 < abs(value) < 0.05 else f"{value:{sign}.1f}"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.2g}"


def listed(names: Sequence[str], limit: int = 4) -> str:
    shown = [*names[:limit], f"{len(names) - limit} more"] if len(names) > limit else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def copies_note(copies: int) -> str:
    return f"Copies of another task: {copies:,}. A task and its copies count as one piece of evidence."


def reuse_note(reused: int, answers: int) -> str:
    return f"{reused:,} of {counted(answers, 'answer')} {'was' if reused == 1 else 'were'} reused from earlier runs."
