"""Why an answer passed or failed, in a sentence that needs no knowledge of the grader."""

import streamlit as st

from bench_core.analysis.weak_spots.failures import CAUSE, kind_of_failure
from bench_core.analysis.weak_spots.theme_texts import cause_in_words
from bench_core.schema import UNGRADED
from bench_core.schema.standing import says_nothing
from bench_core.store.results import Record
from bench_core.ui.text import md

SUSPECT = "The expected answer may be wrong, or else most models share one mistake."

_WHY_UNSCORED = {
    "truncated": "it was cut off at the token limit",
    "provider_error": "the call to the model did not give an answer",
    "judge_error": "it could not be graded",
}


def show_finding(record: Record, is_suspect: bool) -> None:
    result = record.result
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{md(finding(record))}**")
        st.text(f"Details: {result.reason}" if result.passed is None else f"The grader's reason: {result.reason}")
        if about_the_passages := result.details.get("cause_reason"):
            st.text(about_the_passages)
        if turn := _first_wrong_turn(record):
            st.markdown(f"The first change to that data is in turn {turn}, which is marked below.")
        if is_suspect:
            st.markdown(f":orange[:material/warning: {SUSPECT}] They agree on an answer that differs from it.")
        if record.standing.unsure:
            st.markdown(
                "This verdict is **unsure**, because the grader could not prove it, even if it is plain to a reader. "
                "A reviewer can settle it below."
            )


def finding(record: Record) -> str:
    """Say what the verdict is and why. A grader's cause is given only where the grader's verdict is what stands."""
    result, standing = record.result, record.standing
    if standing.passed is None:
        why = "the task has nothing to grade it by" if UNGRADED in result.flags else _WHY_UNSCORED[result.status]
        return f"This answer is unscored, so it is neither a pass nor a fail: {why}."
    verdict = f"This answer {'passed' if standing.passed else 'failed'}"
    if standing.passed != result.passed:
        if standing.review_passed is not None:
            return f"{verdict}, because a reviewer overruled the grader."
        if says_nothing(record.capability, result.metrics) and not standing.passed:
            return f"{verdict}, because it gives no information, although it says nothing false."
        if any(later.source == "judge" for later in record.later):
            return f"{verdict}, because the judge overruled the grader."
        return f"{verdict}, because a reviewer overruled the grader on one of its checks."
    if standing.unsure:
        verdict += " on the grader's best guess"
    cause = "" if standing.passed else _cause(record)
    return f"{verdict}, because {cause}." if cause else f"{verdict}."


def _cause(record: Record) -> str:
    """Return the end of a sentence that begins "This answer failed, because". It is empty if no cause is known."""
    result = record.result
    kind = kind_of_failure(result.flags)
    if kind == f"{CAUSE}retrieval":
        return "the search did not find the passages that it needed"
    if kind == f"{CAUSE}wrong_outcome" and wrong_paths(record):
        return "the model's tool calls left the data in the wrong state, whatever its reply says"
    if said := cause_in_words(kind, result):
        return f"it {said[0].lower()}{said[1:]}"
    was_compared = record.task.accepted and result.method
    return "the grader could not match it to the expected answer" if was_compared else ""


def wrong_paths(record: Record) -> set[str]:
    """Return the parts of an agent's data that did not end as the task expects."""
    return {part["path"] for part in record.result.details.get("state") or [] if not part["ok"]}


def _first_wrong_turn(record: Record) -> int | None:
    """Return the turn of the first call that changed a part of the data which did not end as expected."""
    paths = wrong_paths(record)
    for event in record.result.details.get("timeline") or []:
        if any(change["path"] in paths for change in event.get("changes") or []):
            return int(event["turn"])
    return None
