"""Is B really better than A? One sentence, then everything that could overturn it."""

from dataclasses import dataclass
from difflib import ndiff
from itertools import chain
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import keep
from bench_core.analysis.compare.pairing import PAIRED
from bench_core.analysis.compare.sensitivity import config_diff, sensitivity
from bench_core.analysis.compare.sources import source_warnings
from bench_core.analysis.compare.verdict import COMPARED, Comparison, compare
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.reading import reads
from bench_core.analysis.weak_spots.discovery import regressed_slices
from bench_core.analysis.wording import counted, listed, p_text
from bench_core.config.load import validated
from bench_core.schema import CAPABILITY_LABELS, DEFAULT_CHECK, shown_name
from bench_core.schema.run_spec import SystemSpec
from bench_core.store.questions import same_questions
from bench_core.store.tables import Run
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope, scope_of, store
from bench_core.ui.filters import (
    carried,
    choose_capability,
    choose_check,
    chosen_runs,
    runs_with_results,
    say_lapsed,
    to_slice,
)
from bench_core.ui.tables import table
from bench_core.ui.text import block, md, percent, signed, words
from bench_core.ui.views.changes import COLOUR_KEY, change_columns

_NEWEST_OFFERED = 500
_ABOUT_OLDER_SYSTEMS = (
    f"The list has the newest {_NEWEST_OFFERED} models, and those of the runs that you have chosen. To compare an "
    "older one, choose its run on the Leaderboard first."
)
_PARTS = {
    "model": "the model",
    "prompt": "the prompt",
    "prompts": "the prompt",
    "checks": "the checks",
    "scorers": "the grader",
    "packages": "versions",
    "tasks": "the tasks",
    "dataset": "the tasks",
    "corpus": "the documents",
    "model.corpus": "the documents",
    "model.chunk_words": "the chunk size",
    "model.top_k": "the number of passages",
    "model.retriever": "the retriever",
}
_NOT_SHARED = ("models", "prompts", "run_id", "notes")
_SLICE_HEADINGS = {
    "A": "A passes",
    "B": "B passes",
    "Change": "Change, in points",
    "Elsewhere": "Change on other tasks",
    "Risk of a false find": "Risk that this is luck",
}
_SHARED = "Only the tasks that both were scored on count here, so the Leaderboard's pass rate may differ a little."
_STILL = {
    "better": "B is still better than A",
    "worse": "B is still worse than A",
    "inconclusive": "There is still no clear winner",
}


@dataclass(frozen=True)
class Side:
    """One of the two systems that are compared, A or B, with its results."""

    run: Run
    model: str
    label: str
    scope: Scope

    @property
    def system(self) -> SystemSpec:
        return self.run.spec.system(self.model)

    @property
    def name(self) -> str:
        """The model's name as it is shown, without its run."""
        return shown_name(self.model, self.system.scripted)

    @property
    def key(self) -> str:
        return f"{self.run.run_id}:{self.model}"

    @property
    def settings(self) -> dict[str, Any]:
        """The settings and versions that apply to this system, under names that are the same on both sides."""
        shared = {name: value for name, value in self.run.config.items() if name not in _NOT_SHARED}
        system = next(each for each in validated(self.run.config).systems if each.name == self.model)
        own = {"model": system.model.model_dump(), "prompt": system.prompt and system.prompt.model_dump()}
        versions = self.run.spec.model_dump(include={"prompts", "scorers", "packages"})
        tasks = {dataset.name: dataset.hash[:12] for dataset in self.run.spec.datasets}
        searched = self.system.corpus
        corpus = searched and searched.model_dump(include={"documents", "hash"})
        return shared | own | {"tasks": tasks, "corpus": corpus} | versions


