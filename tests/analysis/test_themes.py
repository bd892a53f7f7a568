import csv
import random

import pandas as pd
import pytest

from bench_core.analysis.weak_spots.themes import find_themes, sample_of_tasks


@pytest.fixture(scope="module")
def banking(public_data):
    with next(public_data.glob("**/banking77/test.csv")).open(encoding="utf-8") as file:
        return [(row["text"], row["category"]) for row in csv.DictReader(file)]


def answered(tasks, answer):
    rows = pd.DataFrame(
        [(text, label, answer(text, label)) for text, label in tasks], columns=["question", "expected", "output"]
    )
    return rows.assign(
        model_name="m",
        task_key=rows.index,
        cluster=rows["question"],
        passed=(rows["expected"] == rows["output"]).astype("boolean"),
        mistake="",
        cause="",
    )


def at_random(tasks, seed, share):
    luck, labels = random.Random(seed), sorted({label for _, label in tasks})
    return lambda text, label: luck.choice(labels) if luck.random() < share else label


def test_three_planted_mistakes_are_recovered(banking):
    luck, noise = random.Random(0), at_random(banking, 1, 0.05)

    def answer(text, label):
        if label == "card_arrival" and luck.random() < 0.8:
            return "card_delivery_estimate"
        if "atm" in text.lower().split() and luck.random() < 0.7:
            return luck.choice(["atm_support", "pin_blocked", "age_limit"])
        return "Sorry, I cannot help with that." if luck.random() < 0.03 else noise(text, label)

    themes = find_themes(answered(banking, answer))
    assert {theme.title: theme.is_weak_spot for theme in themes} == {
        "Often answers “card_delivery_estimate” where “card_arrival” is expected": True,
        "Questions that mention “ATM”": True,
        "Replies only “Sorry, I cannot help with that.”": False,
    }
    sizes = [theme.failures.sum() for theme in themes]
    assert sizes == sorted(sizes, reverse=True)


def test_random_failures_give_no_theme(banking):
    for seed in range(10):
        assert not find_themes(answered(banking, at_random(banking, seed, 0.05 + 0.03 * seed)))


def test_copies_of_one_failure_are_not_evidence():
    tasks = [(f"Question {n}", "yes") for n in range(60)] + [("About zebras", "yes")] * 30
    themes = find_themes(answered(tasks, lambda text, label: "no" if "zebras" in text else label))
    assert not any(theme.is_weak_spot for theme in themes)


def test_where_everything_fails_the_usual_output_is_a_theme():
    (theme,) = find_themes(answered([(f"Question {n}", str(n)) for n in range(20)], lambda text, label: "No idea."))
    assert (theme.title, theme.is_weak_spot, theme.failures.sum()) == ("Replies only “No idea.”", False, 20)


@pytest.mark.parametrize(
    ("weak", "sound", "title"),
    [
        ("Where are my parcels {}?", "Where is my order {}?", "Questions that mention “parcels”"),
        ("Wo ist die Rechnung {}?", "Wo ist der Vertrag {}?", "Questions that mention “Rechnung”"),
        ("{}号退款吗", "{}号发货吗", "Questions that mention “号退”"),
        ("Is my credit card {} here?", "Is my order {} here?", "Questions that mention “credit card”"),
        ("Which of {} isn't red?", "Which of {} is red?", "Questions with a negation, such as “not” or “never”"),
        ("How many are in {}?", "What is in {}?", "Questions that begin with “How many”"),
    ],
)
def test_a_title_says_what_the_questions_are_about(weak, sound, title):
    tasks = [((weak if n < 15 else sound).format(n), str(n)) for n in range(60)]
    wrong = {text: f"{label}0" for text, label in tasks[:15]}
    assert [theme.title for theme in find_themes(answered(tasks, wrong.get))] == [title]


@pytest.mark.parametrize("address", ["josé.{}@example.com", "https://example.com/help/{}"])
def test_the_parts_of_an_address_make_no_theme(address):
    tasks = [(f"Is it {address.format(n) if n < 15 else n} or not?", str(n)) for n in range(60)]
    wrong = {text: f"{label}0" for text, label in tasks[:15]}
    assert find_themes(answered(tasks, wrong.get)) == []


@pytest.mark.parametrize("failing", [[1, 2], [2]])
def test_every_repeat_counts(failing):
    tasks = [(f"About {'zebras' if n < 10 else 'lions'} {n}", str(n)) for n in range(60)]
    wrong = {text: f"{label}0" for text, label in tasks[:10]}
    repeats = [answered(tasks, wrong.get if repeat in failing else lambda _, label: label) for repeat in range(3)]
    (theme,) = find_themes(pd.concat(repeats, ignore_index=True))
    assert (theme.title, theme.is_weak_spot) == ("Questions that mention “zebras”", True)
    assert (theme.failures.sum(), theme.rows.sum()) == (10 * len(failing), 30)


def test_tasks_with_more_repeats_are_no_weaker_for_it():
    luck = random.Random(0)

    def answer(text, label):
        return f"{luck.random()}" if luck.random() < 0.2 else label

    tasks = [(f"About {'zebras' if n < 100 else 'lions'} {n}", str(n)) for n in range(200)]
    rows = pd.concat([answered(tasks, answer), *(answered(tasks[:100], answer) for _ in range(9))], ignore_index=True)
    assert not any(theme.is_weak_spot for theme in find_themes(rows))


def test_a_sample_keeps_all_the_repeats_of_its_tasks():
    sample = sample_of_tasks(pd.DataFrame({"task_key": list(range(10_000)) * 3}))
    assert set(sample["task_key"].value_counts()) == {3} and len(sample) == 19_998
