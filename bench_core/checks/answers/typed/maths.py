"""Mathematics, compared by equivalence: every sign counts, and the way of writing does not."""

import re
from itertools import pairwise
from typing import NamedTuple

from bench_core.checks.answers.typed.algebra import Finding, equivalence
from bench_core.checks.certainty import guessed, ruled
from bench_core.checks.extract.markers import after_correction, final_answer
from bench_core.language.markup import plain, window
from bench_core.language.measures import as_measures
from bench_core.language.negation import negated, offers_alternative
from bench_core.language.numbers import as_number
from bench_core.schema import UNSURE, Score, Task
from bench_core.text import excerpt

_SYMBOLS = "∀-⋿←-⇿¬•~"
"""The operators of mathematics and logic."""
_FUNCTION = "arcsin|arccos|arctan|sin|cos|tan|sec|csc|cot|log|ln|exp|sqrt"
_ENGLISH = "a[mnst]|b[ey]|do|i[fnst]|no|o[fnr]|so|to|up|we|my|me"
_LETTERS = (
    rf"(?<![A-Za-z'\\])(?:[a-z]?(?:{_FUNCTION})[a-z]?|(?!(?:{_ENGLISH})\b)[A-Za-z]{{2}}|[A-Za-z])(?![A-Za-z]|'[a-z])"
)
# These use atomic groups, as early releases of Python 3.11 match a group with a possessive quantifier wrongly.
_TOKEN = (
    rf"(?:\\[A-Za-z]++|\\[{{}},;!]|{_LETTERS}|(?>\d+(?:\.\d+)?)|[-+*/×·^_=<>±α-ω²³(){{}}\[\]{_SYMBOLS}]"
    r"|(?<=[\w)])[!'](?![a-z ]|$)|,(?= ?[-+\d\\]))"
)
_RUN = re.compile(rf"(?!(?:a|A|I|{_ENGLISH.title()}) \w|,){_TOKEN}(?>(?: ?{_TOKEN}){{0,120}})")
# A slash or a hyphen alone is no sign of mathematics: km/h, F-16. Nor is a closing plus: C++, A+.
_IS_MATHS = re.compile(rf"[=<>≤≥^√π∞±²³\\]|[\w)] ?[+*×] ?[\w(]|[\w)] - \w|\w\(|\)\(|(?:{_FUNCTION}) ?[\w(]")
_LATEX = re.compile(r"\\[A-Za-z]{2}")
_OPERATES = re.compile(rf"(?![−≈∼])[{_SYMBOLS}] ?[A-Za-z(~]|[A-Za-z)] ?[=×] ?[A-Za-z(]|^\w+_\w+[/^]")
_INTERVAL = re.compile(r"\[[^,]+,[^,]+\)|\([^,]+,[^,]+\]")
_BRACKETED = re.compile(r"[\[(][^,]+,[^,]+[\])]")
_DELIMITED = re.compile(
    r"\$\$([^$]{1,400})\$\$|\$(?=\S)([^$\n]{1,400})(?<=\S)\$(?!\d)|\\[(\[](.{1,400}?)\\[)\]]", re.DOTALL
)
_NOTATION = re.compile(r"[\\√π^±∞]|^[\[(].*,")
_ASKS_FOR_A_FORM = re.compile(r"\b(?:factor|expand|simplif|rationali[sz]e|lowest terms|in the form)", re.IGNORECASE)
_TYPED = str.maketrans(
    {"≤": r"\le ", "≥": r"\ge ", "π": r"\pi ", "θ": r"\theta ", "×": "*", "·": "*", "−": "-", "²": "^2", "³": "^3"}
    | {"±": r"\pm ", "∞": r"\infty ", "$": ""}
)
_GROUP = r"\(((?:[^()]|\([^()]*\))*)\)"
_TO_LATEX = [
    (re.compile(typed), latex)
    for typed, latex in [
        (r"\*\*", "^"),
        ("<=", r"\\le "),
        (">=", r"\\ge "),
        (rf"(?:√|(?<!\\)sqrt) ?(?:{_GROUP}|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
        (rf"\^(?:{_GROUP}|(-?\d+))", r"^{\1\2}"),
        (rf"(?<!\\)(?<!\\arc)({_FUNCTION}|pi\b)", r"\\\1 "),
    ]
]
_SPACING = re.compile(r"\s|\\[,;!]|\\left|\\right|\$|\\[()\[\]]")
_LONGEST = 400
_MOST_TRIED = 6


class _Said(NamedTuple):
    text: str
    start: int
    end: int


def is_maths(reference: str, question: str) -> bool:
    """Tell whether the reference is notation and nothing else, and more than a number written in LaTeX."""
    if len(reference) > _LONGEST or as_number(plain(reference)):
        return False
    text = _bare(reference)
    if _LATEX.search(text):
        return len(re.findall(r"(?<![\\{\w])[a-z]{4,} [a-z]{2,}", text)) < 2
    if _OPERATES.search(text):
        return len(re.findall(r"[a-z]{3,} [a-z]{2,}", text)) < 2
    if not _RUN.fullmatch(text):
        return False
    if _BRACKETED.fullmatch(text) and (_INTERVAL.fullmatch(text) or "interval" in question.lower()):
        return True
    letters = re.findall(r"[A-Za-z]+", text)  # "2x" is a formula if the question is about x
    is_asked = (
        len(letters) == 1 and letters[0] in ("x", "y", "z", "n") and re.search(rf"(?<![a-z]){letters[0]}\b", question)
    )
    has_symbol = re.search("[A-Za-z√α-ω∞±]", text) and not re.fullmatch(r"[a-z] ?= ?-?[\d./]+", text)
    return bool(has_symbol and (_IS_MATHS.search(text) or (is_asked and len(text) > 1)))


def ends_in_notation(output: str) -> bool:
    """Tell whether the marked answer is more than a number, as in 6√3 or ±7, so that no number can be read off it."""
    marked = _marked(output) if "\\" in output or not output.isascii() else None
    if not marked:
        return False
    text = plain(marked)
    return bool(_NOTATION.search(text) and not (as_number(text) or _is_one_measure(text)) and _RUN.fullmatch(marked))


def _is_one_measure(text: str) -> bool:
    return len(as_measures(text)) == 1


def score_maths(task: Task, output: str) -> Score:
    text = _unbold(window(output))
    text = after_correction(text) or text
    wanted = [_bare(reference) for reference in task.accepted[:_MOST_TRIED]]
    stated = _stated(text, wanted, task.input_text)
    if not stated:
        score = guessed(False, f"Gives no expression of its own; the reference is {excerpt(wanted[0], 50)}.")
        score.flags.append("format_miss")
        return score
    findings = [_best(said.text, wanted) for said in stated]
    for (first, ours), (second, theirs) in pairwise(zip(stated, findings, strict=True)):
        if (ours == "equal") != (theirs == "equal") and offers_alternative(text[first.end : second.start].strip("$")):
            return Score(
                0.0, f"Offers {excerpt(wanted[0], 50)} as one of several guesses.", passed=False, flags=["hedged"]
            )
    if "equal" not in findings and findings[-1] == "rounded":
        reason = f"Gives {excerpt(stated[-1].text, 50)}, which rounds to {excerpt(wanted[0], 50)}."
        return guessed(True, reason, _squeezed(wanted[0]))
    passed = "equal" in findings
    given = stated[findings.index("equal") if passed else -1].text
    if passed:
        verdict = "equals"
    elif findings[-1] == "different":
        verdict = "is not"
    else:
        verdict = "could not be shown to equal"
    reason = f"Gives {excerpt(given, 50)}, which {verdict} {excerpt(wanted[0], 50)}."
    rewritten = _squeezed(given) not in map(_squeezed, wanted)
    in_doubt = findings[-1] not in ("equal", "different") or (passed and findings[-1] != "equal")
    if in_doubt or (passed and rewritten and _ASKS_FOR_A_FORM.search(task.input_text)):
        return guessed(passed, reason, _squeezed(wanted[0] if passed else given))
    score = ruled(passed, reason, _squeezed(wanted[0] if passed else given))
    if not passed and len(stated) > 1:
        score.flags.append(UNSURE)
    return score


def _stated(text: str, wanted: list[str], question: str) -> list[_Said]:
    """Return the marked answer, or else the last few expressions that are asserted. The question's own is no answer."""
    known = {*map(_squeezed, wanted)}
    asked = {_squeezed(said.text) for said in _expressions(question[-1000:])} - known
    marked = _marked(text)
    if marked and (_squeezed(marked) in known or _RUN.fullmatch(marked) or "\\boxed" in text):
        found = [_Said(marked, 0, 0)]
    else:
        scope = marked if marked and _expressions(marked) else text
        offset = max(text.rfind(scope), 0)
        found = [_Said(said.text, said.start + offset, said.end + offset) for said in _expressions(scope, wanted)]
        found = [said for said in found if not negated(text, said.start, said.end)]
    return [said for said in found if _squeezed(said.text) not in asked][-_MOST_TRIED:]


def _expressions(text: str, wanted: list[str] | None = None) -> list[_Said]:
    """Return the expressions in a text.

    A reference with words in it, such as `\\omega = const`, is one too where it stands clear of other notation.
    """
    if delimited := [_Said(each[each.lastindex or 0], *each.span()) for each in _DELIMITED.finditer(text)]:
        return delimited
    runs = [_Said(run[0], *run.span()) for run in _RUN.finditer(text) if not run[0].replace(" ", "").isalpha()]
    for reference in wanted or ():
        if found := re.search(
            rf"(?:^|[a-z]{{2}}[,:]? |\n)({re.escape(reference)})(?=[.,]?(?:$|\s+[A-Za-z]{{2}}))", text
        ):
            runs = [run for run in runs if run.end <= found.start(1) or run.start >= found.end(1)]
            runs.append(_Said(found[1], *found.span(1)))
    symbolic = [run for run in runs if not as_number(run.text)]
    return sorted(symbolic or runs, key=lambda run: run.start)


def _marked(output: str) -> str | None:
    marked = final_answer(_unbold(window(output)))
    return marked and _bare(marked)


def _unbold(text: str) -> str:
    """Remove Markdown's bold marks. The stars of `x**2` stay."""
    return re.sub(r"(?<![\w)])\*\*([^\n]{1,400}?)\*\*(?![\w(])", r"\1", text)


def _bare(text: str) -> str:
    text = text.strip().removesuffix(".").strip()
    whole = _DELIMITED.fullmatch(text)
    return whole[whole.lastindex or 0].strip() if whole else text


def _squeezed(text: str) -> str:
    """Return the expression in LaTeX, without spacing and delimiters. Braces stay, as they group."""
    return _SPACING.sub("", _latex(text))


def _latex(text: str) -> str:
    text = text.translate(_TYPED)
    for typed, latex in _TO_LATEX:
        text = typed.sub(latex, text)
    while text.count(")") > text.count("(") + text.count("[") and text.endswith(")"):
        text = text[:-1]
    return text[1:] if text.startswith("(") and not {")", "]"} & set(text) else text


def _best(given: str, wanted: list[str]) -> Finding:
    """Compare an expression with each reference, and return the best finding.

    A chain of equalities gives its last side, unless the reference is an equation itself.
    """
    findings: list[Finding] = []
    for reference in wanted:
        said = given if "=" in reference else re.split(r"(?<![<>!])=|\\approx|≈", given)[-1]
        if _squeezed(said) == _squeezed(reference):
            return "equal"
        findings.append(equivalence(_latex(reference), _latex(said)))
    return "equal" if "equal" in findings else findings[0]
