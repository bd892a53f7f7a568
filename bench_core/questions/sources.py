"""Which passages questions are written from."""

import random
from collections.abc import Iterator
from itertools import cycle, zip_longest

from bench_core.checks.grounding.terms import terms
from bench_core.checks.rag.retrieval import document_of
from bench_core.documents.bm25 import Bm25Index
from bench_core.documents.corpus import Corpus
from bench_core.documents.passages import count_words
from bench_core.errors import InputError
from bench_core.questions.sets import Kind
from bench_core.schema import Chunk

_FEWEST_WORDS = 8
_PARTNERS_TRIED = 8
_NEARLY_THE_SAME = 0.8
_PASSAGES_AGAINST_AN_ANSWER = 4


class Sources:
    """Deals out passages. Each document has its turn before any has a second, and no passage repeats until all have."""

    def __init__(self, corpus: Corpus, passage_words: int, seed: int) -> None:
        self._passages = corpus.passages(passage_words)
        self._places = {passage.document_id: place for place, passage in enumerate(self._passages)}
        self._index = Bm25Index(self._passages)
        by_document: dict[str, list[Chunk]] = {}
        for passage in filter(_is_worth_a_question, self._passages):
            by_document.setdefault(document_of(passage.document_id), []).append(passage)
        if not by_document:
            raise InputError(f"{corpus.path} has no passage of {_FEWEST_WORDS} words or more to write a question from.")
        generator, piles = random.Random(seed), list(by_document.values())
        generator.shuffle(piles)
        for pile in piles:
            generator.shuffle(pile)
        order = [passage for turn in zip_longest(*piles) for passage in turn if passage]
        self._count = len(order)
        self._next: Iterator[Chunk] = cycle(order)

    def take(self, kind: Kind) -> list[Chunk]:
        """Return the passages for one more question. There are none if no two passages have anything in common."""
        if kind != "two_passages":
            return [next(self._next)]
        for _ in range(self._count):
            first = next(self._next)
            if second := self._partner(first):
                return [first, second]
        return []

    def most_like(self, question: str, source: Chunk) -> list[Chunk]:
        """Return the passages of all the documents that are most likely to answer a question, and its source."""
        return list(dict.fromkeys([source, *self._index.search(question, _PASSAGES_AGAINST_AN_ANSWER)]))

    def _partner(self, first: Chunk) -> Chunk | None:
        """Return a passage on a related subject. A neighbour will not do, as a longer passage would hold both."""
        own = terms(first.content)
        for other in filter(_is_worth_a_question, self._index.search(first.content, _PARTNERS_TRIED)):
            is_same_document = document_of(other.document_id) == document_of(first.document_id)
            distance = abs(self._places[other.document_id] - self._places[first.document_id])
            is_copy = len(own & terms(other.content)) >= _NEARLY_THE_SAME * len(own)
            if not is_copy and not (is_same_document and distance <= 1):
                return other
        return None


def _is_worth_a_question(passage: Chunk) -> bool:
    return count_words(passage.content) >= _FEWEST_WORDS
