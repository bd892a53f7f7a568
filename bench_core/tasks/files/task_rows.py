"""One row as a Task."""

from collections.abc import Callable, Sequence
from typing import Any

from bench_core.errors import InputError
from bench_core.safe_yaml import typed
from bench_core.schema import CAPABILITY_LABELS, Task, capabilities_with, digest
from bench_core.schema.settings import CONSTRAINTS
from bench_core.schema.task import CUSTOMER_OPENS, is_setting
from bench_core.tasks.files import cells, code_tests, conversations, structures
from bench_core.tasks.files.columns import SLICE, Layout, Shapes, name_key
from bench_core.tasks.files.table import Row, Table

_CAPABILITIES = {name_key(spelling): name for name, label in CAPABILITY_LABELS.items() for spelling in (name, label)}


def _json(value: Any) -> Any:
    return typed(cells.json_value(value))


def _keyword(value: Any) -> str:
    return "_".join(cells.name(value).lower().replace("-", " ").split())


def _ids(value: Any) -> Any:
    parsed = cells.structure(value)
    return typed(parsed) if isinstance(parsed, dict) else cells.texts(value)


def _pattern(value: Any) -> Any:
    if type(value) is str:
        return value
    if isinstance(value, list):
        return [cells.text(item) for item in value]
    return cells.text(value)


def _capability(value: Any) -> str:
    return _CAPABILITIES.get(name_key(cells.name(value)), cells.name(value))


def _metadata(value: Any) -> dict[str, Any]:
    parsed = cells.json_value(value)
    if not isinstance(parsed, dict):
        raise InputError("expected an object of settings, not a list.")
    return parsed


SETTINGS: dict[str, Callable[[Any], Any]] = {
    "scoring_profile": _keyword,
    "reference_shape": cells.name,
    "cluster": cells.name,
    "choices": structures.choices,
    "requires_json": cells.boolean,
    "json_schema": _json,
    "regex": _pattern,
    "min_words": cells.whole_number,
    "max_words": cells.whole_number,
    "must_include": cells.texts,
    "must_not_include": cells.texts,
    "instruction_id_list": cells.texts,
    "kwargs": _json,
    "relevant_ids": _ids,
    "supporting_facts": cells.texts,
    "key_facts": cells.texts,
    "answerable": cells.boolean,
    "require_citations": cells.boolean,
    "retrieval_only": cells.boolean,
    "judge_steps": cells.boolean,
    "max_steps": cells.whole_number,
    "repeats": cells.whole_number,
}
"""The metadata that graders read, each with its type. It may sit under `metadata` or in a column of its own."""
_SETTING_NAMES = {name_key(name): name for name in SETTINGS}
# A log's importer hands a verdict to another tool by this key. A file has no such scores, so there it is a label.
_IMPORTERS_OWN = {"verdict_from": "verdict from"}
_CONTENT_FIELDS = Task.model_fields.keys() - {"task_id", "metadata"}
_NUMERIC = (cells.whole_number, cells.number, cells.boolean)

_READERS: dict[str, Callable[[Any], Any]] = {
    "task_id": cells.name,
    "input_text": structures.question,
    "capability": _capability,
    "category": cells.name,
    "subcategory": cells.name,
    "references": cells.texts,
    "incorrect_references": cells.texts,
    "context": structures.chunks,
    "tools": structures.tools,
    "expected_calls": structures.expected_calls,
    "metadata": _metadata,
    "messages": conversations.history,
    "turns": conversations.script,
    "customer": cells.text,
    "checks": conversations.checks,
    "test": code_tests.source,
    "entry_point": cells.name,
}
_SHAPES: dict[str, Callable[[Any], bool]] = {
    "messages": conversations.is_chat,
    "turns": conversations.is_script,
    "checks": conversations.is_check_list,
    "test": code_tests.is_python_test,
}


