"""Send a short message to Slack, email or a webhook.

A destination is the name of an environment variable. The address in it is a secret, so it is never stored or shown.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from bench_core import secrets
from bench_core.config.environment import setting
from bench_core.errors import InputError
from bench_core.text import excerpt

if TYPE_CHECKING:
    from apprise import NotifyBase

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_TIMEOUT_S = 20


class NotSent(Exception):
    """The message did not reach its destination, and may be sent again later. The reason holds no secret."""


def check_destinations(variables: Iterable[str]) -> None:
    """Raise InputError unless each is the name of a variable that holds an address. Nothing is sent."""
    for variable in variables:
        _service(variable)


def send(variable: str, title: str, text: str) -> None:
    """Send the message to the address in this variable, or raise NotSent."""
    from apprise import Apprise, NotifyFormat

    try:
        service = _service(variable)
    except InputError as error:
        raise NotSent(str(error)) from None
    title = " ".join(title.split())
    if service.service_name == "Slack":  # It would read `<!channel>` in a slice's name as a mention.
        title, text = title.replace("<", "‹"), text.replace("<", "‹")
    result = Apprise(service).notify(
        secrets.hide(text), secrets.hide(title), body_format=NotifyFormat.TEXT, timeout=_TIMEOUT_S
    )
    if not result:
        said = " ".join(entry.message for entry in result.logs()) or "It gave no answer in time."
        parts = re.split(r"[/?&=:@]", setting(variable) or "")
        reason = excerpt(secrets.hide(said, [*parts, *map(unquote, parts)]), 200)
        raise NotSent(f"the message to {variable} was not delivered. {reason}")


def _service(variable: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset
    from apprise.logger import quiet_logs

    if not _VARIABLE_NAME.fullmatch(variable):
        raise InputError(
            "an alert's destination is the name of an environment variable, such as SLACK_WEBHOOK_URL. "
            "Put the address in that variable, or in .env, so that it is not stored."
        )
    address = setting(variable)
    if address is None:
        raise InputError(f"alerts go to the address in {variable}, which is not set. Set it, or add it to .env.")
    secrets.declare([address])
    # A redirect turns a POST into a GET, which would look like a delivery.
    asset = AppriseAsset(app_id="Capability Bench", app_desc="Capability Bench", http_redirects=False)
    with quiet_logs():  # Apprise would log an address that it cannot read.
        service = Apprise.instantiate(address, asset) or Apprise.instantiate(_as_webhook(address), asset)
    if service is None:
        raise InputError(
            f"{variable} does not hold an address that alerts can go to. Use a webhook's https:// address, "
            "or mailtos://USER:PASSWORD@HOST?to=ADDRESS for email."
        )
    return service


def _as_webhook(address: str) -> str:
    """Write a web address for the JSON service of Apprise. That passes on the parameters that start with -."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https"):
        return ""
    parameters = [(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)]
    query = urlencode(parameters, quote_via=quote)
    return parts._replace(scheme="jsons" if parts.scheme == "https" else "json", query=query).geturl()
