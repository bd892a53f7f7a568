"""Whose answers are preferred? Win rates, a blind pair to pick from, and the form that asks the judge."""

import pandas as pd
import streamlit as st

from bench_core.analysis.trust.reviewers import reviewers_wanted
from bench_core.analysis.wording import counted
from bench_core.checks.judge.pairs import shown_answer
from bench_core.config.pairwise import PairwiseConfig
from bench_core.query.pairs import (
    comparison_of,
    games_of,
    pairs_in,
    pairs_to_compare,
    pairwise_of,
    peoples_scores,
    preferences_under,
)
from bench_core.review.pairs import answers_of
from bench_core.review.picks import last_pick
from bench_core.schema import shown_name
from bench_core.schema.preferences import USUAL_CRITERION, Pair
from bench_core.schema.run_spec import Comparison
from bench_core.store.tables import Run
from bench_core.text import excerpt
from bench_core.ui import access, actions, charts, jobs, pages, url
from bench_core.ui.data import scope_of, store
from bench_core.ui.desk import desk_for
from bench_core.ui.drilldown.question import show_question
from bench_core.ui.drilldown.verdict_bar import Choice, Event, reviewer, verdict_bar
from bench_core.ui.tables import table
from bench_core.ui.text import block, errors_as_messages, interval, md, percent
from bench_core.ui.views.model_form import another_judge

_FIRST_WON = {"a": True, "b": False, "tie": None}
_PAIRS_SHOWN = 200
_LARGE_EFFECT_OF_LENGTH = 0.1
_SHARE_PICKED_TWICE = 0.1


def choose_comparison(run: Run) -> int | None:
    """Return the number of the chosen comparison, or None for the newest, if the run has had several."""
    labels = {}
    for number, each in enumerate(run.spec.comparisons, 1):
        judge = shown_name(each.judge, each.scripted) if each.judge else "people alone"
        labels[str(number)] = f"{excerpt(each.criterion, 60)} ({judge})"
    if len(labels) < 2:
        return None
    return int(url.select("Comparison", "comparison", list(reversed(labels)), format_func=labels.get, width=520))


def show_results(run: Run, number: int | None) -> None:
    found = pairwise_of(store(), run.run_id, number)
    criterion = md(f"The criterion is “{' '.join(found.criterion.split())}”")
    if found.systems.empty:
        st.markdown(criterion)
        st.info(f"None of the {counted(found.pairs, 'pair')} has a result yet. Ask the judge, or pick some yourself.")
        return
    (st.warning if found.provisional else st.success)(md(found.sentence))
    st.markdown(
        "This is not a pass rate. An answer can win its pair and still be wrong, or fail the run's checks.",
        help="The judge, which is a language model that you choose, reads two answers and picks the better one. "
        + criterion,
    )
    if note := _length_note(found.systems.iloc[0]):
        st.markdown(md(note))
    if found.provisional:
        pages.link("pairwise", "Pick the better answer yourself", view="pick", comparison=url.get("comparison"))
    systems = found.systems.assign(
        model_name=list(map(shown_name, found.systems["model_name"], found.systems["scripted"]))
    )
    rates = systems.rename(columns={"win_rate": "pass_rate"})
    charts.rate_chart(rates, "model_name", "win rates", scope_of([run]).colours, what="Win rate")
    shown = pd.DataFrame(
        {
            "Rank": systems["rank"],
            "Model": systems["model_name"],
            "Pairs": systems["n"],
            "Win rate": systems["win_rate"].map(percent),
            "95% interval": list(map(interval, systems["ci_low"], systems["ci_high"])),
            "At equal length": systems["length_controlled_win_rate"].map(percent),
            "Corrected by people": systems["corrected_win_rate"].map(percent),
            "Its interval": list(map(interval, systems["corrected_low"], systems["corrected_high"])),
        }
    )
    if systems["corrected_win_rate"].isna().all():
        shown = shown.drop(columns=["Corrected by people", "Its interval"])
    table(shown, "win_rates", download=lambda: systems)
    st.caption(" ".join(found.leanings()))
    if found.judged:
        _show_pairs(games_of(store(), run, comparison_of(run, number)))


def _length_note(best: pd.Series) -> str:
    """Say so if the leader's win rate would be much lower were the answers equally long."""
    at_equal_length = best["length_controlled_win_rate"]
    if pd.isna(at_equal_length) or best["win_rate"] - at_equal_length < _LARGE_EFFECT_OF_LENGTH:
        return ""
    return (
        f"Length matters here: if the answers were equally long, {shown_name(best['model_name'], best['scripted'])} "
        f"would win an estimated {percent(at_equal_length)} of its pairs. "
        "If your criterion is itself about length, such as being brief, ignore the figures at equal length."
    )