def shapes_in(tables: Sequence[Table]) -> Shapes:
    def fits(column: str, shape: str) -> bool:
        values = (row.get(column) for table in tables for _, row in table.rows)
        # An empty list says nothing either way, and a column of them must not become a label.
        filled = [value for value in values if not cells.is_blank(value) and value not in ([], "[]")]
        if shape == "history":
            return all(map(conversations.awaits_a_reply, filled))
        if shape in ("customer", "wishes"):
            is_a_part = conversations.describes_a_customer if shape == "customer" else conversations.states_wishes
            return 2 * sum(map(is_a_part, filled)) >= len(filled)
        return not filled or any(map(_SHAPES[shape], filled))

    return fits


def is_setting_name(column: str) -> bool:
    return name_key(column.strip().removeprefix("metadata.")) in _SETTING_NAMES


def read_cell(column: str, value: Any, reader: Callable[[Any], Any]) -> Any:
    """Read a cell, naming its column in any complaint."""
    try:
        return reader(cells.bounded(value) if isinstance(value, str) else value)
    except InputError as error:
        raise InputError(f"{column}: {error}") from None


def task_reader(layout: Layout) -> Callable[[Row], Task]:
    """A function that reads the rows of one table. A task with no id gets one from its content."""
    plain = [(column, name, _READERS[name]) for column, name in layout.fields.items() if name in _READERS]
    options = [column for column, name in layout.fields.items() if name == "choices"]
    extras = [column for column, name in layout.fields.items() if name == SLICE]
    answer = layout.column("expected_output")
    asked = layout.column("input_text") or layout.column("messages") or layout.column("turns") or "customer"
    turn_columns = [column for column, name in layout.fields.items() if name == "turns"]
    if len(turn_columns) > 1:  # One turn a column, in which a bar or a line break is text.
        plain = [(column, name, _one_turn if name == "turns" else reader) for column, name, reader in plain]

    def read(row: Row) -> Task:
        fields = _read_fields(row, plain)
        if answer and not cells.is_blank(row.get(answer)):
            _add_answer(fields, answer, row[answer])
        nested = fields.pop("metadata", {})
        if nested:
            _add_nested_conversation(fields, nested)
            nested = _without_nested_fields(fields, nested)
        if "messages" in fields or "turns" in fields:
            conversations.settle_conversation(fields)
        if "customer" in fields:
            _settle_customer(fields, [*nested, *(column for column in extras if not cells.is_blank(row.get(column)))])
        if not fields.get("input_text"):
            raise InputError(f"the question ('{asked}') is empty.")
        capability = fields.get("capability", Task.model_fields["capability"].default)
        metadata = _read_metadata(nested, {column: row.get(column) for column in extras}, capability)
        if options and (listed := options_of(row, options)):
            metadata["choices"] = listed
        if len(fields.get("context", ())) > 1 and sum(name == "context" for _, name, _ in plain) > 1:
            fields["context"] = [
                chunk.model_copy(update={"document_id": str(number)}) if chunk.document_id == "1" else chunk
                for number, chunk in enumerate(fields["context"], 1)
            ]
        if "task_id" not in fields:
            fields["task_id"] = _derived_id(fields, metadata)
        return Task(**fields, metadata=dict(sorted(metadata.items())))

    return read


def _one_turn(value: Any) -> list[dict[str, Any]]:
    return conversations.script([value])


