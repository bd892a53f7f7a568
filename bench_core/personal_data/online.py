"""Email addresses, IP addresses, and the secrets that people type into a chat."""

import ipaddress
import re
from collections.abc import Iterator
from functools import lru_cache

from bench_core import secrets
from bench_core.personal_data.cues import Surroundings, cue_for
from bench_core.personal_data.found import Found
from bench_core.secrets.signs import hints_at_a_credential, is_secret_field

# The alphabets that are written with spaces. In Chinese, the words around an address touch it.
_LETTER = "A-Za-z\u00c0-\u024f\u0300-\u052f\u1e00-\u1eff"
_AT = re.compile(r"@|%40|&#64;| ?[\[({](?i:at)[\])}] ?| (?:at|AT|@) (?=[\w-]+(?: dot | DOT | ?[\[({](?i:dot)))| @ ")
_DOT = r"(?:\.| ?[\[({](?i:dot)[\])}] ?| dot | DOT )"
_LOCAL_PART = re.compile(rf"[{_LETTER}0-9_](?:[{_LETTER}0-9_%+-]|'(?=[{_LETTER}])|{_DOT}){{0,63}}$")
_DOMAIN = re.compile(rf"(?:[{_LETTER}0-9-]{{1,63}}{_DOT}){{1,6}}(?P<ending>xn--[a-z0-9-]+|[{_LETTER}]{{2,24}})")
_NEXT_SENTENCE = re.compile(r"(?<=\.[a-z]{2})\.[A-Z][a-z]+$|(?<=\.[a-z]{3})\.[A-Z][a-z]+$")
_FILE_ENDINGS = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json"})
_USUAL_ENDINGS = frozenset({"com", "net", "org", "edu", "de", "fr", "uk"})
_SIGN_OF_AN_EMAIL = re.compile(r"@|%40|&#64;|[\[({](?i:at)[\])}]| dot | DOT ")

_IPV4 = re.compile(r"(?=\d)(?<!\d)(?<!\d\.)\d{1,3}(?:(?:\.|\[\.\])\d{1,3}){3}(?!\.?\d)")
_IPV6 = re.compile(r"(?i)(?<![a-z0-9])(?:[0-9a-f]{1,4}|(?=::))(?::[0-9a-f]{0,4}){2,7}(?![a-z0-9])")
_SIGN_OF_IPV6 = re.compile(r":(?::|(?:[0-9a-fA-F]{1,4}:){6})")
_LARGEST_USUAL_VERSION_PART = 30

_SPOKEN_SECRET = re.compile(
    r"""(?ix)\b(?:
        (?:password|passcode|passphrase|passwort|contraseña|mot[ ]de[ ]passe|senha)
        (?:[ ](?:is|was|to|ist|es|est|é):?|[ ]?[:=])?[ ]?["'“]?(?<![a-z])
        (?P<password>[^\s"'“”\\]{5,63}[^\s"'“”\\.,;:?)])
        | (?:cvv2?|cvc2?|pin|security[ ]code|verification[ ]code|otp|passcode)
        (?:[ ](?:code|number))?(?:[ ](?:is|was))?[ :=\#]{1,3}(?P<code>\d{3,8})(?![.,-]?\d)
    )"""
)
_SIGN_OF_A_SPOKEN_SECRET = re.compile("pass|pin|cv| code|otp|contrase|senha")
_LIKE_A_PASSWORD = re.compile(r"(?!\w+://|[\[<{(]|\d+-[a-z]+$)(?:.*\d|.*[A-Za-z].*[@#$%^&*]|.*[a-z]!.)")
_FIELD_OF_A_CODE = re.compile(r"(?i)(?:.*[_ .-])?(?:cvv2?|cvc2?|pin|otp|security[_ ]?code)")
_may_hold_a_credential = lru_cache(maxsize=1024)(hints_at_a_credential)


def emails(text: str) -> Iterator[Found]:
    if not _SIGN_OF_AN_EMAIL.search(text):
        return
    for at in _AT.finditer(text):
        domain = _DOMAIN.match(text, at.end())
        local = domain and _LOCAL_PART.search(text, max(0, at.start() - 100), at.start())
        if not (domain and local) or domain["ending"].lower() in _FILE_ENDINGS:
            continue
        if at[0] == " @ " and domain["ending"] not in _USUAL_ENDINGS:  # A product of matrices, as in `a @ b.weights`.
            continue
        host = _NEXT_SENTENCE.sub("", domain[0])
        address = re.sub(_DOT, ".", f"{local[0]}@{host}").replace("%2B", "+").casefold()
        yield Found(local.start(), at.end() + len(host), "email", address)


def ipv4_addresses(text: str, surroundings: Surroundings) -> Iterator[Found]:
    for match in _IPV4.finditer(text):
        parts = [int(part) for part in re.findall(r"\d+", match[0])]
        # These name no one: this machine, no address at all, and a network's mask.
        if max(parts) > 255 or parts[0] in (0, 127, 255):
            continue
        cue = cue_for(text, match.start(), surroundings)
        is_small = max(parts[:3]) <= _LARGEST_USUAL_VERSION_PART and parts[0] != 10
        is_version = is_small or parts[2:] == [0, 0] or (cue.labels("ordinary") and max(parts) < 100)
        if cue.kind == "ip" or not is_version:
            yield Found(*match.span(), "ip", ".".join(map(str, parts)))


def ipv6_addresses(text: str) -> Iterator[Found]:
    if not _SIGN_OF_IPV6.search(text):
        return
    for match in _IPV6.finditer(text):
        written = match[0] if match[0].endswith("::") else match[0].rstrip(":")
        try:
            address = ipaddress.IPv6Address(written)
        except ValueError:
            continue
        # Code has double colons too, as in `items[1::2]` and `Face::add`.
        groups = [group for group in written.split(":") if group]
        if len(groups) > 2 or (len(groups) == 2 and len(groups[0]) == 4 and not groups[0].isalpha()):
            yield Found(match.start(), match.start() + len(written), "ip", address.compressed)


def credentials(text: str, surroundings: Surroundings) -> Iterator[Found]:
    field = surroundings.field
    is_code = text.isdigit() and _FIELD_OF_A_CODE.fullmatch(field)
    if is_code or (_may_hold_a_credential(field) and is_secret_field(field, text)):
        yield Found(0, len(text), "secret", text)
        return
    for start, end in secrets.locate(text, by_name=True):
        yield Found(start, end, "secret", text[start:end])
    if _SIGN_OF_A_SPOKEN_SECRET.search(text.lower()):
        for match in _SPOKEN_SECRET.finditer(text):
            group = str(match.lastgroup)
            if group == "code" or _LIKE_A_PASSWORD.match(match[group]):
                yield Found(*match.span(group), "secret", match[group])