def _show_pairs(games: pd.DataFrame) -> None:
    def winner(column: str) -> pd.Series:
        scores = games[column]
        return games["first"].where(scores > 0.5, games["second"]).mask(scores == 0.5, "tie").mask(scores.isna())

    chosen = {"The judge": winner("forward"), "In the other order": winner("backward"), "People": winner("pick")}
    shown = pd.DataFrame(
        {"Task": games["task_id"], "A": games["first"], "B": games["second"], **chosen, "Reason": games["reason"]}
    )
    with st.expander("The pairs"):
        table(shown.head(_PAIRS_SHOWN), "pairs", download=lambda: shown, wrap=True)


def show_next_pair(run: Run, number: int | None) -> None:
    st.caption(
        "Random pairs, without the systems' names or the judge's choice. Your picks check and correct the judge."
    )
    comparison = comparison_of(run, number)
    desk = desk_for("pairs", run.run_id, comparison.criterion, comparison.baseline)
    pair = desk.take(_pairs_left(run, comparison))
    with st.container(border=True):
        bar = st.container()
        if pair is None:
            st.success("You have picked every pair.")
        else:
            first, second = answers_of(store(), run.run_id, pair)
            st.text(f"Which is better? {comparison.criterion}")
            show_question(first.task)
            for column, letter, record in zip(st.columns(2), "AB", (first, second), strict=True):
                with column:
                    st.markdown(f"**Answer {letter}**")
                    block(shown_answer(record.task, record.response))

    def act(event: Event) -> str:
        about = Pair(*event.about["pair"])
        if event.choice == "undo":
            actions.undo_pick(run.run_id, event.about["pick"], event.name)
        else:
            actions.pick(run.run_id, event.about["criterion"], about, _FIRST_WON[event.choice], event.name, event.note)
        desk.after(event.choice, about)
        return "Undone." if event.choice == "undo" else "Recorded."

    with bar:
        if access.allows("reviewer"):
            shown = {"pair": pair, "criterion": comparison.criterion} if pair else None
            labels = {"a": "A is better", "b": "B is better", "tie": "Tie"}
            choices = [Choice(name, label, name[0], shown) for name, label in labels.items()]
            last = last_pick(store(), run.run_id, comparison.criterion, reviewer())
            choices.append(Choice("undo", "Undo", "u", {"pair": last.pair, "pick": last.id} if last else None))
            verdict_bar(choices, act)


def _pairs_left(run: Run, comparison: Comparison) -> list[Pair]:
    """Return the pairs that this reviewer has not picked, beginning with those that still want a picker."""
    pickers, name = peoples_scores(preferences_under(store(), run.run_id, comparison.criterion)), reviewer()
    pairs = [pair for pair in pairs_in(pairs_to_compare(store(), run, comparison)) if name not in pickers.get(pair, {})]

    def has_enough_pickers(pair: Pair) -> bool:
        return pair in pickers and len(pickers[pair]) >= reviewers_wanted(pair, _SHARE_PICKED_TWICE)

    return sorted(pairs, key=has_enough_pickers)


def show_form(run: Run, number: int | None) -> None:
    if not access.allows("operator"):
        return
    earlier, names = comparison_of(run, number), run.spec.system_names
    with st.container(border=True):
        written = "" if earlier.criterion == USUAL_CRITERION else earlier.criterion
        criterion = st.text_area("What makes an answer better", written, placeholder=USUAL_CRITERION, max_chars=10_000)
        with st.container(horizontal=True):
            place = names.index(earlier.baseline) if earlier.baseline in names else None
            baseline = st.selectbox("Baseline", names, place, placeholder="None: all pairs")
            per_task = st.number_input("Pairs for each task", 1, value=earlier.pairs_per_task, placeholder="All")
        judge = another_judge((run.config["judge_model"] or {}).get("name"))
        pairs = len(pairs_to_compare(store(), run, earlier.changed(baseline=baseline, pairs_per_task=per_task)))
        st.caption(f"{counted(pairs, 'pair')}, each in both orders: up to {2 * pairs:,} calls. None is paid for twice.")
        if st.button("Judge the pairs", type="primary", icon=":material/gavel:"):
            with errors_as_messages():
                settings = PairwiseConfig(
                    criterion=criterion.strip() or None, baseline=baseline, pairs_per_task=per_task
                )
                jobs.follow("pairwise", actions.judge_pairs(run.run_id, settings, judge() if judge else None))
                url.put("view", "results")
                url.put("comparison", None)
                st.rerun()
