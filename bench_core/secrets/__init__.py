"""Keeping secrets out of everything that is stored or shown.

`hide` is for any text, an answer included, and removes what is a secret beyond doubt. `hide_in_details` is for errors,
raw replies and settings, which are not graded, and also removes whatever stands under the name of a credential.
"""

from bench_core.secrets.hiding import (
    REDACTED,
    declare,
    find,
    hide,
    hide_in,
    hide_in_details,
    locate,
    read_environment,
)

__all__ = ["REDACTED", "declare", "find", "hide", "hide_in", "hide_in_details", "locate", "read_environment"]
