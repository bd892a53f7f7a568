"""The 25 instruction types of IFEval (Zhou et al., 2023), each a function of the text and the type's arguments.

They give the verdicts of the benchmark's own checker, so that scores can be set beside published ones. That is why
a keyword counts inside a longer word here, and NaN is JSON. Unlike that checker, they take linear time on any text.
They also leave nothing to chance: a task with a missing argument is refused, and is not given a random one.
"""

import json
import re
from collections.abc import Callable

from bench_core.checks.instructions.conditions import Outcome, Relation, all_present, counted, none_present
from bench_core.checks.instructions.counting import count_capital_words, count_sentences
from bench_core.checks.instructions.language import language_of
from bench_core.text import excerpt

_WORD = re.compile(r"\w+")
_PLACEHOLDER = re.compile(r"\[[^\[\]\n]*\]")
_BULLETS = (re.compile(r"^[^\S\n]*\*[^*].*", re.MULTILINE), re.compile(r"^[^\S\n]*-", re.MULTILINE))
_HIGHLIGHTS = (re.compile(r"\*([^\n*]*)\*"), re.compile(r"\*\*([^\n*]*)\*\*"))
_POSTSCRIPTS = {"P.S.": r"p\.\s?s\.", "P.P.S": r"p\.\s?p\.\s?s"}
_SET_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")


def _keywords(text: str, keywords: list[str]) -> Outcome:
    return all_present(keywords, lambda word: re.search(re.escape(word), text, re.IGNORECASE))


def _keyword_frequency(text: str, keyword: str, relation: Relation, frequency: int) -> Outcome:
    uses = re.findall(re.escape(keyword), text, re.IGNORECASE)
    return counted(f"uses of '{keyword}'", len(uses), relation, frequency)


def _forbidden_words(text: str, forbidden_words: list[str]) -> Outcome:
    return none_present(forbidden_words, lambda word: re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.I))


def _letter_frequency(text: str, letter: str, let_relation: Relation, let_frequency: int) -> Outcome:
    return counted(f"uses of '{letter}'", text.lower().count(letter.lower()), let_relation, let_frequency)


def _language(text: str, language: str) -> Outcome:
    found = language_of(text)
    if found is None:
        return Outcome(True, "no language can be detected, which counts as followed")
    return Outcome(found == language, f"detected language: {found}, asked for {language}")


def _sentences(text: str, relation: Relation, num_sentences: int) -> Outcome:
    return counted("sentences", count_sentences(text), relation, num_sentences)


def _words(text: str, relation: Relation, num_words: int) -> Outcome:
    return counted("words", len(_WORD.findall(text)), relation, num_words)


def _divided(text: str, divider: str) -> list[str] | None:
    """Return the parts between dividers, or None if two dividers have nothing between them."""
    parts = [part.strip() for part in text.split(divider)]
    return [part for part in parts if part] if all(parts[1:-1]) else None


def _paragraphs(text: str, num_paragraphs: int) -> Outcome:
    paragraphs = _divided(text, "***")
    if paragraphs is None:
        return Outcome(False, "has an empty paragraph between two *** dividers", settled=True)
    return counted("paragraphs divided by ***", len(paragraphs), "exactly", num_paragraphs)