def choose_sides() -> tuple[Side, Side]:
    runs = runs_with_results()
    systems = {f"{run.run_id}:{model.name}": (run, model) for run in runs for model in run.spec.models}
    if len(systems) < 2:
        st.info("There is one system so far. A comparison needs a second model, or a second run of this one.")
        pages.link("launch", "Launch a run")
        st.stop()
    if not (url.get("a") and url.get("b")):
        _fill_in_sides(runs, systems)
        st.session_state["sides_filled_in"] = [url.get("a"), url.get("b")]

    def label(key: str) -> str:
        run, model = systems[key]
        return f"{shown_name(model.name, model.scripted)} ({run.run_id})"

    with st.grid(2, min_column_width=300):
        offered = _offered(systems)
        about = _ABOUT_OLDER_SYSTEMS if len(offered) < len(systems) else None
        keys = [url.named(name.upper(), name, offered, format_func=label, help=about) for name in "ab"]
        # Opening the page must not change the reader's runs, so sides that were filled in for her do not count.
        if keys != st.session_state.get("sides_filled_in"):
            _keep_runs_chosen([systems[key][0].run_id for key in keys])
    scopes = [scope_of([systems[key][0]]).where("stored_model", systems[key][1].name) for key in keys]
    with st.container(horizontal=True):
        capability = choose_capability([name for scope in scopes for name in scope.values("capability")])
        in_a, in_b = (scope.check_names() or [DEFAULT_CHECK] for scope in scopes)
        check = choose_check([name for name in in_a if name in in_b and {*in_a, *in_b} != {DEFAULT_CHECK}])
    say_lapsed(list({systems[key][0].run_id: systems[key][0] for key in keys}.values()))
    (first_run, first_model), (second_run, second_model) = (systems[key] for key in keys)

    def short_label(key: str) -> str:
        """Leave out the part of the name that the two sides share."""
        run, model = systems[key]
        if first_run is second_run:
            return shown_name(model.name, model.scripted)
        return shown_name(run.run_id, model.scripted) if first_model.name == second_model.name else label(key)

    a, b = (
        Side(
            run=systems[key][0],
            model=systems[key][1].name,
            label=short_label(key),
            scope=scope.where("capability", capability).by_check(check),
        )
        for key, scope in zip(keys, scopes, strict=True)
    )
    return a, b


def _offered(systems: dict[str, tuple[Run, SystemSpec]]) -> list[str]:
    """Return the newest systems, and those of the runs that the address names. Thousands would slow every click."""
    named = {name.partition(":")[0] for key in ("run", "a", "b") for name in st.query_params.get_all(key)}
    return [
        key for place, (key, (run, _)) in enumerate(systems.items()) if place < _NEWEST_OFFERED or run.run_id in named
    ]


def _fill_in_sides(runs: list[Run], systems: dict[str, tuple[Run, SystemSpec]]) -> None:
    """Give each side that the link leaves open the likeliest system that is not taken. B chooses first.

    The systems of the chosen runs come first, then those that were asked the same questions, and then any other.
    """
    chosen = chosen_runs(runs)
    if not url.get("run") and not (url.get("a") or url.get("b")):
        url.put("run", [run.run_id for run in chosen])
    best_first = _best_first(chosen)
    for name, other in (("b", "a"), ("a", "b")):
        if not url.get(name):
            rival = systems[url.get(other) or ""][0] if url.get(other) in systems else chosen[0]
            alike = (key for key, (run, _) in systems.items() if same_questions(store(), rival, run))
            url.put(name, next(key for key in chain(best_first, alike, systems) if key != url.get(other)))


def _best_first(runs: list[Run]) -> list[str]:
    """Return these runs' systems in the order of their ranks, but first of all any that the reader has filtered by."""
    scope = scope_of(runs).where("capability", url.get("capability"))
    scope = scope.by_check(url.get("check") if url.get("check") in scope.check_names() else None)
    ranked = sorted(scope.figure(leaderboard).overall["model_name"], key=lambda label: label != url.get("model"))
    return [scope.systems[label] for label in ranked]


def _keep_runs_chosen(run_ids: list[str]) -> None:
    """Make the two sides' runs the chosen ones, unless they are among them, so that other pages show them too."""
    if not set(run_ids) <= set(st.query_params.get_all("run")):
        url.put("run", list(dict.fromkeys(reversed(run_ids))))
        st.rerun()  # The menu's links were drawn with the earlier runs.


