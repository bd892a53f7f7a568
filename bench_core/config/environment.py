"""Environment variables: `.env`, `${VAR}` in configs, and keeping secrets out of everything that is kept."""

import ipaddress
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from dotenv import load_dotenv

from bench_core.config.usual_models import FOR_VARIABLES
from bench_core.errors import InputError

REDACTED = "[redacted]"
_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# Shorter values are placeholders such as "none" or "ollama"; hiding them would mangle ordinary answers.
_SHORTEST_SECRET = 8
_MAY_BE_UNSET = {
    "api_base",
    "api_version",
    "default_pass_threshold",
    "max_tokens",
    "pass_thresholds",
    "temperature",
    "token_parameter",
}


def load_env(*folders: Path) -> None:
    """Read `.env` from these folders and the working directory. A variable that is already set wins."""
    for folder in (*folders, Path.cwd()):
        try:
            load_dotenv(folder / ".env", encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{folder / '.env'}: save the file as UTF-8.") from error


def setting(name: str) -> str | None:
    """A variable's value, with blank meaning unset."""
    return os.environ.get(name, "").strip() or None


def secret(name: str, needed_by: str) -> str:
    """The value of a variable that must be set, and fit for a header."""
    value = setting(name)
    if value is None:
        raise InputError(f"{needed_by} needs the environment variable {name}. Set it, or add it to .env.")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds a line break or a non-ASCII character. Copy the value again.")
    return value


def secret_headers(headers_env: Mapping[str, str], needed_by: str) -> dict[str, str]:
    return {header: secret(name, needed_by) for header, name in headers_env.items()}


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def expand(value: Any, path: tuple[str, ...] = ()) -> Any:
    """Replace `${VAR}` and `${VAR:-default}` throughout a parsed config."""
    if isinstance(value, dict):
        return {key: expand(item, (*path, str(key))) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, (*path, str(index))) for index, item in enumerate(value)]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda match: _value_of(match[1], match[2], path), value)
    return value


def _value_of(name: str, default: str | None, path: tuple[str, ...]) -> str:
    where = ".".join(path)
    if _SECRET_NAME.search(name):
        raise InputError(
            f"{where}: ${{{name}}} looks like a secret, and the config is stored with the run. "
            f"Name the variable instead, as in 'api_key_env: {name}'."
        )
    value = setting(name) or (FOR_VARIABLES.get(name) if default is None else default)
    if value is None and _MAY_BE_UNSET.isdisjoint(path):
        raise InputError(f"{where}: the environment variable {name} is not set. Set it, or add it to .env.")
    return value or ""


class Redactor:
    """Hides the values of the named variables, and of any whose name says that it is a secret."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        named = {*names, *filter(_SECRET_NAME.search, os.environ)}
        values = {value for name in named if (value := setting(name)) and len(value) >= _SHORTEST_SECRET}
        # A header's value may start with its scheme, while an echo holds the credential alone.
        values |= {last for value in values if len(last := value.split()[-1]) >= _SHORTEST_SECRET}
        spellings = {spelling for value in values for spelling in _spellings(value)}
        self._spellings = sorted(spellings, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, REDACTED)
        return text


def _spellings(value: str) -> set[str]:
    """A value as it is, in a URL, in JSON, and in JSON inside JSON (a stored raw reply)."""
    escaped = {json.dumps(value)[1:-1], json.dumps(value)[1:-1].replace("/", "\\/")}
    return {value, quote(value, safe=""), *escaped, *(json.dumps(text)[1:-1] for text in escaped)}
