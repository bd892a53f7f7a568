"""Reading rules out of policy text, for the demo agents.

A rule is a sentence of the form "When <condition> and <condition>, the risk is <LEVEL>: <action in words>."
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench_core.language.folding import tokens
from bench_core.language.splitting import sentences

LEVELS = ("LOW", "MEDIUM", "HIGH", "CRITICAL")
Comparisons = Mapping[str, Callable[[float, float], bool]]
COMPARISONS: Comparisons = {"at least": operator.ge, "at most": operator.le, "below": operator.lt, "above": operator.gt}
_RULE = re.compile(rf"When (.+), the risk is ({'|'.join(LEVELS)}): (.+)\.")
_LIMIT = re.compile(rf"({'|'.join(COMPARISONS)}) (\$?)([\d,.]*\d)(%?)")


@dataclass(frozen=True, slots=True)
class Rule:
    policy_id: str
    conditions: list[str]
    risk_level: str
    action_type: str
    advice: str


def read_rules(policies: Sequence[Mapping[str, Any]], actions: Sequence[str]) -> Iterator[Rule]:
    """The rules whose advice names one of the allowed actions."""
    for policy in policies:
        for match in filter(None, map(_RULE.fullmatch, sentences(policy["content"]))):
            named = [action for action in actions if set(tokens(action)) <= set(tokens(match[3]))]
            if named:
                yield Rule(policy["document_id"], match[1].split(" and "), match[2], named[0], match[3])


def fact_meeting(condition: str, profile: Mapping[str, Any], comparisons: Comparisons) -> str | None:
    """The fact of the profile that meets a condition, as a sentence. None if the condition is not met."""
    field = next((name for name in profile if set(tokens(name)) <= set(tokens(condition))), None)
    if field is None:
        return None
    value, name = profile[field], field.replace("_", " ")
    if "unavailable" in condition or value is None:
        return f"The {name} is unavailable." if value is None and "unavailable" in condition else None
    limit = _LIMIT.search(condition)
    if limit is None:
        return f"{condition.capitalize()}." if value is (" not " not in condition) else None
    comparison, currency, bound, percent = limit.groups()
    if not isinstance(value, int | float):
        return None
    # A profile holds a share as a fraction, where a policy writes a percentage.
    amount = round(value * 100, 6) if percent else value
    if not comparisons[comparison](amount, float(bound.replace(",", ""))):
        return None
    shown = f"${amount:,.2f}" if currency else f"{amount:g}{percent}"
    return f"The profile shows {name} of {shown}, which is {limit[0]}."