def _differences(a: Side, b: Side) -> pd.DataFrame:
    """Return the settings that differ. Tasks that differ only in their ids, labels or order are the same tasks."""
    first, second = a.settings, b.settings
    if same_questions(store(), a.run, b.run):
        for name in ("tasks", "dataset"):
            first[name] = second[name] = None
    return config_diff(first, second)


def _parts_that_differ(settings: list[str]) -> list[str]:
    """Say what these settings are part of. A system's name is only a label, so it counts if nothing else differs."""
    telling = [name for name in settings if name != "model.name"] or settings
    parts = (_PARTS.get(name) or _PARTS.get(name.partition(".")[0].partition("[")[0], "settings") for name in telling)
    return list(dict.fromkeys(parts))


def with_sides(figures: pd.DataFrame, a: Side, b: Side) -> pd.DataFrame:
    """Add the run and the model of each side to a table that is to be downloaded."""
    for letter, side in zip("AB", (a, b), strict=True):
        figures = figures.assign(**{f"{letter}: Run": side.run.run_id, f"{letter}: Model": side.name})
    return figures


def show_verdict(a: Side, b: Side) -> Comparison:
    found = a.scope.against(b.scope, compare, (a.label, b.label))
    box = {"better": st.success, "worse": st.error, "inconclusive": st.info}[found.verdict]
    box = st.warning if found.provisional else box
    details = " ".join([*found.evidence, *found.expenses, *filter(None, [found.caveat])])
    box(f"**{md(found.headline)}**\n\n{md(details)}")
    for warning in [*found.warnings, *source_warnings((a.run.spec, a.model), (b.run.spec, b.model))]:
        st.caption(f":material/warning: {md(warning)}")
    if not found.n:
        st.stop()
    if found.provisional and "audit" in str(found.caveat):
        pages.link(
            "review",
            "Settle it with an audit",
            run=list(dict.fromkeys([a.run.run_id, b.run.run_id])),
            system=[a.key, b.key],
            **carried("capability", "check"),
        )
    if changed := _parts_that_differ(list(_differences(a, b)["setting"])):
        if a.model == b.model:
            changed = ["the model's version or settings" if part == "the model" else part for part in changed]
        st.caption(f"What differs: {listed(changed, 8)}. The Set-up tab has the details.")
    return found


def show_figures(a: Side, b: Side, found: Comparison) -> None:
    with st.container(horizontal=True):
        shared = f"of {counted(found.n, 'shared task')}"
        st.metric(f"A passes, {shared}", percent(found.first_rate), border=True)
        st.metric(f"B passes, {shared}", percent(found.second_rate), border=True)
        st.metric("B does better on", counted(found.gained, "task"), border=True)
        st.metric("B does worse on", counted(found.lost, "task"), border=True)
    st.caption(_SHARED)
    lines = [_line(found, ""), *a.scope.against(b.scope, _by_capability)]
    parts = pd.DataFrame(lines).astype(dict.fromkeys(["difference", "ci_low", "ci_high"], "float64"))
    clicks = st.session_state.get("charts_clicked", 0)  # A new key drops the click, or Back would repeat it.
    if (row := charts.difference_chart(parts, "part", f"difference{clicks}", "B minus A, in points")) is not None:
        st.session_state["charts_clicked"] = clicks + 1
        url.put("capability", row["capability"] or url.get("capability"))
        st.rerun()
    method = "the blind audit" if found.p_value is None else f"the {found.method}, {p_text(found.p_value)}"
    caption = f"Each line shows where the true gap is likely to lie. {COLOUR_KEY}"
    if len(parts) > 1:
        caption += " Trust the overall line most: among several capabilities, one may stand out by chance."
    about = (
        f"The lines are 95% intervals, which allow for luck and for the grader's mistakes. The verdict is by {method}."
    )
    st.caption(caption, help=about)


