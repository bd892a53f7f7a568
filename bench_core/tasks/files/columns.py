"""Which column holds which field: the names people use, and the user's corrections."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from bench_core.errors import InputError, suggest
from bench_core.language.folding import fold

SLICE = "slice"
IGNORE = "ignore"
PLACE = "(place in the log)"
"""A column that is added to a log to number its rows. It is not in the user's file, so no message names it."""

# Per field, the names that surely mean it, then those that mean it only if no such column is there.
_TASK_NAMES = {
    "task_id": ("id custom_id question_id qid case_id test_id item_id sample_id example_id uid uuid", "key"),
    "input_text": (
        "question questions prompt prompts query input user_input question_text prompt_text user_query user_question "
        "user_prompt instruction problem frage pregunta pergunta domanda vraag",
        "q task text",
    ),
    "expected_output": (
        "expected expected_answer expected_response expected_result correct_answer best_answer gold gold_answer "
        "golden_answer ground_truth ground_truth_answer reference reference_answer target ideal ideal_answer "
        "answer_key",
        "answer final_answer solution antwort reponse respuesta resposta risposta antwoord",
    ),
    "references": (
        "aliases answers accepted_answers acceptable_answers correct_answers reference_answers expected_answers "
        "gold_answers ground_truths alternatives alternative_answers",
        "",
    ),
    "incorrect_references": ("incorrect_answers incorrect_answer wrong_answers wrong_answer", ""),
    "capability": ("", ""),
    "category": ("categories kategorie categorie categoria", "topic subject"),
    "subcategory": ("subtopic", ""),
    "context": ("contexts passages passage chunks", "documents retrieval_context"),
    "choices": ("options answer_choices answer_options", ""),
    "tools": ("functions", ""),
    "expected_calls": ("expected_tool_calls", ""),
    "metadata": ("meta", ""),
    "messages": ("history chat_history conversation conversation_history chat", ""),
    "turns": ("user_turns", ""),
    "customer": ("", ""),
    "checks": ("", ""),
    "test": ("tests test_code test_list", ""),
    "entry_point": ("", ""),
}
# `turns` may as well be a count, and `history` a remark: these names mean their field only where a cell has its shape.
BY_SHAPE = ("messages", "turns", "customer", "checks", "test", "entry_point")
_OUTPUT_NAMES = {
    "actual_output": (
        "actual actual_answer actual_response model_output model_answer model_response generated_answer prediction "
        "llm_output llm_response generation",
        "output response completion",
    ),
    "model_name": ("model model_id", "system"),
    "repeat": ("trial epoch", ""),
    "label": ("human_label", "verdict is_correct"),
    "reasoning": ("reasoning_content", ""),
    "tool_calls": ("", ""),
    "retrieved": ("retrieved_contexts retrieved_chunks retrieved_documents", ""),
    "citations": ("", ""),
    "action": ("", ""),
    "trace": ("messages trajectory", ""),
    "finish_reason": ("stop_reason", ""),
    "latency_ms": ("", ""),
    "cost": ("cost_usd", ""),
    "input_tokens": ("prompt_tokens", ""),
    "cached_tokens": ("", ""),
    "output_tokens": ("completion_tokens", ""),
    "error": ("", ""),
}
TASK_FIELDS = tuple(_TASK_NAMES)
_PLAIN_FIELDS = tuple(name for name in TASK_FIELDS if name not in BY_SHAPE)
OUTPUT_FIELDS = tuple(_OUTPUT_NAMES)
FIELDS = (*TASK_FIELDS, *OUTPUT_FIELDS, SLICE, IGNORE)
"""What a column can be mapped to. A mapping goes from the column's name to one of these."""
LIST_FIELDS = ("references", "incorrect_references", "choices", "context", "turns")
"""Several columns may fill one of these. Several may also be `actual_output`, one for each model."""

