"""What the pages show after a run's references, checks or comparisons have changed, or a job has failed."""

import bench_core
from bench_core.config.pairwise import PairwiseConfig
from bench_core.query.frames import frame
from bench_core.store.database import Store
from bench_core.store.jobs import recent_jobs
from bench_core.ui import actions
from tests.reviewing import label
from tests.runs.test_pairwise import fair, stories
from tests.support import graded, results_of
from tests.ui.test_pages import finish, grade, opened, text_of


def test_a_correction_reaches_every_run_with_the_task_and_old_links_still_open():
    grade(["a"], "first")
    grade(["b"], "second")
    label(("first", "a", "1", 0), False)
    link = {"run": ["first", "second"], "task": frame(Store(), ["first"]).set_index("task_id")["task_hash"]["1"]}
    app = opened("task", **link)
    assert app.checkbox[0].value and "second" in app.checkbox[0].label
    app.text_area[0].set_value("Lyon")
    for name, typed in {"Why": "A typo.", "Corrected by": "Ada"}.items():
        next(field for field in app.text_input if field.label == name).set_value(typed)
    next(button for button in app.button if button.label == "Correct it").click().run()
    assert finish(recent_jobs(Store())[0]).status == "done"

    assert [results_of(run_id)[1]["passed"] for run_id in link["run"]] == [True, True]
    assert bench_core.compare("first", "second").n == 6
    app = opened("task", **link)
    assert app.selectbox[0].options == ["a", "b"]
    assert any("no longer applies" in line.value for line in app.text)
    for page in ("leaderboard", "review", "runs", "release"):
        assert "1 label no longer applies" in text_of(opened(page, run="first")), page


def test_a_refused_judge_leaves_the_win_rates_and_earlier_comparisons_can_be_chosen(provider):
    judge = provider(fair)
    graded(stories({"poor": 1, "fine": 2}, 6))
    for criterion in ("The warmer one.", "The shorter one."):
        assert finish(actions.judge_pairs("r", PairwiseConfig(criterion=criterion), judge.model("j"))).status == "done"
    judge.reply = lambda _: (401, "Invalid key")
    finish(actions.judge_pairs("r", PairwiseConfig(criterion="The bolder one."), judge.model("j")))

    app = opened("pairwise")
    assert "401" in app.error[0].value
    assert "“The shorter one”" in text_of(app) and "wins 100.0% of 6 pairs" in text_of(app)
    assert "“The warmer one”" in text_of(opened("pairwise", comparison="1"))
