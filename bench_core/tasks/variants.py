"""Variants of a task that leave its answer unchanged. A system that reasons should score the same on them."""

import re
from collections.abc import Callable, Sequence
from random import Random
from string import ascii_uppercase as LETTERS

from bench_core.checks.extract.choices import expected_choice
from bench_core.errors import InputError, suggest
from bench_core.language.splitting import inline_options
from bench_core.schema import Task

_DISTRACTORS = (
    "A lighthouse on a distant coast was repainted {} times.",
    "A museum in another country keeps {} old maps in its attic.",
    "A stranger once counted {} pigeons on a station roof.",
    "A ferry far away has {} portholes on its lower deck.",
    "An orchestra abroad owns {} spare music stands.",
    "A novel that nobody here has read has {} chapters.",
)
_REWORDINGS = [
    (re.compile(rf"(?:^|(?<=[.?!] )){start}", re.MULTILINE), replacement)
    for start, replacement in (
        (r"What is the value of ([^?\n]{1,300})\?", r"Work out the value of \1."),
        (r"Which of the following\b", "Which of these"),
        (r"How (many|much) ", r"Exactly how \1 "),
        (r"In (?:what|which) year\b", "During which year"),
        (r"Given that ", "Supposing that "),
        (r"Then,? ", "After that, "),
        (r"(?:Calculate|Compute) ", "Work out "),
        (r"Find the ", "Determine the "),
        (r"Can all of these statements be true at once\?", "Is it possible for all of these statements to be true?"),
        (r"Answer yes or no\.", "Reply with yes or no."),
    )
]
_QUOTES_OR_CODE = re.compile(r"""["“”`‘]|(?<!\w)'""")
_POINTS_AT_OPTIONS = re.compile(
    r"(?i:\b(?:above|below|previous|preceding|foregoing)\W*$"
    r"|\b(?:all|none|both|neither|any|either) of (?:the|these|them)\b"
    r"|^\W*(?:all|none|both|neither)\W*$|\b(?:options?|choices?|answers?) \(?[a-j1-9]\b"
    r"|^(?:both |either |neither |only )?\(?[a-j]\)?(?:,| and| or| nor| &) \(?[a-j]\b)"
    r"|\b[A-J]\)?(?:,| and| or| nor| &) \(?[A-J]\b|^\(?[A-J]\)? only|^\(?[A-Z][).] "
)


def with_variants(tasks: Sequence[Task], kinds: Sequence[str], seed: int) -> list[Task]:
    """Every task, each followed by its variants of the kinds that apply to it."""
    for kind in kinds:
        if kind not in _CHANGES:
            raise InputError(f"unknown variant '{kind}'. {suggest(kind, _CHANGES)}")
    taken = {task.task_id for task in tasks}
    extended = []
    for task in tasks:
        extended.append(task)
        if not task.has("variants") or task.variant or task.is_conversation or task.test:
            continue
        for kind in dict.fromkeys(kinds):
            task_id = f"{task.task_id}~{kind}"
            # Seeded by task, so that a variant is the same in every sample that holds its original.
            changed = None if task_id in taken else _CHANGES[kind](task, Random(f"{seed}:{task_id}"))
            if changed:
                lineage = {"variant": task.metadata.get("variant", kind), "variant_of": task.task_id}
                lineage["cluster"] = task.metadata["cluster"] if task.settings.cluster else task.task_id
                extended.append(changed.model_copy(update={"task_id": task_id, "metadata": changed.metadata | lineage}))
    return extended


def _distractor(task: Task, random: Random) -> Task:
    """The sentences go first, where they cannot part a pronoun from its noun or a question from its options."""
    asides = " ".join(sentence.format(random.randint(11, 97)) for sentence in random.sample(_DISTRACTORS, 2))
    return task.model_copy(update={"input_text": f"{asides}\n\n{task.input_text}"})


def _reworded(task: Task, random: Random) -> Task | None:
    """Quoted words, code and options written into the question may be its very subject, so such tasks are left."""
    text = task.input_text
    if _QUOTES_OR_CODE.search(text) or inline_options(text):
        return None
    for pattern, replacement in _REWORDINGS:
        text = pattern.sub(replacement, text)
    return task.model_copy(update={"input_text": text}) if text != task.input_text else None


def _shuffled(task: Task, random: Random) -> Task | None:
    """Moves the right option to another place. Options that refer to each other or to their order stay as they are."""
    choices = task.settings.choices
    if not 2 <= len(set(choices)) == len(choices) <= len(LETTERS) or not task.accepted:
        return None
    if inline_options(task.input_text) or any(map(_POINTS_AT_OPTIONS.search, choices)):
        return None
    right = [index for answer in task.accepted if (index := expected_choice(answer, choices)) is not None]
    if len(right) < len(task.accepted):
        return None
    order = list(range(len(choices)))
    while order[right[0]] == right[0]:
        random.shuffle(order)

    def relabelled(answer: str) -> str:
        index = expected_choice(answer, choices)
        return answer if index is None else LETTERS[order.index(index)]

    return task.model_copy(
        update={
            "expected_output": relabelled(task.accepted[0]),
            "references": [relabelled(answer) for answer in task.accepted[1:]],
            "incorrect_references": [relabelled(answer) for answer in task.incorrect_references],
            "metadata": task.metadata | {"choices": [choices[index] for index in order]},
        }
    )


_CHANGES: dict[str, Callable[[Task, Random], Task | None]] = {
    "distractor": _distractor,
    "reworded": _reworded,
    "shuffled": _shuffled,
}
