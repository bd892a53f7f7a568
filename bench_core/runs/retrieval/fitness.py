"""Whether a run's corpora suit its tasks and prompts, and are still those that the run began with."""

from collections.abc import Iterator, Sequence

from bench_core.analysis.wording import counted, listed
from bench_core.checks.rag.retrieval import document_names, relevance_grades
from bench_core.config.models import DEFAULT_TOP_K
from bench_core.config.run import RunConfig, System
from bench_core.documents.corpus import Corpus
from bench_core.errors import InputError, suggest
from bench_core.language.folding import tokens
from bench_core.prompts.composer import Composer, Wording, prompt_templates
from bench_core.runs.retrieval.searches import Searches
from bench_core.schema import Task
from bench_core.schema.run_spec import RunSpec
from bench_core.targets.factory import Named

_MOST_FACTS_SOUGHT = 200


def refuse_unsearchable(system: System, named: Named | None, tasks: Sequence[Task]) -> None:
    """Raise InputError if the passages that are found for this system would not reach it."""
    name = system.model.name
    if several_turns := [task.task_id for task in tasks if task.has_several_turns]:
        raise InputError(
            f"'{name}' searches its corpus once for each task, so it takes no conversation of several turns "
            f"({listed(several_turns)}). Write the earlier turns as a history, under `messages`."
        )
    if system.model.provider == "bm25" or (named and named.takes_any({"context", "request"})):
        return
    if named and not named.takes_any({"prompt", "messages"}):
        raise InputError(f"'{name}' has a corpus, but would not be given its passages. Name `context` or `prompt`.")
    user = prompt_templates(system.prompt).get("user")
    if user and not any("context" in each.names for each in Composer(system, Wording()).templates):
        raise InputError(
            f"'{name}' has a corpus, but {user.where} leaves its passages out. Put {{{{ context }}}} in it."
        )


def refuse_changed(searches: Searches, spec: RunSpec, run_id: str) -> None:
    """Raise InputError if the rest of a run would search other documents than its first part did, or in another way."""
    began_with = {system.base_model or system.name: system.corpus for system in spec.models}
    for model in searches.models:
        before, now = began_with.get(model.name), searches.describe(model)
        if before is None or now is None:
            continue
        if before.hash != now.hash:
            raise InputError(
                f"the documents in {model.corpus} have changed since run '{run_id}' began, so its answers would "
                "come from two sets of documents. Put the earlier ones back, or start a new run."
            )
        if before.embedder != now.embedder:
            raise InputError(
                f"run '{run_id}' began with the embedding model '{before.embedder}', and now has '{now.embedder}'. "
                "Start a new run."
            )


def retrieval_warnings(config: RunConfig, searches: Searches, tasks: Sequence[Task]) -> Iterator[str]:
    for model in config.models:
        if model.top_k != DEFAULT_TOP_K and not model.corpus:
            yield f"'{model.name}' has no corpus, so its top_k does nothing. For sampling, put it under `parameters`."
    if not searches.models:
        return
    for corpus in searches.corpora.values():
        yield from (f"{corpus.name}: {note}" for note in corpus.notes)
        yield from _unknown_documents(corpus, tasks)
        yield from _missing_facts(corpus, tasks)
    if others := sum(not task.has("sources") for task in tasks):
        yield (
            f"The capability is not `rag` in {counted(others, 'task')}. Passages are sent for those too, but their "
            "failures are not put down to retrieval or generation. Give them a column `capability` that says rag."
        )
    to_answer = sum(bool(task.accepted) and not task.settings.retrieval_only for task in tasks)
    for model in searches.models:
        if model.provider == "bm25" and to_answer:
            yield (
                f"'{model.name}' only searches, so it will fail the {counted(to_answer, 'task')} with an expected "
                "answer. Give the corpus to a model that answers, or mark the tasks `retrieval_only`."
            )


def estimate_notes(searches: Searches) -> Iterator[str]:
    """Say what an estimate leaves out for each model that searches by embeddings."""
    for model in searches.models:
        if vectors := searches.by_vectors.get(model.retriever):
            cost = vectors.cost_of(sum(len(document.content) for document in searches.corpus_of(model).documents))
            yield (
                f"The run embeds the documents of '{model.name}' with {vectors.name}{_at_a_cost_of(cost)}. "
                "This estimate leaves that out, and its example has the passages that BM25 finds."
            )


def _at_a_cost_of(cost: float | None) -> str:
    if cost is None:
        return ", at an unknown price"
    return f", for about ${max(cost, 0.01):,.2f}" if cost else ""


def _unknown_documents(corpus: Corpus, tasks: Sequence[Task]) -> Iterator[str]:
    wanted = {name for task in tasks for name in relevance_grades(task)}
    known = {name for document in corpus.documents for name in document_names(document.document_id)}
    if unknown := sorted(name for name in wanted if name not in known and name.rpartition("#")[0] not in known):
        advice = "" if corpus.is_beir else suggest(unknown[0], [each.document_id for each in corpus.documents])
        yield f"These relevant_ids name no document of {corpus.name}: {listed(unknown)}. {advice}".strip()


def _missing_facts(corpus: Corpus, tasks: Sequence[Task]) -> Iterator[str]:
    """Warn of tasks that quote sentences which the documents lack, as happens when those are edited."""
    with_facts = [task for task in tasks if task.settings.supporting_facts]
    if not with_facts or corpus.is_beir:
        return
    sought = with_facts[:_MOST_FACTS_SOUGHT]
    text = "\n".join(" ".join(tokens(document.content)) for document in corpus.documents)
    missing = [
        task.task_id
        for task in sought
        if any(" ".join(tokens(fact)) not in text for fact in task.settings.supporting_facts)
    ]
    if missing:
        yield (
            f"The supporting facts of {len(missing):,} of {counted(len(sought), 'task')} checked are not in "
            f"{corpus.name} word for word: {listed(missing)}. The documents may have changed since."
        )
