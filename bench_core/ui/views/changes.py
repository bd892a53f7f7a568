"""Paired differences, as Compare and the Leaderboard's Stability tab show them."""

import pandas as pd

from bench_core.ui.text import percent, signed

COLOUR_KEY = "Green is clearly better, red is clearly worse, and grey means that the results cannot tell."
_VERDICTS = {"better": "Better", "worse": "Worse", "inconclusive": "Cannot tell"}


def change_columns(changes: pd.DataFrame, **rates: str) -> pd.DataFrame:
    """Return the columns of a table of paired differences. `rates` gives the heading of each column of pass rates."""
    ends = zip(changes["ci_low"], changes["ci_high"], strict=True)
    return pd.DataFrame(
        {
            "Tasks": changes["n"],
            **{heading: changes[column].map(percent) for column, heading in rates.items()},
            "Change, in points": changes["difference"].map(signed),
            "95% interval": [f"{signed(low)} to {signed(high)}" for low, high in ends],
            "Verdict": changes["verdict"].map(_VERDICTS),
        }
    )
