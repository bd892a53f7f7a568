"""The stored runs, and one of them in detail. A page only reads the store: the run has its own process."""

import json
from collections.abc import Callable, Mapping

import pandas as pd
import streamlit as st
import yaml

from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.summary import pass_rates, summary
from bench_core.analysis.wording import counted, listed, reuse_note
from bench_core.config.hosting import is_highest_cap, spending_cap
from bench_core.config.load import validated
from bench_core.config.presets import list_presets
from bench_core.config.run import RunConfig
from bench_core.query.frames import frame
from bench_core.reports.exports import result_rows, results_table, run_metadata
from bench_core.reports.report import REPORT_FILES, render
from bench_core.reports.scorecard import current_scorecard
from bench_core.reports.spreadsheet import to_csv
from bench_core.runs.execute.daily_budget import stopped_for_today
from bench_core.runs.lifecycle import RAISE_THE_CAP, kept_answers_note
from bench_core.runs.plan.connections import reconnections
from bench_core.runs.plan.defaults import operators_models
from bench_core.runs.plan.hosted import capped
from bench_core.store.jobs import active_jobs
from bench_core.store.preferences import documents
from bench_core.store.runs import (
    archived_runs,
    customer_note,
    fault_counts,
    get_run,
    latest_fault,
    list_runs,
    model_labels,
    planned_results,
    results_made,
    reused_judge_replies,
    stopped_early,
    turned_down_judge,
)
from bench_core.store.tables import ACTIVE, Job, Run
from bench_core.ui import access, actions, charts, jobs, pages, url
from bench_core.ui.data import scope_of, store
from bench_core.ui.filters import say_lapsed
from bench_core.ui.form_words import forms_words, in_the_forms_words
from bench_core.ui.tables import table
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.activity import show_launcher
from bench_core.ui.views.leaderboard import show_verdict
from bench_core.ui.views.model_form import differences

_STATUS_COLOURS = {"complete": "green", "running": "blue", "queued": "blue", "failed": "red"}
_FAULTS = {
    "truncated": "cut off at the token limit",
    "provider_error": "with an error from the model's provider",
    "judge_error": "that could not be graded",
    "not_graded": "with nothing to be graded against",
    "customer_fault": "spoilt by the simulated customer",
}


def show_runs(opens: str, limit: int | None = None) -> None:
    """List the newest runs, kept up to date while one of them is at work. A click `opens` that page on the run."""
    active = any(run.status in ACTIVE for run in list_runs(store()))
    st.fragment(_show_table, run_every=2 * jobs.POLL_S if active else None)(opens, limit)


def _show_table(opens: str, limit: int | None) -> None:
    runs, about = list_runs(store()), documents(store(), "run")
    archived, tags = archived_runs(store()), sorted({tag for own in about.values() for tag in own["tags"]})
    tag = None
    if limit is None and about:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            tag = url.optional("Tag", "tag", tags, "Any", width=220)
            archived = set() if st.toggle("Show the archived too") else archived
    runs = [
        run for run in runs if run.run_id not in archived and tag in (None, *about.get(run.run_id, {}).get("tags", []))
    ][:limit]
    shown = pd.DataFrame(
        {
            "Run": f"{run.run_id} (baseline)" if run.baseline else run.run_id,
            "Started (UTC)": run.created_at[:16].replace("T", " "),
            "Status": run.status,
            "Results": results_made(run),
            "Models": model_labels(run),
            "Tags": ", ".join(about.get(run.run_id, {}).get("tags", [])),
            "Notes": run.config.get("notes"),
        }
        for run in runs
    )
    shown = shown.drop(columns=[name for name in ("Tags", "Notes") if name in shown and not shown[name].any()])
    columns = {name: st.column_config.TextColumn(width=width) for name, width in {"Models": 190, "Notes": 290}.items()}
    clicked = table(shown, "runs", button="Open", columns=columns, wrap="Notes" in shown)
    if clicked is not None:
        pages.go(opens, run=[runs[clicked].run_id])


