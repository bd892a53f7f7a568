"""The written forms by which a secret is found in text, although nobody said that it is one.

No pattern takes in a quotation mark or a lone backslash, so hiding what it finds leaves JSON whole.

We keep our own patterns because `detect-secrets` takes a third of a second to import, and does not know the keys of
Anthropic, Google, xAI or Hugging Face.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bench_core.secrets.signs import could_be_a_token, hints_at_a_credential, is_secret_field, looks_random

Span = tuple[int, int]

# In JSON, a line break before a key is written as a backslash and a letter.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_KEY_PREFIXES = (
    *("sk-", "k_live_", "xai-", "gsk_", "hf_", "AIza", "ya29.", "AKIA", "ASIA"),
    *("ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox"),
)
_PLACEHOLDER = re.compile(r"(?i)(?:your|my)?[_-]?(?:pass(?:word|wd)?|pwd|secret)|\W+|x+|[<\[{$%].*")


class _Form(NamedTuple):
    marks: tuple[str, ...]
    """Every match holds one of these. Most texts hold none, which is far quicker to see."""
    pattern: re.Pattern[str]
    """Its group `secret` is what must be hidden."""
    is_secret: Callable[[re.Match[str]], bool]


def _always(match: re.Match[str]) -> bool:
    return True


def _is_random(match: re.Match[str]) -> bool:
    return looks_random(match["secret"])


def _is_issued_key(match: re.Match[str]) -> bool:
    """Tell a real key from a name such as `sk-learn-compatible-estimator`, which has a key's prefix but no digit."""
    return looks_random(match["secret"]) or any(character.isdigit() for character in match["secret"][4:])


def _is_no_placeholder(match: re.Match[str]) -> bool:
    return not _PLACEHOLDER.fullmatch(match["secret"])


def _is_credential_parameter(match: re.Match[str]) -> bool:
    is_suspect = match["name"] == "code" or hints_at_a_credential(match["name"])
    return is_suspect and could_be_a_token(match["secret"]) and not _PLACEHOLDER.fullmatch(match["secret"])


_FORMS = (
    _Form(
        _KEY_PREFIXES,
        re.compile(
            _START
            + r"(?P<secret>(?:sk-|[sr]k_live_|xai-|gsk_|hf_|AIza|ya29\.|gh[posu]_|github_pat_|glpat-|xox[abprs]-)"
            r"[A-Za-z0-9_-]{16,}|A[KS]IA[A-Z0-9]{16}\b)"
        ),
        _is_issued_key,
    ),
    # A JSON Web Token.
    _Form((".eyJ",), re.compile(_START + r"(?P<secret>eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,})"), _always),
    _Form(
        ("PRIVATE KEY-",),
        re.compile(r"BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?P<secret>(?:[A-Za-z0-9+/=\s]|\\+[nr/]){40,})"),
        _always,
    ),
    _Form(("Bearer ",), re.compile(r"Bearer +(?P<secret>[A-Za-z0-9._~+/=-]{15,}[A-Za-z0-9=])"), _is_random),
    _Form(
        ("://",),
        re.compile(r"""://[^\s/:@"'\\]{0,100}:(?P<secret>[^\s/"'\\]{1,200})@"""),
        _is_no_placeholder,
    ),
    _Form(
        ("=",),
        re.compile(r"[?&](?P<name>[\w-]{1,40})=(?P<secret>[A-Za-z0-9._~%+/=-]{7,}[A-Za-z0-9=])"),
        _is_credential_parameter,
    ),
)

# A name and its value in JSON, in Python's repr, in a header or in a connection string.
_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{3,60})\\*["']?(?::[ ]?|=|[ ]=[ ])(?:
        \\*"(?P<double>[^"\\\n]{6,4000})\\*"
        | '(?P<single>[^'"\\\n]{6,4000})'
        | (?:Bearer[ ]|Basic[ ])?(?P<bare>[^\s"'\\,;&(){}\[\]]{6,4000})
    )""",
    re.VERBOSE,
)
_NAME_OF_A_CREDENTIAL = re.compile(r"pass|pwd|secret|key|token(?!s)|auth|credential|cookie|sig|pat\b")


def unmistakable(text: str) -> Iterator[Span]:
    """Yield the places of issued keys, tokens, private keys, and the credentials in URLs."""
    for form in _FORMS:
        for mark in form.marks:
            if mark in text:
                yield from (match.span("secret") for match in form.pattern.finditer(text) if form.is_secret(match))
                break


def named(text: str) -> Iterator[Span]:
    """Yield the places of values that follow the name of a credential."""
    if not _NAME_OF_A_CREDENTIAL.search(text.lower()):
        return
    position = 0
    while match := _NAMED_VALUE.search(text, position):
        group = str(match.lastgroup)
        value = match[group]
        # In a sentence such as "Wrong password: please retry", what follows the colon is no value.
        is_prose = group == "bare" and match[0].startswith(f"{match['name']}: ") and value.rstrip(".").isalpha()
        if is_secret_field(match["name"], value) and not is_prose and not _PLACEHOLDER.fullmatch(value):
            yield match.span(group)
            position = match.end()
        else:
            # The value may itself hold names and values.
            position = match.start(group)
