"""Whose fault a failed answer is, going by whether the retrieved text holds what the answer needs.

A document's id is no evidence that it does, as a passage of the right document may well lack the answer.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from bench_core.checks.extract.polarity import expected_polarity
from bench_core.checks.grounding.figures import figures
from bench_core.checks.grounding.sources import names
from bench_core.checks.grounding.terms import content_words, terms
from bench_core.checks.rag.retrieval import graded_as, holds_text, relevance_grades
from bench_core.language.folding import tokens
from bench_core.language.rarity import rarity
from bench_core.language.splitting import sentences
from bench_core.language.words import find_words
from bench_core.schema import Chunk, Response, Task
from bench_core.text import excerpt

Cause = Literal["retrieval", "generation", "cannot_tell"]
Terms = frozenset[str]

# Each of these is a share of a text's terms, weighted by their rarity, that is found in one place.
_NEARLY_ALL = 0.8
_HALF = 0.5
_SOME = 0.2
_FEWEST_TELLING_TERMS = 3
"""A question with fewer terms, such as "What was it called?", is matched by sentences that do not answer it."""
_MOST_TERMS_OF_A_PHRASE = 6
_MOST_CHARACTERS = 100_000


class Blame(NamedTuple):
    cause: Cause
    reason: str


class _Sentence(NamedTuple):
    passage: Chunk
    text: str
    own: Terms
    nearby: Terms
    """Its terms with those of its neighbours, which often name what it speaks of."""


def blame(task: Task, response: Response, passages: Sequence[Chunk], invented: bool) -> Blame:
    """Return the cause of a failure. `invented` says that the answer claims what its passages do not bear out."""
    if task.settings.answerable is False:
        return Blame("generation", "The question has no answer, so no passage was needed to say so.")
    if not passages:
        if response.retrieved is None:
            return Blame("cannot_tell", "The system did not report what it retrieved.")
        return Blame("retrieval", "Nothing was retrieved.")
    evidence = _Evidence(task, passages)
    with_text = [passage for passage in passages if passage.content.strip()]
    if with_text:
        found = evidence.by_the_facts(evidence.by_the_answer() or evidence.by_the_question(invented))
        if found.cause == "generation" or len(with_text) == len(passages):
            return found
    if evidence.misses_every_document:
        return Blame("retrieval", "No relevant document was retrieved.")
    return Blame("cannot_tell", "The system reported ids without their text, which may or may not hold the answer.")


class _Evidence:
    """What the retrieved passages hold of one task's supporting facts, answer and question."""

    def __init__(self, task: Task, passages: Sequence[Chunk]) -> None:
        self._task = task
        self._passages = passages
        self._asked = terms(task.input_text)
        self._sentences = [sentence for passage in passages for sentence in _sentences_of(passage)]
        self._answers = _answers_to_look_for(task)
        grades = relevance_grades(task)
        found = {graded_as(passage.document_id, grades) for passage in passages} & grades.keys()
        self.misses_every_document = bool(grades) and not found
        self._misses_a_document = len(found) < len(grades)

    def by_the_facts(self, otherwise: Blame) -> Blame:
        facts = self._task.settings.supporting_facts
        if not facts:
            return otherwise
        missing = [fact for fact in facts if not holds_text(fact, self._passages)]
        if not missing:
            return Blame("generation", "The passages hold every supporting fact.")
        # A fact may be written in the team's own words, or be stated a second time elsewhere in the documents.
        least, fact = min((_best_share(terms(fact), self._sentences), fact) for fact in missing)
        is_restated = least >= _NEARLY_ALL or _best_share(self._asked, self._quoting_the_answer()) >= _NEARLY_ALL
        if otherwise.cause == "generation" and is_restated:
            return otherwise
        if otherwise.cause == "retrieval" or least < _HALF:
            return Blame("retrieval", f"The passages lack the supporting fact “{excerpt(fact, 200)}”")
        return Blame("cannot_tell", f"The passages hold only a part of the supporting fact “{excerpt(fact, 200)}”")

    def by_the_answer(self) -> Blame | None:
        """Look for the expected answer. Return None if the task has none that a passage could state."""
        key_facts = self._task.settings.key_facts
        versions = [key_facts] if key_facts else [sentences(answer) for answer in self._answers]
        if not versions:
            return None
        if holding := self._quoting_the_answer() or self._rewording(versions):
            return self._by_where_it_stands(holding)
        if self.misses_every_document:
            return Blame("retrieval", "The passages lack the expected answer, and none is from a relevant document.")
        if self._may_be_paraphrased(versions):
            return Blame("cannot_tell", "A sentence is on the very subject, and may give the answer in other words.")
        if any(self._holds_much_of(parts) for parts in versions):
            return Blame("cannot_tell", "The passages hold much of the expected answer, but not all of it.")
        return Blame("retrieval", "The passages lack the expected answer.")

    def by_the_question(self, invented: bool) -> Blame:
        """With no answer to look for, go by whether any passage is on the question's subject."""
        if self.misses_every_document:
            return Blame("retrieval", "No relevant document was retrieved.")
        if invented and not self._task.accepted:
            return Blame("generation", "The answer claims what its passages do not say.")
        about = _best_share(self._asked, self._sentences)
        if about >= _NEARLY_ALL and not self._misses_a_document:
            return Blame("generation", "A passage speaks of all that the question asks about.")
        if self._asked and about < _SOME:
            return Blame("retrieval", "No passage is on the question's subject.")
        return Blame("cannot_tell", "The task has no answer or supporting fact that could be looked for.")

    def _quoting_the_answer(self) -> list[_Sentence]:
        """Return the sentences of the passages that have an accepted answer word for word."""
        quoting = [
            passage
            for passage in self._passages
            if any(holds_text(answer, [passage], may_be_cut=False) for answer in self._answers)
        ]
        return [sentence for sentence in self._sentences if sentence.passage in quoting]

    def _rewording(self, versions: Iterable[Sequence[str]]) -> list[_Sentence]:
        """Return the sentences that state an answer in another order, form or unit, if each of its parts has one."""
        for parts in versions:
            stating = [[each for each in self._sentences if self._states(part, each)] for part in parts]
            if all(stating):
                return [sentence for own in stating for sentence in own]
        return []

    def _states(self, part: str, sentence: _Sentence) -> bool:
        whole, amounts = terms(part), figures(part)
        # What the question says itself is no sign of the answer.
        new = whole - self._asked or whole
        about = _share(self._asked, sentence.own)
        if new <= sentence.own:
            # The words of a phrase must stand together: "the fort" and "Duquesne" are not "Fort Duquesne".
            words = set(content_words(part))
            is_together = _is_long([new]) or not words or any(find_words(sentence.text, words))
            return bool(new) and ((whole <= sentence.own and is_together) or about >= _NEARLY_ALL)
        if _is_long([new]):
            return _share(new, sentence.own) >= _NEARLY_ALL
        if len(amounts) != 1 or len(new) > 2 or about < _HALF:
            return False
        return any(amounts[0].converts(other.value, other.unit) for other in figures(sentence.text))

    def _may_be_paraphrased(self, versions: Iterable[Sequence[str]]) -> bool:
        """Tell whether a sentence restates the whole question, and the answer is one that has other wordings.

        An answer with a name or a figure has none: without these, the passages do not give it.
        """
        if len(self._asked) < _FEWEST_TELLING_TERMS or not any(self._asked < each.own for each in self._sentences):
            return False
        return any(not any(names(part) or figures(part) for part in parts) for parts in versions)

    def _holds_much_of(self, parts: Sequence[str]) -> bool:
        """Tell whether the passages have most terms of a long answer, which its author may have put in other words."""
        new = [terms(part) - self._asked for part in parts]
        return _is_long(new) and all(_best_share(each, self._sentences) > _HALF for each in new if each)

    def _by_where_it_stands(self, holding: list[_Sentence]) -> Blame:
        """Decide whether the words of the answer are in these sentences as the answer, or by chance."""
        about = _best_share(self._asked, holding) if self._asked else 1.0
        best = max(holding, key=lambda sentence: _share(self._asked, sentence.nearby))
        held = Blame("generation", f"The passage named “{best.passage.document_id}” holds the expected answer.")
        if about >= _NEARLY_ALL:
            return held
        if about < _HALF and self.misses_every_document:
            return Blame("retrieval", "No relevant document was retrieved, and the answer's words are there by chance.")
        if self._misses_a_document:
            return Blame("cannot_tell", "The passages have the answer's words, but a relevant document is missing.")
        if about < _SOME:
            return Blame("cannot_tell", "The answer's words stand in a passage that may be about something else.")
        return held


def _sentences_of(passage: Chunk) -> list[_Sentence]:
    texts = sentences(passage.content[:_MOST_CHARACTERS])
    own = [terms(text) for text in texts]
    return [
        _Sentence(passage, text, own[place], frozenset().union(*own[max(0, place - 1) : place + 2]))
        for place, text in enumerate(texts)
    ]


def _answers_to_look_for(task: Task) -> list[str]:
    """Return the accepted answers, without those that no passage would state: a yes, a no, or an option's letter."""
    if task.settings.choices:
        return []
    worded = [answer for answer in task.accepted if tokens(answer)]
    return [answer for answer in worded if len(tokens(answer)) > 1 or expected_polarity(answer) is None]


def _is_long(parts: Iterable[Terms]) -> bool:
    """Tell whether an answer with these terms is a sentence, in which a word may be missing without loss."""
    return sum(map(len, parts)) > _MOST_TERMS_OF_A_PHRASE


def _share(wanted: Terms, held: Terms) -> float:
    return sum(map(rarity, wanted & held)) / (sum(map(rarity, wanted)) or 1)


def _best_share(wanted: Terms, among: Iterable[_Sentence]) -> float:
    return max((_share(wanted, sentence.nearby) for sentence in among), default=0.0)
