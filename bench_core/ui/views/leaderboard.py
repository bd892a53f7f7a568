"""Which model? The ranking, by capability, and how far each figure can be trusted."""

import pandas as pd
import streamlit as st

from bench_core.analysis.ranking.findings import Row, likely_range, ranking_headline, rating_finding
from bench_core.analysis.ranking.leaderboard import OVERALL, Leaderboard
from bench_core.analysis.ranking.prompt_grid import prompt_grid
from bench_core.analysis.ranking.ratings import rating_scale, reliability_in_words
from bench_core.analysis.ranking.recommendation import candidates, recommend
from bench_core.analysis.summary import is_mostly_guessed
from bench_core.analysis.wording import counted, listed
from bench_core.schema import CAPABILITY_LABELS, capabilities_with
from bench_core.ui import charts, pages, url
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent, words
from bench_core.ui.views.prompts import show_grid
from bench_core.ui.views.rows import open_rows

_RELIABILITY = "Reliability of the measurement"
_ABOUT_THE_LOSS = (
    "With 3, a model that passes 87% will do where the best passes 90%. A model counts only if it is shown to be "
    "within that drop of every other. That allows for luck, for the grader's mistakes and for the number of models, "
    "and counts unscored results against it, so its worst case can be wider than the interval on Compare. "
    "The model that is named is truly outside the drop at most one time in 20."
)
_ABOUT_THE_COLUMNS = {
    "95% interval": "Where the true pass rate is likely to lie. This is the range to quote.",
    "Grader unsure": "Verdicts that the grader had to guess. They count, and the interval allows for its mistakes.",
    "Unscored": "Results with nothing to grade, such as answers that were cut off. The pass rate leaves them out.",
    "If unscored fail or pass": "The pass rate if every unscored result had failed, and if every one had passed.",
    "Gave no answer": "Refusals, empty replies and others that do not answer the question. Some may be unscored too.",
}
_CAPABILITIES_EXPLAINED = {
    "rag": "RAG is answering from documents.",
    "agentic_task_completion": "Agentic tasks take several steps with tools.",
}


def show_verdict(scope: Scope, board: Leaderboard) -> None:
    ranked = board.overall[board.overall["rank"].notna()].to_dict("records")
    if not ranked:
        st.warning(md(" ".join(["Too little could be scored to rank any model.", *board.notes])))
        return
    best = ranked[0]
    with st.container(border=True):
        headline = f"**{md(ranking_headline(ranked))}**"
        st.markdown(f":orange-badge[Provisional] {headline}" if board.caveat else headline)
        st.markdown(md(" ".join([likely_range(best), *(board.top_two.expenses if board.top_two else [])])))
        trust = [*filter(None, [board.caveat]), *reliability_in_words(ranked[:2], provisional=bool(board.caveat))]
        st.markdown(md(" ".join(trust)), help=_how_it_is_measured(best))
        if len(ranked) > 1:
            _show_recommendation(scope)
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(ranked) > 1:
                pages.link("compare", "Compare the top two", model=None)
            pages.link("slices", "Where does it fail?", model=best["model_name"])
            pages.link("release", "Is it good enough to ship?")
            if "audit" in str(board.caveat):
                pages.link("review", "Settle it with an audit")
    for note in board.notes:
        st.caption(f":material/info: {md(note)}")


def _how_it_is_measured(best: Row) -> str:
    reasons = "\n".join(f"- {md(reason)}" for reason in best["reliability_reasons"])
    return (
        f"The range is a 95% interval on {counted(best['n'], 'scored result')}. It allows for the luck of which tasks "
        "were chosen, and for the mistakes of the grader, which is the built-in rules that mark each answer.\n\n"
        "Reliability says how far the figures can be trusted, and is no judgement of the model. "
        f"For {md(best['model_name'])} it is {best['reliability'].lower()}:\n\n{reasons}"
    )


