"""The readers, on written cases and on seeded random ones."""

import shutil
import subprocess
import sys
from fractions import Fraction
from time import process_time

import pytest
from cn2an.transform import Transform
from hypothesis import given
from hypothesis import strategies as st

from bench_core.language import lexicon
from bench_core.language.clock import find_times
from bench_core.language.contrast import disputed, exchanged, opposed
from bench_core.language.dates import find_dates
from bench_core.language.folding import fold
from bench_core.language.locales import is_chinese_numeral, with_plain_numbers
from bench_core.language.markup import plain
from bench_core.language.negation import has_negation, negated, spell_out
from bench_core.language.numbers import as_number, find_numbers
from bench_core.language.quantities import amounts, same_number
from bench_core.language.splitting import clauses, conjuncts, items, sentences, statements
from bench_core.language.units import periods
from bench_core.language.words import read_words

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
PIECES = ["1", "25", "0", ",", ".", " ", " ", "-", "−", "/", ":", "$", "%", "m", "e", "^", "one", "half", "hundred"]
PIECES += ["million", "and", "minus", "not", "but", "am", "may", "İ", "ſ", "K", "²", "٣", "万", "\n", "'s", "µm"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


def in_words(number, joiner):
    if number < 20:
        return SMALL.split()[number]
    if number < 100:
        return TENS.split()[number // 10 - 2] + (f"-{in_words(number % 10, joiner)}" if number % 10 else "")
    size, name = next(each for each in [(10**6, "million"), (1000, "thousand"), (100, "hundred")] if number >= each[0])
    rest = number % size
    return f"{in_words(number // size, joiner)} {name}" + (
        f"{joiner if rest < 100 else ' '}{in_words(rest, joiner)}" if rest else ""
    )


@given(st.integers(-(10**9) + 1, 10**9 - 1), st.sampled_from([" ", " and "]), st.sampled_from(["-", "−", "minus "]))
def test_a_number_is_one_word_in_every_spelling(number, joiner, minus):
    size = abs(number)
    for spelling in (str(size), f"{size:,}", f"{size:,}".replace(",", "\u202f"), in_words(size, joiner)):
        text = f"We saw {minus if number < 0 else ''}{spelling} there."
        assert [each.value for each in find_numbers(text)] == [number], text
        assert read_words(text).forms == ("we", "saw", str(number), "there"), text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("two and a half million", ["2500000"]),
        ("one point five billion, or half a million", ["1500000000", "500000"]),
        ("one million, two hundred thousand", ["1200000"]),
        ("between two hundred and three hundred", ["200", "300"]),
        ("five hundred, two of them red", ["500", "2"]),
        ("5 degrees below zero", ["-5"]),
        ("pages 5-10, in the 2017/18 season", ["5", "10", "2017", "18"]),
        ("wait one second", ["1"]),
    ],
)
def test_numbers_in_phrases(text, values):
    assert [str(number) for number in find_numbers(text)] == values


@pytest.mark.parametrize(("text", "same"), [("a loss of $5", True), ("down $5", True), ("fell to $5", False)])
def test_the_size_of_a_fall_is_a_negative_change(text, same):
    assert same_number(find_numbers(text)[0], as_number("-$5")) is same


@given(st.integers(1, 10**6), st.sampled_from([("km", "metres", 1000), ("hours", "min", 60), ("kg", "g", 1000)]))
def test_an_amount_is_the_same_in_another_unit(count, units):
    large, small, ratio = units
    assert same_number(as_number(f"{count * ratio} {small}"), as_number(f"{count} {large}"))
    assert not same_number(as_number(f"{count} {small}"), as_number(f"{count} {large}"))


def test_amounts_leave_out_codes_times_and_ordinals():
    found = amounts("First, KB-104 takes 3-5 days from 9:30 am.")
    assert [(number.value, number.unit) for number in found] == [(Fraction(3), "days"), (Fraction(5), "days")]


def test_a_rate_has_one_period_in_any_wording():
    assert [periods(text) for text in ("$49 a month", "$49/month", "billed monthly")] == [{"month"}] * 3


