"""The report's first page, which a manager reads."""

import re
from pathlib import Path

import pytest

import bench_core
from bench_core.analysis.ranking.ratings import _grader_finding
from bench_core.analysis.weak_spots.slices import describe
from bench_core.reports.report import render
from bench_core.schema.preferences import USUAL_CRITERION, Preference, criterion_key
from bench_core.store.database import Store
from bench_core.store.pairs import add_preferences
from tests.evidence import answers, graded
from tests.support import write_config


def first_pages(card):
    html = render(card, "html").partition("<main>")[2].partition("</article>")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", html).split()), render(card, "markdown").partition("# Details")[0]


def test_a_slice_that_fails_badly_heads_the_page_and_no_rating_does():
    graded("run", answers(200, lambda n: n % 4 == 0 and n % 100 >= 28, cost=0.002, latency_ms=1500))
    card = bench_core.scorecard("run")
    assert card["overall"][0]["rating"] == "Moderate-Strong"
    assert card["verdict"]["headline"] == (
        "Assistant passes 82.0% of 200 scored results, but it passes only 28.0% where category is billing."
    )
    assert [int(each["task_id"][1:]) % 4 for each in card["verdict"]["failures"]] == [0, 0]
    for page in first_pages(card):
        for words in ("Do not rely on Assistant where category is billing", "2.00", "1.5 s", "What is 28 + 1000?"):
            assert words in page
        assert "Moderate" not in page and "NIST" not in page and len(page.split()) < 300
    for form in ("html", "markdown"):
        before, appendix = render(card, form).split("Appendix")
        for internal in (card["provenance"]["datasets"][0]["hash"], "answer_accuracy", "NIST"):
            assert internal not in before and internal in appendix

    gated = bench_core.scorecard("run", rules=write_config(min_pass_rate=0.95))["verdict"]
    assert gated["headline"].endswith("and fails the release gate.") and gated["advice"].startswith("Do not release")


def test_the_best_model_is_not_called_good_enough_and_a_weakness_that_all_share_is_said_to_be_shared():
    rows = answers(200, lambda n: n % 4 == 0, "large") + answers(200, lambda n: n % 2 == 0, "small")
    graded("run", rows)
    for page in first_pages(bench_core.scorecard("run")):
        assert "does not mean that a model meets your release rules. large passes 75.0%" in page
        assert "check them on the Release page" in page
        assert "No other model that was tested scores higher there." in page
    assert describe([("capability", "agentic_task_completion")]) == "capability is Agentic tasks"


@pytest.mark.parametrize("version", ["judge:judge+criterion@1#bc8d02", "classic@1", "my_scorer@2#0f3a", "imported:x"])
def test_a_grader_is_described_without_its_version(version):
    assert not re.search(r"[@#:]", _grader_finding("answer_accuracy", version, None)[1])


def test_the_cheaper_of_two_level_systems_is_recommended(capbench):
    large = answers(300, lambda n: n % 11 == 0, "large", cost=0.004)
    graded("run", large + answers(300, lambda n: (n % 11 == 0 and n > 30) or n % 61 == 5, "small", cost=0.001))
    verdict = bench_core.scorecard("run")["verdict"]
    loss = f"{100 * bench_core.compare('run:large', 'run:small').worst_loss:.1f} points"
    assert f"small is at worst {loss} below the best, and compared with large it is 75% cheaper." in verdict["headline"]
    assert (
        verdict["advice"] == f"Of those tested, choose small for its price, if you can accept a loss of up to {loss}."
    )
    assert (
        f"small is at worst {loss} lower than large, and 75% cheaper."
        in capbench("compare", "run:large", "run:small").out
    )

    card = capbench("report", "run", "--accepted-loss", "0.05", "--json").json()
    assert card["recommendation"]["cheapest"] == bench_core.recommend("run", accepted_loss=0.05).cheapest == "small"
    assert card["verdict"]["advice"] == "Of those tested, choose small."
    assert capbench("report", "run", "--accepted-loss", "5").code == 2
    assert capbench("report", "run", "--accepted-loss", "0.05", "--mask-models", "-o", "masked.md").code == 0
    assert not re.search(r"\b(large|small) (is|costs)", Path("masked.md").read_text(encoding="utf-8"))


def test_a_dearer_winner_has_one_gap_and_one_worst_case():
    choice = {"input_text": "Which rock?", "expected_output": "B", "metadata": {"choices": ["Basalt", "Marble"]}}
    rows = answers(120, model="large", cost=0.004) + answers(120, lambda n: n % 5 == 1, "small", cost=0.001)
    graded("run", [row | choice | {"actual_output": "A"} if row["task_id"] == "t0" else row for row in rows])
    verdict = bench_core.scorecard("run")["verdict"]
    assert verdict["headline"].endswith("but it costs $4.00 for 1,000 answers, against $1.00 for small.")
    assert verdict["advice"].endswith("the lower price of small is worth about 20 more failures in every 100 tasks.")
    assert f"and {100 * verdict['comparison']['ci_high']:.1f} points." in " ".join(verdict["details"])
    [failure] = verdict["failures"]
    assert failure["expected"] == "B (Marble)" and "Compared as" not in failure["reason"]


def test_a_run_without_references_is_headed_by_its_pairs(capbench):
    rows = answers(40, model="kind", expected_output=None) + answers(40, lambda n: True, "curt", expected_output=None)
    graded("run", rows)
    about = {"criterion": criterion_key(USUAL_CRITERION), "source": "person", "author": "reviewer", "winner": "first"}
    add_preferences(
        Store(), "run", [Preference(task_id=f"t{n}", repeat=0, first="kind", second="curt", **about) for n in range(40)]
    )
    card = bench_core.scorecard("run")
    assert card["verdict"]["headline"] == "The answers of kind are preferred to those of curt."
    assert all("kind is preferred: it wins 100.0% of 40 pairs" in page for page in first_pages(card))
    assert capbench("bundle", "run", "-o", "run.zip").code == capbench("verify", "run.zip").code == 0
