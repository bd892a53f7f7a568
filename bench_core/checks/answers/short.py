"""Short answers: rules where they leave no doubt, and a fitted model's confidence everywhere else."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from bench_core.checks.answers.amounts import Finding
from bench_core.checks.answers.conflicts import SAME_SIDE, takes_same_side
from bench_core.checks.answers.declining import declined
from bench_core.checks.answers.evidence import Evidence, gather, stated_text
from bench_core.checks.answers.features import features
from bench_core.checks.answers.figures import compare_figures
from bench_core.checks.answers.matching import Match
from bench_core.checks.answers.objections import known_wrong, objection
from bench_core.checks.answers.proof import states_plainly
from bench_core.checks.certainty import estimated, guessed, ruled, unproved
from bench_core.checks.classifier import load_classifier
from bench_core.language.folding import fold
from bench_core.language.markup import plain
from bench_core.language.words import FUNCTION_WORDS
from bench_core.schema import Score, Task
from bench_core.text import excerpt

MODEL_FILE = Path(__file__).with_name("short_answer_model.json")
Confidence = Callable[[Mapping[str, float]], float]

# What a rule scores is about the share of the labelled answers that it applies to and that people accept.
_FIGURE_AGREES = 0.9
_FIGURE_DIFFERS = 0.09
_DENIED = 0.03
_OBJECTED = 0.35
_INITIALS_AGREE = 0.7
_REWORDED = 0.55
_SAME_FRAME = 0.7
_MOST_WORDS = 0.5
_LEAD_IN = re.compile(r"^(?:the )?(?:correct )?answer(?: is:?|:) ", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:the|an?) (?=\w\w)")


def _shipped_confidence(row: Mapping[str, float]) -> float:
    return load_classifier(MODEL_FILE).probability(row)


def score_short_answer(task: Task, output: str, confidence: Confidence = _shipped_confidence) -> Score:
    """Estimate how likely a person is to accept `output`, given the references. The fit script swaps `confidence`."""
    text = stated_text(output)
    if exact := exact_verdict(task, output, text):
        return exact
    if finding := compare_figures(task, output, text):
        return _score_figure(task, finding)
    evidence = gather(task, text)
    if not evidence.matches or not evidence.answer.keys:
        return _score_symbols(task, text)
    if refusal := declined(evidence, output):
        return refusal
    best = evidence.matches[0]
    row = features(evidence)
    if against := objection(evidence) or known_wrong(task, evidence):
        value = _DENIED if against.firm else min(confidence(row), _OBJECTED)
        return unproved(value, against.reason, _own_answer(evidence), [against.flag] if against.flag else [])
    value, reason = _with_reason(confidence(row), evidence, row, excerpt(task.accepted[0], 50))
    flags = ["contains_only"] if value >= 0.5 and not row["in_opening"] and best.coverage == 1 else []
    extracted = _canonical(best.reference.source) if value >= 0.5 else _own_answer(evidence)
    verdict = estimated if value >= 0.5 and states_plainly(evidence, row) else unproved
    score = verdict(value, reason, extracted, flags)
    score.details["reference"] = best.reference.source
    return score


def _with_reason(value: float, evidence: Evidence, row: Mapping[str, float], expected: str) -> tuple[float, str]:
    """Return the model's confidence and a reason.

    The confidence is raised to an unsure pass for the kinds of right answer that the model's labels have too few of.
    """
    best = evidence.matches[0]
    reference = excerpt(best.reference.source, 50)
    if not best.coverage and best.reference.words.text.isalpha() and len(best.reference.words.keys) > 1:
        value = min(value, _OBJECTED)  # Half of "JavaScript" is another word.
    if value < SAME_SIDE and takes_same_side(evidence, best.reference):
        return SAME_SIDE, "Gives the reference's yes or no."
    if row["initials"] and value < _INITIALS_AGREE and _initials(best) > 2:
        return _INITIALS_AGREE, f"Has the same initials as '{reference}'."
    if value < _REWORDED and _may_be_reworded(evidence, row):
        return _REWORDED, f"Has most of the key words of '{reference}', in a sentence of its own."
    if value < _REWORDED and row["surname_alone"] and _asks_for_a_person(evidence):
        return _REWORDED, f"Gives the surname of '{reference}'."
    if value < _REWORDED and _changes_places_around_and(best.reference.words.keys, evidence.answer.keys):
        return _REWORDED, f"Names the two of '{reference}' the other way round."
    if best.coverage == 1:
        repeats = best.echo and value < 0.5
        return value, f"Repeats '{reference}' from the question." if repeats else f"States '{reference}'."
    if best.coverage:
        return value, f"Has {sum(map(bool, best.found))} of the {len(best.found)} key words of '{reference}'."
    return value, f"Does not state '{expected}'."


def _changes_places_around_and(wanted: Sequence[str], given: Sequence[str]) -> bool:
    """Tell whether the output swaps the words on either side of an "and", as in "Pierre and Marie Curie"."""
    return len(wanted) > 2 and wanted[1] == "and" and " ".join([*wanted[2::-1], *wanted[3:]]) in " ".join(given)


def _may_be_reworded(evidence: Evidence, row: Mapping[str, float]) -> bool:
    """Tell whether the output may say the reference's sentence in other words.

    A near miss keeps the sentence's frame instead, and changes a word in it.
    """
    keeps_the_frame = row["aligned"] >= _SAME_FRAME and (row["swaps"] or row["links_changed"] or row["moved"])
    return evidence.matches[0].reference.is_statement and row["coverage"] >= _MOST_WORDS and not keeps_the_frame


def _asks_for_a_person(evidence: Evidence) -> bool:
    """Tell whether the question has "who", or the answer puts a title before the name, as in "President Nixon"."""
    before = evidence.matches[0].places[-1][0] - 1
    has_title = before >= 0 and evidence.answer.named[before] and evidence.answer.keys[before] not in FUNCTION_WORDS
    return has_title or not evidence.asked.isdisjoint(("who", "whom"))


def _initials(best: Match) -> int:
    """Count the initials of a name, or the letters of an acronym."""
    content = best.reference.content
    return len(content) if len(content) > 1 else len(content[0])


def exact_verdict(task: Task, output: str, text: str) -> Score | None:
    """Return the verdict when an output is simply one of the task's right or known wrong answers."""
    said = {*map(_canonical, {text, _LEAD_IN.sub("", text)}), output.strip()} - {""}
    for reference in task.accepted:
        if reference.strip() in said or (len(text) <= len(reference) + 25 and _canonical_reference(reference) in said):
            verdict = guessed if _differs_in_a_symbols_case(reference, text) else ruled
            return verdict(True, f"Matches the reference '{excerpt(reference, 50)}'.", _canonical(reference))
    for wrong in task.incorrect_references:
        if _canonical_reference(wrong) in said:
            return Score(0.0, f"Gives the known wrong answer '{excerpt(wrong, 50)}'.", _canonical(wrong), passed=False)
    return None


