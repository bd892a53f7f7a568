"""A config's complaints, reworded for someone who has the form before them and has never seen a config."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bench_core.errors import InputError

_FIELDS = {
    "api_base": "Endpoint",
    "api_key_env": "Key variable",
    "api_version": "API version",
    "ca_bundle": "Certificates file",
    "default_pass_threshold": "Pass threshold",
    "judge_model": "Judge",
    "max_cost": "Spending cap",
    "max_tokens": "Max tokens",
    "run_id": "Run name",
    "sample_size": "Sample size",
    "system_prompt": "System prompt",
    "timeout_s": "Timeout",
}
_SETTING = re.compile(rf"'?(?:--)?\b({'|'.join(_FIELDS).replace('_', '[_-]')})\b'?")
_PLACE = re.compile(r"\b(model|prompt|check)s\[(\d+)\]\.?")
_WRITTEN_PRICE = re.compile(r"'price: \{.*?\}'")


def forms_words(message: str) -> str:
    message = _PLACE.sub(
        lambda found: "" if found[1] == "model" else f"{found[1].capitalize()} {int(found[2]) + 1}, ", message
    )
    message = _SETTING.sub(lambda found: _FIELDS[found[1].replace("-", "_")], message)
    return _WRITTEN_PRICE.sub("its prices, under Edit,", message).removeprefix("The form: ").removeprefix(": ")


@contextmanager
def in_the_forms_words() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(forms_words(str(error))) from None