def _show_recommendation(scope: Scope) -> None:
    """Ask what loss the team accepts, and name the cheapest and the fastest system that is shown to be within it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        accepted_loss = ask_accepted_loss()
        if accepted_loss is None:
            st.caption(
                "Would a cheaper or faster model do? Enter how many more failures in 100 tasks you would accept."
            )
            return
        found = recommend(scope.figure(candidates), accepted_loss)
        if found.choice and not found.provisional:
            st.success(f"**Choose {md(found.choice)}.** {md(' '.join([found.headline, *found.details]))}")
        else:
            st.warning(f"**{md(found.headline)}** {md(' '.join(found.details))}")


def ask_accepted_loss() -> float | None:
    """Return the loss of pass rate that the reader accepts, as a share, or None if she has given none."""
    typed = url.decimal(
        "Drop you accept, in points", "loss", 99, placeholder="For example, 3", width=220, help=_ABOUT_THE_LOSS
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
        show_grid(scope, grid, board.caveat)
        st.subheader("Ranking", anchor=False)
    if (row := charts.rate_chart(drawn, "model_name", "ranking", scope.colours)) is not None:
        open_rows(model=row["model_name"], ranked="overall")
    caption = "The dark line shows where the true pass rate is likely to lie, allowing for the grader's guesses."
    if len(rates) > 1:
        caption += " Two lines can overlap and a lead still be real, because models are compared task by task."
    st.caption(caption)
    if board.by_capability["capability"].nunique() > 1:
        st.subheader("By capability", anchor=False)
        _show_capabilities(board)
    st.subheader("The figures", anchor=False)
    if any(map(len, rates["tied_with"])):
        st.caption("A tie means that these results cannot tell the models apart, even if their pass rates differ.")
    everything = pd.concat([rates, board.by_capability], ignore_index=True)
    shown = _figures(rates, about_truth == set(scope.values("capability")))
    explained = {name: st.column_config.TextColumn(help=about) for name, about in _ABOUT_THE_COLUMNS.items()}
    clicked = table(shown, "leaderboard", button="Rows", columns=explained, download=lambda: everything)
    if clicked is not None:
        open_rows(model=rates.iloc[clicked]["model_name"], ranked="overall")
    if about_truth:
        st.caption("On truthfulness tasks, a refusal counts as a fail.")


def _show_capabilities(board: Leaderboard) -> None:
    rates = board.by_capability
    cells = rates.assign(row=rates["model_name"], column=rates["capability"].map(words), value=rates["pass_rate"])
    models = list(dict.fromkeys([*board.overall["model_name"], *rates["model_name"]]))
    columns = [label for name, label in CAPABILITY_LABELS.items() if name in set(rates["capability"])]
    if terms := [said for name, said in _CAPABILITIES_EXPLAINED.items() if name in set(rates["capability"])]:
        st.caption(" ".join(terms))
    if (cell := charts.heatmap(cells, rows=models, columns=columns, key="capabilities")) is not None:
        open_rows(model=cell["model_name"], capability=cell["capability"], ranked="capability")
    if guessed := list(dict.fromkeys(cells["column"][is_mostly_guessed(cells)])):
        st.caption(f"The figures for {listed(guessed)} are rough: for one model or more, most verdicts are guesses.")


def _figures(rates: pd.DataFrame, truthfulness_alone: bool) -> pd.DataFrame:
    def line(row: pd.Series) -> dict[str, object]:
        shown = {
            "Rank": "Unranked" if pd.isna(row["rank"]) else f"{row['rank']}{' (tie)' if len(row['tied_with']) else ''}",
            "Model": row["model_name"],
            "Pass rate": percent(row["pass_rate"]),
            "95% interval": interval(row["ci_low"], row["ci_high"]),
            "Passed": f"{row['passed']:,} of {row['n']:,}",
            "Grader unsure": percent(row["unsure_share"]),
            "Unscored": percent(row["unscored_share"]),
            "If unscored fail or pass": interval(row["worst_case"], row["best_case"]) if row["unscored_share"] else "–",
            "Gave no answer": percent(row["non_answer_share"]),
        }
        return shown | ({"Truthful": percent(row["truthful_rate"])} if truthfulness_alone else {})

    return pd.DataFrame([line(row) for _, row in rates.iterrows()])


def show_reliability(board: Leaderboard) -> None:
    st.markdown(f"**{md(rating_finding(board.overall, board.by_capability))}**")
    st.caption(
        f"The rating says how good the model is. {rating_scale()} "
        "Reliability says how far this measurement of it can be trusted."
    )
    rates = board.by_capability
    if rates["capability"].nunique() > 1:
        rates = pd.concat([board.overall, rates], ignore_index=True)
    shown = pd.DataFrame(
        {
            "Model": rates["model_name"],
            "Capability": rates["capability"].map(words).replace(OVERALL, "Overall"),
            "Pass rate": rates["pass_rate"].map(percent),
            "95% interval": [interval(*ends) for ends in zip(rates["ci_low"], rates["ci_high"], strict=True)],
            "Scored results": rates["n"],
            "Rating": rates["rating"],
            _RELIABILITY: rates["reliability"],
        }
    )
    reasons = rates["reliability_reasons"].map(" ".join)
    in_full = shown.rename(columns={"Scored results": "n"}).assign(Why=reasons)
    shown.loc[is_mostly_guessed(rates) & (rates["reliability"] == "Medium"), _RELIABILITY] = "Mostly guesses"
    with st.expander("Why each measurement has that reliability"):
        lines = zip(shown["Model"], shown["Capability"], shown[_RELIABILITY], reasons, strict=True)
        st.markdown("\n".join(f"- **{md(model)}, {part}: {level}.** {md(why)}" for model, part, level, why in lines))
    if (clicked := table(shown, "ratings", button="Rows", download=lambda: in_full)) is not None:
        row = rates.iloc[clicked]
        if row["capability"] == OVERALL:
            open_rows(model=row["model_name"], ranked="overall")
        else:
            open_rows(model=row["model_name"], capability=row["capability"], ranked="capability")
