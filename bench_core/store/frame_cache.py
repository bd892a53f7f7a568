"""Build a run's frames from the database, and keep them in an Arrow cache that can be deleted at any time."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals
from pyarrow import feather
from sqlalchemy import Connection

from bench_core.analysis.columns import CHECK_DTYPES, DTYPES, META, METRIC
from bench_core.analysis.identity import with_copies_joined
from bench_core.prompts.variables import variable_marks
from bench_core.schema import FIELD, UNSURE, Task, digest
from bench_core.schema.run_spec import SystemSpec
from bench_core.schema.standing import says_nothing
from bench_core.schema.task import variant_in
from bench_core.store.database import Store
from bench_core.store.runs import stopping_note
from bench_core.store.tables import Run

MAX_SLICE_FIELDS = 100
MAX_JSON_FIELDS = 100
_ROWS_AT_A_TIME = 50_000


def cached_results(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    """Return the results of these runs as one frame, from the cache if possible. The caller fills in `task_key`."""
    return _joined([_cached(store, run, "results", DTYPES, _build_results) for run in runs], DTYPES)


def cached_checks(store: Store, runs: Sequence[Run]) -> pd.DataFrame:
    return _joined([_cached(store, run, "checks", CHECK_DTYPES, _build_checks) for run in runs], CHECK_DTYPES)


def _joined(tables: list[pa.Table], dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Join the tables into one frame.

    Arrow does the joining, as pandas spends longer on each small run's columns than on a large run's rows.
    """
    tables = [table for table in tables if len(table)]
    if not tables:
        return _typed(pd.DataFrame(), dtypes)
    joined = pa.concat_tables(tables, promote_options="permissive")
    columns = {name: _column(joined[name], dtypes.get(name)) for name in joined.column_names}
    return _typed(pd.DataFrame(columns, copy=False), dtypes)


def _column(stored: pa.ChunkedArray, dtype: str | None) -> Any:
    if dtype == "boolean":
        return pd.BooleanDtype().__from_arrow__(stored.combine_chunks())
    if not pa.types.is_dictionary(stored.type):
        return np.require(stored.to_numpy(), requirements="W")
    # Codes that are wide enough for each run may not be for all.
    whole = stored.cast(pa.dictionary(pa.int32(), stored.type.value_type)).combine_chunks()
    # The public constructor would make a Python object of each task's id and hash, to see that they are distinct.
    labels = pd.CategoricalDtype._from_fastpath(pd.Index(whole.dictionary.cast(pa.large_string()), dtype="str"), False)
    found = np.require(whole.indices.fill_null(-1).to_numpy(), requirements="W")
    return pd.Categorical.from_codes(found, dtype=labels, validate=False)


def cache_folder(store: Store, run_id: str) -> Path:
    return store.workspace / ".cache" / "frames" / run_id


def _cached(
    store: Store, run: Run, name: str, dtypes: Mapping[str, str], build: Callable[[Connection, Run], list[pd.DataFrame]]
) -> pa.Table:
    folder = cache_folder(store, run.run_id)
    mark = digest([run.created_at, run.revision, stopping_note(run), DTYPES, CHECK_DTYPES, META])
    path = folder / f"{mark}.{name}.arrow"
    with suppress(OSError, ValueError):  # Missing or damaged: the database is the record.
        return feather.read_table(path)
    with store.read() as connection:
        built = pa.Table.from_pandas(concat(build(connection, run), dtypes), preserve_index=False)
    with suppress(OSError):  # A read-only or full disk costs speed, nothing else.
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{uuid4().hex}.partial"
        # Unlike Parquet, it keeps categories as they are, so it reads several times faster; best in one piece.
        feather.write_feather(built, partial, chunksize=max(1, len(built)))
        for stale in set(folder.glob("*.arrow")) - set(folder.glob(f"{mark}.*")):
            stale.unlink(missing_ok=True)
        partial.replace(path)
    return built


