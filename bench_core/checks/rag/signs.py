"""The signs that a claim is not in its context. Each is 0 for a claim that the context states word for word."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

from bench_core.checks.grounding.figures import Figure, figures, is_worked_out, misquoted
from bench_core.checks.grounding.records import schedule_conflict, stances
from bench_core.checks.grounding.sources import Line, Sources, names
from bench_core.checks.grounding.terms import content_words, reverses
from bench_core.checks.rag.recombined import recombined
from bench_core.checks.refusals import says_no_answer
from bench_core.language.contrast import opposed
from bench_core.language.folding import fold
from bench_core.language.locales import ENGLISH, language_of
from bench_core.language.negation import has_negation
from bench_core.language.splitting import clauses
from bench_core.language.units import UNITS, periods
from bench_core.language.words import Words, read_words, stems

_WEIGHED = ("figure", "name", "field", "unknown_field", "schedule")
SIGNS = ("new_words", "mostly_new", "new_phrases", *_WEIGHED)
_CONFLICTS = frozenset({"figure", "misplaced", "reversed", "altered"})
_PRONOUN = re.compile(r"\b(?:he|she|it|they|his|her|its|their|this|these|we|i)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Finding:
    signs: dict[str, float]
    """The features that the fitted model weighs."""
    problems: dict[str, str]
    """A description of each fault that can be pointed at, by its kind.

    The kinds are `figure`, `misplaced`, `name`, `field`, `unknown_field`, `schedule`, `reversed`, `altered`,
    `unfounded` and `only_new`.
    """
    evidence: list[Line]
    certain: bool
    """Whether the claim is a line of the context over again, as it stands or with one plain conflict."""


def examine(claim: str, sources: Sources) -> Finding:
    asserted = ", ".join(part for part in clauses(claim) if not says_no_answer(part))
    read, ordered = read_words(asserted), content_words(asserted)
    words = set(ordered)
    evidence = sources.evidence(asserted)
    new = {word for word in words if not sources.knows(word)}
    problems = _problems(asserted, sources, evidence)
    # What an answer adds to its question is what it claims: "The sky is green" claims only "green".
    added = len(words - sources.asked) + len(figures(asserted))
    mostly = len(new) >= 3 and len(new) >= 0.7 * added
    if mostly or 0 < len(new) == added:
        forms = (form for form, stem in zip(read.forms, read.stems, strict=True) if stem in new)
        spelt = list(dict.fromkeys(forms)) or sorted(new)
        problems["unfounded" if mostly else "only_new"] = f"the context says nothing on “{', '.join(spelt[:6])}”"
    elif added_thing := _new_phrase(read, new):
        problems["unfounded"] = f"the context says nothing on “{added_thing}”"
    signs = {
        "new_words": len(new) / 10,
        "mostly_new": max(0.0, len(new) - len(words) / 3) / 10,
        "new_phrases": sum(first in new and second in new for first, second in set(pairwise(ordered))) / 5,
    }
    certain = bool(evidence) and _is_certain(asserted, problems, evidence[0], sources)
    return Finding(signs | {name: float(name in problems) for name in _WEIGHED}, problems, evidence, certain)


def _is_certain(claim: str, problems: Collection[str], line: Line, sources: Sources) -> bool:
    if not problems and fold(claim).strip(" .。") == fold(line.text).strip(" .。"):
        return True
    if language_of(claim, line.text) != ENGLISH:
        return False
    ours, theirs = content_words(claim), iter(content_words(line.text))
    if problems:
        return not _CONFLICTS.isdisjoint(problems) and len(set(ours) - line.words - sources.asked) <= 1
    # The same words in another order may say something else, and so may a part of a sentence that negates.
    in_turn = all(word in theirs for word in ours if word not in sources.asked)
    same_figures = all(any(map(figure.restates, line.figures)) for figure in figures(claim)[:20])
    return in_turn and same_figures and has_negation(claim) == has_negation(line.text)


def _new_phrase(claim: Words, new: set[str]) -> str | None:
    """Return three words in a row that the context lacks.

    They name something new, where a paraphrase swaps one word here and one there.
    """
    for place in range(len(claim.stems) - 2):
        if new.issuperset(claim.stems[place : place + 3]) and "," not in f"{claim.gap(place)}{claim.gap(place + 1)}":
            return " ".join(claim.forms[place : place + 3])
    return None


def _problems(claim: str, sources: Sources, evidence: list[Line]) -> dict[str, str]:
    stated = list({figure.text: figure for figure in figures(claim) if figure.text.lower() != "one"}.values())
    # A line that shares nothing with the claim but a figure is about something else.
    subject = set(content_words(claim)).difference(*(stems(figure.text) for figure in stated if figure.is_duration))
    on_subject = [line for line in evidence if line.words & subject]
    quoted = [figure for figure in stated if figure.is_among(sources.values)]
    problems = {}
    shown = [figure.value for figure in quoted[:20]]
    invented = (figure.text for figure in stated if _is_invented(figure, claim, shown, sources, evidence))
    if listed := ", ".join(islice(invented, 5)):
        problems["figure"] = f"{listed} is not in the context"
    elif misplaced := _first(_misplaced(figure, stated, on_subject) for figure in quoted):
        problems["misplaced"] = misplaced
    if unknown := [name for name in names(claim) if sources.is_unknown(name)]:
        problems["name"] = f"{', '.join(unknown[:5])} is not in the context"
    elif swapped := _first(_swapped_name(claim, line, sources) for line in evidence):
        problems["misplaced"] = swapped
    elif evidence and (crossed := recombined(claim, evidence[0])):
        problems["misplaced"] = crossed
    for field, holds in stances(claim, sources.fields):
        if holds != field.holds and not field.words <= sources.prose:
            problems["field" if holds or field.holds else "unknown_field"] = f"the context has {field.text}"
    if conflict := schedule_conflict(claim, sources.fields):
        problems["schedule"] = conflict
    if altered := _other_unit(claim, stated, on_subject) or _other_qualifier(claim, on_subject, sources):
        problems["altered"] = altered
    if evidence and any(reverses(part, evidence[0].text) for part in clauses(claim)[:20]):
        problems["reversed"] = "the context says the opposite"
    return problems


def _first(problems: Iterable[str | None]) -> str | None:
    return next(filter(None, problems), None)


def _other_unit(claim: str, stated: list[Figure], evidence: list[Line]) -> str | None:
    """Describe a right number in the wrong sign, unit or period: 25 weeks for 25 days, or monthly for yearly."""
    nearby = [own for line in evidence for own in line.figures]
    if problem := _first(misquoted(figure, nearby) for figure in stated[:20]):
        return problem
    ours, values = periods(claim), {figure.value for figure in stated}
    for line in (line for line in evidence if values and values <= {own.value for own in line.figures}):
        if ours and (rates := periods(line.text)) and ours.isdisjoint([*rates, *stems(line.text)]):
            return f"the context has “per {min(rates)}” where this has “per {min(ours)}”"
    return None


def _other_qualifier(claim: str, evidence: list[Line], sources: Sources) -> str | None:
    """Describe a word that was turned into an opposite which the context never uses: "unpaid" for "paid" leave."""
    for line in evidence:
        pair = opposed(read_words(claim), read_words(line.text), in_place=True)
        is_new = pair and (pair[0] in ("with", "without") or fold(pair[0]) not in sources.words)
        if pair and is_new and not has_negation(f"{claim} {line.text}".replace("without", "")):
            return f"the context has “{pair[1]}” where this has “{pair[0]}”"
    return None


def _is_invented(figure: Figure, claim: str, shown: list[float], sources: Sources, evidence: list[Line]) -> bool:
    # A small spelt number usually counts things that the context lists, and "out of 5" names a scale.
    if (figure.spelt and 0 <= figure.value <= 10) or claim.endswith(("out of ", "/"), 0, figure.start):
        return False
    nearby = [other for line in evidence for other in line.figures[:20]]
    if figure.is_among(sources.values) or any(map(figure.restates, nearby)):
        return False
    alike = [other.value for other in nearby if other.kind == figure.kind or figure.unit in (UNITS["%"], UNITS["year"])]
    return not is_worked_out(figure, shown) and not (len(alike) <= 3 and is_worked_out(figure, alike))


def _misplaced(figure: Figure, stated: list[Figure], evidence: list[Line]) -> str | None:
    """Describe a figure that occurs somewhere, while the sentence about this claim has another in its place."""
    if not evidence or any(figure.restates(other) for line in evidence for other in line.figures):
        return None
    for other in evidence[0].figures[:50]:
        years = 1500 < figure.value < 2100 and 1500 < other.value < 2100
        same_kind = years or (other.kind == figure.kind and content_words(figure.kind))
        if same_kind and other.text != "one" and not any(own.restates(other) for own in stated[:20]):
            return f"the context has {other.text} where this has {figure.text}"
    return None


def _swapped_name(claim: str, line: Line, sources: Sources) -> str | None:
    """Describe a claim that repeats a sentence, but for one name that comes from elsewhere in the context."""
    words = set(content_words(claim))
    ours = [name for name in names(claim) if not set(stems(name)) & (line.words | sources.asked)]
    theirs = [name for name in names(line.text) if set(content_words(name)) - words]
    rest = words.difference(*map(stems, ours))
    if not ours or not theirs or _PRONOUN.search(line.text) or not rest <= line.words:
        return None
    before = set(pairwise(stems(claim))), set(pairwise(stems(line.text)))
    slots = [{a for a, b in pairs if b in stems(name[0])} for pairs, name in zip(before, (ours, theirs), strict=True)]
    return f"the context has {theirs[0]} where this has {ours[0]}" if len(rest) >= 2 and slots[0] & slots[1] else None
