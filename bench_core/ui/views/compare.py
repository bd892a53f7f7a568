"""Is B really better than A? One sentence, then everything that could overturn it."""

from dataclasses import dataclass
from difflib import ndiff
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import plain
from bench_core.analysis.columns import ROW
from bench_core.analysis.compare.pairing import PAIRED
from bench_core.analysis.compare.sensitivity import config_diff, sensitivity
from bench_core.analysis.compare.sources import source_warnings
from bench_core.analysis.compare.verdict import COMPARED, Comparison, compare, flipped_tasks
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.reading import reads
from bench_core.analysis.weak_spots.discovery import regressed_slices, shared_tasks_in
from bench_core.analysis.weak_spots.slices import describe
from bench_core.analysis.wording import listed, p_text
from bench_core.config.load import validated
from bench_core.schema import CAPABILITY_LABELS, DEFAULT_CHECK, shown_name
from bench_core.schema.run_spec import SystemSpec
from bench_core.store.questions import same_questions
from bench_core.store.tables import Run
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope, records, scope_of, store
from bench_core.ui.drilldown.answer import show_output, show_verdict_line
from bench_core.ui.filters import (
    carried,
    choose_capability,
    choose_check,
    chosen_runs,
    chosen_slice,
    runs_with_results,
    say_lapsed,
    show_filters,
    to_slice,
)
from bench_core.ui.tables import CHANGE_HEADINGS, downloads, figures_table, table, with_everything
from bench_core.ui.text import block, md, percent, signed, words

_FLIPS_AT_A_TIME = 5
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

    with st.grid(4, min_column_width=230):
        keys = [url.named(name.upper(), name, list(systems), format_func=label) for name in "ab"]
        # Opening the page must not change the reader's runs, so sides that were filled in for her do not count.
        if keys != st.session_state.get("sides_filled_in"):
            _keep_runs_chosen([systems[key][0].run_id for key in keys])
        scopes = [scope_of([systems[key][0]]).where("stored_model", systems[key][1].name) for key in keys]
        capability = choose_capability([name for scope in scopes for name in scope.values("capability")])
        in_a, in_b = (scope.check_names() or [DEFAULT_CHECK] for scope in scopes)
        check = choose_check([name for name in in_a if name in in_b and {*in_a, *in_b} != {DEFAULT_CHECK}])
    say_lapsed(list({systems[key][0].run_id: systems[key][0] for key in keys}.values()))
    one_run = systems[keys[0]][0] is systems[keys[1]][0]
    a, b = (
        Side(
            run=systems[key][0],
            model=systems[key][1].name,
            label=label(key).rpartition(f" ({systems[key][0].run_id})")[0] if one_run else label(key),
            scope=scope.where("capability", capability).by_check(check),
        )
        for key, scope in zip(keys, scopes, strict=True)
    )
    return a, b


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


def _with_sides(figures: pd.DataFrame, a: Side, b: Side) -> pd.DataFrame:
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
        st.caption(f"What differs: {listed(changed, 8)}. Set-up has the details.")
    return found


def show_figures(a: Side, b: Side, found: Comparison) -> None:
    with st.container(horizontal=True):
        st.metric("A passes", percent(found.first_rate), border=True)
        st.metric("B passes", percent(found.second_rate), border=True)
        st.metric("B gained", f"{found.gained:,}", border=True, help="Tasks on which B did better than A.")
        st.metric("B lost", f"{found.lost:,}", border=True, help="Tasks on which B did worse than A.")
    parts = a.scope.against(b.scope, _by_capability)
    clicks = st.session_state.get("charts_clicked", 0)  # A new key drops the click, or Back would repeat it.
    if (row := charts.difference_chart(parts, "part", f"difference{clicks}", "B minus A, in points")) is not None:
        st.session_state["charts_clicked"] = clicks + 1
        url.put("capability", row["capability"] or url.get("capability"))
        st.rerun()
    method = "the blind audit" if found.p_value is None else f"the {found.method}, {p_text(found.p_value)}"
    caption = "Each line shows where the true gap is likely to lie."
    if len(parts) > 1:
        caption += " Trust the overall line most: among several capabilities, one may stand out by chance."
    about = (
        f"The lines are 95% intervals, which allow for luck and for the grader's mistakes. The verdict is by {method}."
    )
    st.caption(caption, help=about)