def _build_results(connection: Connection, run: Run) -> list[pd.DataFrame]:
    tasks = _tasks(connection, run)
    rows = connection.exec_driver_sql(
        """SELECT r.run_id, r.model_name, r.task_id, r.repeat, r.response_id, r.status, r.score, r.passed, r.threshold,
            r.by_rule, r.scorer_version, r.method, r.answer, r.review_priority, r.flags, r.metrics, p.latency_ms,
            p.cost, p.reused, p.input_tokens, p.output_tokens, p.output_length, p.label,
            instr(',' || r.flags || ',', ?) > 0 AS unsure,
            r.by_checks
        FROM results r JOIN responses p ON p.id = r.response_id WHERE r.run_id = ?""",
        (f",{UNSURE},", run.run_id),
    )
    columns = list(rows.keys())
    parts = [
        _results(pd.DataFrame.from_records(list(map(tuple, chunk)), columns=columns), tasks, run.spec.models)
        for chunk in rows.partitions(_ROWS_AT_A_TIME)
    ]
    doubted = {task_id for part in parts for task_id in part["task_id"][part["unsure"]].unique()}
    note = stopping_note(run)
    marked = (part.assign(doubtful_task=part["task_id"].isin(doubted), stopping=note) for part in parts)
    return [_typed(part, DTYPES) for part in marked]


def _results(rows: pd.DataFrame, tasks: pd.DataFrame, systems: list[SystemSpec]) -> pd.DataFrame:
    graded_as = rows[["output_length", "answer", "metrics"]].assign(score=rows["score"].astype("float64"))
    parsed = _parse_all(rows.pop("metrics"))
    names_used = Counter(chain.from_iterable(parsed))
    # Where every expected JSON has keys of its own, there would be a column for each.
    rare = set([name for name, _ in names_used.most_common() if FIELD in name][MAX_JSON_FIELDS:])
    metrics = pd.DataFrame(parsed, columns=[name for name in names_used if name not in rare], dtype="float64")
    metrics = metrics.add_prefix(METRIC)
    about = tasks.loc[rows["task_id"]].reset_index(drop=True)
    names = rows["model_name"]
    silent = np.fromiter(map(says_nothing, about["capability"].tolist(), parsed), dtype=bool)
    rows = rows.assign(
        silent=silent,
        output_mark=pd.util.hash_pandas_object(graded_as, index=False).to_numpy() >> 24,
        scripted=names.isin([system.name for system in systems if system.scripted]),
        base_model=names.map({system.name: system.base_model or system.name for system in systems}),
        prompt_name=names.map({system.name: system.prompt for system in systems}),
        grader_passed=rows["passed"],
        passed=rows["passed"].astype("float64") * ~silent,
        **dict.fromkeys(["judge_passed", "review_passed", "audit_passed"]),
        **dict.fromkeys(["judge_wrong_if_failed", "judge_wrong_if_passed"], np.nan),
        audit_in_sample=False,
    )
    rows = rows.assign(wrong_if_failed=0.0, wrong_if_passed=0.0)  # They are filled in with the reviews.
    return _typed(pd.concat([rows, about, metrics], axis="columns"), DTYPES)


