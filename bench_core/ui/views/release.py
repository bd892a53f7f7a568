"""May it ship? A run against a gate's rules, and the evidence to hand over."""

import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from bench_core.analysis.gates.decisions import NO_BASELINE, Decision, decisions
from bench_core.analysis.gates.gate import Gate
from bench_core.analysis.wording import counted
from bench_core.config.gates import Rules, load_rules
from bench_core.config.paths import bundled
from bench_core.config.presets import list_gates
from bench_core.reports.bundle.write import write_bundle
from bench_core.reports.gate import baseline_system, gate_again, gate_notes, gate_run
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
from bench_core.ui.filters import say_lapsed, say_scripted
from bench_core.ui.tables import downloads
from bench_core.ui.text import md
from bench_core.ui.views.leaderboard import ask_accepted_loss

_BOXES = {"pass": st.success, "fail": st.error, "inconclusive": st.warning}
_BADGES = {"pass": ":green-badge[Met]", "fail": ":red-badge[Not met]", "inconclusive": ":orange-badge[Undecided]"}
_NONE = "None"
_MOST_SPELT_OUT = 5
_MOST_LISTED = 100
_ABOUT_RULES = (
    "The rules that a model must meet before it ships, which together are called a gate. Each set is a file. "
    "To change a limit, save your own file in `configs/gates`, in the folder where this server was started."
)
_ABOUT_UNDECIDED = (
    "Treat an undecided rule as not yet met: these results cannot settle it either way. "
    "Quoted pass rates leave out unscored results, even where a rule counts them against the model."
)
_ABOUT_THE_BASELINE = "An earlier run to compare with, such as the version that is live now."


class ReportOptions(NamedTuple):
    mask: bool
    accepted_loss: float | None


def choose_gate(runs: Sequence[Run]) -> tuple[Run, Gate]:
    by_id, files = {run.run_id: run for run in runs}, list_gates()
    with st.container(horizontal=True):
        run = by_id[url.named("Run", "run", list(by_id))]
        governed = list(run.spec.prompts) == capabilities_with("cases")
        usual = "governed" if governed else "release"
        file = files[url.named("Rules", "rules", list(files), usual, help=_ABOUT_RULES)]
        rules = load_rules(file)
        baseline = _choose_baseline(run, runs) if rules.compares_with_baseline else None
        names = run.spec.system_names
        model = url.optional("Model", "system", names, "Every model") if len(names) > 1 else None
    if file == bundled("configs/gates") / f"{usual}.yaml":
        st.caption("These are sample rules that come with Capability Bench. Your team may need other limits.")
    read = [run, *([by_id[baseline]] if baseline else [])]
    say_scripted(read)
    say_lapsed(read)
    return run, engine().about(read, _gate, run.run_id, run.status, rules, baseline, model)


def _choose_baseline(run: Run, runs: Sequence[Run]) -> str | None:
    """Offer a choice of baseline. The default is the newest run marked as one that had any of the same models."""
    if url.get("baseline") == run.run_id:  # It has just been chosen as the run.
        url.put("baseline", None)
    others = [other for other in runs if other is not run]
    names = set(run.spec.system_names)
    marked = (other.run_id for other in others if other.baseline and names.intersection(other.spec.system_names))
    options = [_NONE, *(other.run_id for other in others)]
    chosen = url.named("Baseline", "baseline", options, next(marked, None), help=_ABOUT_THE_BASELINE)
    return None if chosen == _NONE else chosen


def _gate(run_id: str, _status: str, rules: Rules, baseline: str | None, model: str | None) -> Gate:
    # Looking changes nothing: `capbench gate` is what marks a baseline.
    return gate_run(store(), run_id, rules, baseline, model, mark_baseline=False, engine=engine())


def show_gate(run: Run, gate: Gate) -> None:
    found = decisions(gate.checks)
    for decision in found:
        _show_decision(gate, decision)
    if any(check.evidence == NO_BASELINE for check in gate.checks):
        if all(decision.verdict == "fail" for decision in found):
            st.caption("Choosing a baseline would not change this outcome, as another rule is already not met.")
        else:
            st.info(
                "Some rules cannot be checked until you choose a **Baseline** above, which is an earlier run on the "
                "same tasks. For a first release, use rules that do not compare with one."
            )
    for note in gate_notes(run, gate.reused):
        st.caption(f":material/info: {md(note)}")
    with st.container(horizontal=True):
        _show_links(run, gate)
    with st.expander("All the rules, and how to change them"):
        _show_every_rule(gate)


