"""Why two results cannot be compared, and how to grade them alike.

A result's `scorer_version` joins the parts of its required checks with "+". A part is a name, with a version after "@"
and a fingerprint of the check's options after "#", as in `rule:contains@1#bc8d02`. A judge is a part too.
"""

import re
from typing import NamedTuple

_JUDGE = "judge:"


class UnlikeGrading(NamedTuple):
    setting: str
    """What differs, in the plural, as it follows the word "different"."""
    fix: str


def _by_a_config(setting: str, key: str) -> UnlikeGrading:
    fix = f"To grade them alike, put the `{key}` that you want in a config, and rescore each run by it"
    return UnlikeGrading(setting, f"{fix}: capbench rescore RUN --config FILE")


THRESHOLDS = UnlikeGrading(
    "pass thresholds", "To grade them alike, give each run the same one: capbench rescore RUN --threshold T"
)
_CHECKS = _by_a_config("checks", "checks` or `grader")
_OPTIONS = _by_a_config("settings for the same check", "checks")
_JUDGES = _by_a_config("judges", "judge_model")
_VERSIONS = UnlikeGrading(
    "versions of the same check", "To grade them alike, rescore each run with the present version: capbench rescore RUN"
)


def unlike_versions(first: str, second: str) -> UnlikeGrading:
    """Tell what lies behind two different values of `scorer_version`."""
    for feature, cause in ((_checks, _CHECKS), (_options, _OPTIONS), (_judges, _JUDGES)):
        if feature(first) != feature(second):
            return cause
    return _VERSIONS


def _names(version: str) -> set[str]:
    return {re.split("[@#]", part)[0] for part in version.split("+")}


def _judges(version: str) -> set[str]:
    return {name for name in _names(version) if name.startswith(_JUDGE)}


def _checks(version: str) -> set[str]:
    return _names(version) - _judges(version)


def _options(version: str) -> set[str]:
    return set(re.findall(r"#(\w+)", version))