def _tasks(connection: Connection, run: Run) -> pd.DataFrame:
    variables = run.spec.variables
    rows = connection.exec_driver_sql(
        """SELECT l.task_id, l.dataset, t.task_hash, t.content_key, t.capability, t.category, t.subcategory,
            t.input_length, t.slices, CASE WHEN ? THEN t.body END AS body
        FROM run_tasks l JOIN tasks t ON t.task_hash = l.task_hash WHERE l.run_id = ?""",
        (bool(variables), run.run_id),
    )
    tasks = pd.DataFrame.from_records(list(map(tuple, rows)), columns=list(rows.keys()))
    bodies, slices = tasks.pop("body"), _parse_all(tasks.pop("slices"))
    if variables:
        tasks["variables"] = [json.dumps(variable_marks(Task.model_validate_json(body), variables)) for body in bodies]
    variants = list(map(variant_in, tasks["task_id"], slices))
    tasks["variant"] = [variant and variant.kind for variant in variants]
    tasks["variant_of"] = [variant and variant.of for variant in variants]
    for variant, row in zip(variants, slices, strict=True):
        if variant:
            del row["variant_of"]
            if row.get("variant") == variant.kind:
                del row["variant"]
    tasks["cluster"] = [row.pop("cluster", task_id) for task_id, row in zip(tasks["task_id"], slices, strict=True)]
    tasks["cluster"], tasks["is_copy"] = with_copies_joined(tasks)
    for name, _ in Counter(name for row in slices for name in row).most_common(MAX_SLICE_FIELDS):
        tasks[META + name] = _slice_column([row.get(name) for row in slices])
    return tasks.set_index("task_id")


def _build_checks(connection: Connection, run: Run) -> list[pd.DataFrame]:
    rows = connection.exec_driver_sql(
        """SELECT v.response_id, v.check_name AS "check", v.required,
            v.required AND sum(v.required) OVER (PARTITION BY v.response_id) = 1 AS decides,
            v.expected_label, v.status, v.score, v.passed AS grader_passed, v.threshold, v.by_rule,
            v.version AS scorer_version, v.method, v.answer, v.flags, instr(',' || v.flags || ',', ?) > 0 AS unsure,
            0 AS audit_in_sample
        FROM results r JOIN verdicts v ON v.response_id = r.response_id AND v.source = 'grader'
        WHERE r.run_id = ? ORDER BY v.id""",
        (f",{UNSURE},", run.run_id),
    )
    columns = list(rows.keys())
    return [
        _typed(pd.DataFrame.from_records(list(map(tuple, chunk)), columns=columns), CHECK_DTYPES)
        for chunk in rows.partitions(_ROWS_AT_A_TIME)
    ]


def _slice_column(values: list[Any]) -> pd.Series:
    """Return the values as categories of text, each spelt as it was typed."""
    texts = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
    return pd.Series(texts, dtype="str").astype("category")


def _parse_all(texts: pd.Series) -> list[dict[str, Any]]:
    parsed: list[dict[str, Any]] = json.loads(f"[{','.join(texts)}]")
    return parsed


def _typed(rows: pd.DataFrame, dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Return the rows with the columns of `dtypes` first and of those types, and then the rest.

    The categories of those columns are always typed as text, even when there are none.
    """
    order = [*dtypes, *(name for name in rows.columns if name not in dtypes)]
    rows = rows if list(rows.columns) == order else rows.reindex(columns=order)
    for name, dtype in dtypes.items():
        column = rows[name]
        if dtype != "category":
            if column.dtype != dtype:
                rows[name] = column.astype(dtype)
        elif column.dtype == "category" and column.cat.categories.empty:
            rows[name] = column.cat.set_categories(pd.Index([], dtype="str"))
        elif column.dtype != "category" or column.cat.categories.dtype != "str":
            rows[name] = column.astype("str").astype("category")
    return rows


def concat(frames: list[pd.DataFrame], dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Concatenate the frames, keeping categorical columns categorical.

    `pd.concat` would turn columns with different categories into objects, which are slow and large.
    """
    frames = [part for part in frames if len(part)]
    if len(frames) <= 1:
        return frames[0] if frames else _typed(pd.DataFrame(), dtypes)
    columns = {}
    for name in dict.fromkeys(name for part in frames for name in part.columns):
        pieces = [part[name] if name in part else pd.Series(np.nan, index=part.index) for part in frames]
        if any(piece.dtype == "category" for piece in pieces):
            columns[name] = pd.Series(union_categoricals(pieces))
        else:
            columns[name] = pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)