def show_progress(run: Run) -> None:
    st.fragment(_show_progress, run_every=jobs.POLL_S if run.status in ACTIVE else None)(
        run.run_id, run.status in ACTIVE
    )


def config_text(config: RunConfig) -> str:
    settings = config.model_dump(mode="json", exclude_defaults=True)
    settings.setdefault("judge_model", None)  # Left out, it would mean the default judge.
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


def show_run(run: Run) -> None:
    show_progress(run)
    if notes := run.config.get("notes"):
        st.caption(md(notes))
    show_launcher(run)
    show_warnings(run)
    jobs.show_jobs("runs", [run.run_id])
    if run.done and run.status not in ACTIVE:
        say_lapsed([run])
        _show_results(run)
    with st.container(horizontal=True):
        if run.done:
            pages.link("leaderboard", run=[run.run_id])
            pages.link("slices", "What the failures have in common", run=[run.run_id], view="themes")
            pages.link("rows", run=[run.run_id])
            pages.link("release", "May it ship?", run=[run.run_id])
        pages.link("launch", "Run again", again=run.run_id)
    _show_downloads(run)
    if access.may("operator"):
        _describe(run)
    if (details := st.expander("Config, datasets and versions", on_change="rerun")).open:
        details.json(run_metadata(run), expanded=2)


def show_warnings(run: Run) -> None:
    if run.spec.warnings:
        with st.expander(f"This run has {counted(len(run.spec.warnings), 'warning')}", icon=":material/warning:"):
            for warning in run.spec.warnings:
                st.warning(md(forms_words(warning)))


def _show_results(run: Run) -> None:
    """Show what the Leaderboard says of this run alone. A model that it does not rank has no rate here either."""
    if url.get("run") != run.run_id:
        url.put("run", run.run_id)  # So that the verdict's links lead to this run.
    scope = scope_of([run])
    rates = scope.figure(pass_rates, ["model_name"])
    if reused := int(rates["reused"].sum()):
        st.info(f"{reuse_note(reused, int(rates['total'].sum()))} They say nothing new about the system.")
    board = scope.figure(leaderboard)
    show_verdict(scope, board)
    ranked = board.overall[board.overall["unranked"].isna()]
    if len(ranked) and (row := charts.rate_chart(ranked, "model_name", "run", scope.colours)) is not None:
        pages.go("rows", run=[run.run_id], model=row["model_name"], ranked="overall")


def _describe(run: Run) -> None:
    about = documents(store(), "run").get(run.run_id, {})
    with st.expander("Notes, tags and archive"), st.form(f"about.{run.run_id}", border=False):
        notes = st.text_area("Notes", run.config.get("notes") or "", height=68)
        tags = st.text_input("Tags", ", ".join(about.get("tags", [])), placeholder="With commas between them")
        archived = st.checkbox("Archived: kept, and left out of lists and trends", about.get("archived", False))
        if st.form_submit_button("Save"):
            actions.describe_run(run.run_id, notes, list(filter(None, map(str.strip, tags.split(",")))), archived)
            st.rerun()


def _show_progress(run_id: str, was_active: bool) -> None:
    run = get_run(store(), run_id)
    active = run.status in ACTIVE
    if was_active and not active:
        st.rerun()
    job = next(iter(active_jobs(store(), run_id)), None) if active else None
    made = f"{run.done:,} of {planned_results(run):,} results"
    facts = [made, *([f"${run.spent:.4f} spent"] if run.spent else [])]
    with st.container(horizontal=True, vertical_alignment="center"):
        state = "cancelling" if job and job.cancel_requested else run.status
        st.markdown(
            f":{_STATUS_COLOURS.get(run.status, 'orange')}-badge[{state}] {md(' · '.join(facts))}", width="stretch"
        )
        _show_controls(run, job)
    if faults := fault_counts(store(), run_id):
        st.markdown(md(unscored_note(faults)))
    if not active and run.status != "complete" and access.may("operator"):
        _offer_corrections(run)
    if not active and run.status != "complete" and (note := kept_answers_note(store(), run)):
        st.caption(md(note))
    if not active and (note := reused_judge_replies(run)):
        st.caption(md(note))
    if not active and (note := customer_note(run)):
        st.info(md(note))
    if note := turned_down_judge(run):
        st.warning(md(note))
    if active:
        st.progress(min(1.0, run.done / max(1, run.total)))
        if job:
            jobs.show_trouble(job)
        st.caption("The run has its own process. You can close this tab.")
    elif run.message:
        cause = run.status == "incomplete" and latest_fault(store(), run_id)
        may_raise_the_cap = access.may("operator") and not is_highest_cap(run.config["max_cost"])
        message = run.message if may_raise_the_cap else run.message.removesuffix(RAISE_THE_CAP)
        (st.error if run.status == "failed" else st.warning)(
            md(forms_words(message) + (f" The latest: {cause}" if cause else ""))
        )


