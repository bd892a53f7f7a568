"""promptfoo's sheet of tests, whose `__expected` columns hold assertions."""

import re
from typing import Any

import regex

from bench_core.errors import InputError
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import can_ask
from bench_core.tasks.files.shapes.rewriting import named, rewritten
from bench_core.tasks.files.table import Row, Table
from bench_core.text import excerpt

_EXPECTED = re.compile(r"__expected\d*", re.IGNORECASE)
_ASSERTION = re.compile(r"(not-)?([a-z][a-z:-]*?)(?:\([\d.]+\))?(?::(.*))?", re.DOTALL | re.IGNORECASE)
_LITERAL = re.compile(r"(i?)contains(?:-(all|any))?")
_JUDGED = ("llm-rubric", "grade", "model-graded-closedqa", "g-eval")
_BY_MEANING = ("similar", "factuality", "model-graded-factuality")
# Any other text is, to promptfoo, an answer to equal. These are not, and have no counterpart among the checks.
_FOREIGN = re.compile(
    r"(?:javascript|fn|eval|python|ruby|file|webhook|latency|cost|levenshtein|bleu|gleu|meteor|rouge-n|classifier"
    r"|moderation|perplexity(?:-score)?|answer-relevance|context-(?:faithfulness|recall|relevance)|finish-reason"
    r"|select-best|word-count|(?:is|contains)-(?:json|xml|sql|html|refusal|valid-[a-z-]+))"
)


def promptfoo_tests(table: Table, outputs: bool) -> Table | None:
    asserting = [column for column in table.columns if _EXPECTED.fullmatch(column)]
    if not asserting:
        return None
    variables = [column for column in table.columns if not column.startswith("__")]
    steering = [c for c in table.columns if c.lower().startswith(("__prefix", "__suffix", "__threshold", "__config"))]

    def rows(row: Row) -> list[Row]:
        plain = {column: row.get(column) for column in variables}
        if not any(map(can_ask, variables)):
            texts = {name: cells.text(value) for name, value in plain.items()}
            plain["input_text"] = "\n".join(
                text if len(texts) == 1 else f"{name}: {text}" for name, text in texts.items()
            )
        for column in (column for column in row if column.lower().startswith(("__metadata:", "__description"))):
            plain.setdefault(column.lstrip("_").rpartition(":")[2].removesuffix("[]"), row[column])
        if output := named(row, "__providerOutput"):
            plain["actual_output"] = row[output]
        return [plain | {"checks": [_check(text) for column in asserting if (text := cells.text(row.get(column)))]}]

    unused = f" Not used: {', '.join(steering)}." if steering else ""
    return rewritten(table, rows, f"Read as promptfoo's tests: each assertion is a check.{unused}")


def _check(written: str) -> dict[str, Any]:
    match = _ASSERTION.fullmatch(written)
    kind, value = (match[2].lower(), (match[3] or "").strip()) if match else ("", "")
    check = _counterpart(kind, value)
    if (check is None and _FOREIGN.fullmatch(kind)) or "{{" in written or value.startswith("file://"):
        raise InputError(f"the assertion '{excerpt(written, 50)}' has no counterpart. Make it a check in the config.")
    if check is None or match is None:
        return {"type": "equals", "value": written, "case_sensitive": True}
    return check | {"not": True} if match[1] else check


def _counterpart(kind: str, value: str) -> dict[str, Any] | None:
    if kind == "is-json":
        return (
            {"type": "json_schema", "value": cells.json_value(value)}
            if value
            else {"type": "requires_json", "value": True}
        )
    if not value:
        return None
    if literal := _LITERAL.fullmatch(kind):
        if not literal[2]:
            return {"type": "contains", "value": value, "case_sensitive": not literal[1]}
        parts = [regex.escape(part.strip()) for part in value.split(",") if part.strip()]
        pattern = "|".join(parts) if literal[2] == "any" else r"\A" + "".join(f"(?=.*{part})" for part in parts)
        return {"type": "regex", "value": f"(?s{literal[1]}){pattern}"}
    if kind == "equals":
        is_json = isinstance(cells.structure(value), dict)
        return (
            {"type": "json", "value": value} if is_json else {"type": "equals", "value": value, "case_sensitive": True}
        )
    if kind in ("regex", "starts-with"):
        return {"type": "regex", "value": value if kind == "regex" else rf"\A{regex.escape(value)}"}
    if kind in (*_JUDGED, *_BY_MEANING):
        return {"type": "rubric" if kind in _JUDGED else "default", "value": value}
    return None
