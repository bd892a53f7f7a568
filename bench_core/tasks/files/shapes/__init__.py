"""Other tools' shapes. Each adapter turns a table that it recognises into plain columns, and leaves a note."""

from collections.abc import Collection

from bench_core.tasks.files.shapes import (
    adk,
    assertions,
    bedrock,
    benchmarks,
    chat_logs,
    deepeval,
    langfuse,
    nested,
    promptfoo_config,
    result_tables,
    spans,
)
from bench_core.tasks.files.shapes.rewriting import Adapter
from bench_core.tasks.files.table import Table

_ADAPTERS: tuple[Adapter, ...] = (
    assertions.promptfoo_tests,
    promptfoo_config.tests,
    adk.eval_sets,
    adk.older_tests,
    bedrock.model_jobs,
    bedrock.rag_jobs,
    result_tables.azure,
    result_tables.azure_conversations,
    result_tables.opik,
    benchmarks.squad,
    spans.model_calls,
    langfuse.observations,
    chat_logs.batch,
    chat_logs.requests,
    result_tables.mlflow,
    nested.inputs_and_outputs,
    nested.wrapped_cells,
    chat_logs.finished_chats,
    benchmarks.index_answers,
    deepeval.tools,
    deepeval.passages,
)
_OF_LOGGERS = (spans.model_calls, langfuse.observations, chat_logs.requests, chat_logs.finished_chats)


def adapted(table: Table, mapped: Collection[str], *, outputs: bool, is_joined: bool = False) -> Table:
    """An adapter stands back where it would take away a column that the user has mapped."""
    for adapter in _ADAPTERS:
        if adapter is chat_logs.finished_chats and is_joined and chat_logs.holds_traces(table):
            continue
        plain = adapter(table, outputs) if table.rows else None
        if plain and all(column in plain.columns for column in mapped if column in table.columns):
            plain.is_from_a_logger = table.is_from_a_logger or adapter in _OF_LOGGERS
            table = plain
    return table