def unscored_note(faults: Mapping[str, int]) -> str:
    """Say how many results have no verdict, and why, from a run's `fault_counts`."""
    total = sum(faults.values())
    causes = listed([f"{faults[kind]:,} {cause}" for kind, cause in _FAULTS.items() if kind in faults], len(_FAULTS))
    note = (
        f"{counted(total, 'result')} {'is' if total == 1 else 'are'} unscored, so neither passed nor failed: {causes}."
    )
    if "truncated" in faults:
        note += " A run with a higher token limit gives the answers room to finish."
    return note


def _show_controls(run: Run, job: Job | None) -> None:
    if not access.may("operator"):
        return
    with errors_as_messages(), in_the_forms_words():
        if run.status in ACTIVE:
            if job:
                jobs.cancel_button(job)
        elif run.status == "complete" and run.kind == "run" and stopped_early(run):
            if st.button("Make the remaining calls", icon=":material/play_arrow:"):
                actions.resume(run.run_id)
                st.rerun()
        elif run.status != "complete":
            cap = run.config["max_cost"]
            if run.status == "stopped" and not stopped_for_today(run):
                if is_highest_cap(cap):
                    return
                cap = st.number_input("New cap ($)", 0.0, spending_cap(), capped(2 * cap), width=150)
            if st.button("Resume", type="primary", icon=":material/play_arrow:"):
                actions.resume(run.run_id, cap)
                st.rerun()


def _offer_corrections(run: Run) -> None:
    """Offer to resume with today's endpoints, if a model of the run has been saved with another since."""
    changes = reconnections(run, operators_models(store(), list_presets()[0]))
    if not changes:
        return
    with st.container(border=True):
        for then, now in changes:
            st.markdown(md(f"'{then['name']}' has been changed since this run began. {differences(then, now)}"))
        if st.button("Resume with the corrected settings", icon=":material/play_arrow:"):
            with errors_as_messages(), in_the_forms_words():
                actions.correct_connections(run.run_id)
                actions.resume(run.run_id)
                st.rerun()


def _offer_report(run: Run) -> None:
    opened = store()
    accepted_loss = url.number("loss", 0, 0, 99) / 100 if url.get("loss") else None
    st.download_button(
        "Executive report",
        lambda: render(current_scorecard(opened, run.run_id, accepted_loss=accepted_loss), "html"),
        f"{run.run_id}-{REPORT_FILES['html']}",
        icon=":material/download:",
        on_click="ignore",
        type="primary",
    )


def _show_downloads(run: Run) -> None:
    opened = store()
    files: dict[str, Callable[[], str | bytes]] = {
        "results.csv": lambda: to_csv(results_table(opened, run)).encode("utf-8-sig"),
        "results.json": lambda: json.dumps(list(result_rows(opened, run)), ensure_ascii=False),
        "summary.csv": lambda: to_csv(summary(frame(opened, [run.run_id]))).encode("utf-8-sig"),
        "metadata.json": lambda: json.dumps(run_metadata(run), indent=2, ensure_ascii=False),
        "config.yaml": lambda: config_text(validated(run.config)),
    }
    with st.container(horizontal=True):
        if run.done:
            _offer_report(run)
        for name, make in list(files.items())[0 if run.done else -1 :]:
            st.download_button(name, make, f"{run.run_id}-{name}", icon=":material/download:", on_click="ignore")