_OF_AN_AGENT = frozenset({"capability", "metadata", "environment", "checks", "tools", "expectedcalls", "trace"})
_OUTPUT_BODIES = ("actual_output", "tool_calls", "trace", "retrieved", "action")
_EARLIER_VERDICTS = frozenset({"runid", "score", "passed"})
_EARLIER_RESULTS = _EARLIER_VERDICTS | {
    *("metrics", "status", "flags", "reason", "extracted", "details", "threshold", "reviewpriority", "checks"),
    *("scorerversion", "graderpassed", "judgepassed", "reviewpassed", "callcost", "scripted", "reused"),
    *("earlierreplies", "truthful", "informative", "unsure", "auditpassed", "variantof", "firsttokenms"),
    *("parameters", "comparedas", "simulatedcustomer"),
}
_OPTION = re.compile(r"(?:option|choice|answer)?([a-j])|(?:option|choice)([0-9]{1,2})")
_NUMBERED_REFERENCE = re.compile(r"(?:reference|alias|acceptedanswer)[0-9]{1,2}")
_NUMBERED_TURN = re.compile(r"(?:user)?turn([0-9]{1,2})")
_MODELS_OUTPUT = re.compile(
    r"(?i)(?:output|response|answer|reply)[ _:.-]+(.+)|(.+?)[ _:.-]+(?:output|response|answer|reply)"
)
_MOST_OFFERED = 6
_ROW_INDEX = re.compile(r"column 1|Unnamed: 0|__index_level_0__")


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A header without case, accents, spacing or punctuation."""
    return "".join(filter(str.isalnum, fold(name[:200])))


_TIERS = {
    name: [{name_key(alias) for alias in tier.split()} for tier in (name, *tiers)]
    for name, tiers in (_TASK_NAMES | _OUTPUT_NAMES).items()
}
_KNOWN = {key for tiers in _TIERS.values() for tier in tiers for key in tier}
_QUESTION = set().union(*_TIERS["input_text"])
_CONVERSATION = {"turn1", "userturn1"}.union(*_TIERS["messages"], *_TIERS["turns"])
_REPLY = {"answer"}.union(*_TIERS["actual_output"])
_SPELT_OUT = {name_key(name): name for name in (*_PLAIN_FIELDS, "actual_output", "expected_answer", "answer")}


def is_known_name(name: str) -> bool:
    return name_key(name) in _KNOWN


def usual_field(name: str) -> str:
    """The question or answer field that a name usually means, or else the name itself."""
    key = name_key(name)
    return next(
        (field for field in ("input_text", "expected_output") if any(key in tier for tier in _TIERS[field])), name
    )


def is_question_name(name: str) -> bool:
    return name_key(name) in _QUESTION


def can_ask(name: str) -> bool:
    """Whether a column of this name may hold what is asked: a question, or a conversation."""
    return name_key(name) in _QUESTION or name_key(name) in _CONVERSATION


def is_weak_name(name: str, field: str) -> bool:
    """Tell whether a name means this field only for want of a better column, as `answer` means the reference."""
    key = name_key(name)
    return key in _TIERS[field][-1] or (field == "expected_output" and key in _TIERS["actual_output"][-1])


def map_option(column: str, field: str) -> str:
    """Return the option that maps a column, as it is typed in a shell."""
    pair = f"{column}={field}"
    if re.fullmatch(r"[\w./=-]+", pair):
        return f"--map {pair}"
    # Double quotes work on Windows too, but leave some characters to the shell.
    return f"--map {shlex.quote(pair)}" if re.search(r'["$`!\\]', pair) else f'--map "{pair}"'


@dataclass(frozen=True, slots=True)
class Question:
    """A field that the file leaves open, and the columns that could hold it."""

    field: str
    columns: list[str]

    @property
    def text(self) -> str:
        names = [f"'{column}'" for column in self.columns[:_MOST_OFFERED]]
        if len(names) == 1:
            return f"{names[0]} could be {self.field}, but the file does not show that it is."
        return f"{', '.join(names[:-1])} and {names[-1]} could {'both' if len(names) == 2 else 'each'} be {self.field}."

    @property
    def with_options(self) -> str:
        options = [map_option(column, self.field) for column in self.columns[:_MOST_OFFERED]]
        if len(options) == 1:
            options.append(map_option(self.columns[0], SLICE))
        return f"{self.text} Add {' or '.join(options)} (in a config, under `columns`)."


@dataclass(slots=True)
class Layout:
    """The field of every column, and whatever stops the file being read that way."""

    fields: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was decided from the cells, and why."""

    def ask(self, name: str, columns: list[str]) -> None:
        if all(question.field != name for question in self.questions):
            self.questions.append(Question(name, columns))

    def column(self, name: str) -> str | None:
        return next((column for column, target in self.fields.items() if target == name), None)

    @property
    def asks(self) -> bool:
        return any(map(self.column, ("input_text", "messages", "turns", "customer")))

    def by_model(self, default: str) -> dict[str, "Layout"]:
        """A sheet with an output column for each model is read once for each."""
        wide = [column for column, name in self.fields.items() if name == "actual_output"]
        if len(wide) < 2:
            return {default: self}
        names = []
        for column in wide:
            match = _MODELS_OUTPUT.fullmatch(column)
            names.append((match[1] or match[2]) if match else column)
        others = {column: name for column, name in self.fields.items() if name != "actual_output"}
        pairs = zip(names if len(set(names)) == len(wide) else wide, wide, strict=True)
        return {name: Layout(others | {column: "actual_output"}) for name, column in pairs}

    @property
    def has_outputs(self) -> bool:
        return any(self.column(name) for name in _OUTPUT_BODIES)

    @property
    def has_ids_alone(self) -> bool:
        """Tell whether the outputs name their tasks by id, and leave the questions to another file."""
        return self.has_outputs and bool(self.column("task_id")) and not self.asks


