"""Search by keywords."""

import bm25s
import regex
import Stemmer

from bench_core.language.folding import UNSPACED
from bench_core.schema import Chunk

_UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]{{2,}}")


class Bm25Index:
    """Lucene's BM25 (k1 1.5, b 0.75), with English stop words and Snowball stems."""

    def __init__(self, passages: list[Chunk]) -> None:
        self._passages = passages
        self._stemmer = Stemmer.Stemmer("english")
        terms = self._terms([passage.content for passage in passages])
        self._is_empty = not any(terms)
        self._index = bm25s.BM25()
        if not self._is_empty:
            self._index.index(terms, show_progress=False)

    def _terms(self, texts: list[str]) -> list[list[str]]:
        spaced = [text if text.isascii() else _UNSPACED_RUN.sub(_as_pairs, text) for text in texts]
        terms: list[list[str]] = bm25s.tokenize(
            spaced, stopwords="en", stemmer=self._stemmer, return_ids=False, show_progress=False
        )
        return terms

    def search(self, question: str, k: int) -> list[Chunk]:
        """Return the best `k` passages that share a term with the question. Ties keep the corpus's order."""
        terms = self._terms([question])[0]
        if not terms or self._is_empty:
            return []
        scores = self._index.get_scores(terms)
        return [self._passages[place] for place in (-scores).argsort(kind="stable")[:k] if scores[place] > 0]


def _as_pairs(run: regex.Match[str]) -> str:
    """Write a run of a script without spaces as overlapping pairs of characters, which stand in for its words."""
    return "".join(f" {run[0][place : place + 2]} " for place in range(len(run[0]) - 1))
