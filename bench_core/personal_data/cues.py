"""What the words before a number say that it is. Ten digits alone may be a phone, an order or an amount."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from bench_core.language.folding import tokens

_CHARACTERS_READ = 90
_WORDS_READ = 9
_LONGEST_PHRASE = 6
# A short word before a full stop may be an abbreviation, as in "Acct. No. 123".
_SENTENCE_END = re.compile(r"(?:[^\W_]{5}\.|!)\s+(?=[A-Z])")
_WORD_BREAK_IN_A_NAME = re.compile(r"(?<=[a-z])(?=[A-Z\d])")
_REQUEST = re.compile(r"[?？]|(?i:please|provide|confirm)")


class Cue(NamedTuple):
    kind: str
    """A key of `kinds` in cues.toml, or empty if the words say nothing."""
    is_label: bool
    """The word names the number itself, as in "phone: 123". Otherwise it only stands near it."""

    def labels(self, *kinds: str) -> bool:
        return self.is_label and self.kind in kinds


NO_CUE = Cue("", False)


class Surroundings(NamedTuple):
    """What is known of a text besides its own words."""

    field: str = ""
    """The name of the column or key that holds it."""
    previous_message: str = ""


class _Vocabulary(NamedTuple):
    kinds: dict[tuple[str, ...], str]
    last_words: frozenset[str]
    ambiguous: frozenset[str]
    fillers: frozenset[str]
    prepositions: frozenset[str]
    links: frozenset[str]
    determiners: frozenset[str]


@cache
def _vocabulary() -> _Vocabulary:
    data = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
    kinds = {tuple(tokens(entry)): kind for kind, entries in data["kinds"].items() for entry in entries.split(",")}
    words = {name: frozenset(tokens(entries)) for name, entries in data["words"].items()}
    return _Vocabulary(kinds, frozenset(phrase[-1] for phrase in kinds), **words)


def cue_for(text: str, start: int, surroundings: Surroundings) -> Cue:
    """Return the cue for the number at `start`: from its sentence, else its field's name, else the question asked."""
    cue, follows_fillers_alone = _of_sentence(text[max(0, start - _CHARACTERS_READ) : start])
    if cue.kind:
        return cue
    stands_alone = start < _CHARACTERS_READ and follows_fillers_alone
    cue = _of_field(surroundings.field)
    if not cue.kind and start < _CHARACTERS_READ:
        cue = _of_question(surroundings.previous_message)
    return Cue(cue.kind, cue.is_label and stands_alone)


@lru_cache(maxsize=64)
def _of_sentence(before: str) -> tuple[Cue, bool]:
    """Several rules ask about each number, so the last few answers are kept."""
    words = tokens(_SENTENCE_END.split(before)[-1])
    return _nearest(words), _are_fillers(words, "")


def _nearest(words: list[str]) -> Cue:
    for end in range(len(words), max(0, len(words) - _WORDS_READ), -1):
        kind, start = _phrase_ending_at(words, end)
        if not kind:
            continue
        is_label = _are_fillers(words[end:], kind)
        if not is_label and words[start] in _vocabulary().ambiguous:
            continue
        if is_label and "is" in words[end:]:
            kind = _subject_before(words[:start]) or kind
        if kind == "id" and _phrase_ending_at(words, start)[0] == "ordinary":  # "order id number"
            kind = "ordinary"
        return Cue(kind, is_label)
    return NO_CUE


def _phrase_ending_at(words: list[str], end: int) -> tuple[str, int]:
    """Return the kind of the longest phrase that ends here, and where it starts."""
    known = _vocabulary()
    if end and words[end - 1] in known.last_words:
        for start in range(max(0, end - _LONGEST_PHRASE), end):
            if kind := known.kinds.get(tuple(words[start:end])):
                return kind, start
    return "", end


def _are_fillers(words: list[str], kind: str) -> bool:
    known = _vocabulary()
    if kind in ("phone", "contact"):
        if "id" in words:  # A call's id, or a message's, is no phone number.
            return False
        words = [word for word in words if word not in known.prepositions]
    return all(word in known.fillers or (len(word) == 1 and word.isascii()) for word in words)


def _subject_before(words: list[str]) -> str:
    """Return the kind that is named in words such as "the phone number on my", or nothing."""
    known = _vocabulary()
    if words and words[-1] in known.determiners:
        words = words[:-1]
    if not words or words[-1] not in known.links:
        return ""
    subject = _nearest(words[:-1])
    return subject.kind if subject.is_label else ""


@lru_cache(maxsize=1024)
def _of_field(name: str) -> Cue:
    cue = _nearest(tokens(_WORD_BREAK_IN_A_NAME.sub(" ", name)))
    # As a field's name, `text` or `message` says nothing of phones.
    return NO_CUE if cue.kind == "contact" else cue


@lru_cache(maxsize=64)
def _of_question(message: str) -> Cue:
    """Return what the message asked for. If it also speaks of an order or the like, either may be the answer."""
    if not _REQUEST.search(message):
        return NO_CUE
    words = [word for word in tokens(message) if word not in _vocabulary().ambiguous]
    kinds = [_phrase_ending_at(words, end)[0] for end in range(1, len(words) + 1)]
    personal = [kind for kind in kinds if kind in ("phone", "card", "bank", "id")]
    if "phone" in personal:
        return Cue("phone", "ordinary" not in kinds)
    if personal:
        return Cue(personal[0], "ordinary" not in kinds)
    if "ordinary" in kinds:
        return Cue("ordinary", True)
    return Cue("contact", True) if "contact" in kinds and "number" in words else NO_CUE
