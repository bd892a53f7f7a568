"""Ask the judge for a short name for a theme of failures, and keep it.

Themes are found afresh for each view, so a name is kept with the rows that the judge read, and not with a theme.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from bench_core.analysis.row_texts import expected_text, output_text
from bench_core.checks.judge import JudgeError
from bench_core.errors import Stopped
from bench_core.runs.execute.judge_requests import ask_judge, judging_plan, stop_on
from bench_core.runs.execute.judging import Judging
from bench_core.runs.execute.watcher import UNWATCHED, Watcher
from bench_core.runs.stored import stored_config
from bench_core.schema import Prompt
from bench_core.store.database import Store
from bench_core.store.preferences import documents, save_document
from bench_core.store.results import Record, RowKey, load_records
from bench_core.store.runs import exclusive, get_run
from bench_core.store.tables import now
from bench_core.text import excerpt

_ASK = "These answers were all marked wrong. In at most eight words, name the mistake that they share.\n\n"


class GivenName(NamedTuple):
    given_at: str
    name: str
    rows: list[RowKey]


def name_theme(store: Store, run_id: str, rows: Sequence[RowKey], watcher: Watcher = UNWATCHED, **changes: Any) -> str:
    """Return and store the judge's name for the mistake in these rows. It takes one call, which this run pays for."""
    examples = "\n\n".join(map(_example, load_records(store, rows)))
    names, causes = [], []

    async def ask(judging: Judging) -> None:
        try:
            names.append((await judging.ask(Prompt([{"role": "user", "content": _ASK + examples}]), 0)).text)
        except JudgeError as error:
            causes.append(str(error))

    with exclusive(store, run_id):
        # A name decides no verdict, so a model may name its own mistakes.
        settings = changes | {"max_attempts": 2, "allow_self_judging": True}
        plan = judging_plan(stored_config(get_run(store, run_id), settings), run_id)
        stop_on(ask_judge(store, run_id, plan, [ask], watcher))
        if causes:
            raise Stopped(f"The judge gave no name: {causes[0]}")
        name = excerpt(names[0], 100)
        earlier = documents(store, "themes").get(run_id, {}).get("names", [])
        save_document(store, "themes", run_id, {"names": [*earlier, GivenName(now(), name, list(rows))]})
    return name


def given_names(store: Store, run_ids: Collection[str]) -> list[GivenName]:
    """Return the names that these runs have paid for, newest first."""
    stored = (document["names"] for run_id, document in documents(store, "themes").items() if run_id in run_ids)
    names = [GivenName(at, name, [tuple(row) for row in rows]) for own in stored for at, name, rows in own]
    return sorted(names, reverse=True)


def given_name(names: Sequence[GivenName], failures: Collection[RowKey]) -> str | None:
    """Return the name of the theme with these failures: the newest for which it has most of the rows that were read."""
    for given in names:
        if sum(row in failures for row in given.rows) > len(given.rows) / 2:
            return given.name
    return None


def _example(record: Record) -> str:
    lines = {
        "Question": excerpt(record.task.input_text, 300),
        "Expected": excerpt(expected_text(record.task), 200),
        "Answer": excerpt(output_text(record.response), 300) or "(empty)",
        "Why it was marked wrong": excerpt(record.result.reason, 200),
    }
    return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
