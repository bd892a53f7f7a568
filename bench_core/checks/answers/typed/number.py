"""The number that an output ends on, against the one expected."""

from fractions import Fraction

from bench_core.checks.answers.closeness import Closeness, closest
from bench_core.checks.certainty import guessed, ruled
from bench_core.checks.extract.final_number import final_number
from bench_core.checks.extract.markers import final_answer
from bench_core.language.markup import plain
from bench_core.language.measures import measures
from bench_core.language.numbers import Number, as_number, find_numbers
from bench_core.language.quantities import converted, same_number
from bench_core.language.splitting import sentences
from bench_core.schema import Score, Task
from bench_core.text import excerpt


def score_within(task: Task, output: str, absolute: float = 0, relative: float = 0) -> Score:
    expected = [number for reference in task.accepted if (number := as_number(plain(reference)))]
    return score_final_number(task, output, expected, absolute, relative)


def score_final_number(
    task: Task, output: str, expected: list[Number], absolute: float = 0, relative: float = 0
) -> Score:
    """Compare the last figure with the expected ones. A tolerance takes the place of the usual rules for rounding.

    A figure that is within 1% but is no rounding is an unsure fail here, even if the output shows its working.
    """
    given = final_number(output, task.input_text)
    if given is None:
        verdict = guessed if _may_mean_it(task, output, expected) else ruled
        score = verdict(False, "Does not end on one number.")
        score.flags.append("format_miss")
        return score
    said = f"{given} {given.unit}" if given.unit else str(given)
    if given.bound:
        said = f"a bound of {said}"
    key = excerpt(task.accepted[0], 40)
    if absolute or relative:
        if any(same_number(given, wanted) for wanted in expected):
            return ruled(True, f"Ends on {said}, which is right.", str(given))
        if any(_is_near(given, wanted, absolute, relative) for wanted in expected):
            return ruled(True, f"Ends on {said}, which is near enough to {key}.", str(given))
        return ruled(False, f"Ends on {said}, but the answer is {key}.", str(given))
    closeness = closest(given, expected, task.input_text)
    if closeness == Closeness.SAME:
        return ruled(True, f"Ends on {said}, which is right.", str(given))
    if closeness == Closeness.LIKELY:
        return guessed(True, f"Ends on {said}, which is close to {key}.", str(given))
    is_proved = closeness == Closeness.DIFFERENT and not _may_mean_it(task, output, expected)
    verdict = ruled if is_proved else guessed
    return verdict(False, f"Ends on {said}, but the answer is {key}.", str(given))


def _may_mean_it(task: Task, output: str, expected: list[Number]) -> bool:
    """Tell whether the output may mean the expected figure after all.

    It may if its marked answer has several figures or, with none marked, the expected one stands near its end.
    """
    text = plain(output)
    if marked := final_answer(text):
        return len(measures(marked)) > 1 and "=" not in marked
    numbers = find_numbers(" ".join(sentences(text)[-2:]))
    return any(closest(number, expected, task.input_text) == Closeness.SAME for number in numbers)


def _is_near(given: Number, wanted: Number, absolute: float, relative: float) -> bool:
    if given.bound:
        return False
    units = given.measure, wanted.measure
    value = converted(given.value, units[0], units[1]) if units[0] and units[1] else given.value
    leeway = max(Fraction(str(absolute)), Fraction(str(relative)) * abs(wanted.value))
    return value is not None and abs(value - wanted.value) <= leeway