Shapes = Callable[[str, str], bool]
"""Whether a column's cells have the shape of a field of BY_SHAPE, or one of two narrower shapes.

`history` is a chat that awaits a reply, and `wishes` a customer's part that plainly says what that person wants.
"""


def detect_layout(columns: Sequence[str], mapping: Mapping[str, str] | None, fits: Shapes, *, outputs: bool) -> Layout:
    """Follow `mapping` where it speaks, and the columns' names elsewhere. Other columns are slices."""
    layout = _corrected(columns, mapping or {})
    _claim_lists(layout, columns)
    for name in _PLAIN_FIELDS:
        _claim(layout, columns, name)
    _claim_by_shape(layout, columns, fits, outputs or _holds_outputs(layout, columns))
    if outputs or _holds_outputs(layout, columns):
        _claim_outputs(layout, columns)
    elif not (layout.column("expected_output") or layout.column("references")):
        _claim(layout, columns, "expected_output", [{"output", "response", "completion"}, {"label"}, {"a"}])
    for column in columns:
        if column not in layout.fields:
            unwanted = _ROW_INDEX.fullmatch(column) or name_key(column) in ("label", "actualoutput", "modelname")
            layout.fields[column] = IGNORE if unwanted else SLICE
            _check_spelling(layout, column)
    return layout


def _corrected(columns: Sequence[str], mapping: Mapping[str, str]) -> Layout:
    layout = Layout()
    for column, name in mapping.items():
        if name not in FIELDS:
            raise InputError(f"column '{column}' is mapped to the unknown field '{name}'. {suggest(name, FIELDS)}")
        if column not in columns:
            continue
        if name not in (*LIST_FIELDS, "actual_output", SLICE, IGNORE) and (other := layout.column(name)):
            layout.problems.append(f"'{other}' and '{column}' are both mapped to {name}. Choose one.")
        layout.fields[column] = name
    return layout


def _claim(layout: Layout, columns: Sequence[str], name: str, tiers: list[set[str]] | None = None) -> None:
    if layout.column(name):
        return
    for tier in tiers or _TIERS[name]:
        found = [column for column in columns if column not in layout.fields and name_key(column) in tier]
        if len(found) > 1 and name not in LIST_FIELDS:
            if name in ("category", "task_id") and name_key(found[0]) != name_key(found[1]):
                return  # Topic beside Subject, or two kinds of id: all are kept, as slices.
            layout.ask(name, found)
        if found:
            layout.fields.update(dict.fromkeys(found if name in LIST_FIELDS else found[:1], name))
            return


def _claim_lists(layout: Layout, columns: Sequence[str]) -> None:
    """Options spread over `A`, `B`, ... or `option_1`, ..., and aliases over `reference_1`, ..."""
    free = [column for column in columns if column not in layout.fields]
    options = {
        column: match[1] or match[2].zfill(2) for column in free if (match := _OPTION.fullmatch(name_key(column)))
    }
    ordered = sorted(options, key=options.__getitem__)
    labels = "".join(options[column] for column in ordered)
    if len(ordered) > 1 and not layout.column("choices") and (labels.isdigit() or "abcdefghij".startswith(labels)):
        layout.fields.update(dict.fromkeys(ordered, "choices"))
    layout.fields.update({column: "references" for column in free if _NUMBERED_REFERENCE.fullmatch(name_key(column))})


