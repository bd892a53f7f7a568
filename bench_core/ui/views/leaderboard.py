"""Which model? The ranking, by capability, and how far each figure can be trusted."""

import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.leaderboard import Leaderboard
from bench_core.analysis.ranking.prompt_grid import prompt_grid
from bench_core.analysis.ranking.recommendation import candidates, recommend
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import counted, listed, narrowing_step
from bench_core.schema import CAPABILITY_LABELS, capabilities_with
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent, words
from bench_core.ui.views.prompts import show_grid
from bench_core.ui.views.rows import open_rows

_RELIABILITY_COLOURS = {"High": "green", "Medium": "orange", "Low": "red"}
_RELIABILITY = "Reliability of the measurement"
_ABOUT_THE_LOSS = (
    "With 3, a model that passes 87% will do where the best passes 90%. A model counts only if it is shown to be "
    "within the loss of every other. That allows for luck, for the grader's mistakes and for the number of models, "
    "and counts unscored results against it. The model that is named is truly outside the loss at most one time in 20."
)
_ABOUT_THE_FIGURES = (
    "Models share a rank unless a paired test tells them apart. Unsure verdicts are the grader's guesses. They count, "
    "and the intervals allow for its mistakes. Unscored results are left out of the pass rate, and the range shows "
    "what it would be if all of them had failed, or passed."
)


def show_verdict(scope: Scope, board: Leaderboard) -> None:
    ranked = board.overall[board.overall["rank"].notna()]
    if ranked.empty:
        st.warning(md(" ".join(["Too little could be scored to rank any model.", *board.notes])))
        return
    best = ranked.iloc[0]
    with st.container(border=True):
        headline = _headline(ranked)
        st.markdown(f":orange-badge[Provisional] {headline}" if board.caveat else headline)
        st.markdown(" ".join(_how_sure(best, board)), help=_how_it_is_measured(best))
        if len(ranked) > 1:
            _show_recommendation(scope)
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(ranked) > 1:
                pages.link("compare", "Compare the top two", model=None)
            pages.link("slices", "Where does it fail?", model=best["model_name"])
    for note in board.notes:
        st.caption(f":material/info: {md(note)}")


def _headline(ranked: pd.DataFrame) -> str:
    best = ranked.iloc[0]
    name, rate = f"**{md(best['model_name'])}**", percent(best["pass_rate"])
    if is_mostly_guessed(best):
        rate = f"{best['ci_low']:.0%} to {best['ci_high']:.0%}"
    if len(ranked) == 1:
        return f"{name} passes {rate} of {counted(best['n'], 'scored result')}."
    if len(best["tied_with"]):
        rivals = md(listed(best["tied_with"], 2))
        return f"No clear winner: {name} leads with {rate}, but cannot be told apart from {rivals}."
    return f"{name} is best, at {rate}, and is clearly ahead of {md(ranked.iloc[1]['model_name'])}."


def _how_sure(best: pd.Series, board: Leaderboard) -> list[str]:
    said = []
    if not is_mostly_guessed(best):
        said.append(f"Its true pass rate is likely to lie between {best['ci_low']:.1%} and {best['ci_high']:.1%}.")
    elif not board.caveat:
        said.append(narrowing_step(best["unsure_share"]))
    colour = _RELIABILITY_COLOURS[best["reliability"]]
    said.append(f"This measurement has :{colour}[{best['reliability'].lower()} reliability].")
    return [*said, md(board.caveat)] if board.caveat else said


def _how_it_is_measured(best: pd.Series) -> str:
    reasons = "\n".join(f"- {md(reason)}" for reason in best["reliability_reasons"])
    return (
        f"The range is a 95% interval on {counted(best['n'], 'scored result')}. It allows for the luck of which tasks "
        "were chosen, and for the grader's mistakes.\n\n"
        f"Reliability says how far the figures can be trusted, and is no judgement of the model:\n\n{reasons}"
    )


def _show_recommendation(scope: Scope) -> None:
    """Ask what loss the team accepts, and name the cheapest and the fastest system that is shown to be within it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        accepted_loss = ask_accepted_loss()
        if accepted_loss is None:
            st.caption(
                "Enter the pass rate that you would give up, to see the cheapest and fastest model that will do."
            )
            return
        found = recommend(scope.figure(candidates), accepted_loss)
        box = st.success if found.choice and not found.provisional else st.warning
        box(f"**{md(found.headline)}** {md(' '.join(found.details))}")


def ask_accepted_loss() -> float | None:
    """Return the loss of pass rate that the reader accepts, as a share, or None if she has given none."""
    typed = url.decimal(
        "Loss you accept, in points", "loss", 99, placeholder="For example, 3", width=220, help=_ABOUT_THE_LOSS
    )
    return None if typed is None else typed / 100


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
    st.subheader("The figures", anchor=False, help=_ABOUT_THE_FIGURES)
    everything = pd.concat([rates, board.by_capability], ignore_index=True)
    shown = _figures(rates, about_truth == set(scope.values("capability")))
    if (clicked := table(shown, "leaderboard", button="Rows", download=lambda: everything)) is not None:
        open_rows(model=rates.iloc[clicked]["model_name"], ranked="overall")
    if about_truth:
        st.caption("On truthfulness tasks, a refusal counts as a fail.")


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
            _RELIABILITY: row["reliability"],
            "Unsure": percent(row["unsure_share"]),
            "Unscored": percent(row["unscored_share"]),
            "Range": interval(row["worst_case"], row["best_case"]) if row["unscored_share"] else "–",
            "Non-answers": percent(row["non_answer_share"]),
        }
        return shown | ({"Truthful": percent(row["truthful_rate"])} if truthfulness_alone else {})

    return pd.DataFrame([line(row) for _, row in rates.iterrows()])


def show_reliability(board: Leaderboard) -> None:
    st.caption("The rating says how good the model is. Reliability says how far this measurement of it can be trusted.")
    rates = board.by_capability
    shown = pd.DataFrame(
        {
            "Model": rates["model_name"],
            "Capability": rates["capability"].map(words),
            "Pass rate": rates["pass_rate"].map(percent),
            "95% interval": [interval(*ends) for ends in zip(rates["ci_low"], rates["ci_high"], strict=True)],
            "n": rates["n"],
            "Rating": rates["rating"],
            _RELIABILITY: rates["reliability"],
            "Why": rates["reliability_reasons"].map(" ".join),
        }
    )
    if (clicked := table(shown, "ratings", button="Rows")) is not None:
        row = rates.iloc[clicked]
        open_rows(model=row["model_name"], capability=row["capability"], ranked="capability")
