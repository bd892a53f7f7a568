"""The Leaderboard's recommendation, and the links of the Release page."""

from urllib.parse import parse_qs

from tests.evidence import answers, graded
from tests.ui.test_pages import opened, text_of


def test_the_leaderboard_names_the_cheapest_system_within_the_loss():
    rows = answers(150, lambda n: n < 15, "large", cost=0.004) + answers(150, lambda n: n < 16, "small", cost=0.001)
    graded("r", rows, models=[{"name": "small", "provider": "recorded", "scripted": True}])
    assert not opened("leaderboard").success
    app = opened("leaderboard", loss="5")
    assert "**small [scripted] is the cheapest system that is shown to be within 5 points" in text_of(app)
    app.number_input(key="url.loss").set_value(0.5).run()
    assert "No system is shown to be within 0.5 points" in app.warning[0].value.replace("\\", "")


def test_the_links_of_release_keep_the_model_and_its_baseline():
    graded("old", answers(8, model="v1"))
    graded("new", answers(8, model="a") + answers(8, model="b"))
    app = opened("release", run="new", baseline="old", system="b")
    links = {link.proto.label: parse_qs(link.proto.query_string) for link in app.main.get("page_link")}
    assert links["The rows that failed"]["model"] == ["b"]
    assert [links["Compare with the baseline"][side] for side in "ab"] == [["old:v1"], ["new:b"]]
