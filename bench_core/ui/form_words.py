"""What the form calls each setting and each column's role, and messages reworded to match.

A message is written for someone who has a config. Someone at the form has never seen its keys.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.tasks import FIELDS

TITLES = {
    "allow_self_judging": "Let a model judge itself",
    "cases": "Governed cases",
    "columns": "Roles of the columns",
    "concurrency": "Calls at once",
    "customer_model": "Simulated customer",
    "dataset": "Datasets",
    "default_pass_threshold": "Pass threshold",
    "environments": "Tool environments and MCP servers",
    "judge_budget": "Most rows for the judge",
    "judge_model": "Judge",
    "max_attempts": "Attempts at each call",
    "max_cost": "Spending cap",
    "nli": "Entailment model",
    "output_dir": "Folder for the run's files",
    "pass_thresholds": "Pass thresholds by capability",
    "reuse": "Reuse the answers of earlier runs",
    "robustness": "Robustness variants",
    "run_id": "Run name",
    "screen_judge": "Test the judge first",
    "stop_baseline": "Baseline of the gate",
    "stop_gate": "Gate to stop at",
    "stop_margin": "Margin for a tie",
    "stop_when": "Stop when the answer is known",
    # A model's.
    "api_base": "Endpoint",
    "api_key_env": "Key variable",
    "chunk_words": "Words in a passage",
    "corpus": "Documents",
    "retriever": "Search by",
    "top_k": "Passages for each question",
    "max_tokens": "Max tokens",
    "requests_per_minute": "Requests a minute",
    "system_prompt": "System prompt",
    "timeout_s": "Timeout",
    # A prompt's, and a check's.
    "system": "System prompt",
    "user": "Message",
    "additional": "Besides the usual checks",
    "not": "Must not",
    # The roles of a file's columns.
    "actual_output": "The model's answer",
    "customer": "The simulated customer's part",
    "expected_output": "Expected answer",
    "ignore": "Leave out",
    "incorrect_references": "Known wrong answers",
    "input_text": "Question",
    "references": "Other accepted answers",
    "slice": "Keep, to group results by",
}
"""The titles that are not simply the name with spaces in it."""
DEFAULT_CHECK_TITLE = "Agrees with the expected answer"
EXAMPLES = {
    "columns": "Team: expected_output",
    "dataset_options": "mmlu: {sample_size: 100}",
    "embedding_model": "{provider: openai, model: text-embedding-3-small}",
    "examples": "- user: I was charged twice.\n  assistant: billing",
    "redact": "true",
    "threshold": "0.8",
}
"""What an empty field shows of the way to write a setting that has no field of its own."""


def title_of(name: str) -> str:
    return TITLES.get(name) or name.replace("_", " ").capitalize()


def _any_of(names: list[str]) -> str:
    return "|".join(name.replace("_", "[_-]") for name in sorted(set(names), key=len, reverse=True))


_SETTINGS = [*RunConfig.model_fields, *(name for name in TITLES if name not in FIELDS)]
# A name of one word is left alone in a sentence, where it is an ordinary word too.
_SETTING = _any_of([name for name in _SETTINGS if "_" in name])
_ROLE = "|".join(name for name in FIELDS if "_" in name)
_PARTS = re.compile(
    "|".join(
        [
            # What the user wrote, and what they are told to write, stays as it is.
            r"(?P<kept>“[^”]*”|\{\{.*?\}\}|\S*/\S*|Did you mean '[^']*'|Choose from: .*)",
            r"(?:add )?--map (?P<quote>[\"']?)(?P<column>[^=]+)=(?P<mapped>\w+)(?P=quote)",
            r"'price: \{.*?\}'(?P<price>)",
            rf"'(?P<stated>{_any_of(_SETTINGS)}): ?(?P<value>[^']*)'",
            rf"(?:^|(?<=\n  ))(?P<place>{_any_of(_SETTINGS)})(?=: )",
            rf"(?P<mark>'?)(?:--)?\b(?P<setting>{_SETTING})\b(?P=mark)",
            # In quotes, this is the name of one of the user's own columns.
            rf"(?<!')\b(?P<role>{_ROLE})\b",
        ]
    ),
    re.MULTILINE,
)
_PLACE = re.compile(r"\b(model|prompt|check)s\[(\d+)\]\.?")


def forms_words(message: str) -> str:
    message = _PLACE.sub(_place, message.removeprefix("The form: ")).removeprefix(": ")
    message = message.replace(" (in a config, under `columns`)", "").replace(" to the config", " to the form")
    message = message.replace("add 'default'", f"add the check “{DEFAULT_CHECK_TITLE}”")
    return _PARTS.sub(_reworded, message)


def _place(found: re.Match[str]) -> str:
    return "" if found[1] == "model" else f"{found[1].capitalize()} {int(found[2]) + 1}, "


def _reworded(found: re.Match[str]) -> str:
    if found["kept"]:
        return found["kept"]
    if found["mapped"]:
        column = "its column" if found["column"] == "COLUMN" else f"'{found['column']}'"
        return f"choose “{title_of(found['mapped'])}” for {column}"
    if found["price"] is not None:
        return "its prices, under Edit,"
    if found["stated"]:
        title = title_of(found["stated"])
        return f"“{title}”" if found["value"] in ("", "true", "decided") else f"“{title}: {found['value']}”"
    if found["role"]:
        return f"“{title_of(found['role'])}”"
    return title_of((found["place"] or found["setting"]).replace("-", "_"))


@contextmanager
def in_the_forms_words() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(forms_words(str(error))) from None
