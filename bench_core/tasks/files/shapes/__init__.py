"""Other tools' shapes. Each adapter turns a table that it recognises into plain columns, and leaves a note."""

from collections.abc import Collection

from bench_core.tasks.files.shapes import assertions, benchmarks, chat_logs, deepeval, langfuse, nested, spans
from bench_core.tasks.files.shapes.rewriting import Adapter
from bench_core.tasks.files.table import Table

_ADAPTERS: tuple[Adapter, ...] = (
    assertions.promptfoo_tests,
    benchmarks.squad,
    spans.genai_spans,
    langfuse.observations,
    chat_logs.batch,
    chat_logs.requests,
    nested.inputs_and_outputs,
    nested.wrapped_cells,
    chat_logs.finished_chats,
    benchmarks.index_answers,
    deepeval.tools,
    deepeval.passages,
)


def adapted(table: Table, mapped: Collection[str], *, outputs: bool) -> Table:
    """An adapter stands back where it would take away a column that the user has mapped."""
    for adapter in _ADAPTERS:
        plain = adapter(table, outputs) if table.rows else None
        if plain and all(column in plain.columns for column in mapped if column in table.columns):
            table = plain
    return table
