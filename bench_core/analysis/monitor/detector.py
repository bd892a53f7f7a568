"""Look at one day of one series: end the alerts that are over, and raise those that the day shows.

A drop is put down to its narrowest cause. What the mix of traffic explains is no drop at all. A slice that fell much
further than the others is named. What an alert already explains is taken out before the rest is tested, so one broken
slice gives one alert, and not one for every other slice that its conversations are in.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench_core.analysis.monitor.fields import describes_the_system
from bench_core.analysis.monitor.history import OVERALL, History
from bench_core.schema.alerts import Alert
from bench_core.schema.verdicts import WHOLE_RESULT
from bench_core.stats.drops import BASELINE_DAYS, WINDOWS, Drop, latest_drops, recovery_start
from bench_core.stats.grouped import Floats
from bench_core.stats.mix import mix_effect, spread

FALSE_ALARMS_A_DAY = 0.05 / 90
"""The bound on the chance that a quiet day raises any alert in a monitor: 5% a quarter, in any quarter of its life."""
LEAST_DROP = 0.02
DAYS_IN_VIEW = 2 * BASELINE_DAYS
"""A baseline leaves out the days of earlier alerts, so more days are read than it needs."""
_SHARE_OF_THE_OVERALL_TEST = 0.6
_TO_NAME_A_SLICE = 0.01
"""Once the overall drop is shown, the chance of naming a slice for it by luck."""
_MOST_SLICES_NAMED = 3
_LEAST_MIX_CHANGE = 0.05
_ALWAYS_FAILS = 0.1


def look(
    history: History, day: str, alerts: Sequence[Alert], level: float = FALSE_ALARMS_A_DAY, least: float = LEAST_DROP
) -> list[Alert]:
    """Bring this series' standing alerts up to this day, in place, and return the new ones.

    `alerts` are all that the monitor has had. `level` is this look's chance of a false alarm, and `least` the smallest
    drop that is worth an alert.
    """
    end = history.place(day) + 1
    begun = [alert for alert in alerts if alert.day <= day and alert.kind != "mix"]
    for alert in begun:
        if alert.series == history.series and alert.stands and alert.raised_on <= day:
            _follow(_in_view(history, history.place(alert.day), end, begun, alert.day), alert, begun, least)

    view = _in_view(history, end, end, begun, day)
    new: list[Alert] = []
    while raised := _new_alert(view, _own_drops(view, [*begun, *new]), level, least):
        new.append(raised)
    return new


def _in_view(history: History, anchor: int, end: int, alerts: Sequence[Alert], until: str) -> History:
    """Return the days that a test may use: none from before the judge changed, or before a drop was accepted."""
    about_it = [each for each in alerts if history.check == WHOLE_RESULT or each.series == history.series]
    restarts = [history.place(each.day) for each in about_it if each.restarts_the_baseline and each.day <= until]
    view = history.between(max([anchor - DAYS_IN_VIEW, *restarts]), end)
    if history.check != WHOLE_RESULT:
        return view
    # The whole result falls with each of its checks. It is watched for drops that no single check shows.
    sizes = view.sizes.copy()
    for alert in about_it:
        if alert.kind == "drop" and alert.series != history.series and alert.ending != "accepted":
            sizes[:, _span(view, alert)] = 0
    return replace(view, sizes=sizes)


def _own_drops(view: History, alerts: Sequence[Alert]) -> list[Alert]:
    """Return the alerts on this series, those on a slice first. One that was accepted has become the normal level."""
    own = [each for each in alerts if each.series == view.series and each.kind == "drop" and each.ending != "accepted"]
    return sorted((each for each in own if each.slice in view.slices), key=lambda each: each.slice is None)


def _span(view: History, alert: Alert) -> slice:
    return slice(view.place(alert.day), view.place(alert.ended_on) if alert.ended_on else None)


def _without(view: History, alerts: Sequence[Alert]) -> tuple[History, dict[str | None, Floats]]:
    """Return the rates as they would be without these drops, and how far each field's drops moved the overall rate."""
    rates, fields = view.rates.copy(), np.array([where[0] if where else "" for where in view.slices])
    effects: dict[str | None, Floats] = {}
    for alert in alerts:
        row, span, effect = view.slices.index(alert.slice), _span(view, alert), np.zeros(len(view.days))
        effect[span] = view.shares[row, span] * (rates[row, span] - alert.before)
        rates[fields != alert.field] -= effect
        rates[row, span] = alert.before
        effects[alert.field] = effects.get(alert.field, 0) + effect
    return replace(view, rates=rates), effects


