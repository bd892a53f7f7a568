"""The sentence above the row of the blind audit."""

import pytest

from bench_core.analysis.trust.audit_order import audit_sequence
from bench_core.analysis.trust.labels_needed import for_pass_rates, for_the_comparison
from bench_core.query.frames import frame
from bench_core.store.database import Store
from tests.evidence import answers, graded
from tests.reviewing import label_rows
from tests.ui.test_pages import opened


def test_it_counts_down_by_whole_tasks_so_that_it_does_not_tell_whose_answer_is_shown():
    graded("r", answers(60, model="good") + answers(60, lambda n: n % 10, model="poor"))
    order = [row[:4] for row in audit_sequence(frame(Store(), ["r"])).itertuples(index=False)]

    def said_after(count):
        label_rows({row: row[1] == "good" for row in order[:count]}, "audit")
        page = opened("review", overlap="0")
        kinds = [element.type for element in page.main]
        assert kinds.index("info") < kinds.index("column"), "it stands above the row"
        return page.info[0].value.replace("\\", "")

    assert said_after(2).startswith("Each model needs 9 more labels before its pass rate can be corrected, and about")
    assert said_after(3).startswith("Each model needs 9 more labels")
    assert said_after(80) == (
        "Each model has enough labels for its pass rate to be corrected, "
        "and the comparison is settled, so you can stop."
    )


@pytest.mark.parametrize(
    ("needed", "said"),
    [
        ({"a": 1}, "a needs 1 more label before its pass rate can be corrected"),
        ({"a": 0, "b": 7, "c": 7}, "For a corrected pass rate, b and c each need 7 more labels and a needs no more"),
        ({}, "A pass rate can be corrected only for a model that has at least 10 graded answers"),
    ],
)
def test_systems_that_need_different_numbers_are_named(needed, said):
    assert for_pass_rates(needed, 3).startswith(said)


def test_it_does_not_promise_to_settle_what_all_the_labels_may_not():
    assert for_the_comparison(40, 100) == "about 40 more labels in all should settle which is better"
    assert "may not settle" in for_the_comparison(100, 100)
