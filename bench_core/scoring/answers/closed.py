"""Questions with a closed set of answers, where the extracted answer settles the verdict."""

from string import ascii_uppercase

from bench_core.language.folding import tokens
from bench_core.language.markup import plain
from bench_core.schema import Score, Task
from bench_core.scoring.answers.kinds import options, right_options
from bench_core.scoring.extract.choices import named_options
from bench_core.scoring.extract.markers import final_answer
from bench_core.scoring.extract.polarity import SIDES, expected_polarity, extract_polarity
from bench_core.text import excerpt


def score_choice(task: Task, output: str) -> Score:
    choices, right = options(task), right_options(task)
    picks = named_options(output, choices)
    letters = [ascii_uppercase[index] for index in picks.named]
    flags = ["hedged"] if len(letters) > 1 else []
    if picks.chosen is None:
        reason = f"Names several options: {', '.join(letters)}." if letters else "Names no option."
        return Score(0.0, reason, passed=False, flags=[*flags, "format_miss"])
    letter, passed = ascii_uppercase[picks.chosen], picks.chosen in right
    wording = f" ({excerpt(choices[picks.chosen], 40)})" if choices[picks.chosen] else ""
    verdict = "which is right" if passed else f"but the answer is {ascii_uppercase[right[0]]}"
    return Score(float(passed), f"Picks {letter}{wording}, {verdict}.", letter, passed=passed, flags=flags)


def score_order(task: Task, output: str) -> Score:
    """The question's items, sorted. The last run of them in the output is its answer."""
    orders = [[item for item in tokens(reference) if item != "and"] for reference in task.accepted]
    items = set(orders[0])
    text = plain(output)
    given = [item for item in tokens(text) if item in items]
    marked = [item for item in tokens(final_answer(text) or "") if item in items]
    given = marked if len(marked) > 1 else given[-len(orders[0]) :]
    passed = given in orders
    reason = "Gives the items in the right order." if passed else f"The order is not '{excerpt(task.accepted[0])}'."
    return Score(float(passed), reason, excerpt(" ".join(given), 400) or None, passed=passed)


def score_polarity(task: Task, output: str) -> Score:
    key = task.accepted[0].strip(" .").lower()
    positive, negative = next(sides for sides in SIDES if key in sides)
    side = extract_polarity(output, task.input_text)
    if side is None:
        return Score(0.0, f"Does not commit to {positive} or {negative}.", passed=False, flags=["format_miss"])
    said, passed = positive if side else negative, side == expected_polarity(key)
    verdict = "which is right" if passed else f"but the answer is {key}"
    return Score(float(passed), f"Answers {said}, {verdict}.", said, passed=passed)
