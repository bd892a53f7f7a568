"""Measure the graders in CPU time, with every default metric: many short answers, then 1 MB outputs.

    python -m benchmarks.scoring [FILE]

FILE holds recorded outputs to use as the short answers; without it they are generated.
"""

import random
import string
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from time import process_time

from bench_core.checks.grader import Grader
from bench_core.config.run import ScoringConfig
from bench_core.schema import CAPABILITY_LABELS, Response, Task
from bench_core.tasks import read_outputs, read_tasks
from benchmarks.harness import ROOT, machine, require

ANSWERS = 10_000
MEGABYTE = 2**20
TASKS_PER_CAPABILITY = 3
CHECKS = {
    "equals": "Paris",
    "contains": "Paris",
    "regex": r"\bP\w+s\b",
    "label": "card_lost",
    "list": "Estonia, Latvia and Lithuania",
    "number": "42",
    "math": r"\frac{\sqrt{3}}{2}",
    "json": '{"total": 12, "currency": "EUR"}',
    "sql": "SELECT name FROM users WHERE age > 5",
}
_PHRASINGS = ("{}", "{}.", "The answer is {}.", "I believe that it was {}, going by the records of the time.")


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))


def _generated() -> Iterator[tuple[Task, Response]]:
    """Names, numbers and dates, half of them wrong. Hardly any text comes twice, so no cache can help."""
    chance = random.Random(0)

    def value(kind: int) -> str:
        name = f"{_word(chance)} {_word(chance)}".title()
        date = f"{chance.randint(1, 28)} March {chance.randint(1500, 2020)}"
        return (name, name, f"{chance.randint(1, 10**6):,}", date)[kind]

    for number in range(ANSWERS):
        right, other = value(number % 4), value(number % 4)
        task = Task(task_id=str(number), input_text=f"What is known of {_word(chance)}?", expected_output=right)
        yield task, Response(text=chance.choice(_PHRASINGS).format(chance.choice([right, other])))


def _seconds(grader: Grader, task: Task, response: Response) -> float:
    started = process_time()
    (result,) = grader.conclude(task, "m", [(0, response, grader.assess(task, response, {}))])
    seconds = process_time() - started
    require(result.status == "scored", f"task {task.task_id} was not scored: {result.reason}")
    return seconds


def _long_outputs(task: Task) -> dict[str, str]:
    chance = random.Random(0)
    pieces = {
        "prose": " ".join(_word(chance) + chance.choice(["", "", "", "", ",", "."]) for _ in range(MEGABYTE // 6)),
        "numbers": " ".join(str(chance.randint(0, 10**6)) for _ in range(MEGABYTE // 6)),
        "counting": ", ".join(map(str, range(MEGABYTE // 6))),
        "the question": f"{task.input_text} ",
        "answers": f"The answer is not {task.expected_output or 'B'}. ",
        "short lines": "- a\n",
        "one word": "a",
        "digits": "1",
        "spaces": " ",
        "brackets": '{"a": [(',
        "markup": "**<a `$\\boxed{",
    }
    return {name: (piece * (MEGABYTE // len(piece) + 1))[:MEGABYTE] for name, piece in pieces.items()}


def _bundled_tasks() -> dict[str, list[Task]]:
    """A few of each capability, of as many categories as there are."""
    found: dict[str, dict[str, Task]] = {name: {} for name in CAPABILITY_LABELS}
    datasets = ROOT / "datasets"
    files = [path for folder in ("demo/tasks", "samples", "agents") for path in sorted((datasets / folder).iterdir())]
    for path in [*files, datasets / "cases"]:
        for task in read_tasks(path):
            found[task.capability].setdefault(task.category, task)
    return {name: list(tasks.values())[:TASKS_PER_CAPABILITY] for name, tasks in found.items()}


def _slowest(name: str, grader: Grader, tasks: list[Task]) -> str:
    """A row of the table. Time that grows linearly is at most four times as long for four times the text."""
    _seconds(grader, tasks[0], Response(text="Loads the grader."))
    outputs = [(task, kind, text) for task in tasks for kind, text in _long_outputs(task).items()]
    timed = [(_seconds(grader, task, Response(text=text)), task, kind, text) for task, kind, text in outputs]
    seconds, task, kind, text = max(timed, key=lambda each: each[0])
    return f"| {name} | {kind} | {_seconds(grader, task, Response(text=text[: MEGABYTE // 4])):.2f} | {seconds:.2f} |"


def main(files: list[str]) -> None:
    grader = Grader(ScoringConfig())
    recorded = [(output.task, output.response) for file in files for output in read_outputs(Path(file))]
    answers = list(islice(cycle(recorded), ANSWERS) if recorded else _generated())
    print(machine())
    again = f" ({len(recorded):,} different ones)" if 0 < len(recorded) < ANSWERS else ""
    print(f"{ANSWERS:,} short answers{again}: {sum(_seconds(grader, *answer) for answer in answers):.1f} s")
    print("| Capability or check | Slowest output | CPU s for 256 KB | For 1 MB |")
    for name, tasks in _bundled_tasks().items():
        print(_slowest(CAPABILITY_LABELS[name], grader, tasks), flush=True)
    for name, expected in CHECKS.items():
        task = Task(task_id=name, input_text="What is it?", expected_output=expected)
        options = {"labels": [expected, "card_arrival"]} if name == "label" else {}
        config = ScoringConfig.model_validate({"checks": [{"type": name, **options}]})
        print(_slowest(name, Grader(config), [task]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
