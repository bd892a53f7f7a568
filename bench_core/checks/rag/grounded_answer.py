"""The check of the RAG capability. It grades an answer offline, and again with a judge if the run has one.

`Score.details` holds:

    method            "offline", "judge", or "ranking" for retrieval alone (then only `ranking` and `cause` follow)
    claims            [{text, supported, support, reason, evidence: [{document_id, text}], cites, certain}]
    citations         [{document_id, claim (an index or None), exists, supports}]
    chunks            [{document_id, relevant (None if unknown), used}], in rank order
    faithfulness, answer_relevance, completeness    0 to 1, or None where one does not apply
    correctness       {score, reason, extracted, flags, method}, or None without a reference
    abstained, hallucinations (lines of text)
    cause             "retrieval", "generation", "cannot_tell", "citation" or None, with a `cause_reason`
"""

import re
from typing import Any, ClassVar

from bench_core.checks.answers.comparison import score_answer
from bench_core.checks.answers.cutoff import has_whole_answer
from bench_core.checks.capabilities import CapabilityCheck
from bench_core.checks.context import Context
from bench_core.checks.grounding.claims import MAX_ANSWER_CHARS, split_claims, without_citations
from bench_core.checks.grounding.entries import SUPPORTED, judge_claims, unchecked_rest
from bench_core.checks.grounding.sources import passages_used, sources_of
from bench_core.checks.judge import RubricJudge
from bench_core.checks.rag.answers import abstains, answer_relevance, completeness, required_facts
from bench_core.checks.rag.citations import check_citations
from bench_core.checks.rag.faithfulness import check_faithfulness, check_yes_or_no
from bench_core.checks.rag.reply import answer_and_sources
from bench_core.checks.rag.retrieval import graded_as, relevance_grades
from bench_core.checks.rag.verdict import is_retrieval_only, retrieval_score, settle
from bench_core.errors import InputError
from bench_core.language.locales import language_of, with_plain_numbers
from bench_core.prompts.defaults import passages_text
from bench_core.schema import Chunk, Response, Score, Task

ABSTENTION = "I cannot answer that from the passages."


