"""The `redact` setting: true, false, or a block that says more."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from bench_core.config.models import Settings

_Texts = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class RedactSettings(Settings):
    enabled: bool = True
    columns: _Texts = []
    """Columns, or keys at any depth, whose values are personal. They are replaced wherever they recur."""
    keep: _Texts = []
    """Values that stay, such as the company's own phone number, or `@example.com` for a domain's addresses."""
    names: bool | None = None
    """Whether to look for names and street addresses. By default that is done if the `names` extra is installed."""


def _as_block(value: Any) -> Any:
    if value is None or isinstance(value, dict | RedactSettings):
        return value
    if str(value).lower() not in _SWITCHES:
        raise ValueError("use true, false, or a block with columns, keep or names")
    return {"enabled": _SWITCHES[str(value).lower()]}


Redact = Annotated[RedactSettings | None, BeforeValidator(_as_block)]
"""None leaves the choice to the command that reads the rows."""
