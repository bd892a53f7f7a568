"""Answers whose reference is a formula, where every sign counts. Terms may come in any order; nothing is simplified."""

import re
from itertools import pairwise

from bench_core.language.markup import plain
from bench_core.language.negation import negated, offers_alternative
from bench_core.language.numbers import as_number
from bench_core.schema import Task
from bench_core.scoring.answers.figures import Finding

_FUNCTION = "sin|cos|tan|log|ln|exp|sqrt"
_ENGLISH = "a[mnst]|b[ey]|do|i[fnst]|no|o[fnr]|so|to|up|we"
_LETTERS = rf"(?<![A-Za-z'])(?:[a-z]?(?:{_FUNCTION})[a-z]?|(?!(?:{_ENGLISH})\b)[a-z]{{2}}|[A-Za-z])(?![A-Za-z'])"
_TOKEN = rf"(?:{_LETTERS}|\d++(?:\.\d++)?+|[-+*/×·^=<>≤≥√πθ(){{}}!])"
_RUN = re.compile(rf"(?!(?:a|A|I) \w){_TOKEN}(?: ?{_TOKEN}){{0,80}}+")
# A slash or a hyphen alone is no sign of one: km/h, F-16. Nor is a closing plus: C++, A+.
_IS_MATHS = re.compile(rf"[=<>≤≥^√]|[\w)] ?[+*×] ?[\w(]|[\w)] - \w|\w\(|\)\(|(?:{_FUNCTION}) ?[\w(]")
_VARIABLE = re.compile(r"[A-Za-z√πθ]")
_TYPED = str.maketrans({"≤": "<=", "≥": ">=", "√": "sqrt", "π": "pi"} | dict.fromkeys(" {}*×·", ""))
_NEEDLESS = re.compile(rf"(?:(?<=[a-z)])\^)|({_FUNCTION})\((\w+)\)")
_RELATION = re.compile(r"([<>]=?)")
_LONGEST = 80
_MOST_FORMULAS = 40

Side = tuple[str, ...]


def compare_formulas(task: Task, text: str) -> Finding | None:
    """None when the references are not formulas, or the output answers in words."""
    if not all(_is_formula(plain(reference), task.input_text) for reference in task.accepted):
        return None
    asked = [_sides(run[0]) for run in _RUN.finditer(plain(task.input_text[-1000:]))]
    runs = [run for run in _RUN.finditer(text) if _VARIABLE.search(run[0]) and len(run[0]) > 1][:_MOST_FORMULAS]
    right = [run for run in runs if any(same_formula(run[0], plain(each)) for each in task.accepted)]
    stated = [run for run in runs if (run in right or _sides(run[0]) not in asked) and not negated(text, *run.span())]
    for first, second in pairwise(stated):
        if (first in right) != (second in right) and offers_alternative(text[first.end() : second.start()]):
            return Finding(False, None, hedged=True)
    if found := [run for run in stated if run in right]:
        return Finding(True, found[0][0])
    others = [run[0] for run in stated if not run[0].isalpha()]
    return Finding(False, others[-1]) if others else None


def same_formula(given: str, wanted: str) -> bool:
    """`given` may be a chain of equalities, and may leave out the "y =" of `wanted`."""
    ours, theirs = _sides(given), _sides(wanted)
    names_its_value = len(theirs) == 2 and len(wanted.partition("=")[0].strip()) == 1
    return all(side in ours for side in theirs[names_its_value:])


def _is_formula(reference: str, question: str) -> bool:
    if len(reference) > _LONGEST or not _RUN.fullmatch(reference) or not _VARIABLE.search(reference):
        return False
    if as_number(reference):  # 3 x 10^8 m/s
        return False
    letters = re.findall(r"[a-z]+", reference)  # "2x" is one if the question is about x
    is_asked = len(letters) == 1 and letters[0] in "xyzn" and re.search(rf"(?<![a-z]){letters[0]}\b", question)
    return bool(_IS_MATHS.search(reference) or (is_asked and len(reference) > 1))


def _sides(formula: str) -> list[Side]:
    text = _NEEDLESS.sub(lambda part: (part[1] or "") + (part[2] or ""), formula.lower().translate(_TYPED))
    while text.count(")") > text.count("(") and text.endswith(")"):
        text = text[:-1]
    while text.count("(") > text.count(")") and text.startswith("("):
        text = text[1:]
    if text.startswith("(") and text.endswith(")") and ")" not in text[:-1]:
        text = text[1:-1]
    if len(parts := _RELATION.split(text)) > 1:
        return [tuple(part.replace(">", "<") for part in parts[:: -1 if ">" in text else 1])]
    return [_terms(side) for side in text.rstrip("!").split("=")]


def _terms(side: str) -> Side:
    if not _VARIABLE.search(side) and (number := as_number(side)):
        return (str(number.value),)
    terms, depth = [""], 0
    for character in side if side.startswith("-") else f"+{side}":
        depth += (character == "(") - (character == ")")
        if character in "+-" and not depth and terms[-1][-1:] not in ("", "^", "/"):
            terms.append("")
        terms[-1] += character
    return tuple(sorted(terms))
