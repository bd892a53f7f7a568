"""May it ship? A run against a gate's rules, and the evidence to hand over."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from bench_core.analysis.gates.gate import Gate
from bench_core.config.gates import Rules, load_rules
from bench_core.config.presets import list_gates
from bench_core.reports.bundle.write import write_bundle
from bench_core.reports.gate import baseline_system, gate_again, gate_run
from bench_core.reports.gate_changes import gate_changes
from bench_core.reports.gate_comment import gate_comment
from bench_core.reports.gate_formats import gate_junit, gate_table
from bench_core.reports.masking import masked
from bench_core.reports.report import REPORT_FILES, render
from bench_core.reports.scorecard import current_scorecard
from bench_core.schema import capabilities_with, shown_name
from bench_core.store.database import Store
from bench_core.store.runs import ACTIVE, get_run, scripted_models
from bench_core.store.tables import Run
from bench_core.ui import pages, url
from bench_core.ui.data import engine, store
from bench_core.ui.filters import say_lapsed
from bench_core.ui.tables import table
from bench_core.ui.text import md
from bench_core.ui.views.leaderboard import ask_accepted_loss

_BOXES = {"pass": st.success, "fail": st.error, "inconclusive": st.warning}
_REPORTS = {"html": "Executive report", "markdown": "Technical report", "json": "Scorecard (JSON)"}
_NONE = "None"
_MOST_SPELT_OUT = 5


def choose_gate(runs: Sequence[Run]) -> tuple[Run, Gate]:
    by_id, files = {run.run_id: run for run in runs}, list_gates()
    with st.container(horizontal=True):
        run = by_id[url.named("Run", "run", list(by_id))]
        governed = list(run.spec.prompts) == capabilities_with("cases")
        rules = load_rules(files[url.named("Rules", "rules", list(files), "governed" if governed else "release")])
        baseline = _choose_baseline(run, runs) if rules.compares_with_baseline else None
        names = run.spec.system_names
        model = url.optional("Model", "system", names, "Every model") if len(names) > 1 else None
    read = [run, *([by_id[baseline]] if baseline else [])]
    say_lapsed(read)
    return run, engine().about(read, _gate, run.run_id, run.status, rules, baseline, model)


def _choose_baseline(run: Run, runs: Sequence[Run]) -> str | None:
    """Offer a choice of baseline. The default is the newest run marked as one that had any of the same models."""
    if url.get("baseline") == run.run_id:  # It has just been chosen as the run.
        url.put("baseline", None)
    others = [other for other in runs if other is not run]
    names = set(run.spec.system_names)
    marked = (other.run_id for other in others if other.baseline and names.intersection(other.spec.system_names))
    chosen = url.named("Baseline", "baseline", [_NONE, *(other.run_id for other in others)], next(marked, None))
    return None if chosen == _NONE else chosen


def _gate(run_id: str, _status: str, rules: Rules, baseline: str | None, model: str | None) -> Gate:
    # Looking changes nothing: `capbench gate` is what marks a baseline.
    return gate_run(store(), run_id, rules, baseline, model, mark_baseline=False, engine=engine())


def show_gate(run: Run, gate: Gate) -> None:
    _BOXES[gate.verdict](f"**{gate.verdict.capitalize()}.** {md(gate.sentence)}")
    checks = gate_table(gate.checks)
    for verdict, model, rule, evidence in checks.rows[:_MOST_SPELT_OUT]:
        if verdict != "PASS":
            mark = ":red-badge[fail]" if verdict == "FAIL" else ":orange-badge[inconclusive]"
            st.markdown(f"{mark} **{md(rule)}**{md(model and f' ({model})')}. {md(evidence)}")
    if gate.verdict == "pass":  # What a pass could have missed must not be left to a cell of the table.
        for check in gate.regression_checks[:_MOST_SPELT_OUT]:
            st.markdown(f"**{md(shown_name(check.model_name, check.scripted))}**: {md(check.evidence)}")
    table(pd.DataFrame(checks.rows, columns=checks.header), "gate")
    with st.container(horizontal=True):
        _show_links(run, gate)


def _show_links(run: Run, gate: Gate) -> None:
    """Link to the chosen model's failures, and to its comparison with the system that the gate held it against."""
    chosen = gate.model and shown_name(gate.model, gate.model in scripted_models(run))
    pages.link("rows", "The rows that failed", run=[gate.run_id], model=chosen, outcome="failed")
    names = gate.models_worst_first
    if gate.baseline and names:
        theirs = get_run(store(), gate.baseline).spec.system_names
        if partner := baseline_system(gate.baseline, theirs, names, names[0]):
            sides = {"a": partner, "b": f"{gate.run_id}:{names[0]}"}
            pages.link("compare", "Compare with the baseline", run=[gate.run_id, gate.baseline], view="slices", **sides)


def show_evidence(run: Run, gate: Gate) -> None:
    st.subheader("Evidence", anchor=False)
    st.caption(
        "The reports include this gate's answer, as it is when you download them. "
        "The bundle holds the whole trail: `capbench verify` checks it, "
        "and `capbench import` opens it in another workspace."
    )
    opened, mask = store(), st.toggle("Mask the models' names in the reports")
    accepted_loss = ask_accepted_loss() if len(run.spec.models) > 1 else None
    files: dict[str, tuple[str, Callable[[], str]]] = {
        label: (REPORT_FILES[form], partial(_report, opened, run, gate, form, mask, accepted_loss))
        for form, label in _REPORTS.items()
    }
    files["Gate (JUnit)"] = ("gate.xml", lambda: gate_junit(gate_again(opened, gate)))
    files["Gate (Markdown)"] = ("gate.md", lambda: gate_comment(gate_again(opened, gate), gate_changes(opened, gate)))
    button = partial(st.download_button, icon=":material/download:", on_click="ignore")
    with st.container(horizontal=True):
        for label, (name, make) in files.items():
            button(label, make, name if mask and label in _REPORTS.values() else f"{run.run_id}-{name}")
        asked = st.button("Make the evidence bundle", icon=":material/inventory_2:", disabled=run.status in ACTIVE)
    if asked:
        content, digest = _bundle(opened, run, gate)
        button("Evidence bundle", content, f"{run.run_id}-evidence.zip", type="primary")
        st.caption(
            "Its digest. Keep it apart from the bundle: `capbench verify --digest` then shows that this is the one."
        )
        st.code(digest, None, wrap_lines=True)


def _report(opened: Store, run: Run, gate: Gate, form: str, mask: bool, accepted_loss: float | None) -> str:
    card = current_scorecard(opened, run.run_id, gate, accepted_loss=accepted_loss)
    return render(masked(opened, card, run.run_id, gate.baseline) if mask else card, form)


def _bundle(opened: Store, run: Run, gate: Gate) -> tuple[bytes, str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "evidence.zip")
        digest = write_bundle(opened, run.run_id, path, gate)
        return path.read_bytes(), digest
