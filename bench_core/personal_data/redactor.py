"""Replace the personal data in rows, tasks and recorded outputs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from bench_core.analysis.wording import listed
from bench_core.config.redaction import RedactSettings
from bench_core.personal_data import names
from bench_core.personal_data.cues import Surroundings
from bench_core.personal_data.detector import find, struck_out
from bench_core.personal_data.found import NOUNS, Found, without_overlaps
from bench_core.personal_data.kept import KeptValues
from bench_core.personal_data.known_values import KnownValues, is_common_word, words_of
from bench_core.personal_data.marked import MarkedColumns
from bench_core.personal_data.placeholders import placeholder, without_placeholders, workspace_key
from bench_core.personal_data.walking import KEY, Walk
from bench_core.schema import RecordedOutput, Response, Task

Checks = Sequence[Mapping[str, Any]]

_TEXTS_REMEMBERED = 8192
_SHORTEST_RECURRING_VALUE = 6
# What a program wrote in these fields is no customer's name, although a model may be called Claude.
_TECHNICAL_FIELD = re.compile(
    r"(?i)\(\)|role|type|capability|finish_reason|(?:.*[_.])?(?:model|model_name|prompt_name|provider|version)"
)
_MEASUREMENT_FIELD = re.compile(r"(?i)latency|duration|cost|tokens|repeat|time|date|_at$")
_CODE_OR_NUMBER = re.compile(r"\S*[\d_]\S*")
_CUT_OFF_VALUE = re.compile(r"(?:[\d(+][\d ().+/-]{0,40})?[^\s'\"]{0,80}…")
_CHECKS_OF_A_TEXT = ("equals", "contains", "must_include", "must_not_include", "label", "list", "json", "rubric")


class Redactor:
    """Redacts with one workspace's key, so that a value has the same placeholder in all of its runs and monitors.

    It remembers the values of the marked columns that it has seen, so make a new one for each import.
    """

    def __init__(self, workspace: Path, settings: RedactSettings | None = None, checks: Checks = ()) -> None:
        """`checks` are those that will grade the rows. A domain that one allows must stay for it to be seen."""
        self._workspace = workspace
        self.settings = settings or RedactSettings()
        self.finds_names = names.finds_names(self.settings)
        self.marked = MarkedColumns(self.settings.columns)
        self.replaced: Counter[str] = Counter()
        """How many values of each kind it has replaced."""
        self._kept = KeptValues([*self.settings.keep, *_allowed_domains(checks)])
        # Logs repeat their keys, their labels and their system prompt in every row.
        self._detect = lru_cache(maxsize=_TEXTS_REMEMBERED)(self._detect_afresh)

    @cached_property
    def _key(self) -> bytes:
        return workspace_key(self._workspace)

    def rows(self, rows: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Redact rows together, so that a marked value also goes from the other rows that mention it."""
        rows = list(rows)
        for row in rows:
            self.marked.learn(row)
        return [self.row(row) for row in rows]

    def row(self, row: Mapping[str, Any], source: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Return a copy of a JSON row without personal data, in any field and at any depth.

        `source` is the row that this one was made from, which may have had marked columns that this one lacks.
        """
        known = self.marked.values_in(row, source)
        has_findings = False

        def note(text: str, surroundings: Surroundings) -> str:
            nonlocal has_findings
            for found in self._found(text, surroundings):
                has_findings = True
                _remember(known, text[found.start : found.end], found)
            return text

        # A number that one message calls a phone may stand bare in another, so the whole row is read first.
        copy: dict[str, Any] = Walk(note, self.marked.includes).value(dict(row))
        if has_findings or self.marked:
            return Walk(partial(self._redacted, known=known), self.marked.includes).value(copy)
        return copy

    def text(self, text: str) -> str:
        return str(self.row({"": text})[""])

    def message(self, text: str) -> str:
        """Redact an error or a note. Where it quotes a cell and cuts it short, the last word may be half a value."""
        return self._redacted(_CUT_OFF_VALUE.sub("…", text), KEY, KnownValues())

    def task(self, task: Task) -> Task:
        return Task.model_validate(self.row(task.model_dump(exclude_defaults=True)))

    def recorded(self, output: RecordedOutput) -> RecordedOutput:
        parts: dict[str, Any] = {
            "task": output.task.model_dump(exclude_defaults=True),
            "response": output.response.model_dump(exclude_defaults=True),
            "model_name": output.model_name,
        }
        parts = self.row(parts)
        task, response = Task.model_validate(parts["task"]), Response.model_validate(parts["response"])
        return replace(output, task=task, response=with_secret_noted(response), model_name=parts["model_name"])

    def outputs(self, outputs: Sequence[RecordedOutput]) -> list[RecordedOutput]:
        """Redact recorded outputs together. Those that answer one task still share it."""
        for output in outputs:
            self.marked.learn(output.task.metadata)
        redacted = [self.recorded(output) for output in outputs]
        tasks: dict[str, Task] = {}
        return [replace(each, task=tasks.setdefault(each.task.task_id, each.task)) for each in redacted]

    def checks(self, checks: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Give the values that checks look for the placeholders that they have in the redacted answers."""
        counted_so_far = self.replaced.copy()
        changed = []
        for check in checks:
            if check.get("type") in _CHECKS_OF_A_TEXT and "value" in check:
                check = check | self.row({"value": check["value"]})
            elif check.get("type") == "no_personal_data" and "allow" in check:
                # Under this name, a number is taken for a phone in whatever form it is written.
                check = check | {"allow": self.row({"phone": check["allow"]})["phone"]}
            changed.append(check)
        self.replaced = counted_so_far
        return changed

    def placeholders_for(self, value: str) -> set[str]:
        """Return all that may stand for this value in redacted rows. Bare digits depend on what they were called."""
        readings = (self.marked.as_found(value, field) for field in ("", "phone", "account", "passport", "card"))
        return {placeholder(self._key, found.kind, found.value) for found in readings}

    def note(self) -> str:
        """Say what was replaced so far, and what was not looked for."""
        if self.replaced:
            counts = [f"{noun} ({self.replaced[kind]:,})" for kind, noun in NOUNS.items() if self.replaced[kind]]
            said = f"Personal data was replaced by placeholders: {', '.join(counts)}."
        else:
            said = "Redaction found no personal data."
        if not self.finds_names:
            said += f" Names and street addresses were not looked for. {names.why_names_stay(self.settings)}"
        if unseen := self.marked.unseen:
            said += f" No row has these columns, which are marked as personal: {listed(unseen)}."
        return said

    def _found(self, text: str, surroundings: Surroundings) -> list[Found]:
        if surroundings.previous_message and not any(map(str.isdigit, text[:100])):
            surroundings = Surroundings(surroundings.field)
        return self._detect(text, surroundings)

    def _detect_afresh(self, text: str, surroundings: Surroundings) -> list[Found]:
        text = without_placeholders(text)
        found = find(text, surroundings)
        if self.finds_names and not (_is_technical(surroundings.field) or _CODE_OR_NUMBER.fullmatch(text)):
            found = without_overlaps([*found, *names.names_and_addresses(struck_out(text, found).replace("~", " "))])
        return [each for each in found if text[each.start] != "~" and not self._kept.holds(each)]

    def _redacted(self, text: str, surroundings: Surroundings, known: KnownValues) -> str:
        if self.marked.includes(surroundings.field) and self.marked.is_value(text):
            found = [self.marked.as_found(text, surroundings.field)]
        else:
            found = self._found(text, surroundings)
            if (known or self.marked) and not _is_left_to_the_detector(text, surroundings.field):
                found = self._with_recurrences(text, found, known)
        parts, position = [], 0
        for each in found:
            parts += [text[position : each.start], placeholder(self._key, each.kind, each.value)]
            position = each.end
            self.replaced[each.kind] += 1
        return "".join([*parts, text[position:]]) if found else text

    def _with_recurrences(self, text: str, found: list[Found], known: KnownValues) -> list[Found]:
        text = without_placeholders(text)
        words = words_of(text)
        again = [*self.marked.everywhere.find(text, words), *known.find(text, words)]
        if not again:
            return found
        # A marked value keeps its column's placeholder where the model also takes it for a name.
        by_form = [each for each in found if each.kind not in ("name", "address")]
        by_model = [each for each in found if each.kind in ("name", "address")]
        again.sort(key=lambda each: each.start - each.end)
        marked = [each for each in again if each.kind == "personal"]
        return without_overlaps([*by_form, *marked, *by_model, *again])


def with_secret_noted(response: Response) -> Response:
    """Record that a secret was taken out of the answer, so that a check which forbids it does not pass."""
    return response.model_copy(update={"secret_hidden": True}) if "[SECRET_" in response.text else response


def _allowed_domains(checks: Checks) -> Iterator[str]:
    for check in checks:
        if check.get("type") == "no_personal_data":
            allowed = check.get("allow")
            entries = allowed if isinstance(allowed, list) else [allowed]
            yield from (entry for entry in entries if isinstance(entry, str) and entry.startswith("@"))


def _remember(known: KnownValues, written: str, found: Found) -> None:
    if found.kind == "name":
        if not is_common_word(found.value):
            known.add(written, found.kind, found.value)
    elif len(found.value) >= _SHORTEST_RECURRING_VALUE:
        known.add(written, found.kind, found.value)
        known.add(found.value, found.kind, found.value)


@lru_cache(maxsize=1024)
def _is_technical(field: str) -> bool:
    return bool(_TECHNICAL_FIELD.fullmatch(field))


def _is_left_to_the_detector(text: str, field: str) -> bool:
    """Tell whether the text could equal a known value only by chance, as a latency of 1042 equals a customer's id."""
    if field == KEY.field:
        return text.replace("_", "").isalpha() and text.islower()
    return _is_technical(field) or (text[:1].isdigit() and bool(_MEASUREMENT_FIELD.search(field)))
