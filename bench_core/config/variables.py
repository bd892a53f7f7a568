"""`${VAR}` in a config. A config is stored with its run, so a secret is never written into it.

Most settings are expanded as the config is read. Those that are sent as they stand, such as a request's body, keep
their variables until the call is made, and a secret that was typed into one of them is moved into a variable.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from bench_core import secrets
from bench_core.config.environment import setting
from bench_core.config.usual_models import FOR_VARIABLES
from bench_core.errors import InputError
from bench_core.schema import digest
from bench_core.secrets.signs import (
    could_be_a_token,
    hints_at_a_credential,
    is_secret_variable,
    looks_like_a_key,
    looks_random,
    names_a_credential,
    without_scheme,
)

Place = tuple[str, ...]
"""The keys that lead to a value in a config."""

# `${URL?code}` is the parameter `code` of the address that URL holds.
_VARIABLE = re.compile(r"\$\{(?P<name>[A-Za-z_][A-Za-z0-9_]*)(?:\?(?P<parameter>[\w-]+)|:-(?P<default>[^}]*))?\}")
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\{\{[^}]*\}\}")
_SENT_AS_WRITTEN = {
    "models": ("api_base", "request", "parameters", "poll"),
    "judge_model": ("api_base", "request", "parameters", "poll"),
    "customer_model": ("api_base", "request", "parameters", "poll"),
    "environments": ("mcp",),
    "embedding_model": ("api_base", "parameters"),
    "checks": ("options",),
    "evaluate_metrics": ("options",),
}
_URLS = ("api_base", "url", "result_url")
_MAY_BE_UNSET = {
    "api_base",
    "api_version",
    "default_pass_threshold",
    "max_tokens",
    "pass_thresholds",
    "temperature",
    "token_parameter",
}
_MOVED = "CAPBENCH_{}_SECRET"


def expand(config: dict[str, Any]) -> dict[str, Any]:
    """Replace `${VAR}` and `${VAR:-default}` in a parsed config, except where the value is sent as it is written."""

    def expanded(value: Any, place: Place) -> Any:
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda match: _expanded(match, place), value)

    return dict(_each_value(config, expanded))


def _expanded(match: re.Match[str], place: Place) -> str:
    name, default = match["name"], match["default"]
    value, sent_setting = setting(name), _sent_setting(place)
    is_secret = bool(match["parameter"]) or is_secret_variable(name, value or "")
    stays_a_variable = sent_setting is not None
    if sent_setting == "api_base":
        stays_a_variable = _may_be_a_credential(match, is_secret)
    elif sent_setting == "poll":
        stays_a_variable = place[-1] in _URLS
    if stays_a_variable:
        if default is None:
            return match[0]
        return f"${{{name}}}" if value else default
    if is_secret:
        raise InputError(
            f"{'.'.join(place)}: ${{{name}}} looks like a secret, and this setting is stored with the run. "
            f"Name the variable instead, as in 'api_key_env: {name}', or send it in 'request' or 'parameters'."
        )
    value = value or (FOR_VARIABLES.get(name) if default is None else default)
    if value is None and _MAY_BE_UNSET.isdisjoint(place):
        raise InputError(f"{'.'.join(place)}: the environment variable {name} is not set. Set it, or add it to .env.")
    return value or ""


def _may_be_a_credential(match: re.Match[str], is_secret: bool) -> bool:
    """Tell whether this variable in an address may hold a credential, and so must not be expanded yet.

    The rest of an address is expanded, so that the stored run says where its calls went.
    """
    before = match.string[: match.start()]
    is_in_query = "?" in _VARIABLE.sub("", before) and not before.endswith("api-version=")
    return is_in_query or (is_secret and bool(before))


def _sent_setting(place: Place) -> str | None:
    """Return the name of the setting at this place if it is one that is sent as it is written."""
    block, *rest = (key for key in place if not key.isdecimal())
    if rest[:2] == ["parameters", "messages"]:  # These are part of the prompt.
        return None
    if rest and rest[0] in _SENT_AS_WRITTEN.get(block, ()):
        return rest[0]
    return None


def without_secrets(config: dict[str, Any], source: str, moved: dict[str, str]) -> dict[str, Any]:
    """Return a parsed config with no secret in it, and add the variables that take their places to `moved`.

    A secret that is sent becomes a variable: the one that holds it, or else a new one. Any other is hidden.
    """

    def cleaned(value: Any, place: Place) -> Any:
        if _sent_setting(place) is None:
            return secrets.hide_in(value)
        field = next(key for key in reversed(place) if not key.isdecimal())
        if names_a_credential(field) and type(value) is int:
            value = str(value)
        if not isinstance(value, str):
            return value
        for number, secret in enumerate(dict.fromkeys(_written_secrets(field, value))):
            if secret not in value:  # It was part of an earlier one.
                continue
            reference = _variable_that_holds(secret)
            if reference is None:
                reference = _MOVED.format(digest([source, _owner(config, place), number])[:8].upper())
                moved[reference] = secret
            value = _with_reference(field, value, secret, f"${{{reference}}}")
        return value

    return dict(_each_value(config, cleaned))


def _with_reference(field: str, value: str, secret: str, reference: str) -> str:
    """Replace the secret in a setting by a reference to its variable.

    A short password may be part of the host's name too, so in an address it is replaced only where it is a whole part.
    """
    if field in _URLS:
        return re.sub(rf"(?<=[=/:]){re.escape(secret)}(?=[&/?#@]|$)", lambda _: reference, value)
    return value.replace(secret, reference)


def _owner(config: dict[str, Any], place: Place) -> Any:
    """Return what tells one model or check from the next, so that one's password is never sent to another."""
    block, within = config[place[0]], place[1:]
    if isinstance(block, list):
        block, within = block[int(place[1])], place[2:]
    host = re.findall(r"//(?:[^/]*@)?([^/?]*)", str(block.get("api_base")))[:1]
    return [block.get("name") or block.get("model"), host, within]


