"""Is B really better than A? One sentence, then everything that could overturn it."""

from dataclasses import dataclass
from difflib import ndiff
from typing import Any

import pandas as pd
import streamlit as st

from bench_core.analysis.arrays import plain
from bench_core.analysis.columns import KEY
from bench_core.analysis.compare.sensitivity import config_diff, sensitivity
from bench_core.analysis.compare.sources import corpus_warnings
from bench_core.analysis.compare.verdict import Comparison, compare, flipped_tasks
from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.weak_spots.discovery import regressed_slices
from bench_core.analysis.weak_spots.slices import describe, slice_mask
from bench_core.analysis.wording import counted, listed, p_text
from bench_core.config.load import validated
from bench_core.schema import CAPABILITY_LABELS, DEFAULT_CHECK, shown_name
from bench_core.schema.run_spec import SystemSpec
from bench_core.store.tables import Run
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope, records, scope_of
from bench_core.ui.drilldown.answer import show_output, show_verdict_line
from bench_core.ui.filters import carried, choose_capability, choose_check, chosen_runs, runs_with_results, say_lapsed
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
        return next(each for each in self.run.spec.models if each.name == self.model)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings and versions that apply to this system, under names that are the same on both sides."""
        shared = {name: value for name, value in self.run.config.items() if name not in _NOT_SHARED}
        system = next(each for each in validated(self.run.config).systems if each.name == self.model)
        own = {"model": system.model.model_dump(), "prompt": system.prompt and system.prompt.model_dump()}
        versions = self.run.spec.model_dump(include={"prompts", "scorers", "packages"})
        tasks = {dataset.name: dataset.hash[:12] for dataset in self.run.spec.datasets}
        corpus = self.system.corpus and self.system.corpus.model_dump(include={"documents", "hash"})
        return shared | own | {"tasks": tasks, "corpus": corpus} | versions


def choose_sides() -> tuple[Side, Side]:
    runs = runs_with_results()
    systems = {f"{run.run_id}:{model.name}": (run, model) for run in runs for model in run.spec.models}
    if len(systems) < 2:
        st.info("There is one system so far. Run a second model, or the same one again, to compare them.")
        pages.link("launch", "Launch a run")
        st.stop()
    if not (url.get("a") and url.get("b")):
        # A side that the link leaves open gets the best system that is not taken. B chooses first.
        best_first = dict.fromkeys([*_best_first(chosen_runs(runs)), *systems])
        not_taken = (key for key in best_first if key not in (url.get("a"), url.get("b")))
        st.query_params.update({name: url.get(name) or next(not_taken) for name in ("b", "a")})

    def label(key: str) -> str:
        run, model = systems[key]
        return f"{shown_name(model.name, model.scripted)} ({run.run_id})"

    with st.grid(4, min_column_width=230):
        keys = [url.named(name.upper(), name, list(systems), format_func=label) for name in "ab"]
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


def _best_first(runs: list[Run]) -> list[str]:
    scope = scope_of(runs).where("capability", url.get("capability"))
    scope = scope.by_check(url.get("check") if url.get("check") in scope.check_names() else None)
    return [scope.systems[label] for label in scope.figure(leaderboard).overall["model_name"]]


def show_verdict(a: Side, b: Side) -> Comparison:
    found = a.scope.against(b.scope, compare, (a.label, b.label))
    box = {"better": st.success, "worse": st.error, "inconclusive": st.info}[found.verdict]
    box = st.warning if found.provisional else box
    more = (
        f" If the gap is real, about {counted(found.more_tasks, 'more task')} would show it."
        if found.more_tasks
        else ""
    )
    box(f"**{md(found.sentence.removesuffix(found.caveat or '').strip())}**{more} {md(found.caveat or '')}")
    for warning in [*found.warnings, *corpus_warnings(a.system, b.system)]:
        st.caption(f":material/warning: {md(warning)}")
    if not found.n:
        st.stop()
    if found.provisional and "audit" in str(found.caveat):
        pages.link(
            "review",
            "Settle it with an audit",
            run=list(dict.fromkeys([a.run.run_id, b.run.run_id])),
            system=[f"{side.run.run_id}:{side.model}" for side in (a, b)],
            **carried("capability", "check"),
        )
    differing = config_diff(a.settings, b.settings)["setting"]
    top_level_keys = [name.partition(".")[0].partition("[")[0] for name in differing]
    changed = list(dict.fromkeys(_PARTS.get(key, "settings") for key in top_level_keys))
    if changed:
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
    method = "By the blind audit." if found.p_value is None else f"By the {found.method}, {p_text(found.p_value)}."
    if len(parts) > 1:
        method += " Trust the overall line most: among several capabilities, one may stand out by chance."
    st.caption(method)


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
    conditions = list(zip(st.query_params.get_all("field"), st.query_params.get_all("is"), strict=False))
    if conditions:
        flips = flips[flips["task_hash"].isin(b.scope.rows["task_hash"][slice_mask(b.scope.rows, conditions)])]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(md(describe(conditions)), icon=":material/filter_alt:")
            pages.link("compare", "All flipped tasks", **carried("a", "b", "capability", "check"))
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
    """Return the download of the flipped tasks: a row for each, with both sides' verdicts and uncut outputs."""

    def texts(side: Side, hashes: str, passes_if: str) -> pd.DataFrame:
        rows = side.scope.rows.dropna(subset="passed").sort_values("passed", kind="stable")
        first, last = (
            rows.drop_duplicates("task_hash", keep=end).set_index("task_hash", drop=False) for end in ("first", "last")
        )
        shown = [
            (last if change == passes_if else first).loc[key]
            for key, change in zip(flips[hashes], flips["change"], strict=True)
        ]
        return with_everything(pd.DataFrame(shown, columns=rows.columns), side.scope.check)

    if flips.empty:
        return flips
    first, second = texts(a, "first_hash", "lost"), texts(b, "task_hash", "gained")
    own = ["Model", "Verdict", "Output", "Reason"]
    shared = second.drop(columns=[*own, "Score", "Flags", "Repeat", "Run"]).assign(
        Change=[f"B {each}" for each in flips["change"]]
    )
    return pd.concat([shared, first[own].add_prefix("A: "), second[own].add_prefix("B: ")], axis="columns")


