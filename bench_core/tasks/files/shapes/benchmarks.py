"""Public benchmarks as they are passed around: SQuAD's articles, and answers that are an option's index."""

from collections.abc import Iterator
from string import ascii_uppercase

from bench_core.errors import InputError
from bench_core.tasks.files import cells
from bench_core.tasks.files.shapes.rewriting import first_value, named, plain_layout, rewritten, without
from bench_core.tasks.files.table import Row, Table
from bench_core.tasks.files.task_rows import options_of


def squad(table: Table, outputs: bool) -> Table | None:
    paragraphs = first_value(table, "paragraphs")
    if not (isinstance(paragraphs, list) and paragraphs and isinstance(paragraphs[0], dict) and "qas" in paragraphs[0]):
        return None

    def rows(article: Row) -> Iterator[Row]:
        for paragraph in cells.json_value(article["paragraphs"]):
            for each in paragraph["qas"]:
                answers = list(dict.fromkeys(answer["text"] for answer in each["answers"]))
                asked = {"task_id": each.get("id"), "input_text": each["question"], "context": [paragraph["context"]]}
                expected = {"expected_output": answers} if answers else {"answerable": False}
                yield asked | expected | {"capability": "rag", "title": article.get("title")}

    return rewritten(table, rows, "Read as SQuAD: each question is a task, with its paragraph as the context.")


def index_answers(table: Table, outputs: bool) -> Table | None:
    """The whole file decides, as `2` among the options 1, 2, 3 and 4 could be either."""
    layout = plain_layout(table, outputs)
    columns = [column for column, name in layout.fields.items() if name == "choices"]
    answer = layout.column("expected_output") or named(table.columns, "answer_index", "answer_idx")
    if not columns or answer is None:
        return None
    try:
        read = ((cells.text(row.get(answer)), options_of(row, columns)) for _, row in table.rows)
        asked = [(cells.whole_number(text), options) for text, options in read if text and options]
    except InputError:
        return None
    bases = [base for base in (0, 1) if all(0 <= n - base < min(len(options), 26) for n, options in asked)]
    if not asked or not bases:
        return None
    is_mmlu, fix = bool(named(table.columns, "subject") and named(columns, "choices")), "Write the options' letters."
    if all(str(number) in options for number, options in asked):
        if is_mmlu or any(number == 0 for number, _ in asked):
            raise InputError(f"{table.name}: each '{answer}' could be an option's index or its text. {fix}")
        return rewritten(table, lambda row: [row], f"Each '{answer}' was read as an option's text, not its index.")
    if len(bases) > 1 and not is_mmlu:
        raise InputError(f"{table.name}: '{answer}' holds indexes, which could count from 0 or from 1. {fix}")

    def rows(row: Row) -> list[Row]:
        given = cells.text(row.get(answer))
        letter = ascii_uppercase[cells.whole_number(given) - bases[0]] if given and options_of(row, columns) else given
        return [
            row | {answer: letter} if layout.column("expected_output") else without(row, answer) | {"answer": letter}
        ]

    return rewritten(table, rows, f"'{answer}' was read as the option's index, counting from {bases[0]}.")
