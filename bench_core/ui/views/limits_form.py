"""The Launch form's last part: the run's name, sample and limits, and every setting that has no field of its own."""

from contextlib import suppress

import streamlit as st

from bench_core.config.hosting import is_hosted, spending_cap
from bench_core.config.run import MAX_CONCURRENCY, MAX_REPEATS, STOP_SETTINGS
from bench_core.errors import InputError
from bench_core.runs.plan.defaults import Offered
from bench_core.runs.plan.hosted import FREE_SETTINGS
from bench_core.tasks import SAMPLE_PRESETS
from bench_core.ui.form_fields import Fields, bound
from bench_core.ui.form_words import title_of


def edit_limits(fields: Fields, offered: Offered) -> None:
    sizes = ", ".join(f"{size:,} ({name})" for name, size in SAMPLE_PRESETS.items() if size)
    automatic_name = "From the tasks and the models"
    with suppress(InputError):
        automatic_name = fields.draft.automatic_name(offered)
    with st.grid(3, min_column_width=200):
        fields.text("run_id", read=str.strip, placeholder=automatic_name)
        fields.number(
            "sample_size",
            1,
            placeholder="Every task",
            help=f"Usual sizes: {sizes}. A larger sample holds a smaller one.",
        )
        fields.number("repeats", 1, MAX_REPEATS)
        fields.number(
            "max_cost",
            0.0,
            spending_cap(),
            label=f"{title_of('max_cost')} ($)",
            step=1.0,
            placeholder=f"The server's: {spending_cap():g}" if is_hosted() else "None",
        )
        fields.number("concurrency", 1, MAX_CONCURRENCY)
        fields.number(
            "default_pass_threshold",
            0.0,
            1.0,
            step=0.05,
            placeholder="The grader's own",
            help="Scores are the grader's confidence, so its own 0.5 agrees best with people.",
        )
        fields.several("robustness", ["distractor", "reworded", "shuffled"], placeholder="None")
        fields.toggle("reuse")
        _edit_stopping(fields)
    fields.text("notes", is_long=True, height=68, placeholder="What this run is for")


def _edit_stopping(fields: Fields) -> None:
    def switch(is_on: bool) -> None:
        if is_on:
            fields.put("stop_when", "decided")
            return
        for name in STOP_SETTINGS:
            fields.put(name, None)

    fields.shown_elsewhere(*(["stop_when"] if fields.get("stop_when") else STOP_SETTINGS))
    bound(
        fields.draft,
        "run.stop_when",
        st.toggle,
        switch,
        label=title_of("stop_when"),
        value=bool(fields.get("stop_when")),
        help="Tasks go out in a random order, and the run ends once the best system is known, or its gate is decided.",
    )
    if fields.get("stop_when"):
        fields.number(
            "stop_margin",
            0.01,
            99.0,
            scale=100,
            label=f"{title_of('stop_margin')} (points)",
            step=1.0,
            placeholder="None",
            help="Also stop once the leading systems are shown to be this close.",
        )


def edit_other_settings(fields: Fields) -> None:
    st.caption("Any other setting that a preset or an earlier run brings is listed here.")
    fields.others("a setting", FREE_SETTINGS if is_hosted() else None)
