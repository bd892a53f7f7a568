"""Write or revise a criterion for the judge."""

from typing import Any

import streamlit as st
import yaml

from bench_core.analysis.wording import counted
from bench_core.checks.criteria import criteria
from bench_core.errors import InputError
from bench_core.schema.run_spec import CriterionVersion
from bench_core.store.tables import Run
from bench_core.text import excerpt
from bench_core.ui import access, actions, jobs, url
from bench_core.ui.form_words import in_the_forms_words
from bench_core.ui.text import block, errors_as_messages, md
from bench_core.ui.views.model_form import another_judge

_SCALES = {"pass_fail": "Pass or fail", "1-5": "1 to 5; 4 passes", "labels": "Labels", "score": "A score from 0 to 1"}
_EDITED = ("name", "value", "scale", "labels", "examples")


def _examples(run: Run, version: CriterionVersion | None) -> list[dict[str, Any]]:
    """Return the draft's examples, which start as the version's own."""
    key, own = (
        f"examples.{run.run_id}.{version and version.fingerprint}",
        version.check.get("examples", []) if version else [],
    )
    draft: list[dict[str, Any]] = st.session_state.setdefault(key, list(own))
    return draft


def add_example(run: Run, version: CriterionVersion, example: dict[str, Any]) -> None:
    if example not in (examples := _examples(run, version)):
        examples.append(example)
    st.toast("Added to the draft above.")


def show_form(run: Run, version: CriterionVersion | None) -> None:
    if not access.allows("operator"):
        return
    written, key = (
        version.check if version else {"scale": "pass_fail"},
        f"{run.run_id}.{version and version.fingerprint}",
    )
    with st.container(border=True):
        draft = {name: value for name, value in written.items() if name not in _EDITED} | _fields(written, key)
        examples = _examples(run, version)
        for place, example in enumerate(examples):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(f"Example ({example['rating']}): {excerpt(str(example['output']), 160)}", width="stretch")
                st.button(
                    "Remove", f"remove.{key}.{place}", on_click=examples.__delitem__, args=(place,), type="tertiary"
                )
        draft |= {"examples": list(examples)} if examples else {}
        judge = another_judge((run.config["judge_model"] or {}).get("name"))
        with st.container(horizontal=True):
            tried = version is not None and st.button("Try it on the labelled rows", type="primary")
            used = st.button("Grade the whole run by it", type="secondary" if version else "primary")
            shown = st.button("Show as a config", type="tertiary", icon=":material/code:")
            if version:
                _offer_removal(run, version.name)
        st.caption(
            f"Grading the whole run has the judge read its {counted(run.done, 'answer')}, at about one call each. "
            "The run's pass rates may change. The answers themselves stay, and you can remove the criterion later."
        )
        if shown:
            st.code(
                yaml.safe_dump({"checks": [draft | {"type": "rubric"}]}, sort_keys=False, allow_unicode=True), "yaml"
            )
        if tried or used:
            with errors_as_messages(), in_the_forms_words():
                if not (draft["name"] and (draft.get("value") or draft.get("rubric"))):
                    raise InputError("Give the criterion a name, and say what a good answer does.")
                chosen_judge = judge() if judge else None
                in_use = criteria(run.config).get(draft["name"])
                if used and in_use and in_use.check.get("value") != draft.get("value"):
                    _ask_before_replacing(run, in_use, draft, chosen_judge)
                else:
                    _start(run, draft, chosen_judge, whole_run=used)


def _start(run: Run, draft: dict[str, Any], judge: dict[str, Any] | None, whole_run: bool) -> None:
    jobs.follow("judge", actions.use_criterion(run.run_id, draft, judge, whole_run))
    for name, value in {"criterion": draft["name"], "version": None, "against": None}.items():
        url.put(name, value)
    st.rerun()


@st.dialog("Replace this criterion?")
def _ask_before_replacing(
    run: Run, in_use: CriterionVersion, draft: dict[str, Any], judge: dict[str, Any] | None
) -> None:
    st.markdown(f"The run is now graded by this wording of **{md(in_use.name)}**:")
    block(str(in_use.check.get("value") or in_use.check.get("rubric") or ""))
    st.markdown("Labels that were given under it will no longer overrule any row. It stays among the versions.")
    if st.button("Replace it", type="primary"):
        with errors_as_messages():
            _start(run, draft, judge, whole_run=True)


def _offer_removal(run: Run, name: str) -> None:
    with st.popover("Remove this criterion", type="tertiary", icon=":material/delete:"):
        st.markdown(f"The run will be graded without **{md(name)}**. Its labels stay in each row's history.")
        if st.button("Remove it", type="primary"):
            with errors_as_messages():
                jobs.follow("judge", actions.remove_criterion(run.run_id, name))
                url.put("criterion", None)
                st.rerun()


def _fields(written: dict[str, Any], key: str) -> dict[str, Any]:
    usual = "labels" if written.get("labels") else written.get("scale") or "score"
    with st.container(horizontal=True):
        name = (
            written.get("name") or st.text_input("Name", key=f"name.{key}", max_chars=80, placeholder="polite").strip()
        )
        scale = st.selectbox(
            "Scale", list(_SCALES), list(_SCALES).index(usual), _SCALES.__getitem__, f"scale.{key}", width=220
        )
        labels = _labels(written, key) if scale == "labels" else {}
    text = st.text_area("What a good answer does", str(written.get("value") or ""), key=f"text.{key}", max_chars=10_000)
    fields = {"value": text.strip(), "scale": scale if scale in ("pass_fail", "1-5") else None, "labels": labels}
    return {"name": name} | {field: value for field, value in fields.items() if value}


def _labels(written: dict[str, Any], key: str) -> dict[str, float]:
    """Ask for the labels of the scale, and return each one's score. A label that is already known keeps its own."""
    labels: dict[str, float] = {}
    for title, passes in (("Labels that pass", True), ("Labels that fail", False)):
        known = {str(label): value for label, value in written.get("labels", {}).items() if (value >= 0.7) == passes}
        typed = st.text_input(title, ", ".join(known), key=f"{title}.{key}", placeholder="With commas between")
        labels |= {label: known.get(label, float(passes)) for label in map(str.strip, typed.split(",")) if label}
    return labels
