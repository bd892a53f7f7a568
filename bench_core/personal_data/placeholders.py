"""What stands in the place of personal data, such as `[EMAIL_kqzhbwtmcrdx]`.

The letters are a keyed hash of the value. Without the key, nobody can try all phone numbers to see which one fits.
They are consonants alone, so that no grader takes them for a number or a word.
"""

import hmac
import os
import re
from pathlib import Path
from tempfile import NamedTemporaryFile

from filelock import FileLock

from bench_core.errors import InputError
from bench_core.personal_data.found import NOUNS, Kind

KEY_FILE = "redaction.key"
_KEY_BYTES = 32
_LETTERS = "bcdfghjklmnpqrstvwxz"
_LENGTH = 12
_LETTER_OF_BYTE = bytes(ord(_LETTERS[byte % len(_LETTERS)]) for byte in range(256))

PLACEHOLDER = re.compile(rf"\[({'|'.join(NOUNS).upper()})_[{_LETTERS}]{{{_LENGTH}}}\]")


def placeholder(key: bytes, kind: Kind, value: str) -> str:
    letters = hmac.digest(key, value.encode(errors="replace"), "sha256")[:_LENGTH].translate(_LETTER_OF_BYTE)
    return f"[{kind.upper()}_{letters.decode()}]"


def without_placeholders(text: str) -> str:
    """Strike out placeholders, so that redacting a text twice changes nothing."""
    return PLACEHOLDER.sub(lambda match: "~" * len(match[0]), text) if "[" in text else text


def workspace_key(workspace: Path) -> bytes:
    """Return the workspace's key, which is made at random on first use. Only its owner can read the file."""
    path = workspace / KEY_FILE
    try:
        if not path.exists():
            _make_key(path)
        key = bytes.fromhex(path.read_text(encoding="ascii"))
    except OSError as error:
        raise InputError(f"cannot read or make {path}, which redaction needs: {error.strerror}.") from None
    except ValueError:
        key = b""
    if len(key) != _KEY_BYTES:
        raise InputError(
            f"{path} is damaged. Restore it from a backup, or delete it: with a new key, a customer's placeholders "
            "will differ from those that are already stored."
        )
    return key


def _make_key(path: Path) -> None:
    locks = path.parent / ".locks"
    locks.mkdir(parents=True, exist_ok=True)
    with FileLock(locks / ".redaction.lock"):
        if path.exists():
            return
        with NamedTemporaryFile("w", dir=locks, delete=False) as file:
            file.write(os.urandom(_KEY_BYTES).hex() + "\n")
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