class GroundedAnswer(CapabilityCheck):
    VERSION: ClassVar[str] = "5"

    def score(self, task: Task, response: Response, context: Context) -> Score:
        task = self.keyed(task)
        if is_retrieval_only(task, response):
            return retrieval_score(task, response)
        passages = passages_used(task, response)
        ids = [chunk.document_id for chunk in passages]
        text, listed = answer_and_sources(response.text[:MAX_ANSWER_CHARS], ids)
        answer = without_citations(text, ids)
        claims = split_claims(_plainly(text, task.input_text), ids)
        sources = sources_of(tuple(_read(chunk, task.input_text) for chunk in passages), task.input_text)
        # A system that reports nothing, or ids alone, may have had passages: its faithfulness is unknown, not nil.
        checkable = bool(sources.lines) or response.retrieved == []
        faithfulness, entries = check_faithfulness(claims, sources) if claims and checkable else (None, [])
        if checkable and (polar := check_yes_or_no(task.input_text, answer, sources)):
            entries = [polar, *entries]
            faithfulness = min(polar["support"], 1.0 if faithfulness is None else faithfulness)
        if checkable and response.text[MAX_ANSWER_CHARS:].strip():
            faithfulness, entries = 0.0, [*entries, unchecked_rest()]
        correctness = _correctness(task, answer, context)
        if correctness and not answer and (listed or text.strip()):
            correctness["reason"] = "Names its sources, but gives no answer."
        abstained = abstains(answer, bool(claims) and task.settings.answerable is not False) and not (
            correctness and correctness["score"] >= SUPPORTED
        )
        relevance = answer_relevance(task.input_text, entries) if entries else None
        cited = [*(response.citations or []), *listed]
        details = {
            "method": "offline",
            "claims": entries,
            "citations": check_citations(entries, cited, passages, sources) if checkable else [],
            "chunks": _chunks(task, passages, entries),
            "faithfulness": faithfulness,
            "answer_relevance": relevance,
            "completeness": completeness(task, answer) if _has_required_facts(task) else None,
            "correctness": correctness,
            "abstained": abstained,
        }
        result = settle(task, response, details)
        if not response.text.strip() and "empty_output" not in result.flags:
            result.flags.append("empty_output")
        return result

    def admit(self, task: Task, context: Context) -> None:
        task = self.keyed(task)
        if task.settings.retrieval_only and not relevance_grades(task):
            raise InputError("a retrieval_only task needs relevant_ids.")

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Tell whether a cut-off output has its short answer or, with no reference, has finished a sentence."""
        task = self.keyed(task)
        if task.accepted:
            return has_whole_answer(task, response)
        return is_retrieval_only(task, response) or bool(re.search(r"\w\w[.!。](?:\s|$)", response.text))

    def waits(self, task: Task, context: Context) -> bool:
        return context.has_judge

    async def refine(
        self, task: Task, response: Response, score: Score, context: Context, judge: RubricJudge | None
    ) -> Score:
        assert judge
        task = self.keyed(task)
        if score.details["method"] == "ranking" or not response.text.strip():
            return score
        passages = passages_used(task, response)
        exchange = {"question": task.input_text, "response": response.text}
        claims = await judge_claims(score.details["claims"], task.input_text, passages_text(passages), judge)
        details: dict[str, Any] = score.details | {
            "method": "judge",
            "claims": claims,
            "faithfulness": min((claim["support"] for claim in claims), default=None),
            "citations": await _judge_citations(score.details["citations"], claims, passages, judge),
            "answer_relevance": (await judge.rate("answer_relevance", exchange)).value,
        }
        if _has_required_facts(task):
            ratings = await judge.rate_each("completeness", exchange, required_facts(task))
            details["completeness"] = sum(rating.value for rating in ratings) / len(ratings)
        if details["correctness"]:
            rating = await judge.rate("correctness", exchange | {"correct_references": "\n".join(task.accepted)})
            details["correctness"] = details["correctness"] | {"score": rating.value, "reason": rating.reason}
        if task.settings.answerable is False:
            details["abstained"] = (await judge.rate("abstention", exchange)).value >= SUPPORTED
        return settle(task, response, details)

    def reference_answer(self, task: Task) -> Response | None:
        if task.settings.answerable is False:
            return Response(text=ABSTENTION)
        if not task.accepted or task.settings.retrieval_only:
            return None
        cited = list(relevance_grades(task)) if task.settings.require_citations else None
        return Response(text=task.accepted[0], citations=cited)


def _plainly(text: str, question: str) -> str:
    """Return the text with its numbers written as in English, whatever its language."""
    return with_plain_numbers(text, language_of(text, question))


def _read(chunk: Chunk, question: str) -> Chunk:
    content = _plainly(chunk.content, question)
    return chunk if content == chunk.content else chunk.model_copy(update={"content": content})


def _has_required_facts(task: Task) -> bool:
    return bool(required_facts(task)) and task.settings.answerable is not False


def _correctness(task: Task, answer: str, context: Context) -> dict[str, Any] | None:
    if not task.accepted or task.settings.answerable is False:
        return None
    found = score_answer(task, answer, context.classes)
    return {"score": found.value} | {name: getattr(found, name) for name in ("reason", "extracted", "flags", "method")}


def _chunks(task: Task, passages: list[Chunk], claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    grades = relevance_grades(task)
    used = {line["document_id"] for claim in claims if claim["supported"] for line in claim["evidence"]}
    return [
        {
            "document_id": name,
            "relevant": graded_as(name, grades) in grades if grades else None,
            "used": name in used,
        }
        for name in (chunk.document_id for chunk in passages[:100])
    ]


async def _judge_citations(
    citations: list[dict[str, Any]], claims: list[dict[str, Any]], passages: list[Chunk], judge: RubricJudge
) -> list[dict[str, Any]]:
    revised = [dict(item) for item in citations]
    real = [item for item in revised if item["exists"]]
    whole = " ".join(claim["text"] for claim in claims)
    items = [
        f"[{item['document_id']}] is cited for: {whole if item['claim'] is None else claims[item['claim']]['text']}"
        for item in real
    ]
    if items and claims:
        ratings = await judge.rate_each("citation_support", {"passages": passages_text(passages)}, items)
        for item, rating in zip(real, ratings, strict=True):
            item["supports"] = rating.value >= SUPPORTED
    return revised
