"""The `list`, `number`, `math`, `json` and `sql` checks, through a whole graded run."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bench_core import InputError
from bench_core.analysis.weak_spots.fields import field_accuracy
from bench_core.query.frames import frame
from bench_core.store.database import Store
from tests.support import graded

ORDER = '{"id": 7, "currency": "EUR"}'


def verdicts(expected, outputs, **check):
    return graded([{"expected_output": expected, "actual_output": text} for text in outputs], checks=[check])


@pytest.mark.parametrize(
    ("check", "expected", "passing", "failing"),
    [
        ({"type": "list"}, "red, green", ["green and red"], ["red", "red, green, blue"]),
        ({"type": "list", "ordered": True}, "red, green", ["1. red\n2. green"], ["green, red"]),
        ({"type": "list", "value": ["a1", "b2"]}, "unused", ['["b2", "a1"]'], ["a1"]),
        ({"type": "number"}, "12", ["Twelve.", "So it is 12.0"], ["12.1", "none"]),
        ({"type": "number", "tolerance": 0.5}, "12", ["12.5", "11.6"], ["12.6"]),
        ({"type": "number", "relative_tolerance": 0.1}, "2 km", ["2,150 m"], ["2,300 m", "2 kg"]),
        ({"type": "math"}, "1/2", ["\\boxed{\\frac{2}{4}}"], ["\\boxed{2}"]),
        ({"type": "json", "fields": ["id"]}, ORDER, ['{"id": 7, "currency": "USD"}'], ['{"id": 8}', "7"]),
        ({"type": "sql"}, "select a from t", ["SELECT t.a FROM t;"], ["SELECT b FROM t", "No idea."]),
    ],
)
def test_a_check_overrides_the_inferred_type(check, expected, passing, failing):
    results = verdicts(expected, passing + failing, **check)
    assert {row["actual_output"]: row["passed"] for row in results} == {
        text: text in passing for text in passing + failing
    }


@pytest.mark.parametrize(
    ("kind", "problem"), [("number", "is not a number"), ("json", "is no JSON object"), ("sql", "could not be parsed")]
)
def test_an_expected_answer_of_another_type_is_refused(kind, problem):
    with pytest.raises(InputError, match=problem):
        verdicts("the city of (Paris", ["Paris"], type=kind)


def test_a_schema_leaves_the_expected_values_on():
    row = {"expected_output": ORDER, "metadata": {"json_schema": {"type": "object", "required": ["id"]}}}
    rows = [row | {"actual_output": text} for text in (ORDER, ORDER.replace("EUR", "USD"))]
    for capability in ("answer_accuracy", "instruction_following"):
        results = graded([each | {"capability": capability} for each in rows], run_id=capability)
        assert {each["actual_output"] == ORDER: each["passed"] for each in results} == {True: True, False: False}


def test_each_field_has_its_accuracy(capbench):
    outputs = [json.dumps({"id": 7, "currency": name}) for name in ("EUR", "USD", "GBP")] + ["Sorry."]
    graded([{"expected_output": ORDER, "actual_output": text} for text in outputs])
    table = field_accuracy(frame(Store(Path("runs")), ["r"]))
    assert table[["field", "n", "accuracy"]].values.tolist() == [["currency", 4, 0.25], ["id", 4, 0.75]]
    assert capbench("report", "r", "--output", "r.html").code == 0
    assert "<td>currency</td>" in Path("r.html").read_text()


@pytest.fixture
def shop():
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (6, 'y'), (9, 'z');")
    return Path("shop.db")


def test_queries_are_compared_by_their_rows_and_can_change_nothing(shop):
    before = shop.read_bytes()
    outputs = {
        "SELECT b FROM t WHERE NOT a <= 5": True,
        "SELECT b FROM t WHERE a > 5 ORDER BY a DESC": True,
        "SELECT b FROM t WHERE a < 5": False,
        "SELECT c FROM t": False,
        "DELETE FROM t": False,
        "ATTACH 'other.db' AS other": False,
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n": False,
    }
    results = verdicts("SELECT b FROM t WHERE a > 5", outputs, type="sql", database="shop.db", timeout_s=0.2)
    assert {row["actual_output"]: row["passed"] for row in results} == outputs
    assert shop.read_bytes() == before and not Path("other.db").exists()


def test_order_counts_where_the_reference_sorts(shop):
    (result,) = verdicts("SELECT a FROM t ORDER BY a DESC", ["SELECT a FROM t"], type="sql", database="shop.db")
    assert result["passed"] is False


def test_a_task_file_cannot_name_a_database(shop):
    row = {
        "expected_output": "SELECT a FROM t",
        "actual_output": "",
        "checks": [{"type": "sql", "database": "shop.db"}],
    }
    with pytest.raises(InputError, match="config"):
        graded([row])


def test_a_misspelt_field_is_refused():
    with pytest.raises(InputError, match=r"no field 'curency'\. Did you mean 'currency'"):
        verdicts(ORDER, [ORDER], type="json", fields=["id", "curency"])


def test_a_check_for_a_curly_quote_is_about_that_character():
    results = verdicts("unused", ["It’s here.", "It's here."], type="contains", value="’")
    assert {row["actual_output"]: row["passed"] for row in results} == {"It’s here.": True, "It's here.": False}
