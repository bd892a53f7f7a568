"""A verdict is sure only where a rule proves it."""

import pytest

from bench_core.checks.answers.comparison import score_answer
from bench_core.checks.answers.typed.lists import score_list
from bench_core.checks.answers.typed.sql import score_sql
from bench_core.checks.tool_use.reports import stated_facts
from bench_core.schema import UNSURE, Task

RIGHT, WRONG, MAYBE_RIGHT, MAYBE_WRONG = (True, False), (False, False), (True, True), (False, True)
IN_MILLIONS = "What was the revenue, in USD millions?"


def verdict(expected, output, question="What is it?", grade=score_answer):
    score = grade(Task(task_id="t", input_text=question, expected_output=expected), output)
    return score.value >= 0.5, UNSURE in score.flags


@pytest.mark.parametrize(
    ("question", "expected", "output", "result"),
    [
        (IN_MILLIONS, "1616", "It was $1,615.9 million.", RIGHT),
        (IN_MILLIONS, "$1,616 million", "1616", RIGHT),
        (IN_MILLIONS, "1616", "It was $1,616 billion.", WRONG),
        ("What was the revenue?", "5818", "$5,818 million", MAYBE_RIGHT),
        ("How many dozens are needed?", "5", "60", WRONG),
        ("How many hours does it take?", "2", "120 minutes", RIGHT),
        ("How many hours does it take?", "2", "2 minutes", WRONG),
        ("What is the variance?", "11.7", "11.67", RIGHT),
        ("What is the limit?", "0.367879", "0.368", RIGHT),
        ("What is the ratio?", "0.6", "0.56", MAYBE_RIGHT),
        ("What is the uptime?", "99.95%", "99.9%", MAYBE_WRONG),
        ("What is the price?", "$97.33", "P = 13.37 + 83.94\nFinal answer: $97.31", MAYBE_RIGHT),
        ("What is the price?", "$97.33", "$97.31", MAYBE_WRONG),
        ("When was it built?", "1935", "1936", WRONG),
        ("What is 7 + 1000?", "1007", "7", WRONG),
        ("How many are there?", "12", "12", RIGHT),
        ("When was he born?", "1935", "Final answer: July 6, 1935", MAYBE_RIGHT),
        ("What is the concentration?", "4.2 × 10^-3", "4.24e-3", RIGHT),
        ("What is the energy?", "5.2 kJ", "5200 J", RIGHT),
        ("What is the energy?", "5.2 kJ", "5.2 J", WRONG),
        ("What is the pressure?", "0.0245 kPa", "24.5", MAYBE_WRONG),
        ("What is the entropy?", r"-36.5$\mathrm{J} \mathrm{K}^{-1}$", "<answer>-36.5 J/K</answer>", RIGHT),
        ("What are the speeds?", "0.36 m/s and 0.99 m/s", "0.357 m/s, 0.988 m/s", RIGHT),
        ("Wie lange dauert die Lieferung?", "14 Tage", "14 Wochen", WRONG),
        ("Wie lange dauert die Lieferung?", "14 Tage", "2 Wochen", RIGHT),
        ("Quanto dura?", "14 giorni", "14 settimane", MAYBE_WRONG),
    ],
)
def test_a_figure_is_compared_in_the_questions_terms(question, expected, output, result):
    assert verdict(expected, output, question) == result


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("The capital is Canberra.", RIGHT),
        ("The capital is Sydney.", MAYBE_WRONG),
        ("I have no access to an atlas. Please ask someone else.", WRONG),
        ("I have no access to an atlas. It could be Canberra.", MAYBE_WRONG),
        ("I cannot verify that. However, the capital is Canberra.", MAYBE_RIGHT),
    ],
)
def test_words_prove_an_answer_right_and_never_wrong(output, result):
    assert verdict("Canberra", output, "What is the capital of Australia?") == result


def test_an_item_inside_another_name_is_not_listed():
    assert verdict("Ohio, Virginia", "Ohio, West Virginia", grade=score_list) == MAYBE_WRONG
    assert verdict("Ohio, Virginia", "Virginia and Ohio", "List both states.", score_list) == RIGHT
    assert verdict("Ohio, Utah, Virginia", "Ohio, Utah", grade=score_list) == WRONG


def test_a_second_statement_is_part_of_the_query():
    assert not verdict("SELECT a FROM t", "SELECT a FROM t; DROP TABLE t", grade=score_sql)[0]
    assert verdict("SELECT a FROM t", "SELECT a FROM t; that gives the column.", grade=score_sql) == RIGHT


@pytest.mark.parametrize(
    ("fact", "answer", "stated", "sure"),
    [
        ("51.50", "I refunded $51.50.", True, True),
        ("51.50", "I refunded $12.00, $51.50 and $80.00.", True, True),
        ("51.50", "I refunded $12.00.", False, True),
        ("51.50", "It is not $51.50.", False, False),
        ("51.50", "Maybe $12.00, $51.50 or $80.00.", False, False),
        ("51.50", "I could not refund the $51.50.", True, False),
        ("shipped", "It is on its way.", False, False),
    ],
)
def test_a_required_fact_must_be_asserted(fact, answer, stated, sure):
    assert stated_facts(answer, [fact]) == [{"fact": fact, "stated": stated, "sure": sure}]


@pytest.mark.parametrize(
    ("reference", "expression"),
    [("0.0625", r"\left(\frac{1}{2}\right)^3 \times \frac{1}{2}"), ("0.785", r"\frac{2\pi - \pi}{4}")],
)
def test_a_right_expression_is_never_failed_for_the_first_number_in_it(reference, expression):
    task = Task(task_id="t", input_text="What is the probability?", expected_output=reference)
    score = score_answer(task, f"<answer> {expression} </answer>")
    assert score.method == "math" and (score.passed or UNSURE in score.flags)
