"""What comes of asking a judge: a rating, or an error."""

from dataclasses import dataclass, field


class JudgeError(Exception):
    """The judge gave no usable answer, after retries. This is never turned into a score."""


@dataclass(frozen=True, slots=True)
class Rating:
    """A judge's answer from 0 to 1, computed from its parts where the rubric has any."""

    value: float
    reason: str
    parts: dict[str, float] = field(default_factory=dict)
    rubric: str = ""
    """The rubric's name and version, as `name@version`."""
    unsure: bool = False
    """The judge cannot tell, and `value` is its best guess."""
