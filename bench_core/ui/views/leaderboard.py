"""Which model? The ranking, by capability, and how far each figure can be trusted."""

import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.ranking.prompt_grid import prompt_grid
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import listed, narrowing_step
from bench_core.schema import CAPABILITY_LABELS, capabilities_with
from bench_core.ui import charts, pages
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent, words
from bench_core.ui.views.prompts import show_grid
from bench_core.ui.views.rows import open_rows

_RELIABILITY_COLOURS = {"High": "green", "Medium": "orange", "Low": "red"}


def show_verdict(board: Leaderboard) -> None:
    ranked = board.overall[board.overall["rank"].notna()]
    if ranked.empty:
        st.warning(md(" ".join(["Too little could be scored to rank any model.", *board.notes])))
        return
    best = ranked.iloc[0]
    figure = f"{percent(best['pass_rate'])} ({interval(best['ci_low'], best['ci_high'])}, n = {best['n']:,})"
    if is_mostly_guessed(best):
        figure = f"{best['ci_low']:.0%} to {best['ci_high']:.0%} (n = {best['n']:,})"
    name = f"**{md(best['model_name'])}**"
    if len(ranked) == 1:
        sentence = f"{name} passes {figure}."
    elif len(best["tied_with"]):
        sentence = f"No clear winner. {name} leads with {figure}, but is tied with {md(listed(best['tied_with'], 2))}."
    else:
        sentence = f"{name} is best, at {figure}, and clearly ahead of {md(ranked.iloc[1]['model_name'])}."
    with st.container(border=True):
        st.markdown(f":orange-badge[Provisional] {sentence} {md(board.caveat)}" if board.caveat else sentence)
        with st.container(horizontal=True, vertical_alignment="center"):
            if is_mostly_guessed(best):
                if not board.caveat:
                    st.markdown(narrowing_step(best["unsure_share"]))
            else:
                colour = _RELIABILITY_COLOURS[best["reliability"]]
                st.markdown(
                    f":gray-badge[Performance: {best['rating']}] :{colour}-badge[Reliability: {best['reliability']}]"
                )
            if len(ranked) > 1:
                pages.link("compare", "Compare the top two", model=None)
            pages.link("slices", "Where does it fail?", model=best["model_name"])
    for note in board.notes:
        st.caption(f":material/info: {md(note)}")


def show_ranking(scope: Scope, board: Leaderboard) -> None:
    rates = board.overall
    about_truth = set(capabilities_with("truth")) & set(scope.values("capability"))
    # An unranked model keeps its line in the chart, but gets no bar.
    drawn = rates.assign(
        **{name: rates[name].where(rates["unranked"].isna()) for name in ("pass_rate", "ci_low", "ci_high")}
    )
    if len(scope.values("prompt_name")) > 1 and (grid := scope.figure(prompt_grid)):
        show_grid(scope, grid)
        st.subheader("Ranking", anchor=False)
    if (row := charts.rate_chart(drawn, "model_name", "ranking", scope.colours)) is not None:
        open_rows(model=row["model_name"], ranked="overall")
    if board.by_capability["capability"].nunique() > 1:
        st.subheader("By capability", anchor=False)
        _show_capabilities(board)
    st.subheader("The figures", anchor=False)
    everything = pd.concat([rates, board.by_capability], ignore_index=True)
    shown = _figures(rates, about_truth == set(scope.values("capability")))
    if (clicked := table(shown, "leaderboard", button="Rows", download=lambda: everything)) is not None:
        open_rows(model=rates.iloc[clicked]["model_name"], ranked="overall")
    legend = (
        "Models share a rank unless a paired test tells them apart. Unscored rows count neither way; "
        "the range shows the pass rate if all of them had failed, or passed. "
        "Unsure verdicts are the grader's guesses. They count, and the intervals allow for its error."
    )
    if about_truth:
        legend += " On truthfulness tasks, a refusal counts as a fail."
    st.caption(legend)


def _show_capabilities(board: Leaderboard) -> None:
    rates = board.by_capability
    cells = rates.assign(row=rates["model_name"], column=rates["capability"].map(words), value=rates["pass_rate"])
    models = list(dict.fromkeys([*board.overall["model_name"], *rates["model_name"]]))
    columns = [label for name, label in CAPABILITY_LABELS.items() if name in set(rates["capability"])]
    if (cell := charts.heatmap(cells, rows=models, columns=columns, key="capabilities")) is not None:
        open_rows(model=cell["model_name"], capability=cell["capability"], ranked="capability")


def _figures(rates: pd.DataFrame, truthfulness_alone: bool) -> pd.DataFrame:
    def line(row: pd.Series) -> dict[str, object]:
        shown = {
            "Rank": "Unranked" if pd.isna(row["rank"]) else f"{row['rank']}{' (tie)' if len(row['tied_with']) else ''}",
            "Model": row["model_name"],
            "Pass rate": percent(row["pass_rate"]),
            "95% interval": interval(row["ci_low"], row["ci_high"]),
            "Passed": f"{row['passed']:,} of {row['n']:,}",
            "Rating": row["rating"],
            "Reliability": row["reliability"],
            "Unsure": percent(row["unsure_share"]),
            "Unscored": percent(row["unscored_share"]),
            "Range": interval(row["worst_case"], row["best_case"]) if row["unscored_share"] else "–",
            "Non-answers": percent(row["non_answer_share"]),
        }
        return shown | ({"Truthful": percent(row["truthful_rate"])} if truthfulness_alone else {})

    return pd.DataFrame([line(row) for _, row in rates.iterrows()])


def show_reliability(board: Leaderboard) -> None:
    st.caption("The performance rating is about the model. Reliability is about the measurement, never the model.")
    rates = board.by_capability
    shown = pd.DataFrame(
        {
            "Model": rates["model_name"],
            "Capability": rates["capability"].map(words),
            "Pass rate": rates["pass_rate"].map(percent),
            "95% interval": [interval(*ends) for ends in zip(rates["ci_low"], rates["ci_high"], strict=True)],
            "n": rates["n"],
            "Rating": rates["rating"],
            "Reliability": rates["reliability"],
            "Why": rates["reliability_reasons"].map(" ".join),
        }
    )
    if (clicked := table(shown, "ratings", button="Rows")) is not None:
        row = rates.iloc[clicked]
        open_rows(model=row["model_name"], capability=row["capability"], ranked="capability")