@reads(*COMPARED, *PAIRED)
def _by_capability(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    shared = [name for name in CAPABILITY_LABELS if all((side["capability"] == name).any() for side in (first, second))]
    parts = {"": (first, second)}
    if len(shared) > 1:
        parts |= {name: (first[first["capability"] == name], second[second["capability"] == name]) for name in shared}
    lines = [
        vars(compare(*sides, names=("A", "B"))) | {"capability": name, "part": words(name) or "All shared tasks"}
        for name, sides in parts.items()
    ]
    return pd.DataFrame(lines).astype(dict.fromkeys(["difference", "ci_low", "ci_high"], "float64"))


def show_flips(a: Side, b: Side) -> None:
    flips = a.scope.against(b.scope, flipped_tasks)
    if conditions := chosen_slice():
        show_filters([f"Only the tasks where {describe(conditions)}"])
        flips = flips[flips["task_hash"].isin(a.scope.against(b.scope, shared_tasks_in, conditions))]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        change = url.optional(
            "Show", "change", ["lost", "gained"], "Lost and gained", format_func="B {}".format, width=220
        )
        flips = flips[flips["change"] == change] if change else flips
        downloads(
            lambda: _flips_in_full(a, b, flips),
            "flipped_tasks",
            [a.model, b.model, *filter(None, [describe(conditions), change])],
        )
    if flips.empty:
        st.info("No task flipped.")
    listing = st.container()
    for flip in flips.iloc[url.page_of(len(flips), _FLIPS_AT_A_TIME)].itertuples():
        with listing.container(border=True):
            _show_flip(a, b, (str(flip.first_hash), str(flip.task_hash)), flip.change == "gained")


def _flips_in_full(a: Side, b: Side, flips: pd.DataFrame) -> pd.DataFrame:
    """Return the download of the flipped tasks: a row for each, with both sides' runs, verdicts and uncut outputs."""

    def texts(side: Side, hashes: str, passes_if: str) -> pd.DataFrame:
        rows = side.scope.rows().dropna(subset="passed").sort_values("passed", kind="stable")
        rows = rows[rows["task_hash"].isin(flips[hashes])]
        worst, best = (
            pd.Series(rows.index, rows["task_hash"].astype(str)).groupby(level=0).agg(end)[flips[hashes]]
            for end in ("first", "last")
        )
        return with_everything(rows.loc[np.where(flips["change"] == passes_if, best, worst)], side.scope.check)

    if flips.empty:
        return _with_sides(flips, a, b)
    first, second = texts(a, "first_hash", "lost"), texts(b, "task_hash", "gained")
    parts = ["Run", "Model", "Repeat", "Verdict", "Score", "Output", "tool_calls", "Reason", "Flags"]
    own = [name for name in parts if name in first or name in second]
    # The task is as B has it, with any column that only A's run has.
    shared = second.join(first.drop(columns=second.columns, errors="ignore")).drop(columns=own)
    shared.insert(0, "Change", [f"B {each}" for each in flips["change"]], allow_duplicates=True)
    sides = [side.reindex(columns=own).add_prefix(f"{letter}: ") for letter, side in (("A", first), ("B", second))]
    return pd.concat([shared, *sides], axis="columns")


@reads(*ROW)
def _attempt(rows: pd.DataFrame, task_hash: str, passed: bool) -> pd.DataFrame:
    """Return the repeat of this task that shows the flip: a pass if `passed`, and otherwise a failure."""
    own = rows[rows["task_hash"] == task_hash]
    return plain(own.sort_values("passed", ascending=not passed).head(1))


def _show_flip(a: Side, b: Side, hashes: tuple[str, str], gained: bool) -> None:
    attempts = [
        side.scope.figure(_attempt, task_hash, passed)
        for side, task_hash, passed in zip((a, b), hashes, (not gained, gained), strict=True)
    ]
    found = [records(rows)[0] for rows in attempts]
    task = found[0].task
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(":green-badge[B gained]" if gained else ":red-badge[B lost]")
        st.caption(md(f"{words(task.capability)} · {task.category}"), width="stretch")
        repeats = [str(record.result.repeat) for record in found]
        pair: dict[str, pages.Params] = {"system": [a.key, b.key], "repeats": repeats}
        pages.link("task", "Open the task", task=hashes[1], answer=b.key, repeat=repeats[1], **pair)
    block(task.input_text)
    if task.accepted:
        st.text(f"Expected: {' | '.join(task.accepted)[:300]}")
    for column, letter, side, record, rows in zip(st.columns(2), "AB", (a, b), found, attempts, strict=True):
        with column:
            show_verdict_line(f"{letter}: {side.label}", record, rows.iloc[0]["passed"], side.scope.check)
            show_output(record, check=side.scope.check)


def show_regressions(a: Side, b: Side) -> None:
    found = a.scope.against(b.scope, regressed_slices)
    if found.empty:
        st.info("No slice stands out: B does not lose more ground anywhere than it does overall.")
        return
    st.caption("On these groups of tasks, B loses more than it does elsewhere, and by more than chance would explain.")
    row = charts.difference_chart(found.assign(verdict="worse"), "slice", "regressed", "B minus A, in points")
    shown = pd.DataFrame(
        {
            "Slice": found["slice"],
            "Shared tasks": found["n"],
            "A": found["first_rate"].map(percent),
            "B": found["second_rate"].map(percent),
            "Change": found["difference"].map(signed),
            "Elsewhere": found["rest_difference"].map(signed),
            "Risk of a false find": found["q_value"].map("{:.2g}".format),
        }
    )
    if (
        clicked := table(shown, "regressed_slices", button="Tasks", download=lambda: _with_sides(shown, a, b))
    ) is not None:
        row = found.iloc[clicked]
    if row is not None:
        pages.go("compare", **to_slice(row["conditions"]))


def show_sensitivity(a: Side, b: Side) -> None:
    scenarios = a.scope.against(b.scope, sensitivity)
    if changed := list(scenarios["scenario"][~scenarios["same_verdict"]]):
        st.warning(
            md(f"The verdict changes under {len(changed)} of {len(scenarios) - 1} other choices: {'; '.join(changed)}.")
        )
    else:
        st.success(f"The verdict is the same under all {len(scenarios) - 1} other choices.")
    if charts.difference_chart(scenarios, "scenario", "sensitivity", "B minus A, in points") is not None:
        pages.go("threshold", run=list(dict.fromkeys([a.run.run_id, b.run.run_id])), **carried("capability", "check"))
    headings = {"scenario": "Choice", "n": "Tasks", "first_rate": "A", "second_rate": "B"} | CHANGE_HEADINGS
    figures_table(_with_sides(scenarios, a, b), "sensitivity", **headings)


def show_settings(a: Side, b: Side) -> None:
    differences = _differences(a, b)
    if differences.empty:
        st.info("The two were set up alike.")
    else:
        shown = differences.set_axis(["Setting", "A", "B"], axis="columns")
        table(shown, "settings", download=lambda: _with_sides(shown, a, b))
    for name, first, second in differences.itertuples(index=False):
        if name.endswith(("user", "system", "system_prompt")):
            st.caption(md(name))
            block("\n".join(line for line in ndiff(first.splitlines(), second.splitlines()) if line[0] != "?"), "diff")