@given(TEXTS)
def test_places_are_in_order_and_inside_the_text(text):
    words = read_words(text)
    assert len({len(column) for column in words[1:]}) == 1
    numbers, times = ([(each.start, each.end) for each in found] for found in (amounts(text), find_times(text)))
    for spans in (words.spans, numbers, times):
        assert all(0 <= start < end <= len(text) for start, end in spans)
        assert list(spans) == sorted(spans)
    assert all(date.end <= len(fold(text)) for date in find_dates(fold(text)))


@given(TEXTS)
def test_sentences_lose_nothing_but_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


def test_a_sentence_divides_at_three_grains():
    sentence = "Tea is free and coffee is $2, but we close because it rains"
    assert statements(sentence) == ("Tea is free and coffee is $2", "we close because it rains")
    assert conjuncts(sentence) == ("Tea is free", "coffee is $2", "we close because it rains")
    assert clauses(sentence) == ("Tea is free and coffee is $2", "we close", "it rains")
    assert items("1. red\n2. white and blue") == ["red", "white", "blue"]


@pytest.mark.parametrize(
    ("text", "is_negated"),
    [
        ("not spam", True),
        ("not_spam", True),
        ("This isn’t really spam.", True),
        ("I don't think this is spam", True),
        ("Ham rather than spam", True),
        ("spam is wrong", True),
        ("spam", False),
        ("Not ham, spam.", False),
        ("It is not only spam", False),
        ("It did not come from us and is spam", False),
    ],
)
def test_a_mention_is_negated_by_what_stands_beside_it(text, is_negated):
    start = text.index("spam")
    assert negated(text, start, start + len("spam")) is is_negated


@pytest.mark.parametrize("text", ["it can't", "it cannot", "it won't", "it isn't"])
def test_a_contraction_is_a_negation(text):
    assert has_negation(text) and spell_out(text).endswith(" not")


@pytest.mark.parametrize(
    ("find", "said", "wanted", "found"),
    [
        (opposed, "Sales fell.", "Sales increased.", ("fell", "increased")),
        (opposed, "Sales rose as costs fell.", "Sales increased.", None),
        (opposed, "The leave is unpaid.", "The leave is paid.", ("unpaid", "paid")),
        (disputed, "Dogs aren't allowed.", "Dogs are allowed.", "allowed"),
        (disputed, "Not only dogs are allowed.", "Dogs are allowed.", None),
        (exchanged, "Ana was hired by Ben.", "Ana hired Ben.", ("Ana", "Ben")),
        (exchanged, "Ben was hired by Ana.", "Ana hired Ben.", None),
        (exchanged, "blue, white and red", "red, white and blue", None),
        (exchanged, "Ben married Ana.", "Ana married Ben.", None),
    ],
)
def test_the_reverse_in_the_same_words(find, said, wanted, found):
    assert find(read_words(said), read_words(wanted)) == found


def test_a_text_is_read_once():
    assert read_words("".join(["the same ", "text"])) is read_words("the same text")


@pytest.mark.parametrize("piece", ["17, ", "one ", "a", " ", "not ", "Dr. "])
def test_time_grows_with_the_text_and_no_faster(piece):
    def seconds(length):
        text, started = piece * (length // len(piece)), process_time()
        for read in (plain, sentences, clauses, read_words, amounts, find_dates, find_times, has_negation):
            read(text)
        return process_time() - started

    assert seconds(80_000) < 24 * seconds(10_000) + 0.2


def test_a_language_is_one_more_file(tmp_path):
    package = shutil.copytree(lexicon.DATA.parent, tmp_path / "bench_core" / "language")
    (package.parent / "__init__.py").touch()
    (package / "data" / "nl.toml").write_text('[words]\nnegation = "niet"\n[tables]\ndigit = "drie = 3"')
    code = (
        "from bench_core.language import negation, numbers;"
        "print(negation.has_negation('dat is niet zo'), *numbers.find_numbers('drie of four'))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "True 3 4\n"


def test_the_command_line_starts_without_it():
    code = "import sys, bench_core.cli; print('bench_core.language' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_chinese_is_searched_for_numbers_whenever_it_has_a_numeral_that_the_library_reads():
    reader = Transform()
    assert all(map(is_chinese_numeral, f"{reader.all_num}{reader.all_unit}两廿半"))
    assert with_plain_numbers("两百个", "zh") == "200个"
    assert not any(map(is_chinese_numeral, "2020年的地震"))
