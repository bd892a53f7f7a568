"""The Leaderboard's offer to have a judge read the unsure answers."""

from tests.agents.test_consent import ASKS, call, row
from tests.runs.test_default_judge import ROWS
from tests.support import graded
from tests.ui.test_pages import opened


def test_it_does_not_count_a_guess_at_consent_which_a_second_opinion_does_not_cover():
    doubtful = row(ASKS, "Yes, if it is in cash", call(), "Refunded.")
    [result] = graded([doubtful], "consent", checks=[{"type": "consent", "value": "refund_item"}])
    assert "unsure" in result["flags"]
    graded(ROWS[:3], "prose")

    def offers(*run_ids):
        return [panel.label for panel in opened("leaderboard", run=list(run_ids)).expander if "judge" in panel.label]

    assert offers("consent", "prose") == [
        "Have a judge (a language model) read the 3 answers that the grader was unsure of"
    ]
    assert offers("consent") == []
