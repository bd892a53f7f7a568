import json
import stat

import pytest

from bench_core.config.redaction import RedactSettings
from bench_core.errors import InputError
from bench_core.personal_data import Redactor, names
from bench_core.personal_data.placeholders import KEY_FILE, PLACEHOLDER

CARD = "4111111111111111"


@pytest.fixture
def redactor(tmp_path):
    return lambda **settings: Redactor(tmp_path, RedactSettings(**{"names": False} | settings))


def chat(*said, **columns):
    roles = ["user", "assistant"] * len(said)
    return {"messages": [{"role": role, "content": text} for role, text in zip(roles, said, strict=False)], **columns}


def kinds_alone(value):
    return json.loads(PLACEHOLDER.sub(r"<\1>", json.dumps(value)))


def said(row):
    return [message["content"] for message in kinds_alone(row)["messages"]]


def test_placeholders_depend_on_a_private_key_of_the_workspace(tmp_path):
    first, again, other = (Redactor(tmp_path / name).text(CARD) for name in ("a", "a", "b"))
    assert first == again != other
    assert stat.S_IMODE((tmp_path / "a" / KEY_FILE).stat().st_mode) == 0o600
    (tmp_path / "a" / KEY_FILE).write_text("")
    with pytest.raises(InputError, match="is damaged"):
        Redactor(tmp_path / "a").text(CARD)


def test_every_field_is_redacted_and_json_stays_json(redactor):
    arguments = f'{{"card": {CARD}, "amount": 1.10, "to": "ana\\u0040example.com", "cvv": "123"}}'
    row = {
        "id": f"chat-{CARD}",
        "tool_calls": [{"name": "pay", "arguments": arguments}],
        "metadata": {"ana@example.com": [int(CARD), 12, 0.5, None, True], "mobilePhone": 4155550132},
    }
    redacted = redactor().row(row)
    assert kinds_alone(redacted) == {
        "id": "chat-<CARD>",
        "tool_calls": [
            {"name": "pay", "arguments": '{"card": "<CARD>", "amount": 1.10, "to": "<EMAIL>", "cvv": "<SECRET>"}'}
        ],
        "metadata": {"<EMAIL>": ["<CARD>", 12, 0.5, None, True], "mobilePhone": "<PHONE>"},
    }
    assert redactor().row(redacted) == redacted


def test_a_bare_number_is_read_with_the_rest_of_its_conversation(redactor):
    asked = chat("Hello", "What is your phone number?", "4155550132", "Thanks, I noted 415 5550132.")
    assert said(redactor().row(asked))[2:] == ["<PHONE>", "Thanks, I noted <PHONE>."]
    ordered = chat("Hello", "What is your order number?", "0415555013", "Found 415-555-0132? No.")
    assert said(redactor().row(ordered))[2] == "0415555013"


def test_marked_values_go_wherever_they_recur(redactor):
    rows = [
        chat("Is c 20417 or PRIYA RAMÁN on my plan?", "I will ask, Will.", name="Will Stone", userId="C-99120"),
        chat("Hi", "Hello Priya.", name="Priya Raman", metadata={"user_id": "C-20417"}),
        chat("I am 1042, and paid $1042.", "Will do.", name="N/A", userId=1042, latency_ms=1042),
    ]
    marking = redactor(columns=["name", "user_id"])
    first, second, third = marking.rows(rows)
    assert said(first) == ["Is <PERSONAL> or <PERSONAL> on my plan?", "I will ask, <PERSONAL>."]
    assert second["name"] in first["messages"][0]["content"]
    assert second["metadata"]["user_id"] in marking.placeholders_for("c-20417")
    assert said(second)[1] == "Hello <PERSONAL>."
    assert said(third) == ["I am <PERSONAL>, and paid $1042.", "Will do."]
    assert (third["name"], third["latency_ms"]) == ("N/A", 1042)


def test_a_marked_email_has_the_placeholder_of_any_email(redactor):
    row = redactor(columns=["contact"]).row({"contact": {"mail": "Ana@example.com", "town": "Porto"}})
    assert row["contact"]["mail"] == redactor().text("ana@example.com")
    assert kinds_alone(row)["contact"]["town"] == "<PERSONAL>"


def test_a_customer_can_be_found_again_by_a_number_whatever_its_column_made_of_it(redactor):
    row = redactor(columns=["user_id"]).row(dict.fromkeys(["user_id", "account_id", "mobile"], "0415555013"))
    assert set(row.values()) <= redactor().placeholders_for("0415555013")
    assert redactor().row({"account_id": "48213377"})["account_id"] in redactor().placeholders_for("48213377")


def test_kept_values_stay(redactor):
    text = "Ask help@shop.example or +1 415 555 0100, not ana@example.com."
    redacted = redactor(keep=["@shop.example", "(415) 555-0100"]).text(text)
    assert kinds_alone(redacted) == "Ask help@shop.example or +1 415 555 0100, not <EMAIL>."


def test_a_message_loses_a_value_that_it_quotes_by_half(redactor):
    assert redactor().message("expected a number, not 'pay 4111 1111 1111 1…'.") == "expected a number, not 'pay …'."


def test_it_says_when_names_are_not_looked_for(redactor, monkeypatch):
    monkeypatch.setattr(names, "is_installed", lambda: False)
    assert "were not looked for. Finding them needs the 'names' extra" in redactor(names=None).note()
    with pytest.raises(InputError, match=r"pip install '\.\[names\]'"):
        redactor(names=True).text("I am Priya Raman.")


@pytest.mark.skipif(not names.is_installed(), reason="needs the 'names' extra")
def test_names_and_addresses_go_with_the_extra(redactor):
    row = chat("hi, this is priya raman", "I sent it to 12 Elm Street, Leeds LS1 4AB on Monday.", model="Claude")
    redacted = redactor(names=True).row(row)
    assert said(redacted) == ["hi, this is <NAME>", "I sent it to <ADDRESS> on Monday."]
    assert redacted["model"] == "Claude"
