"""Split a document into passages of whole sentences. The graders read sentences by the same rule."""

from collections.abc import Iterator

import regex

from bench_core.language.folding import UNSPACED
from bench_core.language.splitting import SENTENCE_END
from bench_core.schema import Chunk

DEFAULT_CHUNK_WORDS = 200
# In a script without spaces, two characters count as a word. So does each stretch of an endless one, such as base64.
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]{{1,100}}")


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def split_document(document: Chunk, most_words: int) -> list[Chunk]:
    """Return passages named `DOCUMENT#1`, `DOCUMENT#2` and so on, which hold all of the text once."""
    text = document.content
    starts, size = [0], 0
    for start, words in _pieces(text, most_words):
        if size + words > most_words:
            starts.append(start)
            size = 0
        size += words
    texts = (text[start:end].strip() for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
    return [
        Chunk(document_id=f"{document.document_id}#{number}", content=content)
        for number, content in enumerate(filter(None, texts), 1)
    ]


def _pieces(text: str, most_words: int) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts, and its number of words. One that no passage could hold comes in parts."""
    start = 0
    for end in [*(boundary.end() for boundary in SENTENCE_END.finditer(text)), len(text)]:
        words = [word.start() for word in _WORD.finditer(text, start, end)]
        for first in range(0, len(words), most_words):
            yield words[first], min(most_words, len(words) - first)
        start = end