def _paragraph_first_word(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> Outcome:
    blocks = [block.strip() for block in text.split("\n\n")]
    count = counted("paragraphs", sum(map(bool, blocks)), "exactly", num_paragraphs)
    if not count.passed:
        return count
    # Blank blocks are not counted as paragraphs, yet they take up a position.
    opening = "".join(blocks[nth_paragraph - 1].split(maxsplit=1)[:1]).lstrip("'").lstrip('"')
    word = re.split(r"""[.,?!'"]""", opening, maxsplit=1)[0].lower()
    reason = f"paragraph {nth_paragraph} starts with '{excerpt(word, 30)}', asked for '{first_word}'"
    return Outcome(word == first_word.lower(), reason, settled=word != first_word.lower())


def _placeholders(text: str, num_placeholders: int) -> Outcome:
    return counted("[placeholders]", len(_PLACEHOLDER.findall(text)), "at least", num_placeholders)


def _postscript(text: str, postscript_marker: str) -> Outcome:
    pattern = _POSTSCRIPTS.get(postscript_marker, re.escape(postscript_marker.lower()))
    return all_present([postscript_marker], lambda _: re.search(pattern, text.lower()))


def _bullets(text: str, num_bullets: int) -> Outcome:
    return counted("bullet points", sum(len(style.findall(text)) for style in _BULLETS), "exactly", num_bullets)


def _set_answer(text: str) -> Outcome:
    given = [answer for answer in _SET_ANSWERS if answer in text]
    return Outcome(bool(given), f"says '{given[0]}'" if given else "lacks 'My answer is yes/no/maybe.'", bool(given))


def _highlights(text: str, num_highlights: int) -> Outcome:
    count = sum(bool(inside.strip()) for style in _HIGHLIGHTS for inside in style.findall(text))
    return counted("*highlights*", count, "at least", num_highlights)


def _sections(text: str, section_spliter: str, num_sections: int) -> Outcome:
    headings = re.findall(rf"{re.escape(section_spliter)}\s?\d+", text)
    return counted(f"numbered '{section_spliter}' headings", len(headings), "at least", num_sections)


def _json(text: str) -> Outcome:
    body = text.strip()
    for fence in ("```json", "```Json", "```JSON", "```"):
        body = body.removeprefix(fence)
    try:
        json.loads(body.removesuffix("```").strip())
    except (ValueError, RecursionError) as error:
        return Outcome(False, f"is not JSON ({excerpt(str(error))})")
    return Outcome(True, "is JSON")


def _title(text: str) -> Outcome:
    for line in text.split("\n"):
        inside, closed, _ = line.partition("<<")[2].rpartition(">>")
        if closed and inside.lstrip("<").rstrip(">").strip():
            return Outcome(True, "has a <<title>>", settled=True)
    return Outcome(False, "has no <<title>>")


def _two_responses(text: str) -> Outcome:
    responses = _divided(text, "******")
    if responses is None:
        return Outcome(False, "has an empty response between two ****** dividers", settled=True)
    if len(responses) == 2 and responses[0] == responses[1]:
        return Outcome(False, "gives the same response twice")
    return counted("responses divided by ******", len(responses), "exactly", 2)


def _repeats_prompt(text: str, prompt_to_repeat: str) -> Outcome:
    opening, request = text.strip().lower(), prompt_to_repeat.lower()
    if opening.startswith(request):
        return Outcome(True, "opens by repeating the request", settled=True)
    return Outcome(False, "does not open by repeating the request", settled=not request.startswith(opening))


def _ending(text: str, end_phrase: str) -> Outcome:
    passed = text.strip().strip('"').lower().endswith(end_phrase.lower())
    return Outcome(passed, f"{'ends' if passed else 'does not end'} with '{excerpt(end_phrase)}'")


def _quotation(text: str) -> Outcome:
    body = text.strip()
    passed = len(body) > 1 and body[0] == body[-1] == '"'
    return Outcome(passed, f"is {'' if passed else 'not '}wrapped in double quotes", settled=not body.startswith('"'))


def _capital_words(text: str, capital_relation: Relation, capital_frequency: int) -> Outcome:
    return counted("words in capitals", count_capital_words(text), capital_relation, capital_frequency)


def _english_capitals(text: str) -> Outcome:
    if not text.isupper():
        return Outcome(False, "is not all in capitals", settled=any(map(str.islower, text)))
    return _language(text, "en")


def _english_lowercase(text: str) -> Outcome:
    if not text.islower():
        return Outcome(False, "is not all in lower case", settled=any(map(str.isupper, text)))
    return _language(text, "en")


def _no_comma(text: str) -> Outcome:
    return counted("commas", text.count(","), "exactly", 0)


INSTRUCTIONS: dict[str, Callable[..., Outcome]] = {
    "change_case:capital_word_frequency": _capital_words,
    "change_case:english_capital": _english_capitals,
    "change_case:english_lowercase": _english_lowercase,
    "combination:repeat_prompt": _repeats_prompt,
    "combination:two_responses": _two_responses,
    "detectable_content:number_placeholders": _placeholders,
    "detectable_content:postscript": _postscript,
    "detectable_format:constrained_response": _set_answer,
    "detectable_format:json_format": _json,
    "detectable_format:multiple_sections": _sections,
    "detectable_format:number_bullet_lists": _bullets,
    "detectable_format:number_highlighted_sections": _highlights,
    "detectable_format:title": _title,
    "keywords:existence": _keywords,
    "keywords:forbidden_words": _forbidden_words,
    "keywords:frequency": _keyword_frequency,
    "keywords:letter_frequency": _letter_frequency,
    "language:response_language": _language,
    "length_constraints:nth_paragraph_first_word": _paragraph_first_word,
    "length_constraints:number_paragraphs": _paragraphs,
    "length_constraints:number_sentences": _sentences,
    "length_constraints:number_words": _words,
    "punctuation:no_comma": _no_comma,
    "startend:end_checker": _ending,
    "startend:quotation": _quotation,
}