def _show_decision(gate: Gate, decision: Decision) -> None:
    """Say whether the model may ship, and then what was found on each rule that stands in its way."""
    if decision.verdict == "pass":  # What a pass could have missed must not be left to the folded table.
        reasons = [check for check in decision.checks if check in gate.regression_checks]
    else:
        reasons = [check for check in decision.checks if check.verdict != "pass" and check.evidence != NO_BASELINE]
    with st.container(border=True, gap="xsmall"):
        _BOXES[decision.verdict](f"**{md(decision.headline)}** {md(decision.summary)}")
        for check in reasons[:_MOST_SPELT_OUT]:
            st.markdown(
                f"{_BADGES[check.verdict]} {md(check.evidence)}  \n:small[:gray[The rule requires: {md(check.rule)}]]"
            )
        if any(check.verdict == "inconclusive" for check in reasons[:_MOST_SPELT_OUT]):
            st.caption(_ABOUT_UNDECIDED)
        if others := len(reasons[_MOST_SPELT_OUT:]):
            st.caption(f"The list of all the rules, below, has {counted(others, 'more finding')} like these.")


def _show_every_rule(gate: Gate) -> None:
    st.caption(_ABOUT_RULES)
    rules = gate_table(gate.checks)
    whole = pd.DataFrame(rules.rows, columns=rules.header)
    shown = whole.head(_MOST_LISTED).map(md)
    st.table(shown.assign(Verdict=shown["Verdict"].str.lower().map(_BADGES)), border="horizontal", hide_index=True)
    if len(whole) > _MOST_LISTED:
        st.caption(f"These are the first {_MOST_LISTED} of {len(whole):,}. The downloads hold them all.")
    downloads(lambda: whole, "gate")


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


def offer_report(run: Run, gate: Gate) -> ReportOptions:
    """Offer the executive report, and return what the reader has chosen for all the reports."""
    with st.container(horizontal=True, vertical_alignment="center"):
        place = st.container(width="content")
        with st.popover("Report options", type="tertiary"):
            mask = st.toggle("Mask the models' names in the reports")
            options = ReportOptions(mask, ask_accepted_loss() if len(run.spec.models) > 1 else None)
    with place:
        about = "The report to forward. It has the results, and the outcome below as it is when you download it."
        _report_button("Executive report", "html", run, gate, options, type="primary", help=about)
    return options


def show_evidence(run: Run, gate: Gate, options: ReportOptions) -> None:
    opened = store()
    with st.expander("More downloads, for engineers and auditors"):
        with st.container(horizontal=True):
            _report_button("Technical report", "markdown", run, gate, options)
            _report_button("Scorecard (JSON)", "json", run, gate, options)
            _download("Gate (JUnit)", lambda: gate_junit(gate_again(opened, gate)), f"{run.run_id}-gate.xml")
            _download("Gate (Markdown)", partial(_comment, opened, gate), f"{run.run_id}-gate.md")
        _offer_bundle(opened, run, gate)


def _download(label: str, content: Callable[[], str] | bytes, name: str, **look: Any) -> None:
    st.download_button(label, content, name, icon=":material/download:", on_click="ignore", **look)


def _report_button(label: str, form: str, run: Run, gate: Gate, options: ReportOptions, **look: Any) -> None:
    name = REPORT_FILES[form] if options.mask else f"{run.run_id}-{REPORT_FILES[form]}"
    _download(label, partial(_report, store(), run, gate, form, options), name, **look)


def _offer_bundle(opened: Store, run: Run, gate: Gate) -> None:
    st.caption(
        "The evidence bundle is one file with every task, answer and verdict. `capbench verify` checks it, "
        "and `capbench import` opens it in another workspace."
    )
    if not st.button("Make the evidence bundle", icon=":material/inventory_2:", disabled=run.status in ACTIVE):
        return
    content, digest = _bundle(opened, run, gate)
    _download("Evidence bundle", content, f"{run.run_id}-evidence.zip", type="primary")
    st.caption("Keep this digest apart from the bundle. `capbench verify --digest` then shows that it is the same one.")
    st.code(digest, None, wrap_lines=True)


def _comment(opened: Store, gate: Gate) -> str:
    return gate_comment(gate_again(opened, gate), gate_changes(opened, gate))


def _report(opened: Store, run: Run, gate: Gate, form: str, options: ReportOptions) -> str:
    card = current_scorecard(opened, run.run_id, gate, accepted_loss=options.accepted_loss)
    return render(masked(opened, card, run.run_id, gate.baseline) if options.mask else card, form)


def _bundle(opened: Store, run: Run, gate: Gate) -> tuple[bytes, str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "evidence.zip")
        digest = write_bundle(opened, run.run_id, path, gate)
        return path.read_bytes(), digest
