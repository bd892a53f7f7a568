"""Every value here is made up, or is a standard's own example."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from bench_core.config.redaction import RedactSettings
from bench_core.personal_data import Redactor, find
from bench_core.personal_data.placeholders import PLACEHOLDER
from benchmarks.redaction import NO_PERSONAL_DATA, measure

# The data is between « and ».
PERSONAL = {
    "card": [
        "It is «4111111111111111».",
        "«4111 1111 1111 1111» 12/29",
        "12 «4111-1111-1111-1111» 123",
        "«5555\u00a05555\u00a05555\u00a04444»",
        "«4111 1111\n1111 1111»",
        "«3782 822463 10005» is the one",
        "卡号是«６２０００００００００００００５»",
        "بطاقة «٤١١١١١١١١١١١١١١١»",
        "conv_«4111111111111111»_a",
        "card: «4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1»",
        "my card number is «4111 1111 1111 1112»",
        "/pay?cc=«4111%201111%201111%201111»",
        r"paid with\n«4111111111111111»",
        "refund order 55512345 to «4012888888881881»",
        "«4111111111111111».0",
        "«41111111111111111229»",
        "cards: 1.«4111111111111111»",
    ],
    "bank": [
        "Pay «DE89 3704 0044 0532 0130 00» today",
        "pay «fr1420041010050500013m02606» and tell me",
        "«BE68 5390 0754 7034» from now on",
        "«MT84 MALT 0110 0001 2345 MTLC AST0 01S»",
        "IBAN: «NL91 ABNA 0417 1643 01»",
        "sort code «20-45-77», account number «31926819»",
        "routing number is «021000021»",
        "Meine Kontonummer lautet «532013000».",
    ],
    "email": [
        "<«Ana.Silva+shop@mail.example.co.uk»>",
        "'«o'brien@example.ie»'",
        "«jürgen@müller.de».",
        "邮箱是«li@example.cn»谢谢",
        "?to=«ana%40example.com»&x=1",
        "«ana [at] example [dot] com»",
        "write to «ana at example dot com»",
        "«ana@example.com».Thanks",
    ],
    "phone": [
        "«+44 20 7946 0958» 24 hours a day",
        "«+4915123456789»",
        "«0033 6 12 34 56 78»",
        "«(415) 555-0132» or «415.555.0199 ext. 12»",
        "2024-03-05 «415-555-0132»",
        "«06.12.34.56.78»",
        "«(11) 91234-5678»",
        "«090-1234-5678»",
        "«07911123456»",
        "call me on «9876543210»",
        "Tel.«91234567»",
        "我的手机号是«13812345678»",
        "Mi teléfono es «612345678»",
        "the phone number on my order is «4155550132»",
        "«4155550132» is my cell",
    ],
    "id": [
        "«536-90-4399»",
        "my SSN is «536904399»",
        "«AB 12 34 56 C»",
        "«12345678Z»",
        "«RSSMRA85T10A562S»",
        "«390.533.447-05»",
        "«2341 2341 2346»",
        "«11010519491231002X»",
        "«131052-308T»",
        "PESEL: «44051401359»",
        "Passport no. «X1234567»",
        "my driver's license number is «D123-4567-8901»",
    ],
    "ip": [
        "from «203.0.113.7»:443",
        "«10.0.0.12»",
        "DNS «8.8.8.8»",
        "[«2001:db8::8a2e:370:7334»]:80",
        "«2001:0db8:85a3:0000:0000:8a2e:0370:7334».",
    ],
    "secret": [
        "use «sk-" + "proj-Zq81mLw02XbT77yUaa41»",
        "my password is «Tulip2019!»",
        "CVV «123» and PIN is «4821»",
    ],
}
ORDINARY = [
    "Order 1234567890, invoice #415-555-0132 and ticket 536-90-4399.",
    "ORD-2024-001234, INV-0412-555-123, 112-1234567-1234567 and 1Z999AA10123456784",
    "My order number is 1234 5678 9012 3456, and tracking is 9400 1118 9922 3197 4284 90.",
    "I called about 48213377 yesterday, and my phone came as order 0412555123.",
    "order id number 482133770",
    "It costs $1,234,567.89, or 1.234.567,89 €, or 12 345 678 kr. The phone is 1 299 000 IDR.",
    "Call on 2024-03-05, 05/03/2024, 5.3.24 or 01-02-2024 at 09:30:15, in 2019-2023.",
    "Call us 0900-1700.",
    "2025-03-01T10:15:30.123456+02:00, 1740823200, 1740823200123 and 1740823200123456789",
    "Version 1.2.3.4, v10.2.1.3, 2.14.0.1, Chrome/120.0.0.0, 10.0.19045.3803 and 127.0.0.1",
    "0.4111111111111111 and 3.14159265358979, 5+12345678901 and 1000-200-3000=-2200",
    "ISBN 978-0-306-40615-7, 0-306-40615-2, EAN 4006381333931",
    "550e8400-e29b-41d4-a716-446655440000 and call_1234567890",
    "The sequence is 10 20 30 40 50 60 70 80, then 01 02 03.",
    "items[1::2], std::vector, Face::add, a @ b.weights, logo@2x.png and react@18.2.0",
    "Your password is incorrect. Reset your password to continue, with an 8-character one.",
    "Put 250000 dollars in my account. My account is 1500000 EUR short.",
    "Population 1 412 600 000 at 48.858370, 2.294481; ZIP 94107-1234",
]


@pytest.mark.parametrize(("kind", "marked"), [(kind, text) for kind, texts in PERSONAL.items() for text in texts])
def test_personal_data_is_found_whole(kind, marked):
    text = marked.replace("«", "").replace("»", "")
    wanted = [part.partition("»")[0] for part in marked.split("«")[1:]]
    assert [(each.kind, text[each.start : each.end]) for each in find(text)] == [(kind, value) for value in wanted]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_figures_stay(text):
    assert [(each.kind, text[each.start : each.end]) for each in find(text)] == []


@pytest.mark.parametrize(
    "spellings",
    [
        ["4111111111111111", "4111 1111 1111 1111", "4111–1111–1111–1111"],
        ["+44 20 7946 0958", "020 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"],
        ["(415) 555-0132", "+1 415 555 0132", "1-415-555-0132"],
        ["Ana@Example.com", "ana%40example.com", "ana [at] example [dot] com"],
        ["DE89370400440532013000", "de89 3704 0044 0532 0130 00"],
        ["2001:db8::1:7", "2001:0DB8:0:0:0:0:1:7"],
    ],
)
def test_a_value_has_one_placeholder_however_it_is_written(spellings, tmp_path):
    [only] = {Redactor(tmp_path).text(text) for text in spellings}
    assert PLACEHOLDER.fullmatch(only)


def test_every_country_s_mobile_number_goes_in_both_its_forms():
    import phonenumbers
    from phonenumbers import PhoneNumberFormat, PhoneNumberType

    missed = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        number = phonenumbers.example_number_for_type(region, PhoneNumberType.MOBILE)
        if number and len(str(number.national_number)) >= 7:
            abroad = phonenumbers.format_number(number, PhoneNumberFormat.INTERNATIONAL)
            at_home = phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL)
            for lead, written in (("Thanks, ", abroad), ("Please call me at ", at_home)):
                text = f"{lead}{written} today"
                if [text[each.start : each.end] for each in find(text)] != [written]:
                    missed.append(written)
    assert missed == []


def test_random_cards_go_wherever_they_stand():
    chance = random.Random(0)
    for _ in range(300):
        prefix, length = chance.choice([("4", 16), ("53", 16), ("2400", 16), ("37", 15), ("62", 16), ("3530", 16)])
        number = prefix + "".join(chance.choices("0123456789", k=length - len(prefix) - 1))
        number += luhn.calc_check_digit(number)
        written = chance.choice(["", " ", "-", "."]).join(number[at : at + 4] for at in range(0, length, 4))
        text = chance.choice(["{}", "use {} 09/28 please", '"{}",', "on 2024-05-06 {}."]).format(written)
        assert [(each.kind, each.value) for each in find(text)] == [("card", number)], text


@given(st.lists(st.sampled_from([*"0123456789 -.+()@:/\\é４", "card ", "call ", "a.com", "4111 1111 ", "DE89"])))
def test_findings_lie_in_order_within_any_text(parts):
    text = "".join(parts)
    edges = [edge for each in find(text) for edge in (each.start, each.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)


def test_the_labelled_sentences(public_data, tmp_path):
    rows = map(json.loads, (public_data / "labelled" / "personal_data.jsonl").read_bytes().splitlines())
    outcomes = measure(Redactor(tmp_path, RedactSettings(names=False)), list(rows))
    shares = {kind: sum(marks) / len(marks) for kind, marks in outcomes.items() if marks}
    assert min(shares[kind] for kind in ("CREDIT_CARD", "EMAIL_ADDRESS", "IBAN_CODE", "IP_ADDRESS", "US_SSN")) >= 0.98
    assert shares["PHONE_NUMBER"] >= 0.8
    assert shares[NO_PERSONAL_DATA] <= 0.02
