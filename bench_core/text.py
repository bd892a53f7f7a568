"""Text handling that every layer shares: reasoning blocks and short excerpts."""

import re

_THINK_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)


def split_reasoning(output: str) -> tuple[str, str | None]:
    """Part an output into its answer and its think blocks.

    Some chat templates open the block themselves, so a lone closing tag ends reasoning that began with the output.
    A block that never closes was cut off, and holds no answer.
    """
    answer: list[str] = []
    reasoning: list[str] = []
    start, thinking = 0, False
    for tag in _THINK_TAG.finditer(output):
        closing = bool(tag[1])
        (reasoning if thinking or closing else answer).append(output[start : tag.start()])
        start, thinking = tag.end(), not closing
    if start == 0:
        return output, None
    (reasoning if thinking else answer).append(output[start:])
    return "".join(answer).strip(), "\n".join(reasoning).strip() or None


def excerpt(text: str, limit: int = 80) -> str:
    """The start of a text on one line, for reasons and messages."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"
