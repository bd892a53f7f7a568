"""An alert in words. They hold figures and the names of a check and a slice, and nothing that a customer wrote."""

from datetime import date

from bench_core.analysis.monitor.figures import LABELS, NO_ERROR
from bench_core.schema.alerts import Alert
from bench_core.schema.verdicts import WHOLE_RESULT

_RATES = {
    WHOLE_RESULT: "the pass rate",
    NO_ERROR: "the share of conversations without an error",
    LABELS: "the share of good labels in the log",
}
_ENDINGS = {
    "recovered": "It recovered on {}.",
    "withdrawn": "It was withdrawn, as later data showed no drop that other alerts do not explain.",
    "accepted": "It was accepted as the new normal.",
    "check changed": "It ended on {}, when the check was changed.",
}


def headline(alert: Alert) -> str:
    move = f"from {alert.before:.1%} to {alert.after:.1%}"
    if alert.kind == "mix":
        return f"The mix of conversations changed: those where {alert.field} is {alert.value} went {move} of the total."
    rate = _RATES.get(alert.check_name, f"the pass rate of the check '{alert.check_name}'")
    where = f"In conversations where {alert.field} is {alert.value}" if alert.slice else "Over all conversations"
    day = date.fromisoformat(alert.day)
    fall = f"{where}, {rate} fell {move}, starting on {day.day} {day:%B %Y}."
    return f"The judge has become stricter, and the system is not to blame. {fall}" if alert.kind == "judge" else fall


def ending(alert: Alert) -> str:
    return _ENDINGS[alert.ending].format(alert.ended_on) if alert.ending else ""


def describe(alert: Alert) -> str:
    return " ".join(filter(None, [headline(alert), alert.note, ending(alert)]))
