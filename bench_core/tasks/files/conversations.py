"""The cells that make a row a conversation, and those that give it checks of its own."""

import re
from typing import Any

from bench_core.errors import InputError, suggest
from bench_core.language.folding import tokens
from bench_core.safe_yaml import typed
from bench_core.schema import Content, Message, text_of
from bench_core.tasks.files import cells, structures

MAX_TURNS = 100
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
ABOUT_A_USER = re.compile(
    r"(?:user|customer|simulat(?:or|ion|ed_user))_?(?:instruction|goal|scenario|persona|prompt|brief|script)s?", re.I
)
"""The names that other tools give to a simulated user's part."""
_WISHES = re.compile(r"(?:^|[.!?] )you\b|\b(?:wants|knows|needs)\b", re.I)
USE_CUSTOMER = "To have a model play the user, name it 'customer' and give the config a 'customer_model'."
_TURN_KEYS = ("user", "role", "content", "checks", "expected")


def _items(value: Any) -> list[Any]:
    try:
        parsed = cells.structure(value)
    except InputError:
        return []
    return parsed if isinstance(parsed, list) else [parsed]


def _is_broken_json(value: Any) -> bool:
    """So that it is reported, and not kept as a label."""
    return isinstance(value, str) and value.strip().startswith(("[{", '["')) and _items(value) in ([], [value])


def is_chat(value: Any) -> bool:
    return any(isinstance(item, dict) and "role" in item for item in _items(value)) or _is_broken_json(value)


def awaits_a_reply(value: Any) -> bool:
    last = next(reversed(_items(value)), None)
    return isinstance(last, dict) and last.get("role") == "user"


def is_script(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and ("|" in value or value.strip().startswith("[")))


def is_check_list(value: Any) -> bool:
    named = (isinstance(item, dict) and not {"type", "value"}.isdisjoint(item) for item in _items(value))
    return any(named) or _is_broken_json(value)


def describes_a_customer(value: Any) -> bool:
    """Tell whether a cell says in words what someone wants, and is not a name or a segment such as "small business"."""
    if not isinstance(value, str) or value.lstrip().startswith(("{", "[")):
        return False
    words = [word for word in value[:2000].split() if not word[0].isupper()]
    if len(value.split()) < 3:  # It may be in a script without spaces.
        return not value.isascii() and len(tokens(value)) >= 10
    is_a_sentence = value.rstrip().endswith((".", "!", "?")) or re.search(r"\bwants?\b", value, re.IGNORECASE)
    return len(words) >= (2 if is_a_sentence else 4)


def states_wishes(value: Any) -> bool:
    """Tell whether a cell is plainly a customer's part, and not a note on a customer or a message from one."""
    return describes_a_customer(value) and bool(_WISHES.search(value))


def is_more_than_a_question(value: Any) -> bool:
    """Chat messages in the question's place that one text cannot stand for: earlier replies, or an image."""
    return isinstance(value, list) and any(
        isinstance(message, dict)
        and "role" in message
        and (message["role"] not in ("system", "user") or _has_other_parts(message.get("content")))
        for message in value
    )


def _has_other_parts(content: Any) -> bool:
    return isinstance(content, list) and any(isinstance(part, dict) and "text" not in part for part in content)


def history(value: Any) -> list[Message]:
    """Messages in OpenAI's form. All that they hold is kept, as it is sent untouched."""
    written = cells.json_value(value)
    messages = []
    for number, (message, given) in enumerate(zip(structures.messages(written), written, strict=True), 1):
        role = str(message["role"]).strip().lower()
        if role not in _ROLES:
            raise InputError(f"message {number} has the unknown role '{message['role']}'. {suggest(role, _ROLES)}")
        content = {} if given.get("content") is None else {"content": _content(given["content"], f"message {number}")}
        messages.append(message | {"role": role} | content)
    return messages


def _content(value: Any, where: str) -> Content:
    if not isinstance(value, dict | list):
        return value if type(value) is str else cells.text(value)
    if isinstance(value, dict) or not all(isinstance(part, dict) and "type" in part for part in value):
        raise InputError(f"the content of {where} must be text, or a list of parts that each have a type.")
    parts: list[dict[str, Any]] = typed(value)
    return parts


def script(value: Any) -> list[dict[str, Any]]:
    """Each turn's `content`, with the `checks` and the `expected` answer that it may have."""
    parsed = cells.json_value(value) if _is_broken_json(value) else cells.structure(value)
    turns = []
    for number, turn in enumerate(parsed if isinstance(parsed, list) else cells.texts(value), 1):
        given = turn if isinstance(turn, dict) else {"user": turn}
        if unknown := given.keys() - set(_TURN_KEYS):
            key = unknown.pop()
            raise InputError(f"turn {number} has the unknown key '{key}'. {suggest(key, _TURN_KEYS)}")
        if given.get("role", "user") != "user":
            raise InputError(f"turn {number} is not the user's. Put earlier replies in 'messages'.")
        content = given.get("user", given.get("content"))
        if cells.is_blank(content):
            raise InputError(f"turn {number} is empty.")
        own = checks(given["checks"]) if given.get("checks") else []
        turns.append({"content": _content(content, f"turn {number}"), "checks": own, "expected": given.get("expected")})
    return turns


def checks(value: Any) -> list[dict[str, Any]]:
    parsed = cells.json_value(value)
    listed = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(check, dict) for check in listed):
        raise InputError('expected a list of checks, such as [{"type": "contains", "value": "refund"}].')
    # An expected text keeps its spelling, as it does in any other cell: 1.10 is not 1.1.
    return [typed(check) | ({"value": cells.as_given(check["value"])} if "value" in check else {}) for check in listed]


def settle_conversation(fields: dict[str, Any]) -> None:
    """Turn a row's history, turns and question into the fields of one conversation."""
    messages, turns, question = fields.get("messages", []), fields.pop("turns", []), fields.get("input_text")
    if len(turns) > MAX_TURNS:
        raise InputError(f"a conversation may have at most {MAX_TURNS} turns.")
    if turns:
        fields["turns"] = [turn["content"] for turn in turns]
        for number, turn in enumerate(turns, 1):
            _add_expectations(fields, turn, number, is_last=number == len(turns))
    elif messages and messages[-1]["role"] != "user":
        if not question:
            raise InputError("the messages must end with the user's turn. Put the reply that is wanted in 'expected'.")
        fields["messages"] = [*messages, {"role": "user", "content": question}]
    if not question and (turns or messages):
        fields["input_text"] = text_of((turns or messages)[-1].get("content")).strip() or "(no text)"


def _add_expectations(fields: dict[str, Any], turn: dict[str, Any], number: int, *, is_last: bool) -> None:
    own = list(turn["checks"])
    if not cells.is_blank(turn["expected"]):
        if is_last and "expected_output" not in fields:
            fields["expected_output"] = cells.text(turn["expected"])
        else:
            own.append({"type": "default", "name": f"turn {number}", "value": cells.text(turn["expected"])})
    if own:
        fields["checks"] = [*fields.get("checks", []), *({"turn": number} | check for check in own)]
