"""Which system's answers are preferred, by a judge and by people, and how far the judge can be trusted on that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import codes, is_original, numbers, optional, plain
from bench_core.analysis.compare.win_rates import both_sides, sides, win_rates
from bench_core.analysis.trust.audit import corrected
from bench_core.analysis.trust.audited import sequence_z
from bench_core.analysis.trust.judge_quality import JudgeQuality, judge_quality
from bench_core.analysis.wording import counted
from bench_core.schema import shown_name
from bench_core.schema.run_spec import Comparison
from bench_core.stats.grouped import Floats
from bench_core.text import excerpt

GAME = ["task_id", "repeat", "first", "second"]
_LONGEST_CRITERION = 200
_CORRECTED = ["corrected_win_rate", "corrected_low", "corrected_high"]


@dataclass(frozen=True)
class Pairwise:
    criterion: str
    systems: pd.DataFrame
    """The columns of `win_rates`, then `scripted`, and the win rate as people's picks correct it, with its interval."""
    pairs: int
    judged: int
    """The pairs that the judge answered in both orders."""
    consistent: int
    """Of those, the ones with the same choice in both."""
    consistent_and_right: int
    """Of those, the ones where people chose that answer too."""
    order_consistency: float | None
    first_position_rate: float | None
    """Of the judge's choices that were no tie, the share for the answer shown first."""
    longer_answer_rate: float | None
    picks: int
    """The picks that people made. Where several picked one pair, each counts."""
    shared_pairs: int
    """The pairs that several people picked."""
    pick_agreement: float | None
    """Of those, the share on which all of them made the same pick."""
    judge: JudgeQuality
    provisional: bool
    sentence: str

    def leanings(self) -> list[str]:
        """Describe the judge's biases, and how far people agree with each other."""
        shares = {
            "With the answers swapped, the judge kept its choice on {:.1%} of the pairs.": self.order_consistency,
            "It chose the first answer {:.1%} of the time, where 50% shows no bias.": self.first_position_rate,
            "It chose the longer answer {:.1%} of the time.": self.longer_answer_rate,
        }
        said = [words.format(share) for words, share in shares.items() if share is not None]
        if self.pick_agreement is not None:
            shared = counted(self.shared_pairs, "pair")
            said.append(f"People made the same pick on {self.pick_agreement:.1%} of the {shared} that several picked.")
        return said


def draw_games(rows: pd.DataFrame, baseline: str | None, per_task: int | None) -> pd.DataFrame:
    """Return every pair of answers to a task, or those with the baseline, or `per_task` of them at random.

    They come in a random order that depends on nothing but the games, as does which system is `first`.
    """
    whole = is_original(rows) & (rows["status"] != "provider_error").to_numpy()
    answers = plain(rows[["task_id", "repeat", "cluster", "model_name", "output_length"]][whole])
    answers = answers.assign(people=rows["review_passed"].fillna(rows["label"])[whole].astype("float64").to_numpy())
    one, two = (
        answers.rename(columns={"model_name": side, "output_length": f"{side}_length", "people": f"{side}_passed"})
        for side in ("first", "second")
    )
    games = one.merge(two[two["second"] == baseline] if baseline else two, on=["task_id", "repeat", "cluster"])
    if baseline:
        swapped = {
            f"{a}{end}": f"{b}{end}"
            for a, b in (("first", "second"), ("second", "first"))
            for end in ("", "_length", "_passed")
        }
        games = pd.concat([games, games.rename(columns=swapped)], ignore_index=True)
    games = games[games["first"] != games["second"]]
    games = games.assign(ticket=pd.util.hash_pandas_object(games[GAME], index=False)).sort_values("ticket")
    ordered = games["first"] < games["second"]
    pair = games[["task_id", "repeat"]].assign(
        low=games["first"].where(ordered, games["second"]), high=games["second"].where(ordered, games["first"])
    )
    games = games[~pair.duplicated()]
    games = games.groupby(["task_id", "repeat"]).head(per_task) if per_task else games
    # A second draw, as the first has put the tasks with many pairs at the front.
    order = pd.util.hash_array(games["ticket"].to_numpy()).argsort()
    return games.iloc[order].drop(columns="ticket").reset_index(drop=True)


