"""The requests of one episode as one answer. A system that calls a tool makes a request for each step."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from bench_core.errors import InputError
from bench_core.schema import Message, digest
from bench_core.tasks.files import cells
from bench_core.tasks.files.columns import OUTPUT_FIELDS, Layout
from bench_core.tasks.files.separators import FIGURES, settle_separators
from bench_core.tasks.files.shapes.exchanges import STEPS
from bench_core.tasks.files.shapes.rewriting import plain_layout
from bench_core.tasks.files.table import Row, Table

Call = tuple[Any, str]
"""A tool call's id and name."""


@dataclass(eq=False)
class _Episode:
    number: int
    requests: list[Row]
    steps: list[Message]
    """All that came between the user's turn and the last reply."""

    @property
    def trace(self) -> list[Message]:
        last = self.requests[-1]
        if last.get("error"):
            return self.steps
        calls = {"tool_calls": last["tool_calls"]} if last.get("tool_calls") else {}
        return [*self.steps, {"role": "assistant", "content": cells.text(last.get("actual_output"))} | calls]


def as_episodes(table: Table) -> Table:
    """Join each request to the one whose tool calls it answers, wherever the two stand in the log."""
    if STEPS not in table.columns:
        return table
    layout = plain_layout(table, True)
    settle_separators(table, layout)
    episodes = _episodes(table)
    joined = Table(table.name, [], [], list(table.notes), table.problems)
    for episode in sorted(episodes, key=lambda episode: episode.number):
        try:
            joined.rows.append((episode.number, _answer(episode, layout)))
        except InputError as error:
            joined.problems.append((episode.number, str(error)))
    joined.columns = list(dict.fromkeys(column for _, row in joined.rows for column in row))
    if len(episodes) < len(table.rows):
        joined.notes.append(
            f"{len(table.rows):,} requests make {len(episodes):,} answers: the steps of an episode with tools are "
            "one answer, with their cost, tokens and latency summed."
        )
    return joined


def _episodes(table: Table) -> list[_Episode]:
    episodes: list[_Episode] = []
    waiting: dict[str, list[_Episode]] = defaultdict(list)
    by_call_id: dict[str, _Episode] = {}
    # Exports often come newest first. A request with no question goes on from one that the provider remembers.
    rows = sorted(table.rows, key=lambda each: (not _has_question(each[1]), len(each[1].get(STEPS, ()))))
    for number, row in rows:
        steps = row.get(STEPS, [])
        if _has_question(row):
            episode = _take(waiting[_key(row, steps)], _calls(steps)) if _calls(steps) else None
        elif episode := next(filter(None, (by_call_id.get(str(step.get("tool_call_id"))) for step in steps)), None):
            steps = [*episode.trace, *steps]
        else:
            table.problems.append((number, "the request has no message of the user's, and continues no other one."))
            continue
        if episode is None:
            episode = _Episode(number, [], [])
            episodes.append(episode)
        episode.requests.append(row)
        episode.steps = steps
        # A step that failed may be tried again.
        if row.get("tool_calls") or (steps and row.get("error")):
            waiting[_key(episode.requests[0], episode.trace)].append(episode)
            by_call_id |= {str(call_id): episode for call_id, _ in _calls(episode.trace) if call_id}
    return episodes


def _has_question(row: Row) -> bool:
    return "input_text" in row or "messages" in row


def _calls(messages: list[Message]) -> list[Call]:
    listed = [message["tool_calls"] for message in messages if isinstance(message.get("tool_calls"), list)]
    calls = [call for each in listed for call in each if isinstance(call, dict)]
    functions = [call["function"] if isinstance(call.get("function"), dict) else call for call in calls]
    return [(call.get("id"), str(function.get("name"))) for call, function in zip(calls, functions, strict=True)]


def _key(row: Row, steps: list[Message]) -> str:
    """The system's own instructions are left out, as they may tell the time."""
    said = [message.get("content") for message in row.get("messages", []) if message["role"] == "user"]
    return digest([row.get("model_name"), said or row.get("input_text"), [name for _, name in _calls(steps)]])


def _take(candidates: list[_Episode], calls: list[Call]) -> _Episode | None:
    """Take the episode whose calls have these ids. Where a log leaves ids out, take the earliest that fits."""
    for episode in candidates:
        pairs = zip(_calls(episode.trace), calls, strict=True)
        if all(not made or not answered or made == answered for (made, _), (answered, _) in pairs):
            candidates.remove(episode)
            return episode
    return None


def _answer(episode: _Episode, layout: Layout) -> Row:
    """The task is the first request's and the outcome the last one's."""
    row: Row = {}
    for request in reversed(episode.requests):
        row |= {
            column: value
            for column, value in request.items()
            if request is episode.requests[-1]
            or (layout.fields[column] not in OUTPUT_FIELDS and not cells.is_blank(value))
        }
    row.pop(STEPS, None)
    if episode.steps and _calls(episode.steps):
        row["trace"] = episode.trace
    answered = [request for request in episode.requests if not request.get("error")]
    if len(episode.requests) > 1:
        for column in [column for column, name in layout.fields.items() if name in FIGURES]:
            figures = [request.get(column) for request in answered]
            # A sum with a part unknown would understate the whole.
            is_known = figures and not any(map(cells.is_missing, figures))
            row[column] = round(sum(map(cells.number, figures)), 12) if is_known else None
    return row


def first_call(answer: Row) -> Call | None:
    """Return the first tool call that was made for an answer, whether or not its episode is finished."""
    return next(iter(_calls([*answer.get("trace", []), answer])), None)
