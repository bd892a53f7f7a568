"""What kind of answer a task wants, and whether the task says enough to grade one."""

import re
from string import ascii_uppercase
from typing import Literal

from bench_core.errors import InputError, suggest
from bench_core.language.folding import tokens
from bench_core.language.splitting import inline_options
from bench_core.schema import Response, Task
from bench_core.scoring.extract.choices import expected_choice
from bench_core.scoring.extract.polarity import expected_polarity, extract_polarity

Kind = Literal["choice", "polarity", "order", "short", "long"]
PROFILES = ("short_answer_qa", "multiple_choice", "long_reference_qa")
LONG_REFERENCE_WORDS = 15
_ASKS_FOR_AN_ORDER = re.compile(r"\b(?:[Ss]ort|[Aa]rrange|Rank|Order|in (?:\w+ )?order(?! to))\b")
_LETTERS_ALONE = [""] * 10


def answer_kind(task: Task) -> Kind:
    """From `scoring_profile`, or else from the options and references."""
    profile = task.settings.scoring_profile
    if profile == "long_reference_qa":
        return "long"
    if task.settings.choices or profile == "multiple_choice" or right_options(task):
        return "choice"
    references = task.accepted
    side = expected_polarity(references[0]) if references else None
    if side is not None and all(extract_polarity(reference) is side for reference in references[1:]):
        return "polarity"
    if references and _ASKS_FOR_AN_ORDER.search(task.input_text) and _reorders(task.input_text, references[0]):
        return "order"
    is_long = all(len(reference.split()) > LONG_REFERENCE_WORDS for reference in references)
    return "long" if is_long and not profile else "short"


def _reorders(question: str, reference: str) -> bool:
    items = set(tokens(reference)) - {"and"}
    return len(items) > 2 and items <= set(tokens(question))


def options(task: Task) -> list[str]:
    """The task's `choices`, or those listed in the question. Blank when a multiple-choice task gives letters alone."""
    listed = task.settings.choices or inline_options(task.input_text)
    return listed or (_LETTERS_ALONE if task.settings.scoring_profile == "multiple_choice" else [])


def right_options(task: Task) -> list[int]:
    """The key's option, then any with the same wording. Aliases count only when the key names no option."""
    choices = options(task)
    keys = (expected_choice(reference, choices) for reference in (task.accepted if choices else []))
    if (key := next((key for key in keys if key is not None), None)) is None:
        return []
    # Further letters are further right options. A further text repeats the key, and may itself look like a letter.
    letters = [ascii_uppercase.find(text) for text in task.accepted if len(text) == 1 and text != choices[key]]
    twins = [index for index, choice in enumerate(choices) if choice and choice == choices[key]]
    return list(dict.fromkeys([key, *twins, *(index for index in letters if 0 <= index < len(choices))]))


def check(task: Task) -> None:
    if not task.accepted:
        raise InputError("there is no answer to grade against. Add expected_output or references.")
    profile = task.settings.scoring_profile
    if profile and profile not in PROFILES:
        raise InputError(f"unknown scoring_profile '{profile}'. {suggest(profile, PROFILES)}")
    if task.settings.choices and not 2 <= len(task.settings.choices) <= len(ascii_uppercase):
        raise InputError(f"choices must be a list of 2 to {len(ascii_uppercase)} option texts.")
    if answer_kind(task) == "choice" and not right_options(task):
        last = ascii_uppercase[len(options(task)) - 1]
        raise InputError(
            f"the expected answer '{task.accepted[0]}' is not one of the options. "
            f"Give a letter from A to {last}, or the text of an option in choices."
        )


def reference_answer(task: Task) -> Response | None:
    if answer_kind(task) == "choice":
        return Response(text=ascii_uppercase[right_options(task)[0]])
    return Response(text=task.accepted[0]) if task.accepted else None
