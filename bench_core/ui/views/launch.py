"""The form that builds a run config. Whatever it builds, the command line can run too."""

from collections.abc import Callable
from typing import Any

import streamlit as st
import yaml

from bench_core.config.hosting import is_hosted, spending_cap
from bench_core.config.load import parse_config, validated
from bench_core.config.presets import Preset, list_presets
from bench_core.config.run import MAX_CONCURRENCY, MAX_REPEATS, RunConfig
from bench_core.errors import InputError
from bench_core.runner.defaults import operators_models
from bench_core.runner.hosted import capped, confine, dataset_names
from bench_core.runner.preflight import Preflight
from bench_core.tasks import SAMPLE_PRESETS, list_datasets
from bench_core.ui import access, actions, pages, url
from bench_core.ui.data import store
from bench_core.ui.text import block, errors_as_messages, md
from bench_core.ui.views.model_form import Saved, choose_judge, choose_models

# These are taken as they are typed: were `${NAME}` expanded in them, a visitor could read the server's variables.
_TYPED = ("run_id", "cases")


def show_form() -> None:
    if not access.allows("operator"):
        return
    presets, problems = list_presets()
    for problem in problems:
        st.warning(md(problem))
    name = url.optional("Start from a preset", "preset", list(presets), "None: fill in the form", width=420)
    preset = presets[name] if name else None
    written = preset.settings if preset else {}
    if written.get("notes"):
        st.caption(md(written["notes"]))
    # Widgets are keyed by the preset, so that choosing one fills them in afresh.
    with st.card("Tasks", icon=":material/checklist:", height="content"):
        settings = _tasks(written, name)
    with st.card("Models", icon=":material/neurology:", height="content"):
        saved = operators_models(store(), presets)
        models, judge = choose_models(saved, preset, name), choose_judge(saved, preset or _settings(saved), name)
    with st.card("Scoring and limits", icon=":material/tune:", height="content"):
        settings |= _scoring(written, name)

    def build() -> RunConfig:
        if not settings["dataset"] or not models:
            raise InputError("Choose at least one dataset and one model.")
        chosen = {"models": [model() for model in models], "judge_model": judge and judge()}
        base = preset.path.parent if preset else None
        config = parse_config(written | settings | chosen | dict.fromkeys(_TYPED), base=base, source="The form")
        return confine(store(), validated(config.model_dump() | {name: settings[name] for name in _TYPED}))

    _buttons(build)


def _settings(saved: Saved) -> Preset:
    """The workspace's defaults, which come first."""
    return next(iter(saved.values()))[0]


def _listed(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else [str(value)] if value else []


def _tasks(written: dict[str, Any], key: str | None) -> dict[str, Any]:
    linked = st.query_params.get_all("dataset")
    if is_hosted():
        linked = [name for name in linked if name in dataset_names(store())]
    default = linked or _listed(written.get("dataset"))
    known = [entry.key for entry in list_datasets(store().workspace) if entry.key != "custom"]
    datasets = st.multiselect(
        "Datasets",
        list(dict.fromkeys([*default, *known])),
        default,
        key=f"datasets.{key}",
        accept_new_options=not is_hosted(),
        select_all=False,
        placeholder="Choose a dataset" if is_hosted() else "Choose a dataset, or type the path of a file",
    )
    sizes = ", ".join(f"{size:,} ({name})" for name, size in SAMPLE_PRESETS.items() if size)
    with st.container(horizontal=True):
        size = st.number_input(
            "Sample size",
            min_value=1,
            value=_preset_value(written, "sample_size", None),
            key=f"size.{key}",
            placeholder="Every task",
            help=f"Usual sizes: {sizes}. A larger sample holds a smaller one, and reuses its calls.",
        )
        repeats = st.number_input("Repeats", 1, MAX_REPEATS, _preset_value(written, "repeats", 1), key=f"repeats.{key}")
        cases = st.text_input(
            "Governed cases",
            ", ".join(_preset_value(written, "cases", [])),
            key=f"cases.{key}",
            placeholder="All; or ids, scenarios",
        )
    return {"dataset": datasets, "sample_size": size, "repeats": repeats, "cases": [cases] if cases.strip() else []}


def _preset_value(written: dict[str, Any], name: str, default: Any) -> Any:
    """A preset's value, which may be written as a variable."""
    return getattr(parse_config({name: written[name]}), name) if written.get(name) is not None else default


def _scoring(written: dict[str, Any], key: str | None) -> dict[str, Any]:
    with st.container(horizontal=True):
        threshold = st.number_input(
            "Pass threshold",
            0.0,
            1.0,
            _preset_value(written, "default_pass_threshold", None),
            0.05,
            key=f"threshold.{key}",
            placeholder="The grader's own",
            help="Scores are the grader's confidence, so its own 0.5 agrees best with people.",
        )
        concurrency = st.number_input(
            "Calls at once", 1, MAX_CONCURRENCY, _preset_value(written, "concurrency", 8), key=f"at_once.{key}"
        )
        cap = st.number_input(
            "Spending cap ($)",
            0.0,
            spending_cap(),
            capped(_preset_value(written, "max_cost", None)),
            1.0,
            key=f"cap.{key}",
            placeholder="The server's" if is_hosted() else "None",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run_id = st.text_input(
            "Run name", _preset_value(written, "run_id", None) or "", key=f"name.{key}", placeholder="From the date"
        )
        variants = st.multiselect(
            "Robustness variants",
            ["distractor", "reworded", "shuffled"],
            _preset_value(written, "robustness", []),
            key=f"variants.{key}",
            placeholder="None",
        )
        reuse = st.toggle("Reuse identical calls", _preset_value(written, "reuse", True), key=f"reuse.{key}")
    return {
        "default_pass_threshold": threshold,
        "concurrency": concurrency,
        "max_cost": cap,
        "run_id": run_id.strip(),
        "robustness": variants,
        "reuse": reuse,
    }


def _buttons(build: Callable[[], RunConfig]) -> None:
    with st.container(horizontal=True):
        start = st.button("Start the run", type="primary", icon=":material/play_arrow:")
        check = st.button("Pre-flight check", icon=":material/fact_check:", help="Makes one real call to each model.")
        show = st.button("Show as a config", type="tertiary", icon=":material/code:")
    with errors_as_messages():
        if start:
            with st.spinner("Reading the tasks…"):
                run = actions.launch(build())
            pages.go("runs", run=[run.run_id])
        if check:
            with st.spinner("Trying each model, and the grader…"):
                _show_preflight(actions.check(build()))
        if show:
            text = yaml.safe_dump(build().model_dump(mode="json", exclude_defaults=True), sort_keys=False)
            st.caption("Save this as a file, and `capbench run FILE` makes the same run.")
            st.code(text, "yaml")


def _show_preflight(found: Preflight) -> None:
    with st.container(border=True):
        st.markdown(md(" ".join(found.sentences())))
        marks = {True: ":green[:material/check_circle:]", False: ":red[:material/error:]"}
        st.markdown("  \n".join(f"{marks[ok]} {md(text)}" for ok, text in found.checks()))
        for warning in found.warnings:
            st.warning(md(warning))
        for number, sample in enumerate(found.samples):
            with st.expander(md(sample.title), expanded=number == 0):
                block(sample.text)
