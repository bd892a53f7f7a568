"""Build a run's two tables from the database: its results and its checks, both as the grader left them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench_core.analysis.columns import CHECK_DTYPES, DTYPES, ERROR_COLUMNS, META, METRIC
from bench_core.analysis.identity import with_copies_joined
from bench_core.prompts.variables import variable_marks
from bench_core.schema import FIELD, Task
from bench_core.schema.standing import says_nothing
from bench_core.schema.task import variant_in
from bench_core.store.database import Store
from bench_core.store.plain_rows import check_rows, result_rows, task_rows
from bench_core.store.runs import stopping_note
from bench_core.store.tables import Run

MAX_SLICE_FIELDS = 100
MAX_JSON_FIELDS = 100
RESULT_DTYPES = {name: dtype for name, dtype in DTYPES.items() if name not in ("task_key", *ERROR_COLUMNS)}
"""The columns that are left out here are worked out by `view.View`."""


def results_table(store: Store, run: Run) -> pa.Table:
    tasks = _tasks(store, run)
    parts = [_with_metrics(part, tasks) for part in result_rows(store, run.run_id)]
    if not parts:
        return typed(pa.table({}), RESULT_DTYPES)
    rows = _joined(parts)
    task = rows["task"].to_numpy()
    is_doubted = np.zeros(len(tasks), dtype=bool)
    is_doubted[task[rows["unsure"].to_numpy() > 0]] = True
    added = {
        "run_id": pa.repeat(run.run_id, len(rows)),
        "stopping": pa.repeat(stopping_note(run), len(rows)),
        "passed": pc.multiply(rows["grader_passed"].cast("int8"), pc.invert(rows["silent"]).cast("int8")),
        "audit_in_sample": pa.repeat(False, len(rows)),
        "doubtful_task": is_doubted[task],
    }
    columns = _columns(tasks.take(task)) | _of_systems(run, rows["model_name"]) | added
    return typed(pa.table(columns | _columns(rows.drop_columns("task"))), RESULT_DTYPES)


def checks_table(store: Store, run: Run) -> pa.Table:
    return typed(_joined(check_rows(store, run.run_id)), CHECK_DTYPES)


def _with_metrics(rows: pa.Table, tasks: pa.Table) -> pa.Table:
    """Give these results a column for each metric, and `task`, the position of their task, in the place of its id."""
    task = pc.index_in(rows["task_id"], tasks["task_id"].cast("string"))
    # Many answers have the very same metrics, so each distinct set is parsed once.
    texts = rows["metrics"].combine_chunks().dictionary_encode()
    distinct = _parsed(texts.dictionary.to_pylist(), parse_int=float)
    names_used = Counter(chain.from_iterable(distinct))
    # Where every expected JSON has keys of its own, there would be a column for each.
    rare = set([name for name, _ in names_used.most_common() if FIELD in name][MAX_JSON_FIELDS:])
    names = [name for name in names_used if name not in rare]
    metrics = pa.array(distinct, pa.struct(dict.fromkeys(names, pa.float64()))).take(texts.indices)

    capabilities = tasks["capability"].take(task).cast("string").to_pylist()
    silent = list(map(says_nothing, capabilities, [distinct[place] for place in texts.indices.to_pylist()]))
    graded_as = {"text_hash": "int64", "answer": "string", "metrics": "string", "score": "float64"}
    marks = pd.util.hash_pandas_object(rows.select(graded_as).cast(pa.schema(graded_as)).to_pandas(), index=False)
    added = {"task": task, "silent": silent, "output_mark": marks.to_numpy() >> 24}
    added |= {METRIC + name: values for name, values in zip(names, metrics.flatten(), strict=True)}
    return pa.table(_columns(rows.drop_columns(["task_id", "metrics", "text_hash"])) | added)


def _of_systems(run: Run, model_names: pa.ChunkedArray) -> dict[str, Any]:
    """Return the columns that describe each row's system."""
    systems = run.spec.models
    about = {
        "base_model": [system.base_model or system.name for system in systems],
        "prompt_name": [system.prompt for system in systems],
        "scripted": [system.scripted for system in systems],
    }
    place = pc.index_in(model_names, pa.array([system.name for system in systems], "string"))
    columns = _columns(pa.table(about).take(place))
    return columns | {"scripted": columns["scripted"].cast("bool").fill_null(False)}


def _tasks(store: Store, run: Run) -> pa.Table:
    """Return a row for each of the run's tasks. Text is encoded here, as there are fewer tasks than results."""
    variables = run.spec.variables
    stored = _joined(task_rows(store, run.run_id, with_bodies=bool(variables)))
    if not len(stored):
        return stored
    columns = _columns(stored.drop_columns(["slices", "body"]))
    task_ids, slices = stored["task_id"].to_pylist(), _parsed(stored["slices"].to_pylist())
    if variables:
        tasks = map(Task.model_validate_json, stored["body"].to_pylist())
        columns["variables"] = [json.dumps(variable_marks(task, variables)) for task in tasks]
    variants = list(map(variant_in, task_ids, slices))
    columns["variant"] = [variant and variant.kind for variant in variants]
    columns["variant_of"] = [variant and variant.of for variant in variants]
    for variant, row in zip(variants, slices, strict=True):
        if variant:
            del row["variant_of"]
            if row.get("variant") == variant.kind:
                del row["variant"]
    columns["cluster"] = [row.pop("cluster", task_id) for task_id, row in zip(task_ids, slices, strict=True)]
    columns["cluster"], columns["is_copy"] = with_copies_joined(pa.table(columns).to_pandas())
    for name, _ in Counter(chain.from_iterable(slices)).most_common(MAX_SLICE_FIELDS):
        columns[META + name] = [_as_typed(row.get(name)) for row in slices]
    dtypes = {name: DTYPES.get(name, "category") for name in columns}
    return typed(pa.table(columns), dtypes)


def _as_typed(value: Any) -> str | None:
    """Return a value of a user's column as text. A reader keeps a number only if this spells it as the file did."""
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _parsed(texts: list[str], **options: Any) -> list[dict[str, Any]]:
    parsed: list[dict[str, Any]] = json.loads(f"[{','.join(texts)}]", **options)
    return parsed


def _joined(parts: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables([*parts] or [pa.table({})], promote_options="permissive")


def _columns(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.column_names, table.columns, strict=True))


def typed(table: pa.Table, dtypes: Mapping[str, str]) -> pa.Table:
    """Return the columns of `dtypes` with those types, empty where the table lacks one, and then its other columns."""
    given, columns = _columns(table), {}
    for name, dtype in dtypes.items():
        values = given.pop(name) if name in given else pa.chunked_array([pa.nulls(len(table))])
        columns[name] = _categories(values) if dtype == "category" else values.cast(dtype)
    return pa.table(columns | given).combine_chunks()


def _categories(values: pa.ChunkedArray) -> Any:
    """Return text as codes into its sorted distinct values."""
    if pa.types.is_dictionary(values.type):
        return values
    texts = values.cast("large_string").combine_chunks()
    labels = texts.unique().drop_null().sort()
    codes = pc.index_in(texts, labels).cast("int8" if len(labels) < 127 else "int32")
    return pa.DictionaryArray.from_arrays(codes, labels)
