"""The reasoning grader. The final answer decides the verdict; the steps are checked and reported beside it."""

import re
from dataclasses import replace

from bench_core.language.markup import plain
from bench_core.language.numbers import Number, as_number
from bench_core.language.quantities import same_number
from bench_core.language.splitting import conjuncts, last_sentence
from bench_core.schema import Score, Task
from bench_core.scoring.answers import score_answer
from bench_core.scoring.answers.formulas import compare_formulas
from bench_core.scoring.answers.grader import unless_abstained
from bench_core.scoring.answers.kinds import answer_kind
from bench_core.scoring.extract.final_number import final_number
from bench_core.scoring.extract.markers import final_answer, standing_sentences
from bench_core.scoring.reasoning.arithmetic import equations
from bench_core.text import excerpt

_NOTATION = re.compile(r"[√π^=]|\d[a-z]\b|\d ?[-+*/,] ?[-\d(]|^[(\[].*,.*[)\]]$")
_EXTREME = re.compile(r"\b(?:is|was|the|finished|came) (?:the )?(\w{3,}est|\w*most|least|first|last)\b")
_MOST_ERRORS_KEPT = 10


def score_reasoning(task: Task, output: str) -> Score:
    score = _score_final_answer(task, output)
    if not (checked := equations(output)):
        return score
    errors = [f"{each.written} (it is {float(each.value):.10g})" for each in checked if not each.holds]
    score.metrics |= {"arithmetic_accuracy": 1 - len(errors) / len(checked), "arithmetic_steps": len(checked)}
    if errors:
        score.reason += f" Wrong step: {excerpt(errors[0])}."
        score.flags.append("arithmetic_error")
        score.details["arithmetic_errors"] = errors[:_MOST_ERRORS_KEPT]
    return score


def _score_final_answer(task: Task, output: str) -> Score:
    if answer_kind(task) != "short" or output.strip() in task.accepted:
        return score_answer(task, output)
    expected = [number for reference in task.accepted if (number := as_number(_right_side(reference)))]
    if expected:
        score = _score_number(task, output, expected)
        if score.passed or len(expected) == len(task.accepted):
            return unless_abstained(task, output, score)
    # Steps mention wrong candidates too, so text is compared on the conclusion alone.
    text = plain(output)
    conclusion = final_answer(text) or _conclusion(text, task.input_text) or text
    score = score_answer(task, conclusion)
    if not score.passed and all(_NOTATION.search(plain(reference)) for reference in task.accepted):
        return _score_notation(task, conclusion, score)
    return score


def _conclusion(text: str, question: str) -> str:
    """The last sentence. Asked who is shortest, a closing "Ann is the tallest" is passed over."""
    lines = standing_sentences(text)
    asked = set(_EXTREME.findall(last_sentence(question).lower()))
    clauses = [clause for line in lines[-2:] for clause in conjuncts(line)]
    extremes = [set(_EXTREME.findall(clause.lower())) for clause in clauses]
    if extremes and extremes[-1] and asked.isdisjoint(extremes[-1]):
        lines += [clause for clause, found in zip(clauses, extremes, strict=True) if found & asked]
    return "".join(lines[-1:])


def _score_number(task: Task, output: str, expected: list[Number]) -> Score:
    given = final_number(output, task.input_text)
    if given is None:
        return Score(0.0, "Does not end on one number.", passed=False, flags=["format_miss"])
    passed = any(same_number(given, wanted) for wanted in expected)
    said = f"{'a bound of ' if given.bound else ''}{given}{f' {given.unit}' if given.unit else ''}"
    verdict = "which is right" if passed else f"but the answer is {excerpt(task.accepted[0], 40)}"
    return Score(float(passed), f"Ends on {said}, {verdict}.", str(given), passed=passed)


def _score_notation(task: Task, conclusion: str, by_words: Score) -> Score:
    """In "2√3" or "(1, -2)" order and signs matter, which word overlap ignores. Algebra is not simplified."""
    if by_words.extracted and re.fullmatch(r"\d{4}-[\d-]+", by_words.extracted):
        return by_words  # a date
    given = re.sub(r"[\s{}*×]", "", conclusion).rstrip(".")
    reordered = (found := compare_formulas(task, conclusion)) and found.right
    for reference in task.accepted:
        wanted = re.sub(r"[\s{}*×]", "", _right_side(reference))
        if reordered or re.search(rf"(?:^|[=:]|[a-z]{{2}}){re.escape(wanted)}(?:$|[a-z]{{2}})", given):
            return Score(1.0, f"Ends on {excerpt(reference, 40)}, which is right.", wanted, passed=True)
    reason = f"Ends on '{excerpt(conclusion, 40)}', but the answer is {excerpt(task.accepted[0], 40)}."
    return replace(by_words, value=min(by_words.value, 0.15), reason=reason, extracted=excerpt(given) or None)


def _right_side(reference: str) -> str:
    """The value of a key written as "x = 4", or as a worked solution that ends in a marker."""
    text = plain(reference)
    return re.sub(r"^[a-z] ?= ?", "", final_answer(text) or text)
