"""Slices, themes, searches and downloads as an analyst meets them, from her own files."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qs

import pandas as pd
import pytest
from openpyxl import load_workbook

import bench_core
from bench_core.analysis.row_filter import RowFilter, filter_mask
from bench_core.analysis.summary import pass_rates
from bench_core.analysis.weak_spots.discovery import weak_slices
from bench_core.analysis.weak_spots.slices import slice_table, sliceable_fields
from bench_core.reports.spreadsheet import to_csv, to_xlsx
from bench_core.review.theme_names import name_theme
from bench_core.store.database import Store
from bench_core.store.preferences import documents
from bench_core.store.prune import delete_run
from bench_core.store.runs import get_run, update_run
from bench_core.store.search import matching_responses
from bench_core.ui.data import scope_of
from bench_core.ui.tables import with_everything
from tests.support import ROOT, graded
from tests.ui.test_pages import opened, text_of

AWKWARD = {
    "version": ["1.1", "1.10", "1.11", "2", "2.0", ""],
    "store": ["1000121", "1000122", "1000123", "007", "online", "12345678901234567890"],
    "year": ["2019", "2020", "2021", ""],
    "steps": [*map(str, range(1, 13)), "n/a", ""],
    "price": [f"{cents / 100:.2f}" for cents in range(5, 9000, 290)],
    "band": ["< 18", "18 to < 65", "≥ 65", "(missing)", "TRUE", "true", "NaN", "1e3", 'a "b", c', "Zürich", ""],
    "remarks": ["short", "long " * 60 + "end", "two\nlines"],
}


def answers(run_id, passes, model="m", about="sums", **columns):
    """Grade a CSV file with a row for each of `passes`. Each column is a function of the row's number."""
    rows = [
        {"task_id": f"t{n}", "input_text": f"Question {n} of {about}?", "expected_output": "7", "model_name": model}
        | {"actual_output": "7" if passed else "8"}
        | {name: value_of(n) for name, value_of in columns.items()}
        for n, passed in enumerate(passes)
    ]
    with Path(f"{run_id}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    bench_core.grade(f"{run_id}.csv", run_id=run_id)
    return rows


def rows_of(*run_ids):
    return scope_of([get_run(Store(), run_id) for run_id in run_ids]).rows(["*"])


def link(place, label):
    """The query of the first link with this label."""
    return parse_qs(next(each.proto.query_string for each in place.get("page_link") if each.proto.label == label))


@pytest.fixture
def downloaded(monkeypatch):
    """The CSV downloads of the pages that are opened, by the table's name."""
    makers = {}
    monkeypatch.setattr("streamlit.download_button", lambda _, make, *rest, key, **more: makers.update({key: make}))
    return lambda name: list(csv.DictReader(io.StringIO(makers[f"csv.{name}"]().decode("utf-8-sig"), newline="")))


def test_every_figure_equals_its_rows_and_a_download_has_the_files_text():
    luck, typed = random.Random(0), {}
    for run_id in "ab":
        names = ["version", *luck.sample(list(AWKWARD)[1:], 5)]
        values = {name: luck.choices(AWKWARD[name], k=90) for name in names}
        passes = [version != "1.10" and luck.random() < 0.9 for version in values["version"]]
        typed[run_id] = answers(run_id, passes, run_id, **{name: own.__getitem__ for name, own in values.items()})
    rows, figures = rows_of("a", "b"), ["n", "pass_rate", "ci_low", "ci_high"]

    found = weak_slices(rows)
    assert found["slice"][0] == "version is 1.10"
    pd.testing.assert_frame_equal(found, weak_slices(rows_of("b", "a")))
    slices = found.to_dict("records")
    for field in sliceable_fields(rows):
        by_value, by_range = (slice_table(rows, field, (), exact) for exact in (True, False))
        assert by_value["n"].sum() == by_range["n"].sum() == len(rows)
        both = pd.concat([by_range, by_value]).drop_duplicates("label").head(16).to_dict("records")
        slices += [each | {"conditions": [(field, each["label"])]} for each in both]
    for each in slices:
        behind = pass_rates(rows[filter_mask(rows, RowFilter(conditions=each["conditions"]))], []).iloc[0]
        assert [each[name] for name in figures] == pytest.approx(list(behind[figures])), each["conditions"]

    download = with_everything(rows, None)
    header, *cells = load_workbook(io.BytesIO(to_xlsx(download))).active.values
    in_excel = [dict(zip(header, row, strict=True)) for row in cells]
    for lines in (csv.DictReader(io.StringIO(to_csv(download), newline="")), in_excel):
        by_task = {(line["Run"], line["Task"]): line for line in lines}
        for run_id, own in typed.items():
            for row in own:
                line = by_task[run_id, row["task_id"]]
                assert {name: line.get(name) or "" for name in AWKWARD} == {name: row.get(name, "") for name in AWKWARD}


def test_whole_numbers_from_json_gain_no_decimals_and_excel_cuts_nothing(monkeypatch):
    long = "word " * 14_000
    graded(
        [{"expected_output": "x", "actual_output": long, "year": 2020}, {"expected_output": "x", "actual_output": "x"}]
    )
    download = with_everything(rows_of("r"), None)
    assert [line["year"] for line in csv.DictReader(io.StringIO(to_csv(download)))] == ["2020", ""]

    monkeypatch.setattr("bench_core.reports.spreadsheet._MOST_XLSX_ROWS", 1)
    first, second = (dict(zip(*sheet.values, strict=True)) for sheet in load_workbook(io.BytesIO(to_xlsx(download))))
    assert first["Output"] + first["Output (2)"] + first["Output (3)"] == download["Output"][0]
    assert len(download["Output"][0]) > 69_000 and second["Output"] == "x"


def test_values_of_several_runs_stay_apart_on_the_page():
    stores = ["1000121", "1000122", "1000123", "1000124"]
    answers("a", [n % 2 for n in range(40)], version=lambda n: ["1.10", "1.11"][n % 2], store=lambda n: stores[n // 10])
    answers("b", [1] * 20, about="more", version=lambda n: "1.1", store=lambda n: "online")
    app = opened("slices", run=["a", "b"])
    assert app.title[0].value == "Slices" and "Where **version is 1.10**, m passes 0.0%" in text_of(app)
    assert app.dataframe[-1].value[["Slice", "n"]].values.tolist() == [["1.1", 20], ["1.10", 20], ["1.11", 20]]
    assert list(opened("slices", run=["a", "b"], by="meta.store").dataframe[-1].value["Slice"]) == [*stores, "online"]


def test_a_long_list_has_the_weakest_first_and_can_be_searched():
    answers("r", [n >= 62 for n in range(582)], store=lambda n: f"S{max(n - 61, 0):03}")
    app = opened("slices")
    assert "store is S000**, m passes 0.0%" in text_of(app) and app.dataframe[-1].value["Slice"][0] == "S000"
    assert list(opened("slices", find="s52").dataframe[-1].value["Slice"]) == ["S520"]


def test_a_blank_is_shown_on_request():
    answers("r", [n % 3 for n in range(60)], subcategory=lambda n: "known" if n % 3 else "")
    app = opened("slices")
    assert "missing" not in text_of(app) and "no value in a column" in app.expander[0].label


def test_runs_on_the_same_questions_go_together_whatever_their_labels(downloaded):
    answers("unrelated", [1] * 40, "other", about="maps")
    answers("old", [n >= 20 for n in range(40)], "a", version=lambda n: "1.10" if n < 20 else "1.11")
    answers("new", [n >= 5 for n in range(40)], "b", category=lambda n: "relabelled")
    assert opened("leaderboard").multiselect[0].value == ["new", "old"]
    for runs in (["new", "old"], ["old", "new"]):
        assert "version is 1.10**, a passes 0.0%" in text_of(opened("slices", run=runs))
        assert "0 passed and 20 failed" in text_of(opened("rows", run=runs, **{"field": "meta.version", "is": "1.10"}))

    assert "What differs: the model." in text_of(opened("compare", **{"field": "meta.version", "is": "1.10"}))
    flips = downloaded("flipped_tasks")
    sides = {(line["A: Run"], line["A: Output"], line["B: Run"], line["B: Output"], line["version"]) for line in flips}
    assert (len(flips), sides) == (15, {("old", "8", "new", "7", "1.10")})
    opened("compare", view="sensitivity")
    assert {(line["A: Run"], line["B: Model"]) for line in downloaded("sensitivity")} == {("old", "b")}

    answers("newest", [1] * 40, "other", about="maps and more")
    assert [box.value for box in opened("compare", run="new").selectbox[:2]] == ["old:a", "new:b"]


def test_filters_and_runs_follow_from_page_to_page():
    for run_id in ("first", "second", "third"):
        answers(run_id, [n % 3 for n in range(12)], run_id, region=lambda n: ["EU", "US"][n % 2])
    chosen = {"run": ["first", "second"], "capability": ["answer_accuracy"], "model": ["first"], "outcome": ["failed"]}
    chosen |= {"field": ["meta.region"], "is": ["EU"]}
    slices = opened("slices", **link(opened("rows", **chosen).sidebar, "Slices"))
    assert "region is EU" in text_of(slices)
    compare = opened("compare", **link(slices.sidebar, "Compare"))
    assert [box.value for box in compare.selectbox[:2]] == ["second:second", "first:first"]
    assert link(compare.sidebar, "Rows") == chosen
    assert link(compare.sidebar, "Leaderboard") == {name: chosen[name] for name in ("run", "capability")}

    compare.selectbox[0].set_value("third:third").run()
    rows = opened("rows", **link(compare.sidebar, "Rows"))
    assert rows.multiselect[0].value == ["first", "third"] and link(rows.sidebar, "Compare")["a"] == ["third:third"]
    rows.multiselect[0].set_value(["first", "second"]).run()
    assert "a" not in link(rows.sidebar, "Compare")


def test_a_theme_links_to_a_repeat_that_failed_and_keeps_the_judges_name(provider):
    graded(
        {"task_id": f"t{n}", "input_text": f"Count the {'zebras' if n < 10 else 'lions'} in pen {n}.", "repeat": repeat}
        | {"model_name": "m", "expected_output": str(n), "actual_output": str(n + 100 * (n < 10 and repeat > 0))}
        for n in range(40)
        for repeat in range(3)
    )
    themes = opened("slices", view="themes")
    assert "**Questions that mention “zebras”** · 20 failures" in text_of(themes)
    to_task = link(themes.main, "Open the task")
    task = opened("task", **to_task)
    assert [box.value for box in task.selectbox] == ["r:m", "1"]
    for wrong in ({"answer": "r:gone"}, {"answer": None, "model": "gone"}, {"repeat": "7"}):
        task = opened("task", **to_task | wrong)
        assert "not here" in task.error[0].value and not task.subheader

    judge = provider(lambda _: "Adds a hundred")
    name_theme(Store(), "r", [("r", "m", f"t{n}", 1) for n in range(3)], judge_model=judge.model())
    assert "The judge calls it: Adds a hundred" in text_of(opened("slices", view="themes", model="m"))
    delete_run(Store(), "r", ())
    assert not documents(Store(), "themes")


def test_the_themes_of_a_governed_run_are_its_decisions_and_causes():
    bench_core.run(ROOT / "configs" / "governed_mock.yaml", run_id="r")
    app = opened("slices", view="themes")
    shown = text_of(app) + " ".join(line.value for line in app.text)
    assert "Expected nothing" not in shown and "Rates the risk" in shown
    assert opened("rows").dataframe[0].value["Expected"].all()


def test_search_reads_the_texts_and_starts_from_the_first_page():
    aliases = {"references": ['the "Big" one', "C:\\temp"], "actual_output": "x"}
    graded([aliases, *[{"references": ["x", "y"], "actual_output": "x"}] * 210])
    found = {words: len(matching_responses(Store(), ["r"], words)) for words in ('"big"', "c:\\t", "[", '","', "x")}
    assert found == {'"big"': 1, "c:\\t": 1, "[": 0, '","': 0, "x": 211}
    app = opened("rows", page="3")
    assert len(app.dataframe[0].value) == 11
    assert len(app.text_input[0].set_value("question").run().dataframe[0].value) == 100


def test_the_trend_has_dates_and_a_choice_of_system_and_period():
    for run_id, model, days, passes in (("old", "m", 40, 30), ("new", "m", 2, 10), ("x", "k", 3, 5), ("y", "k", 1, 5)):
        answers(run_id, [n < passes for n in range(30)], model)
        update_run(Store(), run_id, created_at=(datetime.now(UTC) - timedelta(days=days)).isoformat())
    assert list(opened("overview").dataframe[0].value["Run"]) == ["old", "x", "new", "y"]
    app = opened("overview", system="m", days="7")
    assert app.dataframe[0].value[["Run", "Compared with"]].values.tolist() == [["new", "old"]]
    assert "fell 66.7 points from old to new" in text_of(app)
    assert '"field": "started"' in app.get("vega_lite_chart")[0].proto.spec
