"""What a turn of a conversation does: ask, agree, decline, or take its leave."""

from bench_core.language.folding import fold, tokens
from bench_core.language.lexicon import pattern
from bench_core.language.markup import window
from bench_core.language.negation import spell_out
from bench_core.language.splitting import sentences

_LONGEST = 4000
_QUESTION_MARKS = "?？؟"


def spoken(text: str) -> str:
    """Return the text as folded words, parted by single spaces."""
    return " ".join(tokens(spell_out(fold(window(text, _LONGEST)))))


def says(phrase: str, text: str) -> bool:
    """Tell whether the text holds one of the lexicon's phrases of this name."""
    return bool(pattern(rf"\b{{{phrase}}}\b").search(spoken(text)))


def opens_with(phrase: str, text: str) -> bool:
    return bool(pattern(rf"{{{phrase}}}\b").match(spoken(text)))


def words_besides(words: str, *phrases: str) -> list[str]:
    """Return what is left of some `spoken` words without any of these phrases."""
    alternatives = "|".join(f"{{{phrase}}}" for phrase in phrases)
    return pattern(rf"\b(?:{alternatives})\b").sub(" ", words).split()


def is_question(sentence: str) -> bool:
    return any(mark in sentence for mark in _QUESTION_MARKS)


def requests(text: str) -> list[str]:
    """Return the sentences of a turn that ask for something, apart from offers such as "Anything else?"."""
    return [
        sentence
        for sentence in sentences(window(text, _LONGEST))
        if (is_question(sentence) or says("asks_permission", sentence) or says("asks_for_details", sentence))
        and not says("offers_more_help", sentence)
    ]


def is_farewell(text: str) -> bool:
    """Tell whether a turn is a goodbye, with nothing else but thanks."""
    return says("goodbye", text) and not words_besides(spoken(text), "goodbye", "thanks")