def _at_a_steady_mix(view: History) -> tuple[History, dict[str | None, Floats]]:
    """Return the rates as they would be if the traffic never changed, and how far each field moved the overall rate.

    Two fields may tell the same story, as a topic and its subtopic do. So after the strongest, a field is taken only if
    it leaves the overall rate steadier than it found it.
    """
    sizes, by_field = view.sizes[OVERALL], view.rows_by_field()
    offered = {
        field: mix_effect(view.rates[rows], view.sizes[rows], view.shares[rows])
        for field, rows in by_field.items()
        if len(rows) > 1 and view.sizes[rows].any() and _describes_the_traffic(view, field, rows)
    }
    rates = view.rates.copy()
    effects: dict[str | None, Floats] = {}
    for field in sorted(offered, key=lambda name: -spread(offered[name], sizes)):
        if not effects or spread(rates[OVERALL] - offered[field], sizes) < spread(rates[OVERALL], sizes):
            effects[field] = offered[field]
            rates -= offered[field]
            rates[by_field[field]] += offered[field]
    return replace(view, rates=rates), effects


def _describes_the_traffic(view: History, field: str, rows: list[int]) -> bool:
    """A value under which nearly all conversations fail is an outcome, such as a complaint, and not a kind of them."""
    sizes = view.sizes[rows].sum(1)
    passes = (view.rates[rows] * view.sizes[rows]).sum(1)
    return not (describes_the_system(field) or ((sizes >= 20) & (passes < _ALWAYS_FAILS * sizes)).any())


def _follow(view: History, alert: Alert, alerts: Sequence[Alert], least: float) -> None:
    if alert.slice not in view.slices or not view.sizes[OVERALL].any():
        return
    row, start = view.slices.index(alert.slice), view.place(alert.day)
    others = [each for each in _own_drops(view, alerts) if each is not alert and each.slice not in (None, alert.slice)]
    steady, _ = _at_a_steady_mix(_without(view, others)[0])
    sizes = view.sizes[row].copy()
    for earlier in _own_drops(view, alerts):
        if not earlier.stands and earlier.slice in (None, alert.slice):
            sizes[_span(view, earlier)] = 0
    back = recovery_start(steady.rates[row], sizes, start, alert.size, least)
    if back is not None:
        alert.ended_on, alert.ending = view.days[back], "recovered" if back > start else "withdrawn"
    if sizes[start:back].any():
        alert.after = float(np.average(view.rates[row, start:back], weights=sizes[start:back]))


def _new_alert(view: History, alerts: Sequence[Alert], level: float, least: float) -> Alert | None:
    mended, by_alerts = _without(view, alerts)
    sizes = view.sizes.copy()
    for alert in alerts:
        is_all_over = alert.slice is None and not alert.stands
        sizes[slice(None) if is_all_over else view.slices.index(alert.slice), _span(view, alert)] = 0
    plain = {drop.row for drop in latest_drops(mended.rates, sizes, least)}
    if not plain:
        return None

    steady, by_mix = _at_a_steady_mix(mended)
    drops = [
        drop
        for drop in latest_drops(steady.rates, sizes, least)
        if drop.row in plain and _unexplained(view, drop, [*by_alerts.items(), *by_mix.items()]) >= least
    ]
    overall = next((drop for drop in drops if drop.row == OVERALL), None)
    if overall and overall.p_value > level * _SHARE_OF_THE_OVERALL_TEST:
        overall = None
    tested = max(1, int(np.count_nonzero(sizes[1:, -1])))
    each = (_TO_NAME_A_SLICE if overall else level * (1 - _SHARE_OF_THE_OVERALL_TEST)) / tested
    in_slices = sorted(
        (drop for drop in drops if drop.row != OVERALL and drop.p_value <= each), key=lambda d: d.p_value
    )

    fallen = {drop.row for drop in in_slices}
    chosen = next((drop for drop in in_slices if _stands_out(steady, drop, fallen)), overall)
    if chosen is None and in_slices and sizes[OVERALL, -1]:
        # The rest of the traffic is not known to be any better than this slice, so the drop is everyone's if it shows.
        is_general = _fall(steady.rates[OVERALL], sizes[OVERALL], in_slices[0]) >= least
        chosen = in_slices[0]._replace(row=OVERALL) if is_general else in_slices[0]
    return None if chosen is None else _alert(view, sizes[chosen.row], chosen)


