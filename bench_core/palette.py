"""The colours of the app and the reports. They read on a light and on a dark background."""

from collections.abc import Iterable

PASS, FAIL, NEUTRAL, ACCENT = "#1f9d6b", "#dc4c4c", "#8b93a1", "#4f6bed"
# Red and green mean fail and pass, so no model has either.
MODEL_COLOURS = (
    *("#4f6bed", "#f08a24", "#a55fd6", "#3aa8e8", "#a8703a", "#b79cf0", "#d4a810", "#5d7f9e", "#c052c9", "#8ab6d6"),
    *("#e0a458", "#7d5be0", "#2bb8d6", "#8f7a5a", "#d9a0e0", "#2f6fb0", "#e3c75a", "#8a5a9c", "#9aa8f5", "#c4b08f"),
)


def model_colours(names: Iterable[str]) -> dict[str, str]:
    """By order of first appearance. Given a workspace's models, oldest first, each keeps its colour for good."""
    return {name: MODEL_COLOURS[place % len(MODEL_COLOURS)] for place, name in enumerate(dict.fromkeys(names))}