@reads(*COMPARED, *PAIRED)
def _by_capability(first: pd.DataFrame, second: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a line of the chart for each capability that both sides have, if they share more than one."""
    shared = [name for name in CAPABILITY_LABELS if all((side["capability"] == name).any() for side in (first, second))]
    if len(shared) < 2:
        return []
    lines = []
    for name in shared:
        one, two = (keep(side, (side["capability"] == name).to_numpy()) for side in (first, second))
        lines.append(_line(compare(one, two, names=("A", "B")), name))
    return lines


def _line(found: Comparison, capability: str) -> dict[str, Any]:
    return vars(found) | {"capability": capability, "part": words(capability) or "All shared tasks"}


def show_regressions(a: Side, b: Side) -> None:
    found = a.scope.against(b.scope, regressed_slices)
    if found.empty:
        st.info("No slice stands out: B does not lose more ground anywhere than it does overall.")
        return
    worst = found.iloc[(found["difference"] * found["n"]).argmin()]
    headline = (
        f"B loses most where {worst['slice']}: it passes {percent(worst['second_rate'])} of those "
        f"{counted(worst['n'], 'task')}, and A passes {percent(worst['first_rate'])}."
    )
    st.markdown(
        f"**{md(headline)}** On the other tasks, the change is {signed(worst['rest_difference'])} points. "
        "Press Tasks to read the answers that changed.",
        help="A group of tasks is listed if B loses more there than elsewhere, and by more than chance would explain.",
    )
    row = charts.difference_chart(found.assign(verdict="worse"), "slice", "regressed", "B minus A, in points")
    figures = pd.DataFrame(
        {
            "Slice": found["slice"],
            "Shared tasks": found["n"],
            "A": found["first_rate"].map(percent),
            "B": found["second_rate"].map(percent),
            "Change": found["difference"].map(signed),
            "Elsewhere": found["rest_difference"].map(signed),
            "Risk of a false find": found["q_value"],
        }
    )
    risks = ["under 0.1%" if risk < 0.001 else percent(risk) for risk in found["q_value"]]
    shown = figures.assign(**{"Risk of a false find": risks}).rename(columns=_SLICE_HEADINGS)
    clicked = table(shown, "regressed_slices", button="Tasks", download=lambda: with_sides(figures, a, b))
    if clicked is not None:
        row = found.iloc[clicked]
    if row is not None:
        pages.go("compare", **to_slice(row["conditions"]))


def show_sensitivity(a: Side, b: Side) -> None:
    scenarios = a.scope.against(b.scope, sensitivity)
    others = f"{counted(len(scenarios) - 1, 'other way')} of grading the same answers"
    if changed := list(scenarios["scenario"][~scenarios["same_verdict"]]):
        when = "; ".join(name[0].lower() + name[1:] for name in changed)
        st.warning(
            f"**The verdict changes under {len(changed)} of {others}:** {md(when)}. "
            "Read some of the answers before you rely on it."
        )
    else:
        st.markdown(f"**{_STILL[scenarios['verdict'].iloc[0]]} under all {others}.**")
    if charts.difference_chart(scenarios, "scenario", "sensitivity", "B minus A, in points") is not None:
        pages.go("threshold", run=list(dict.fromkeys([a.run.run_id, b.run.run_id])), **carried("capability", "check"))
    st.caption(f"{COLOUR_KEY} The threshold is the score that an answer needs to pass.")
    shown = change_columns(scenarios, first_rate="A passes", second_rate="B passes")
    shown.insert(0, "Grading", scenarios["scenario"])
    table(shown, "sensitivity", download=lambda: with_sides(scenarios, a, b))


def show_settings(a: Side, b: Side) -> None:
    differences = _differences(a, b)
    if differences.empty:
        st.info("The two were set up alike.")
    else:
        st.markdown(f"**A and B differ in {counted(len(differences), 'setting')}.**")
        shown = differences.set_axis(["Setting", "A", "B"], axis="columns")
        table(shown, "settings", download=lambda: with_sides(shown, a, b))
    for name, first, second in differences.itertuples(index=False):
        if name.endswith(("user", "system", "system_prompt")):
            st.caption(md(name))
            block("\n".join(line for line in ndiff(first.splitlines(), second.splitlines()) if line[0] != "?"), "diff")