def _attempt(rows: pd.DataFrame, task_hash: str, passed: bool) -> pd.DataFrame:
    """Return the repeat of this task that shows the flip: a pass if `passed`, and otherwise a failure."""
    own = rows[[*KEY, "stored_model", "passed"]][rows["task_hash"] == task_hash]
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
        systems = [f"{side.run.run_id}:{side.model}" for side in (a, b)]
        pages.link(
            "task",
            "Open the task",
            run=list(dict.fromkeys([a.run.run_id, b.run.run_id])),
            task=hashes[1],
            system=systems,
        )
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
    st.caption("Groups of tasks where B loses more than it does elsewhere, allowing for how many were searched.")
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
    if (clicked := table(shown, "regressed_slices", button="Tasks")) is not None:
        row = found.iloc[clicked]
    if row is not None:
        fields, labels = zip(*row["conditions"], strict=True)
        pages.go("compare", **carried("a", "b", "capability", "check") | {"field": list(fields), "is": list(labels)})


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
    figures_table(
        scenarios, "sensitivity", scenario="Choice", n="Tasks", first_rate="A", second_rate="B", **CHANGE_HEADINGS
    )


def show_settings(a: Side, b: Side) -> None:
    differences = config_diff(a.settings, b.settings)
    if differences.empty:
        st.info("The two were set up alike.")
    else:
        table(differences.set_axis(["Setting", "A", "B"], axis="columns"), "settings")
    for name, first, second in differences.itertuples(index=False):
        if name.endswith(("user", "system", "system_prompt")):
            st.caption(md(name))
            block("\n".join(line for line in ndiff(first.splitlines(), second.splitlines()) if line[0] != "?"), "diff")