def summarise(games: pd.DataFrame, comparison: Comparison, scripted: set[str], stopping: str | None = None) -> Pairwise:
    """Work out the win rates of the pairs of `draw_games`.

    `games` also has the first answer's score from the judge, shown `forward` and `backward`, and the mean of people's
    scores as `pick`, with the number of `pickers` and whether they were `unanimous`. Where nobody picked, labels that
    pass one answer and fail the other serve to check the judge, and for no more. `stopping` is the note of a run that
    could stop early.
    """
    forward, backward, pick = (numbers(games, name) for name in ("forward", "backward", "pick"))
    judged = ~np.isnan(forward + backward)
    score = np.where(judged, np.where(forward == backward, forward, 0.5), np.nan)
    by_label = (1 + numbers(games, "first_passed") - numbers(games, "second_passed")) / 2
    preferred = np.where(np.isnan(pick), by_label, pick)
    preferred = np.where(preferred == 0.5, np.nan, np.round(preferred))  # The majority's choice, if there is one.
    asked = judged & ~games["identical"].to_numpy()
    consistent = asked & (forward == backward)
    longer = np.sign(numbers(games, "first_length") - numbers(games, "second_length"))
    longer_wins = np.concatenate([np.where(longer, (own - 0.5) * longer + 0.5, np.nan) for own in (forward, backward)])
    quality = judge_quality(
        score,
        preferred,
        codes(games["cluster"])[0],
        needed="pairs in which a person picks the better answer, and not always on the same side",
    )

    systems = win_rates(games.assign(score=score if judged.any() else pick), bool(stopping))
    systems["scripted"] = systems["model_name"].isin(scripted)
    systems[_CORRECTED] = _corrected(games[judged], score[judged], pick[judged], systems)
    sentence, provisional = _verdict(systems, quality, bool(judged.any()), comparison.criterion)
    if judged.any() and not judged.all():
        sentence += f" Without a result: {counted(int((~judged).sum()), 'pair')}."
    if comparison.scripted:
        sentence = f"The judge is scripted, and is not a real model. {sentence}"
    if stopping:
        sentence += f" {stopping}"
    shared = games[games["pickers"] > 1]
    return Pairwise(
        criterion=comparison.criterion,
        systems=systems,
        pairs=len(games),
        judged=int(judged.sum()),
        consistent=int(consistent.sum()),
        consistent_and_right=int((consistent & (score == preferred)).sum()),
        order_consistency=float(consistent.sum() / asked.sum()) if asked.any() else None,
        first_position_rate=_share_of_choices(np.concatenate([forward, 1 - backward])),
        longer_answer_rate=_share_of_choices(longer_wins),
        picks=int(games["pickers"].sum()),
        shared_pairs=len(shared),
        pick_agreement=optional(shared["unanimous"].mean()),
        judge=quality,
        provisional=provisional,
        sentence=sentence,
    )


def _share_of_choices(scores: Floats) -> float | None:
    return optional(pd.Series(scores[np.isin(scores, (0, 1))]).mean())


def _corrected(games: pd.DataFrame, score: Floats, pick: Floats, systems: pd.DataFrame) -> Floats:
    """Return each system's win rate as people's picks correct it, with the ends of its interval."""
    # The picks are a random sample up to the first pair that nobody has picked.
    pick = np.where(np.isnan(pick).cumsum() == 0, pick, np.nan)
    if np.isnan(pick).all():
        return np.full((len(systems), 3), np.nan)
    system, size = sides(games, pd.Index(systems["model_name"])), len(systems)
    found = corrected(both_sides(pick), both_sides(score), system, size, system, size)
    estimate, luck = np.clip(found["estimate"], 0, 1), (systems["ci_high"] - systems["ci_low"]).to_numpy() / 2
    # People's picks may vary more than the judge's, whose ties narrow its interval.
    luck = np.maximum(luck, 2 * np.sqrt(estimate * (1 - estimate) / systems["n"].to_numpy()))
    reach = np.hypot(sequence_z(np.maximum(found["audited"], 1)) * np.sqrt(found["variance"]), luck)
    return np.column_stack([estimate, np.maximum(estimate - reach, 0), np.minimum(estimate + reach, 1)])


def _verdict(systems: pd.DataFrame, judge: JudgeQuality, by_judge: bool, criterion: str) -> tuple[str, bool]:
    """Return the verdict as a sentence, and whether it is provisional."""
    if len(systems) < 2:
        return "No verdict: no pair of answers has been judged or picked.", False
    best, second = systems.iloc[0], systems.iloc[1]
    names = [shown_name(row["model_name"], row["scripted"]) for row in (best, second)]
    rate = f"{best['win_rate']:.1%} of {counted(best['n'], 'pair')} ({best['ci_low']:.1%} to {best['ci_high']:.1%})"
    clear = second["rank"] > 1
    asked = f"the criterion “{excerpt(' '.join(criterion.split()).rstrip('.'), _LONGEST_CRITERION)}”"
    said = (
        f"On {asked} alone, {names[0]} is preferred: it wins {rate}."
        if clear
        else f"No clear winner on {asked}: {names[0]} wins {rate}, and cannot be told from {names[1]}."
    )
    if not by_judge:
        return f"{said} That is by people's picks alone.", False
    if clear and second["length_controlled_win_rate"] > best["length_controlled_win_rate"]:
        said += f" At equal lengths, {names[1]} would be ahead."
    provisional = judge.trust != "usable"
    if not np.isnan(best["corrected_win_rate"]):
        span = f"{best['corrected_low']:.1%} to {best['corrected_high']:.1%}"
        said += f" People's picks correct its rate to {best['corrected_win_rate']:.1%} ({span})."
        borne_out = clear and best["corrected_low"] > (0.5 if len(systems) == 2 else second["corrected_high"])
        provisional = not borne_out and (
            provisional or not best["corrected_low"] <= best["win_rate"] <= best["corrected_high"]
        )
    said += f" {judge.sentence}"
    if provisional:
        said += " This is provisional: to settle it, have people pick some pairs."
    return said, provisional
