import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench_core.analysis.weak_spots.discovery import regressed_slices, weak_slices
from bench_core.analysis.weak_spots.slices import slice_labels, slice_mask, slice_table, sliceable_fields
from bench_core.errors import InputError
from tests.frames import labelled, of_model, results, stack

NUMBERS = (st.integers(-20, 20) | st.floats(-1e6, 1e6, width=32)).map(str)
AWKWARD = ["1.10", "1.1", "4.0", "007", "1e3", "1,200", "1,5", "$3.50", "12%", "n/a", "< 4", "(missing)", None]


@given(st.lists(NUMBERS, min_size=1, max_size=40), st.lists(st.sampled_from(AWKWARD), max_size=3), st.booleans())
def test_a_label_selects_exactly_its_rows(numbers, awkward, exact):
    frame = results([1] * len(numbers + awkward), meta={"x": numbers + awkward})
    labels = slice_labels(frame, "meta.x", exact=exact)
    for label in labels.unique():
        assert (slice_mask(frame, [("meta.x", label)]) == (labels == label)).all()


def test_ranges_are_round_and_in_order():
    frame = results(np.arange(1000) < 200, input_length=np.arange(1000) + 3)
    table = slice_table(frame, "input_length")
    assert table["label"].tolist() == ["< 200", "200 to < 400", "400 to < 600", "600 to < 800", "≥ 800"]
    assert (table.at[0, "pass_rate"], sliceable_fields(frame)) == (1, ["input_length"])


@pytest.mark.parametrize(("condition", "message"), [(("size", "1"), "no field"), (("input_length", "x"), "a range")])
def test_bad_conditions_are_refused(condition, message):
    with pytest.raises(InputError, match=message):
        slice_mask(results([1]), [condition])


@pytest.mark.parametrize("planted", [[("category", "a")], [("category", "a"), ("meta.region", "x")]])
def test_a_planted_slice_is_found_without_echoes(planted):
    random = np.random.default_rng(0)
    category = random.choice(list("abcd"), 1200)
    fields = {"category": category, "meta": {"region": random.choice(list("xyz"), 1200), "copy": category}}
    inside, found = slice_mask(results(np.ones(1200), **fields), planted), []
    for luck in random.random((10, 1200)):
        before, after = results(luck < 0.85, **fields), results(luck < np.where(inside, 0.4, 0.85), **fields)
        found.append(weak_slices(after)["conditions"].tolist())
        assert regressed_slices(before, after)["conditions"].tolist() == [planted]
        assert regressed_slices(after, before).empty
    assert all(slices[0] == planted for slices in found)
    # Chance adds a second slice now and then.
    assert found.count([planted]) >= 8


def test_problems_with_many_steps_are_weak(public_data):
    frame = labelled(public_data / "labelled" / "reasoning.jsonl")
    for rows in (frame, *(of_model(frame, name) for name in frame["model_name"].unique())):
        assert "steps ≥ 5" in weak_slices(rows)["slice"].tolist()


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["1.11", "1.9", "1.10", "1.1"], ["1.1", "1.9", "1.10", "1.11"]),
        (["store 10", None, "Store 9"], ["Store 9", "store 10", "(missing)"]),
        (["-2", "10", "-10", "n/a", "2.5"], ["-10", "-2", "2.5", "10", "n/a"]),
        ([str(year) for year in range(2010, 2020)] * 6, [str(year) for year in range(2010, 2020)]),
        ([f"{code:03}" for code in range(10)], [f"{code:03}" for code in range(10)]),
        (
            [f"${price}.50" for price in range(100)] + ["unknown"],
            ["< 20", "20 to < 40", "40 to < 60", "60 to < 80", "≥ 80", "unknown"],
        ),
    ],
    ids=["versions", "names", "few numbers", "years", "codes", "prices"],
)
def test_codes_stay_as_typed_and_quantities_get_ranges(values, labels):
    assert slice_table(results([1] * len(values), meta={"x": values}), "meta.x")["label"].tolist() == labels


def found_in(seed, values, rate_of, **more):
    """The weak slices of tasks that have these values of `x`, and pass at a rate that depends on the value."""
    passed = np.random.default_rng(seed).random(len(values)) < np.array([rate_of(value) for value in values])
    return weak_slices(results(passed, meta={"x": [str(value) for value in values]}, **more))["slice"].tolist()


@pytest.mark.parametrize(
    ("stores", "bad", "rows"),
    [
        ([f"S{number:03}" for number in range(520)], ["S017"], 10),
        (range(1_000_001, 1_000_521), [1_000_121], 10),
        (range(1, 41), [17], 10),
        (range(1, 41), [17, 19, 22], 20),
    ],
    ids=["520 names", "520 numbers", "one of 40", "three of 40"],
)
def test_a_bad_store_is_named(stores, bad, rows):
    found = [found_in(seed, [*stores] * rows, lambda store: 0 if store in bad else 0.9) for seed in range(5)]
    assert [sorted(slices) for slices in found].count([f"x is {store}" for store in bad]) >= 4


@pytest.mark.parametrize(
    ("values", "is_weak", "name"),
    [
        ([*range(1, 13)] * 50, lambda steps: steps >= 5, "x ≥ 5"),
        ([*range(1, 7)] * 50, lambda steps: steps < 3, "x < 3"),
        ([f"{cents / 100:.2f}" for cents in range(0, 100_000, 101)], lambda price: float(price) >= 900, "x ≥ 900"),
        ([f"1.{minor}" for minor in range(10, 20)] * 50, lambda version: version >= "1.15", "x ≥ 1.15"),
    ],
    ids=["steps", "few values", "prices", "versions"],
)
def test_a_weak_range_is_one_finding(values, is_weak, name):
    found = [found_in(seed, values, lambda value: 0.4 if is_weak(value) else 0.9) for seed in range(5)]
    assert found.count([name]) >= 4


def test_a_long_list_of_values_does_not_drown_a_short_one():
    category = np.repeat(["a", "b"], [5050, 150])
    passed = np.append(np.arange(5050) % 10 > 0, np.arange(150) % 50 > 8)
    stores = np.random.default_rng(0).integers(520, size=5200).astype(str)
    assert weak_slices(results(passed, category=category, meta={"store": stores}))["slice"][0] == "category is b"


def test_a_blank_comes_after_what_can_be_acted_on():
    number = np.arange(600)
    blank, late = number < 200, number % 10 == 0
    frame = results(~(blank | late), subcategory=np.where(blank, None, "known"), meta={"late": late.astype(str)})
    assert weak_slices(frame)["slice"].tolist()[0] == "late is True"
    assert "subcategory is (missing)" in weak_slices(frame)["slice"].tolist()
    named = frame.assign(category=results(blank, category=np.where(blank, "maths", "law"))["category"])
    assert not weak_slices(named)["slice"].str.contains("missing").any()


def test_a_column_of_either_run_shows_where_the_second_lost():
    version = np.repeat(["1.10", "1.11"], 60)
    old, new = np.ones(120), version == "1.11"
    for with_it in ("old", "new"):
        before = results(old, meta={"version": version} if with_it == "old" else None)
        after = results(new, meta={"version": version} if with_it == "new" else None)
        assert regressed_slices(before, after)["slice"].tolist() == ["version is 1.10"]


def test_the_file_that_a_model_does_badly_on_is_a_slice():
    easy = results(np.arange(60) > 5, run_id="a", dataset="easy")
    hard = results(np.arange(60) > 40, run_id="b", dataset="hard", task_id=[f"h{n}" for n in range(60)])
    assert weak_slices(stack(easy, hard))["slice"].tolist() == ["dataset is hard"]