def _read_fields(row: Row, readers: list[tuple[str, str, Callable[[Any], Any]]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for column, name, reader in readers:
        value = row.get(column)
        if not cells.is_blank(value):
            if name == "input_text" and conversations.is_more_than_a_question(value):
                name, reader = "messages", conversations.history
            item = read_cell(column, value, reader)
            fields[name] = fields[name] + item if name in fields else item
    return fields


def _add_nested_conversation(fields: dict[str, Any], metadata: dict[str, Any]) -> None:
    """A history or checks under `metadata` are meant as much as those in a column."""
    for key, name in (("history", "messages"), ("messages", "messages"), ("checks", "checks")):
        if key in metadata and not fields.get(name) and _SHAPES[name](metadata[key]):
            fields[name] = read_cell(f"metadata.{key}", metadata[key], _READERS[name])


def _without_nested_fields(fields: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    """Move to the task's fields what no system may see. Left in the metadata, it would be a prompt's variable."""
    moved = ["test", "entry_point"] if code_tests.is_python_test(metadata.get("test")) else []
    if conversations.describes_a_customer(metadata.get("customer")):
        moved.append("customer")
    if fields.get("capability") in capabilities_with("actions"):
        _refuse_a_users_part(metadata)
    for name in moved:
        if not cells.is_blank(metadata.get(name)):
            fields.setdefault(name, read_cell(f"metadata.{name}", metadata[name], _READERS[name]))
    return {key: value for key, value in metadata.items() if key not in moved}


def _refuse_a_users_part(metadata: dict[str, Any]) -> None:
    for key, value in metadata.items():
        is_a_part = "instruction" in key or isinstance(value, dict) or conversations.describes_a_customer(value)
        if is_a_part and conversations.ABOUT_A_USER.fullmatch(key):
            raise InputError(f"metadata has the unknown setting '{key}'. {conversations.USE_CUSTOMER}")


def _settle_customer(fields: dict[str, Any], other_keys: list[str]) -> None:
    """A customer needs no opening line, and with tools it makes an agentic task unless the row says otherwise."""
    fields.setdefault("input_text", CUSTOMER_OPENS)
    if "expected_calls" in fields or not {"environment", "canned"}.isdisjoint(map(name_key, other_keys)):
        fields.setdefault("capability", "agentic_task_completion")


def _add_answer(fields: dict[str, Any], column: str, value: Any) -> None:
    """A list of answers, as many public sets give, is the answer and its aliases."""
    if not isinstance(value, list):
        fields["expected_output"] = read_cell(column, value, cells.text)
    elif answers := read_cell(column, value, cells.texts):
        fields["expected_output"] = answers[0]
        fields["references"] = list(dict.fromkeys([*answers, *fields.get("references", ())]))


def options_of(row: Row, columns: list[str]) -> list[str]:
    if len(columns) == 1:
        return [] if cells.is_blank(row.get(columns[0])) else read_cell(columns[0], row[columns[0]], structures.choices)
    options = [read_cell(column, row.get(column), cells.text) for column in columns]
    while options and not options[-1]:
        options.pop()
    if "" in options:
        raise InputError(f"option '{columns[options.index('')]}' is empty, but a later one is not.")
    return options


def _read_metadata(nested: dict[str, Any], flat: Row, capability: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    for values, read_other in ((nested, cells.as_given), (flat, _as_slice)):
        for column, value in values.items():
            key = column.strip().removeprefix("metadata.")
            key = _SETTING_NAMES.get(name_key(key), key)
            reader = SETTINGS.get(key, read_other)
            if cells.is_missing(value) if reader in _NUMERIC else cells.is_blank(value):
                continue
            if key in ("label", "actual_output"):
                continue
            try:
                item = read_cell(column, value, reader)
            except InputError:
                # A check can read a constraint's column on any task.
                if is_setting(capability, key) or key in CONSTRAINTS:
                    raise
                item = read_cell(column, value, read_other)
            if metadata.setdefault(_IMPORTERS_OWN.get(key, key), item) != item:
                raise InputError(f"'{key}' is given twice, with different values. Keep one.")
    return metadata


def _as_slice(value: Any) -> Any:
    parsed = cells.structure(value)
    if isinstance(parsed, dict | list):
        return typed(parsed)
    return str(value) if isinstance(value, cells.ErrorCell) else cells.text(value)


def id_from_content(task: Task) -> str:
    """Return the id that the task gets from a row that gives none."""
    return _derived_id({name: value for name, value in task if name in _CONTENT_FIELDS}, task.metadata)


def _derived_id(fields: dict[str, Any], metadata: dict[str, Any]) -> str:
    """Slices are left out, so that adding a column of notes does not change any id."""
    content = {name: value for name, value in fields.items() if value and value != Task.model_fields[name].default}
    for name in content.keys() & {"context", "tools", "expected_calls"}:
        content[name] = [item.model_dump(exclude_defaults=True) for item in content[name]]
    settings = {key: value for key, value in metadata.items() if key in SETTINGS or isinstance(value, dict | list)}
    return f"t-{digest([content, settings])[:14]}"