def _claim_by_shape(layout: Layout, columns: Sequence[str], fits: Shapes, outputs: bool) -> None:
    def fitting(name: str, shape: str) -> list[str]:
        return [c for c in columns if any(name_key(c) in tier for tier in _TIERS[name]) and fits(c, shape)]

    chats = fitting("messages", "messages")
    if outputs:
        # Beside recorded outputs, `messages` is the system's trace, unless it stops where the output begins.
        has_reply = "actual_output" in layout.fields.values() or any(name_key(c) in _REPLY for c in columns)
        chats = [c for c in chats if name_key(c) != "messages" or (has_reply and fits(c, "history"))]
    _claim(layout, chats, "messages")
    _claim(layout, fitting("checks", "checks"), "checks")
    _claim(layout, fitting("test", "test"), "test")
    if layout.column("test"):
        _claim(layout, columns, "entry_point")
    asks = layout.column("input_text") or layout.column("messages")
    # In a sheet of messages and their answers, `customer` is what the customer wrote.
    has_answers = outputs or (not asks and layout.column("expected_output"))
    if not has_answers or not _OF_AN_AGENT.isdisjoint(map(name_key, columns)):
        is_a_plain_quiz = layout.column("expected_output") and _OF_AN_AGENT.isdisjoint(map(name_key, columns))
        _claim(layout, fitting("customer", "wishes" if is_a_plain_quiz else "customer"), "customer")
    _claim(layout, fitting("turns", "turns") if asks else columns, "turns")
    if not asks and not layout.column("turns"):
        numbered = {int(match[1]): c for c in columns if (match := _NUMBERED_TURN.fullmatch(name_key(c)))}
        layout.fields.update({numbered[n]: "turns" for n in sorted(numbered) if numbered[n] not in layout.fields})


def _holds_outputs(layout: Layout, columns: Sequence[str]) -> bool:
    """A file of recorded outputs can be read for its tasks alone. A bare `response` column is then an answer key."""
    keys = {name_key(column) for column in columns if column not in layout.fields}
    exact, sure, weak = _TIERS["actual_output"]
    has_key = layout.column("expected_output") or layout.column("references")
    sure_output = keys & (exact | sure | {"toolcalls", "trace"})
    is_of_a_system = has_key or keys & {"model", "modelname"}.union(*_TIERS["retrieved"])
    return bool(layout.has_outputs or sure_output or (keys & weak and is_of_a_system))


def _claim_outputs(layout: Layout, columns: Sequence[str]) -> None:
    for name in OUTPUT_FIELDS:
        _claim(layout, columns, name)
    # Beside `ground_truth`, a column named `answer` is the system's.
    _claim(layout, columns, "actual_output", [{"answer"}])
    # In a file of earlier results these are a grader's; in any other, `status` and `reason` are the user's.
    keys = set(map(name_key, columns))
    stale = _EARLIER_RESULTS if {"runid", "passed"} <= keys else _EARLIER_VERDICTS
    layout.fields.update({c: IGNORE for c in columns if c not in layout.fields and name_key(c) in stale})


def _check_spelling(layout: Layout, column: str) -> None:
    """Taking `expected_ouput` for a slice would leave every task without its answer."""
    key = name_key(column)
    if key in _KNOWN or not (close := get_close_matches(key, _SPELT_OUT, n=1, cutoff=0.9)):
        return
    meant = _SPELT_OUT[close[0]]
    if not layout.column(meant if meant in FIELDS else "expected_output") and not key.startswith(close[0]):
        layout.problems.append(f"column '{column}' looks misspelt. Did you mean '{meant}'? Rename it.")


def check_required(layout: Layout, columns: Sequence[str], outputs: bool) -> None:
    names = [f"'{column[:40]}'" for column in columns if column != PLACE]
    found = ", ".join([*names[:12], "…"] if len(names) > 12 else names) or "no other column"
    if not layout.asks:
        layout.problems.append(
            f"no column holds the question (found {found}). Name it question, or add --map COLUMN=input_text."
        )
    if outputs and not layout.has_outputs:
        fix = "Name it actual_output, or add --map COLUMN=actual_output for each model's column."
        layout.problems.append(f"no column holds the system's output (found {found}). {fix}")
