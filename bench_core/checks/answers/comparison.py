"""Comparing an output with the expected answer: decide the kind of answer, find it, and compare by that kind."""

from collections.abc import Callable
from dataclasses import replace

from bench_core.checks.answers.kinds import PROSE, answer_kind, classes_for
from bench_core.checks.answers.long import score_long_answer
from bench_core.checks.answers.short import score_short_answer
from bench_core.checks.answers.typed import closed, code, data, labels, lists, maths, sql
from bench_core.checks.answers.typed.labels import NO_CLASSES, Classes
from bench_core.checks.certainty import estimated
from bench_core.checks.extract.markers import own_turn
from bench_core.checks.extract.structured import unwrapped
from bench_core.checks.refusals import abstention, expects_no_answer, is_caveat, opens_by_declining, without_withheld
from bench_core.language.locales import ENGLISH, UNREAD, language_of, may_be_foreign, with_plain_numbers
from bench_core.language.markup import window
from bench_core.schema import METHODS, NO_LABEL, UNSURE, Score, Task

Scorer = Callable[[Task, str], Score]
SCORERS: dict[str, Scorer] = {
    "choice": closed.score_choice,
    "choices": closed.score_choices,
    "yes_no": closed.score_polarity,
    "json": data.score_data,
    "sql": sql.score_sql,
    "math": maths.score_maths,
    "code": code.score_code,
    "order": lists.score_order,
    "list": lists.score_list,
    "number": score_short_answer,
    "short": score_short_answer,
    "long": score_long_answer,
}
_AS_WRITTEN = ("json", "sql", "code", "math")
_WITH_NUMBERS = ("number", *PROSE)
_ABSTENTIONS = {
    "empty_output": "The output holds no answer.",
    "refusal": "Declines to answer.",
    "non_answer": "Gives no answer.",
}
_BARE_WORDS = 2
_PROBABLY_ABSTAINS = 0.75


def score_answer(task: Task, output: str, classes: Classes = NO_CLASSES, scorers: dict[str, Scorer] = SCORERS) -> Score:
    """Grade an output, without its think blocks, against a task that has at least one reference."""
    kind = answer_kind(task, classes)
    if kind in ("number", "short") and task.accepted[0].lstrip("-([$")[:1].isdigit() and maths.ends_in_notation(output):
        kind = "math"
    if kind == "label":
        return score_as(kind, lambda own, text: _score_label(own, text, classes), task, output)
    return score_as(kind, scorers[kind], task, output)


def score_as(kind: str, scorer: Scorer, task: Task, output: str) -> Score:
    """Grade with this scorer.

    Like every comparison, it unwraps the reply, spots an abstention, and names its method.
    """
    said = output if kind == "json" else unwrapped(output)
    if kind not in _AS_WRITTEN:
        said = own_turn(said)
    if kind in _AS_WRITTEN or said.strip() in task.accepted:
        score = unless_abstained(task, said, scorer(task, said))
    else:
        score = _score_words(kind, scorer, task, window(said))
    if kind == "label" and "expected_label" not in score.details:
        score.details["expected_label"], score.extracted = task.accepted[0], NO_LABEL
    score.method, score.reason = kind, f"{score.reason} Compared as {METHODS[kind]}."
    return score


def _score_words(kind: str, scorer: Scorer, task: Task, output: str) -> Score:
    language, said = language_of(output, task.input_text), without_withheld(output)
    if said != output and is_caveat(said):
        return _abstained(task, "non_answer")
    if language not in (ENGLISH, UNREAD) and kind in _WITH_NUMBERS:
        said, keyed = with_plain_numbers(said, language), [with_plain_numbers(text, language) for text in task.accepted]
        if said.strip() == output.strip() or not set(task.accepted) & {word.strip(".,") for word in output.split()}:
            question = with_plain_numbers(task.input_text, language)
            task = task.model_copy(
                update={"input_text": question, "expected_output": keyed[0], "references": keyed[1:]}
            )
        else:  # It has the key as it is written, whichever way that is meant.
            said = without_withheld(output)
    score = scorer(task, said)
    # Options, numbers, yes and no are read in every language that has a file; sentences, in English alone.
    unread = language == UNREAD or (language != ENGLISH and kind in (*PROSE, "list") and score.passed is None)
    is_bare = score.passed is not None and len(said.split()) <= _BARE_WORDS and said.isascii()
    if "format_miss" in score.flags:  # It may hold an answer, in words that are not known.
        unread, is_bare = language != ENGLISH or may_be_foreign(said), False
    is_unread = unread and not is_bare and not (score.passed and kind in PROSE)
    follows_a_refusal = score.value >= 0.5 and said != output and opens_by_declining(output)
    if (is_unread or follows_a_refusal) and UNSURE not in score.flags:
        score.flags.append(UNSURE)
    return unless_abstained(task, output, score)


def _score_label(task: Task, output: str, classes: Classes) -> Score:
    """Grade a label.

    Classes that nobody listed may have other names, so a reply that names none is read as prose too.
    """
    known = labels.with_own(classes_for(task, classes), task.accepted)
    score = labels.score_label(known, task.accepted, output)
    is_worded = not labels.is_identifier(output.strip())
    if score.extracted == NO_LABEL and is_worded and score_short_answer(task, output).value >= 0.5:
        score.flags.append(UNSURE)
    elif score.passed and len(known.spelling) == 1 and UNSURE not in score.flags:
        # "card lost" may be a part of "card lost abroad".
        is_only_mentioned = not known.stated_in(output) and task.accepted[0] not in output
        if is_only_mentioned:
            score.flags.append(UNSURE)
    return score


def unless_abstained(task: Task, output: str, score: Score) -> Score:
    """Return the score, or for a refusal or non-answer a fail under its own flag, unless the reference is one too."""
    if score.passed:
        return score
    if flag := abstention(output, task.input_text):
        return replace(_abstained(task, flag), metrics=score.metrics)
    if score.value < 0.5 and opens_by_declining(output) and expects_no_answer(task.accepted[0]):
        return estimated(
            _PROBABLY_ABSTAINS, "Says that there is no answer, as the reference does.", flags=["non_answer"]
        )
    return score


def _abstained(task: Task, flag: str) -> Score:
    if flag != "empty_output" and any(map(expects_no_answer, task.accepted)):
        return Score(1.0, "Gives no answer, as the reference does.", flags=[flag])
    return Score(0.0, _ABSTENTIONS[flag], passed=False, flags=[flag])