def _levels(values: Floats, sizes: Floats, drop: Drop) -> tuple[float, float]:
    """Return the mean of the values over the drop's baseline, and over its window."""
    parts = slice(drop.baseline_start, drop.start), slice(drop.start, None)
    before, after = (float(values[part] @ sizes[part] / max(sizes[part].sum(), 1e-12)) for part in parts)
    return before, after


def _fall(values: Floats, sizes: Floats, drop: Drop) -> float:
    before, after = _levels(values, sizes, drop)
    return before - after


def _unexplained(view: History, drop: Drop, effects: Sequence[tuple[str | None, Floats]]) -> float:
    """Return what is left of a slice's drop if all that other fields explain lies within it, which may well be so.

    Beside an overall alert, a slice must have fallen twice as far as the whole.
    """
    where, sizes = view.slices[drop.row], view.sizes[drop.row]
    if where is None:
        return drop.before - drop.after
    left, share = _fall(view.rates[drop.row], sizes, drop), _levels(view.shares[drop.row], sizes, drop)[1]
    for field, effect in effects:
        if field != where[0]:
            left -= max(0.0, _fall(effect, sizes, drop)) * (2 if field is None else 1 / share)
    return left


def _stands_out(view: History, drop: Drop, fallen: set[int]) -> bool:
    """Tell whether a slice fell at least twice as far as the rest of its field, by a margin that is not luck."""
    where = view.slices[drop.row]
    assert where is not None
    in_the_field = set(view.rows_by_field()[where[0]])
    with_it = list(in_the_field & fallen)
    share = view.shares[with_it, drop.baseline_start : drop.start].sum(0).mean()
    if len(with_it) > _MOST_SLICES_NAMED or (len(with_it) > 1 and share > 0.5):
        return False  # It is a general drop, which one alert says better than many.
    falls, weights = [], []
    for row in in_the_field - fallen:
        sizes = view.sizes[row]
        earlier, later = sizes[drop.baseline_start : drop.start].sum(), sizes[drop.start :].sum()
        if earlier and later:
            falls.append(_fall(view.rates[row], sizes, drop))
            weights.append(1 / (1 / earlier + 1 / later))
    if not weights:
        return False
    own, rest = drop.before - drop.after, float(np.average(falls, weights=weights))
    rate = np.clip(_levels(view.rates[OVERALL], view.sizes[OVERALL], drop)[1], 0.05, 0.95)
    error = np.sqrt(rate * (1 - rate) * (1 / drop.size + 1 / sum(weights)))
    return bool(own >= 2 * rest and own - rest >= 3 * error)


def _alert(view: History, sizes: Floats, drop: Drop) -> Alert:
    """Describe a drop by the rates as they were seen, which are the ones that its reader can check."""
    field, value = view.slices[drop.row] or (None, None)
    before, after = _levels(view.rates[drop.row], sizes, drop)
    return Alert(
        series=view.series,
        check_name=view.check,
        field=field,
        value=value,
        day=view.days[drop.start],
        raised_on=view.days[-1],
        before=before,
        after=after,
        size=float(sizes[drop.start :].sum()),
    )


def mix_changes(traffic: History, day: str, alerts: Sequence[Alert], level: float = FALSE_ALARMS_A_DAY) -> list[Alert]:
    """Return, for each field whose mix has newly changed by this day, the slice whose share moved most clearly."""
    end, new = traffic.place(day) + 1, []
    for field, rows in traffic.rows_by_field().items():
        known = [traffic.place(each.day) for each in alerts if each.kind == "mix" and each.field == field]
        if describes_the_system(field) or any(end - WINDOWS[-1] <= place < end + WINDOWS[-1] for place in known):
            continue
        view = traffic.between(max([end - DAYS_IN_VIEW, *(place for place in known if place < end)]), end)
        shares = view.shares[rows]
        sizes = np.tile(view.sizes[OVERALL] * shares.any(0), (2 * len(rows), 1))
        moves = latest_drops(np.vstack([1 - shares, shares]), sizes, _LEAST_MIX_CHANGE)
        if shown := [move for move in moves if move.p_value <= level / len(sizes)]:
            # Of two slices, one grows as the other shrinks. The one that grew is the news.
            move = min(shown, key=lambda each: (each.row >= len(rows), each.p_value))
            in_shares = replace(view, rates=view.shares)
            change = _alert(in_shares, sizes[0], move._replace(row=rows[move.row % len(rows)]))
            new.append(replace(change, kind="mix"))
    return new
