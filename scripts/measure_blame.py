"""Measure how often a failed RAG answer is put down to the right cause, on XQuAD's articles and HotpotQA's paragraphs.

    python -m scripts.measure_blame DATA/benchmarks

The readers are scripted. One answers exactly when a passage holds the answer, so its failures are retrieval's. The
other is given passages that hold the answer and ignores them, so its failures are generation's.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bench_core.checks.rag.blame import blame
from bench_core.documents.bm25 import Bm25Index
from bench_core.documents.corpus import read_corpus
from bench_core.language.splitting import sentences
from bench_core.schema import Chunk, Response, Task
from bench_core.tasks import fetch_dataset

SETTINGS_GIVEN = ((), ("relevant_ids",), ("supporting_facts",))


def write_xquad(source: Path, folder: Path) -> list[Task]:
    """Write each article as a Markdown file, and return the questions with their documents and sentences."""
    tasks = []
    for article in json.loads(source.read_text(encoding="utf-8"))["data"]:
        name = f"{article['title'].replace(':', '')}.md"
        text = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        (folder / name).write_text(text, encoding="utf-8")
        for paragraph in article["paragraphs"]:
            for item in paragraph["qas"]:
                answer = item["answers"][0]
                facts = list(_sentences_at(paragraph["context"], answer["answer_start"], len(answer["text"])))
                tasks.append(
                    Task(
                        task_id=item["id"],
                        capability="rag",
                        input_text=item["question"].strip(),
                        expected_output=answer["text"],
                        metadata={"relevant_ids": [name], "supporting_facts": facts},
                    )
                )
    return tasks


def _sentences_at(text: str, start: int, length: int) -> Iterator[str]:
    end = 0
    for sentence in sentences(text):
        begin = text.index(sentence, end)
        end = begin + len(sentence)
        if begin < start + length and start < end:
            yield sentence


def _cause(task: Task, given: tuple[str, ...], passages: list[Chunk]) -> str:
    bare = task.model_copy(update={"context": [], "metadata": {name: task.metadata[name] for name in given}})
    return blame(bare, Response(retrieved=passages), passages, invented=False).cause


def _print(title: str, cases: list[tuple[Task, list[Chunk]]]) -> None:
    for given in SETTINGS_GIVEN:
        causes = Counter(_cause(task, given, passages) for task, passages in cases)
        shares = ", ".join(
            f"{name} {causes[name] / len(cases):.1%}" for name in ("retrieval", "generation", "cannot_tell")
        )
        print(f"{title}, with {' '.join(given) or 'the answer alone'}: {len(cases)} failures, {shares}")


def main(benchmarks: Path) -> None:
    with TemporaryDirectory() as folder:
        tasks = write_xquad(benchmarks / "squad_xquad_en" / "xquad.en.json", Path(folder))
        corpus = read_corpus(folder)
        two_step = fetch_dataset("hotpotqa", Path(folder), benchmarks / "hotpotqa").tasks
    for chunk_words, top_k in ((50, 1), (100, 3), (200, 5)):
        index = Bm25Index(corpus.passages(chunk_words))
        cases: dict[bool, list[tuple[Task, list[Chunk]]]] = {False: [], True: []}
        for task in tasks:
            passages = index.search(task.input_text, top_k)
            cases[any(task.accepted[0].lower() in each.content.lower() for each in passages)].append((task, passages))
        _print(f"XQuAD, {chunk_words} words, top {top_k}, answer missing", cases[False])
        _print(f"XQuAD, {chunk_words} words, top {top_k}, answer ignored", cases[True])

    needed = [[each for each in task.context if each.document_id in task.metadata["relevant_ids"]] for task in two_step]
    others = [[each for each in task.context if each not in own] for task, own in zip(two_step, needed, strict=True)]
    for title, count in (("neither paragraph", 0), ("one paragraph of two", 1), ("both paragraphs", 2)):
        found = [own[:count] + rest[:3] for own, rest in zip(needed, others, strict=True)]
        _print(f"HotpotQA, {title}", list(zip(two_step, found, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
