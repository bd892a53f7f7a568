"""The things that a row can have in common with others, each of which could become a theme."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex

from bench_core.language.folding import UNSPACED, fold
from bench_core.language.lexicon import languages, word_list

LONGEST_ANSWER = 60
FEWEST_FAILURES = 3
_CHARACTERS_READ = 1000
# Punctuation is a token too, so that no phrase reaches across it.
_TOKEN = regex.compile(rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+(?:['’]\p{{L}}+)?|\S", regex.V1)
_IN_AN_ADDRESS = rf"[[\w.%+\-]--[{UNSPACED}]]"
_ADDRESS = regex.compile(rf"https?://[!-~]+|(?<!{_IN_AN_ADDRESS}){_IN_AN_ADDRESS}++@{_IN_AN_ADDRESS}+", regex.V1)
_UNSPACED = regex.compile(rf"[{UNSPACED}]")


class Kind(IntEnum):
    """The kinds of feature. Of two features that fit the same rows, the one of the earlier kind makes the theme."""

    EXPECTED = 0
    QUESTION_PHRASE = 1
    QUESTION_WORD = 2
    NEGATION = 3
    OPENING = 4
    MISTAKE = 5
    WHOLE_OUTPUT = 6
    CAUSE = 7
    OUTPUT_PHRASE = 8
    OUTPUT_WORD = 9


OF_THE_TASK = (Kind.EXPECTED, Kind.QUESTION_PHRASE, Kind.QUESTION_WORD, Kind.NEGATION, Kind.OPENING)


class Feature(NamedTuple):
    kind: Kind
    text: str

    def title(self, failures: pd.DataFrame, usual_output: str | None) -> str:
        """Name the theme that these failed rows have this feature in common."""
        match self.kind:
            case Kind.EXPECTED if usual_output and usual_output != self.text:
                return f"Often answers “{usual_output}” where “{self.text}” is expected"
            case Kind.EXPECTED:
                return f"Tasks whose answer is “{self.text}”"
            case Kind.QUESTION_PHRASE | Kind.QUESTION_WORD:
                return f"Questions that mention “{_as_written(self.text, failures['question'])}”"
            case Kind.NEGATION:
                return "Questions with a negation, such as “not” or “never”"
            case Kind.OPENING:
                return f"Questions that begin with “{_as_written(self.text, failures['question'])}”"
            case Kind.WHOLE_OUTPUT:
                return f"Replies only “{self.text}”" if self.text else "Gives an empty reply"
            case Kind.OUTPUT_PHRASE | Kind.OUTPUT_WORD:
                return f"Replies that mention “{_as_written(self.text, failures['output'])}”"
            case _:
                return self.text


def feature_matrix(rows: pd.DataFrame) -> tuple[Any, list[Feature]]:
    """Return a sparse matrix of rows by features, with 1 where a row has the feature, and the features in order."""
    from sklearn.feature_extraction.text import CountVectorizer

    # Most questions come up once for each system and repeat.
    read, of_question = cache(_terms), cache(_question_features)

    def features_of(row: tuple[str, ...]) -> list[tuple[int, str]]:
        question, expected, output, mistake, cause = row
        features = [*of_question(question)]
        if 0 < len(expected) <= LONGEST_ANSWER:
            features.append((Kind.EXPECTED, expected))
        if len(output) <= LONGEST_ANSWER and not mistake:
            features.append((Kind.WHOLE_OUTPUT, output))
        features += [(kind, text) for kind, text in ((Kind.MISTAKE, mistake), (Kind.CAUSE, cause)) if text]
        said = read(output)
        features += [(Kind.OUTPUT_WORD, word) for word in said.words]
        return features + [(Kind.OUTPUT_PHRASE, phrase) for phrase in said.phrases]

    counter = CountVectorizer(analyzer=features_of, binary=True)
    texts = rows[["question", "expected", "output", "mistake", "cause"]]
    matrix = counter.fit_transform(texts.itertuples(index=False, name=None)).tocsc()
    features = sorted(counter.vocabulary_, key=counter.vocabulary_.get)
    common = np.flatnonzero(matrix.getnnz(axis=0) >= FEWEST_FAILURES)
    return matrix[:, common], [Feature(*features[column]) for column in common]


class _Terms(NamedTuple):
    words: frozenset[str]
    """The words that say what a text is about, in lower case."""
    phrases: frozenset[str]
    """Each two of those that stand side by side."""


def _tokens(text: str) -> list[str]:
    """Split a text into tokens. An email or web address becomes one mark, as its parts are not words of the text."""
    text = text[:_CHARACTERS_READ].lower()
    if "@" in text or "://" in text:
        text = _ADDRESS.sub("@", text)
    tokens: list[str] = _TOKEN.findall(text)
    return tokens


def _terms(text: str) -> _Terms:
    tokens = _tokens(text)
    content = {token for token in set(tokens) if _is_content(token)}
    phrases = (_joined(one, two) for one, two in pairwise(tokens) if one in content and two in content)
    return _Terms(frozenset(word for word in content if len(word) > 1), frozenset(phrases))


def _question_features(question: str) -> list[tuple[int, str]]:
    terms, tokens = _terms(question), _tokens(question)
    features: list[tuple[int, str]] = [(Kind.QUESTION_WORD, word) for word in terms.words]
    features += [(Kind.QUESTION_PHRASE, phrase) for phrase in terms.phrases]
    if any(token in _negations() or token.endswith(("n't", "n’t")) for token in tokens):
        features.append((Kind.NEGATION, ""))
    if len(tokens) > 2 and tokens[0][0].isalpha() and tokens[1][0].isalpha():
        features.append((Kind.OPENING, _joined(*tokens[:2])))
    return features


def _joined(one: str, two: str) -> str:
    return one + two if _UNSPACED.match(one) else f"{one} {two}"


@lru_cache(maxsize=2**16)
def _is_content(token: str) -> bool:
    """Tell whether a token is a word with a meaning of its own, unlike "are", "or" and "it's"."""
    word, _, ending = fold(token).partition("'")
    return token[0].isalnum() and ending != "t" and word not in _empty_words()


@cache
def _empty_words() -> frozenset[str]:
    common = {fold(word) for language in languages().values() for word in language.get("common", "").split()}
    return word_list("function", "auxiliary", "relation", "filler", "negation") | common


@cache
def _negations() -> frozenset[str]:
    return word_list("negation")


def _as_written(term: str, texts: Iterable[str]) -> str:
    """Return a term in the letter case that these texts most often give it, such as "ATM"."""
    pattern = regex.compile(rf"\b{regex.escape(term)}\b", regex.IGNORECASE)
    spellings = Counter(found[0] for text in texts if (found := pattern.search(text)))
    return max(spellings, key=spellings.__getitem__, default=term)
