"""The Leaderboard's recommendation, and the decisions and links of the Release page."""

from urllib.parse import parse_qs

from bench_core.analysis.gates.decisions import NO_BASELINE, conclusion, decisions
from bench_core.analysis.gates.gate import Check
from bench_core.ui.views.runs import unscored_note
from tests.evidence import answers, graded
from tests.ui.test_pages import opened, text_of


def test_the_leaderboard_names_the_cheapest_system_within_the_loss():
    rows = answers(150, lambda n: n < 15, "large", cost=0.004) + answers(150, lambda n: n < 16, "small", cost=0.001)
    graded("r", rows, models=[{"name": "small", "provider": "recorded", "scripted": True}])
    assert not opened("leaderboard").success
    app = opened("leaderboard", loss="5")
    assert (
        "**Choose small [scripted].** small [scripted] is the cheapest system that is shown to be within 5 points"
        in text_of(app)
    )
    app.number_input(key="url.loss").set_value(0.5).run()
    assert "No system is shown to be within 0.5 points" in app.warning[0].value.replace("\\", "")


def test_the_links_of_release_keep_the_model_and_its_baseline():
    graded("old", answers(8, model="v1"))
    graded("new", answers(8, model="a") + answers(8, model="b"))
    app = opened("release", run="new", baseline="old", system="b")
    links = {link.proto.label: parse_qs(link.proto.query_string) for link in app.main.get("page_link")}
    assert links["The rows that failed"]["model"] == ["b"]
    assert [links["Compare with the baseline"][side] for side in "ab"] == [["old:v1"], ["new:b"]]


def checked(model, verdict, evidence="Found.", provisional=False):
    return Check(model, False, "min_pass_rate", "A rule", verdict, evidence, provisional=provisional)


def test_each_model_gets_its_own_decision():
    checks = [checked("", "pass"), checked("bad", "fail"), checked("bad", "inconclusive")]
    checks += [checked("new", "inconclusive", NO_BASELINE), checked("good", "pass", provisional=True)]
    assert [f"{each.headline} {each.summary}" for each in decisions(checks)] == [
        "Ship good. All 2 rules are met. That is provisional: the grader's error could change the outcome of 1 rule.",
        "Cannot tell yet whether to ship new. 1 rule needs a baseline and 1 is met.",
        "Do not ship bad. 1 rule is not met, 1 cannot be decided and 1 is met.",
    ]
    assert conclusion(checks[:3]) == "The gate fails for bad: 1 rule is not met, 1 cannot be decided and 1 is met."
    assert conclusion(checks).startswith("The gate fails for bad. Over the 3 models, 1 rule is not met, ")


def test_of_models_that_all_fail_the_closest_comes_first_and_no_baseline_is_asked_for():
    graded("r", answers(60, lambda n: n < 50, "far") + answers(60, lambda n: n < 30, "near"))
    app = opened("release")
    assert ["near" in box.value for box in app.error] == [True, False]
    assert "would not change this outcome" in text_of(app) and "choose a **Baseline**" not in text_of(app)
    assert "These are sample rules" in text_of(app)


def test_no_model_ships_from_an_unfinished_run():
    [decision] = decisions([checked("", "inconclusive"), checked("good", "pass")])
    assert decision.headline == "Cannot tell yet whether to ship good."


def test_release_gives_the_finding_before_the_rule_and_asks_once_for_a_baseline():
    rows = answers(60, model="good") + answers(60, lambda n: n < 40, "bad")
    graded("r", rows, models=[{"name": "bad", "provider": "recorded", "scripted": True}])
    app = opened("release")
    said = text_of(app)
    assert app.error[0].value.replace("\\", "").startswith("**Do not ship bad [scripted].** 1 rule is not met")
    assert "Cannot tell yet whether to ship good.** 2 rules need a baseline and 4 are met." in said
    assert said.index("33.3% of 60 results pass") < said.index("Pass rate ≥ 80%")
    assert said.count("choose a **Baseline**") == said.count("[scripted] means simulated") == 1
    assert "means simulated" in text_of(opened("runs")) and "means simulated" in text_of(opened("leaderboard"))


def test_a_runs_unscored_results_are_explained():
    assert unscored_note({"judge_error": 1}) == (
        "1 result is unscored, so neither passed nor failed: 1 that could not be graded."
    )
    note = unscored_note({"provider_error": 8, "truncated": 183})
    assert note.startswith("191 results are unscored") and "183 cut off" in note and "higher token limit" in note