def _differs_in_a_symbols_case(reference: str, text: str) -> bool:
    """Tell whether a symbol of two letters has other capitals than the reference's, as "CO" has for "Co"."""
    return len(reference) == 2 and reference != reference.upper() and text.rstrip(".") == reference.upper()


@lru_cache(maxsize=8192)
def _canonical_reference(reference: str) -> str:
    return _canonical(plain(reference))


def _canonical(text: str) -> str:
    line = " ".join(fold(text).split()).strip("\"'")
    if line.endswith((".", "!", "。")) and line[-2:-1].isalnum():
        line = line[:-1]
    article = _ARTICLE.match(line)
    return line[article.end() :] if article else line


def _score_figure(task: Task, finding: Finding) -> Score:
    expected = excerpt(task.accepted[0], 50)
    if finding.hedged:
        return estimated(_OBJECTED, f"Offers {expected} as one of several guesses.", flags=["hedged"])
    if finding.extracted is None and finding.proved:
        return Score(0.0, "Says that it has no answer.", passed=False, flags=["non_answer"])
    if finding.extracted is None:
        return estimated(_FIGURE_DIFFERS, f"Gives no number, and the reference is {expected}.", flags=["format_miss"])
    if not finding.right:
        relation = "is not"
    elif finding.near:
        relation = "is close to"
    else:
        relation = "matches"
    reason = f"Gives {finding.extracted}, which {relation} the reference {expected}."
    if finding.proved:
        return ruled(finding.right, reason, finding.extracted)
    if finding.near:
        return guessed(finding.right, reason, finding.extracted)
    return estimated(_FIGURE_AGREES if finding.right else _FIGURE_DIFFERS, reason, finding.extracted)


def _score_symbols(task: Task, text: str) -> Score:
    """Grade where the reference or the output has no word in it, such as "&"."""
    pieces = {piece for word in text.split() for piece in (word, word.rstrip(".,").strip("\"'()"))}
    if symbol := next((reference for reference in task.accepted if reference.strip() in pieces), None):
        return Score(1.0, f"States '{excerpt(symbol, 50)}'.", symbol.strip())
    return unproved(0.0, f"Does not state '{excerpt(task.accepted[0], 50)}'.", excerpt(text) or None)


def _own_answer(evidence: Evidence) -> str:
    """Return what the first sentence adds to the question, so that "Lyon" and "The capital is Lyon." are one answer."""
    answer = evidence.answer
    new = [
        span
        for key, span in zip(answer.keys, answer.spans, strict=True)
        if span[0] < evidence.opening and key not in evidence.asked and key not in FUNCTION_WORDS
    ]
    return excerpt(_canonical(answer.text[new[0][0] : new[-1][1]] if new else answer.text))
