"""A piece of personal data that was found in a text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Kind = Literal["email", "phone", "card", "bank", "id", "ip", "secret", "name", "address", "personal"]
"""`personal` is a value of a column that the user marked."""

NOUNS: dict[Kind, str] = {
    "email": "email address",
    "phone": "phone number",
    "card": "card number",
    "bank": "bank account",
    "id": "national id",
    "ip": "IP address",
    "secret": "secret",
    "name": "name",
    "address": "street address",
    "personal": "value of a personal column",
}


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind
    value: str
    """The value in one standard spelling, which is the same however the text wrote it."""


def without_overlaps(found: Iterable[Found]) -> list[Found]:
    """Return the findings in the text's order. Where two overlap, the earlier in `found` names the data.

    It is widened to cover both, so that no part of either stays in the text.
    """
    merged: list[tuple[int, Found]] = []
    for rank, each in sorted(enumerate(found), key=lambda ranked: ranked[1].start):
        if not merged or each.start >= merged[-1][1].end:
            merged.append((rank, each))
            continue
        last = merged[-1][1]
        best_rank, best = min(merged[-1], (rank, each))
        merged[-1] = best_rank, best._replace(start=last.start, end=max(last.end, each.end))
    return [each for _, each in merged]