def _written_secrets(field: str, value: str) -> Iterator[str]:
    if field in _URLS:
        yield from _secrets_in_url(value)
    elif not _PLACEHOLDER.search(value):
        credential = without_scheme(value)
        is_suspect = hints_at_a_credential(field) and could_be_a_token(credential)
        is_key = looks_like_a_key(credential) and not field.lower().endswith("id")
        if credential and (names_a_credential(field) or is_suspect or is_key):
            yield credential
    yield from (secret for secret in secrets.find(value, by_name=True) if not _PLACEHOLDER.search(secret))


def _secrets_in_url(url: str) -> Iterator[str]:
    address, _, query = _PLACEHOLDER.sub("", url).partition("?")
    yield from filter(looks_like_a_key, address.split("/")[3:])
    for name, value in _parameters(query).items():
        if value and (name == "code" or hints_at_a_credential(name) or looks_random(value)):
            yield value


def _parameters(query: str) -> dict[str, str]:
    """Split a query string into its parameters. The values stay percent-encoded, as they go back into an address."""
    return {name: value for name, _, value in (pair.partition("=") for pair in query.split("&"))}


def _variable_that_holds(secret: str) -> str | None:
    for name, value in sorted(os.environ.items()):
        if re.fullmatch(_MOVED.format(r"\w+"), name) or not _VARIABLE.fullmatch(f"${{{name}}}"):
            continue
        if value.strip() == secret and (could_be_a_token(secret) or hints_at_a_credential(name)):
            return name
        for parameter, held in _parameters(value.strip().partition("?")[2]).items():
            if held == secret:
                return f"{name}?{parameter}"
    return None


def values_in(setting_as_written: Any) -> dict[str, str | None]:
    """Return the value of each variable in a setting, or None for one that is not set."""
    found: dict[str, str | None] = {}

    def note(value: Any, place: Place) -> None:
        if isinstance(value, str):
            found.update({match[0][2:-1]: _value(match) for match in _VARIABLE.finditer(value)})

    _each_value(setting_as_written, note)
    return found


def filled_in(setting_as_written: Any, needed_by: str) -> Any:
    """Return a setting with the values of its variables, to be sent and never kept."""

    def value_of(match: re.Match[str], place: Place) -> str:
        name, value = match["name"], _value(match)
        if value is not None:
            if looks_random(without_scheme(value)):
                secrets.declare([value])
            return value
        if re.fullmatch(_MOVED.format(r"\w+"), name):
            raise InputError(
                f"{needed_by} had a secret written into '{'.'.join(place)}', which was not stored with the run. "
                f"Set the environment variable {name} to that secret, or add it to .env."
            )
        raise InputError(f"{needed_by} needs the environment variable {name}. Set it, or add it to .env.")

    def filled(value: Any, place: Place) -> Any:
        if not isinstance(value, str):
            return value
        return _VARIABLE.sub(lambda match: value_of(match, place), value)

    return _each_value(setting_as_written, filled)


def _value(match: re.Match[str]) -> str | None:
    value = setting(match["name"]) or FOR_VARIABLES.get(match["name"])
    if value and match["parameter"]:
        return _parameters(value.partition("?")[2]).get(match["parameter"])
    return value


def _each_value(data: Any, change: Callable[[Any, Place], Any], place: Place = ()) -> Any:
    if isinstance(data, dict):
        return {key: _each_value(item, change, (*place, str(key))) for key, item in data.items()}
    if isinstance(data, list):
        return [_each_value(item, change, (*place, str(index))) for index, item in enumerate(data)]
    return change(data, place)
