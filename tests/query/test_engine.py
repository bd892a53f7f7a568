"""One engine that lives long must answer as a new one would, and work out again only what a change touches."""

import random
import shutil
from dataclasses import is_dataclass
from pathlib import Path

import pandas as pd
import pytest

from bench_core.analysis.ranking.leaderboard import leaderboard
from bench_core.analysis.reading import reads
from bench_core.analysis.row_filter import RowFilter
from bench_core.analysis.trust.audit_order import audit_sequence, audit_turns
from bench_core.analysis.trust.audit_progress import audited_rows, in_whole_steps
from bench_core.analysis.trust.thresholds import with_threshold
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.errors import InputError
from bench_core.query.engine import Engine
from bench_core.query.frames import frame
from bench_core.query.selection import Selection
from bench_core.store.database import Store
from bench_core.store.prune import delete_run
from bench_core.store.runs import get_run, update_run
from bench_core.store.tables import Run
from bench_core.ui.data import scope_of
from tests.reviewing import label, label_rows, opinion, undo
from tests.support import graded, write_config

TASKS = 24


def grade(run_id="r", **settings):
    """Both models fail in the north, and `two` on some other tasks too."""
    rows = [
        {"task_id": f"t{n}", "input_text": f"Capital {n}?", "expected_output": "Lima", "model_name": model}
        | {"region": "north" if n < 10 else "south"}
        | {"actual_output": "Oslo" if n < 10 or (model == "two" and n % 5 == 0) else "Lima"}
        for model in ("one", "two")
        for n in range(TASKS)
    ]
    graded(rows, run_id, **settings)


def results(engine, run_id="r"):
    return engine.results([get_run(engine.store, run_id)])


def asked(engine, analysis, **selection):
    return engine.figure(analysis, [(results(engine), Selection(**selection))])


def counting(*columns, stored=False):
    """Return an analysis that adds up these columns, and the list of its calls."""
    calls = []

    def total(rows):
        calls.append(list(rows.columns))
        return int(rows.sum().sum())

    total.__qualname__ += str(columns)
    return reads(*columns, stored=stored)(total), calls


def test_a_selection_gives_the_rows_that_pandas_would():
    grade()
    whole, found, names = frame(Store(), ["r"]), results(Engine(Store())), ["task_id", "passed"]
    two, north = whole["model_name"] == "two", whole["meta.region"] == "north"
    for selection, expected in [
        (Selection(where={"model_name": ["two"]}), whole[two]),
        (Selection(where={"model_name": ["two"]}, conditions=[("meta.region", "north")]), whole[two & north]),
        (Selection(row_filter=RowFilter(outcome="failed"), search="capital 2"), whole.iloc[[12, 36, 37]]),
        (Selection(where={"model_name": ["two"]}, threshold=0.0), with_threshold(whole, 0.0)[two]),
        (Selection(where={"model_name": ["nobody"]}), whole.iloc[:0]),
    ]:
        pd.testing.assert_frame_equal(found.frame(selection, names), expected[names], check_index_type=False)
        assert len(found.frame(selection, [])) == len(expected)


def test_an_engine_that_has_followed_every_review_agrees_with_a_new_one():
    grade(checks=[{"name": "right", "type": "equals"}, {"name": "short", "type": "max_words", "value": 3}])
    engine, draw = Engine(Store()), random.Random(0)
    for _ in range(8):
        row, passed = ("r", "one", f"t{draw.choice([0, 11])}", 0), draw.random() < 0.5
        step, check = draw.choice(["label", "label", "opinion", "undo"]), draw.choice([None, "right"])
        if step == "label":
            label(row, passed, draw.choice(["task", "audit"]), check=check)
        elif step == "opinion":
            opinion(row, passed)
        else:
            undo("r", check=check)
        selection, followed = Selection(check=check), results(engine)
        pd.testing.assert_frame_equal(
            followed.frame(selection, followed.names(selection)), frame(Store(), ["r"], check)
        )


def test_a_label_discards_only_the_figures_that_it_can_change():
    grade()
    engine = Engine(Store())
    (passes, calls), (lengths, other_calls) = counting("passed"), counting("input_length")

    def figures():
        asked(engine, lengths)
        return [asked(engine, passes, where={"model_name": [model]}) for model in ("one", "two")]

    assert figures() == [14, 11]
    label(("r", "one", "t0", 0), True)
    assert figures() == [15, 11]
    assert (calls, other_calls) == ([["passed"]] * 3, [["input_length"]])


def assert_same(found, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    elif is_dataclass(expected):
        assert type(found) is type(expected)
        for name, value in vars(expected).items():
            assert_same(getattr(found, name), value)
    else:
        assert found == expected


def test_stored_figures_come_back_as_they_were_worked_out():
    grade()
    for analysis in (leaderboard, weak_slices):
        expected = asked(Engine(Store()), analysis)
        assert_same(asked(Engine(Store()), analysis), expected)
    assert expected["conditions"].tolist() == [[("meta.region", "north")]]
    assert len(list(Path("runs/.cache/figures").iterdir())) == 2


def test_a_stored_figure_follows_its_run_and_goes_with_it(capbench):
    grade()
    passes, calls = counting("passed", stored=True)

    def after_a_restart():
        return asked(Engine(Store()), passes), len(calls)

    assert after_a_restart() == after_a_restart() == (25, 1)
    (path,) = Path("runs/.cache/figures").iterdir()
    for number, damage in enumerate(["junk", '{"kind": "record", "module": "os", "name": "getcwd", "fields": {}}'], 2):
        path.write_text(damage)
        assert after_a_restart() == (25, number)
    assert capbench("rescore", "r", "--config", write_config(checks=[{"type": "contains", "value": "Oslo"}])).code == 0
    assert after_a_restart() == (23, 4)
    delete_run(Store(), "r", ())
    assert not Path("runs/.cache/figures").exists()


def test_a_large_run_ends_by_storing_the_figures_that_its_pages_ask_for(monkeypatch):
    monkeypatch.setattr("bench_core.runs.stored.LARGE_RUN_RESULTS", 2 * TASKS)
    grade()
    stored = set(Path("runs/.cache/figures").iterdir())
    assert scope_of([get_run(Store(), "r")]).figure(leaderboard).overall["passed"].tolist() == [14, 11]
    assert set(Path("runs/.cache/figures").iterdir()) == stored


def test_columns_are_read_from_one_revision_though_their_file_is_gone():
    grade()
    found = results(Engine(Store()))
    shutil.rmtree("runs/.cache")
    assert found.frame(Selection(), ["grader_passed"])["grader_passed"].sum() == 25
    update_run(Store(), "r", revision=Run.revision + 1)
    frame(Store(), ["r"])
    with pytest.raises(InputError, match="changed while it was being read"):
        found.frame(Selection(), ["cost"])


def test_an_audit_counts_its_labels_in_whole_steps_until_it_is_complete():
    grade()
    order = audit_sequence(frame(Store(), ["r"]))
    keys = [key[:4] for key in order.itertuples(index=False)]
    for given, counted in ((9, 0), (13, 10), (2 * TASKS, 2 * TASKS)):
        label_rows(dict.fromkeys(keys[:given], True), "audit")
        rows = frame(Store(), ["r"])
        assert in_whole_steps(audited_rows(rows), audit_turns(rows), 10).index == order.index[:counted].tolist()
