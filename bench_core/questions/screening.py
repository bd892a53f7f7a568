"""The checks of a written question that need no model, and the sentences that its answer rests on."""

import re

from bench_core.checks.answers.comparison import score_answer
from bench_core.checks.extract.polarity import expected_polarity
from bench_core.checks.grounding.entries import SUPPORTED
from bench_core.checks.grounding.terms import terms
from bench_core.checks.rag.retrieval import holds_text
from bench_core.documents.passages import count_words
from bench_core.language.folding import tokens
from bench_core.language.rarity import rarity
from bench_core.language.splitting import sentences
from bench_core.language.words import FUNCTION_WORDS, keys
from bench_core.questions.sets import Question
from bench_core.questions.wording import borrows_from_the_example
from bench_core.schema import Chunk, Task

MALFORMED = "the reply was not in the form that was asked for"
NEAR_COPY = "it is a near copy of another"
NEEDS_ONE_PASSAGE = "one of its two passages is enough"
_MOST_ANSWER_WORDS = 30
_MOST_FACTS_A_PASSAGE = 3
_ALIKE = 0.6
_POINTS_AT_ITS_SOURCE = re.compile(
    r"\b(?:the|this) (?:given |provided |first |second )?(?:text|passage|excerpt)s?\b(?! of| messag)|\btext [12]\b",
    re.IGNORECASE,
)


def fault_of(question: Question) -> str | None:
    """Return the reason to drop a question, as far as its words and those of its passages show one."""
    is_answerable = question.kind != "unanswerable"
    if not question.text or (is_answerable and not question.answer):
        return MALFORMED
    asked, held = terms(question.text), [terms(passage.content) for passage in question.passages]
    if all(asked.isdisjoint(each) for each in held) or borrows_from_the_example(question.text, question.passages):
        return "it is not about its passage"
    if _POINTS_AT_ITS_SOURCE.search(question.text):
        return "it makes no sense without its passage"
    if not is_answerable:
        return None
    answer = terms(question.answer)
    if count_words(question.answer) > _MOST_ANSWER_WORDS:
        return "its answer is too long to grade"
    if expected_polarity(question.answer) is not None:
        return "its answer is a yes or a no, which can be guessed"
    is_quoted = holds_text(question.answer, question.passages, may_be_cut=False)
    if not (is_quoted or (answer and answer <= frozenset().union(*map(terms, supporting_facts(question))))):
        return "its passage does not bear out its answer"
    if keys(question.answer) - FUNCTION_WORDS <= keys(question.text):
        return "it gives its answer away"
    if len(held) == 2 and any((asked | answer) & one <= other for one, other in (held, held[::-1])):
        return NEEDS_ONE_PASSAGE
    return None


def supporting_facts(question: Question) -> list[str]:
    """Return the sentences that hold the answer or, in a passage without it, the one closest to the question."""
    if question.kind == "unanswerable":
        return []
    return [fact for passage in question.passages for fact in _facts_in(passage, question)]


def _facts_in(passage: Chunk, question: Question) -> list[str]:
    lines, asked = sentences(passage.content), terms(question.text)
    uncovered = terms(question.answer) - asked or terms(question.answer)

    def merit(line: str) -> tuple[bool, int, int]:
        quotes_it = holds_text(question.answer, [Chunk(document_id="", content=line)])
        return quotes_it, sum(map(rarity, uncovered & terms(line))), sum(map(rarity, asked & terms(line)))

    chosen = [max(lines, key=merit)]
    uncovered = terms(question.answer) & terms(passage.content) - terms(chosen[0])
    while uncovered and len(chosen) < _MOST_FACTS_A_PASSAGE:
        chosen.append(max((line for line in lines if line not in chosen), key=merit, default=chosen[0]))
        uncovered -= terms(chosen[-1])
    return list(dict.fromkeys(line for line in lines if line in chosen))


class Originals:
    """The questions that are kept so far, which a new one must not repeat."""

    def __init__(self) -> None:
        self._seen: list[tuple[list[str], frozenset[str], frozenset[str]]] = []

    def add(self, question: Question) -> None:
        self._seen.append((tokens(question.text), terms(question.text), terms(question.answer)))

    def has_near_copy(self, question: Question) -> bool:
        """Tell whether one has the same words, or mostly the same words and the same answer.

        Alike questions with different answers, such as on the prices of two products, are no copies.
        """
        words, asked, answer = tokens(question.text), terms(question.text), terms(question.answer)
        for other_words, other_asked, other_answer in self._seen:
            is_alike = len(asked & other_asked) >= _ALIKE * len(asked | other_asked)
            if words == other_words or (is_alike and (answer <= other_answer or other_answer <= answer)):
                return True
        return False


def gives_the_answer(question: Question, reply: str) -> bool:
    task = Task(task_id="", input_text=question.text, expected_output=question.answer)
    return score_answer(task, reply).value >= SUPPORTED
