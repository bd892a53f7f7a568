"""`label`: which of a known set of classes a reply names, against the one expected."""

from dataclasses import dataclass
from functools import lru_cache

import regex

from bench_core.checks.base import Check, Context, ruled
from bench_core.errors import InputError, suggest
from bench_core.language.folding import fold
from bench_core.language.negation import negated
from bench_core.prompts.variables import as_text
from bench_core.schema import NO_LABEL, SEVERAL_LABELS, Response, Score, Task
from bench_core.text import excerpt

_GAP = regex.compile(r"[\s_-]+")
_AROUND = " \t\r\n\"'`*_.,;:!?()[]{}<>。！"
# "Label: billing", or a field of a JSON reply.
_FIELD = regex.compile(r"""(?:^|[{,])[\s"'*#>-]{0,8}\w[\w ]{0,30}["'*]{0,3}[:=：][ \t*]*("[^"\n]*"|[^\n]*)""", regex.M)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}"
_PART_OF_A_WORD = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"


def _key(label: str) -> str:
    """`Card arrival`, `card-arrival` and `card_arrival` are one label. A sign that starts one stays: -1 is not 1."""
    plain = fold(label.replace("\\_", "_")).strip(_AROUND)
    return (plain[:1] + _GAP.sub(" ", plain[1:])).removeprefix("- ") or label.strip()


@dataclass(frozen=True)
class _Labels:
    spelling: dict[str, str]
    """By key."""
    pattern: regex.Pattern[str]

    def named_in(self, reply: str) -> list[str]:
        """The reply itself, else a field's value in it, else every label that it mentions and does not deny."""
        if (whole := _key(reply)) in self.spelling:
            return [whole]
        stated = [key for field in _FIELD.finditer(reply) if (key := _key(field[1])) in self.spelling]
        if stated:
            return list(dict.fromkeys(stated))
        text = reply.replace("\\_", "_")
        folded = fold(text)
        mentioned: dict[str, None] = {}
        for match in self.pattern.finditer(folded):
            key = _key(match[0])
            # A label of one letter is that letter in its own case, or "a" would be one in every sentence.
            is_letter = len(key) == 1 and key.isalpha() and key.isascii()
            if is_letter and not (len(text) == len(folded) and text[match.start()] == self.spelling[key]):
                continue
            if key in self.spelling and key not in mentioned and not negated(folded, *match.span()):
                mentioned[key] = None
        return list(mentioned)


@lru_cache(maxsize=64)
def _labels(names: tuple[str, ...]) -> _Labels:
    spelling = {_key(name): name for name in reversed(names)}
    # The longest first, so that `not_spam` is not read as `spam`. One joined to more by `_` or `-` is another word.
    forms = (r"[\s_-]{1,3}".join(map(regex.escape, key.split(" "))) for key in sorted(spelling, key=len, reverse=True))
    before, after = rf"(?<!{_PART_OF_A_WORD}[_-]?|\d[.,](?=\d))", rf"(?![_-]?{_PART_OF_A_WORD}|[+#]|(?<=\d)[.,]\d)"
    return _Labels(spelling, regex.compile(f"{before}(?:{'|'.join(forms)}){after}", regex.V1))


class Label(Check):
    labels: list[str] = []
    """The classes. By default, every expected answer in the dataset. A list as `value` means the same."""

    def _listed(self) -> list[str]:
        return self.labels or ([as_text(each) for each in self.value] if isinstance(self.value, list) else [])

    def _expected(self, task: Task) -> list[str]:
        """The class, and its aliases."""
        return (self.model_copy(update={"value": None}) if isinstance(self.value, list) else self).wanted(task)

    def _known(self, task: Task, context: Context) -> _Labels:
        names = self._listed() or context.survey.observed.get(self.name, [])
        known = _labels(tuple(names)) if names else None
        own = [name for name in self._expected(task) if known is None or _key(name) not in known.spelling]
        return known if known and not own else _labels((*names, *own))

    def observe(self, task: Task) -> str | None:
        has_class = task.accepted or not (self.value is None or isinstance(self.value, list))
        return self._expected(task)[0] if has_class and not self._listed() else None

    def admit(self, task: Task, context: Context) -> None:
        expected, listed = self._expected(task)[0], self._listed()
        if listed and _key(expected) not in _labels(tuple(listed)).spelling:
            raise InputError(
                f"the expected '{excerpt(expected)}' is not one of its labels. {suggest(expected, listed)}"
            )

    def _named(self, task: Task, text: str, context: Context) -> tuple[str, list[str]]:
        """The expected class and those that the text names, where an alias stands for the expected one."""
        known, right = self._known(task, context), [_key(name) for name in self._expected(task)]
        keys = dict.fromkeys(right[0] if key in right else key for key in known.named_in(text))
        return known.spelling[right[0]], [known.spelling[key] for key in keys]

    def score(self, task: Task, response: Response, context: Context) -> Score:
        expected, named = self._named(task, response.text, context)
        if len(named) == 1:
            wrong = "" if named[0] == expected else f", not {expected}"
            score = ruled(not wrong, f"Names {named[0]}{wrong}.", named[0])
        elif named:
            score = ruled(False, f"Names several labels: {excerpt(', '.join(named), 160)}.", SEVERAL_LABELS)
            score.flags = ["cause:several_labels", "format_miss"]
        else:
            score = ruled(False, f"Names no label, where {expected} is expected.", NO_LABEL)
            score.flags = ["cause:no_label", "format_miss"]
        score.details = {"expected_label": expected}
        return score

    def complete(self, task: Task, response: Response, context: Context) -> bool:
        """Once it has named a label and gone on: the words at the cut may be the start of a longer one."""
        said, known = _key(response.text), self._known(task, context).spelling
        if said in known and not any(key != said and key.startswith(said) for key in known):
            return True
        finished = response.text[: max(map(response.text.rfind, "\n.!?。")) + 1]
        named = self._named(task, finished, context)[1]
        return len(named) > 1 or (bool(named) and named == self._named(task, response.text, context)[1])

    @property
    def reads_expected(self) -> bool:
        return self.value is None or isinstance(self.value, list)


TYPES = {"label": Label}
