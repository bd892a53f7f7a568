"""The chart forms that the pages share. A click on a mark gives back its row of the data."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st
from altair.utils.schemapi import disable_debug_mode

from bench_core.analysis.wording import counted
from bench_core.palette import FAIL, NEUTRAL, PASS
from bench_core.ui.text import interval, percent, signed

# Altair checks every part of a chart against the Vega-Lite schema, twice, which takes longer than the figures of a
# million rows do. The page tests switch the check on.
CHECK_SCHEMA = False
disable_debug_mode()
alt.theme.enable("none")  # The default one fixes a chart's size.
alt.data_transformers.disable_max_rows()

ROW_HEIGHT = 30
VERDICT_COLOURS = {"better": PASS, "worse": FAIL, "inconclusive": NEUTRAL}
_AXIS_ROOM = 72
_PICK = "pick"
_LONGEST_NAME = 32
_LONGEST_LINE = 38
_LETTER_WIDTH, _LINE_HEIGHT = 5.8, 13


def _shortened(names: Sequence[str]) -> str:
    """Return a Vega expression that shortens long labels.

    It cuts out a label's middle, unless that is where the label differs from another.
    """
    half, names = _LONGEST_NAME // 2, list(dict.fromkeys(map(str, names)))
    alike: dict[str, list[str]] = defaultdict(list)
    for name in (name for name in names if len(name) > _LONGEST_NAME):
        alike[name[: half - 1] + name[-half + 1 :]].append(name)
    own: dict[str, str] = {}
    for group in (group for group in alike.values() if len(group) > 1):
        shared = sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*group, strict=False)))
        start = max(0, shared - 6)
        own |= {name: f"{name[:6]}…{name[start : start + _LONGEST_NAME - 8]}…" for name in group}
    usual = f"truncate(datum.label, {_LONGEST_NAME}, 'center')"
    return (
        f"{json.dumps(list(own.values()))}[indexof({json.dumps(list(own))}, datum.label)] || {usual}" if own else usual
    )


def _in_two_lines(name: str) -> list[str] | None:
    """Break a label between words into at most two lines of about equal length, or return None if it will not fit."""
    for width in range(max(1, len(name) // 2), _LONGEST_LINE + 1):
        lines = textwrap.wrap(name, width, break_long_words=False)
        if 0 < len(lines) <= 2 and max(map(len, lines)) <= width:
            return lines
    return None


def _wrapped(names: Sequence[str], longer_than: int) -> dict[str, list[str]]:
    """Return the lines of each label that is longer than this, and that fits on two."""
    return {name: lines for name in map(str, names) if len(name) > longer_than and (lines := _in_two_lines(name))}


def _label(wrapped: Mapping[str, list[str]], names: Sequence[str]) -> str:
    """Return a Vega expression that gives a label's lines, or shortens the label if it has none."""
    lines = f"{json.dumps(list(wrapped.values()))}[indexof({json.dumps(list(wrapped))}, datum.label)]"
    return f"{lines} || {_shortened(names)}"


def marked(data: pd.DataFrame) -> pd.DataFrame:
    """Return the data for a chart, with each row's position as `mark`.

    Categorical columns become text, or categories that no row has would still be drawn.
    """
    plain = {name: "str" for name, dtype in data.dtypes.items() if dtype == "category"}
    return data.astype(plain).assign(mark=range(len(data)))


def pickable(chart: Any) -> Any:
    return chart.add_params(alt.selection_point(_PICK, fields=["mark"], toggle=False))


def draw(chart: Any, **settings: Any) -> Any:
    """Draw an Altair chart, or a Vega-Lite spec."""
    return st.vega_lite_chart(
        spec=chart if isinstance(chart, dict) else chart.to_dict(validate=CHECK_SCHEMA), **settings
    )


def kept(make: Callable[..., Any], data: pd.DataFrame, *arguments: Any) -> dict[str, Any]:
    """Return the spec of `make(data, *arguments)`, which is cached because Altair is slow to build one.

    It is slower still with data on each layer, or with `alt.datum` and `alt.value` in the place of a channel's class.
    """
    return _spec(repr((make.__name__, data.to_dict("list"), arguments, ink())), lambda: make(data, *arguments))


@st.cache_data(max_entries=200, show_spinner=False)
def _spec(key: str, _make: Callable[[], Any]) -> dict[str, Any]:
    return dict(_make().to_dict(validate=CHECK_SCHEMA))


def given(spec: dict[str, Any], **values: float) -> dict[str, Any]:
    """Return a copy of a cached spec, with a value for each name that its expressions use."""
    return spec | {"params": [*({"name": name, "value": value} for name, value in values.items()), *spec["params"]]}


def show(chart: Any, data: pd.DataFrame, key: str, height: int) -> pd.Series | None:
    """Draw a chart that has a `pickable` layer, and give the row of `data` that was just clicked."""
    event = draw(chart, key=key, height=height, on_select="rerun", selection_mode=_PICK)
    picked = event["selection"].get(_PICK)
    return data.iloc[picked[0]["mark"]] if picked and picked[0]["mark"] < len(data) else None


def _whole_line(base: alt.Chart, low: float, high: float) -> Any:
    """Return an invisible strip over each line of a chart, so that a short bar or a small dot is easy to click."""
    strip = base.mark_bar(height=ROW_HEIGHT - 2, opacity=0.001, cursor="pointer")
    return pickable(strip.encode(x=alt.XDatum(low), x2=alt.X2Datum(high)))


def by_model(colours: Mapping[str, str], legend: bool = False) -> alt.Color:
    key = alt.Legend(
        title=None,
        orient="bottom",
        columns=2,
        labelExpr=_shortened(list(colours)),
        labelLimit=260,
        symbolLimit=0,
        symbolOpacity=1,
    )
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    return alt.Color("model_name:N", scale=scale, legend=key if legend else None)


def names_axis(field: str, order: Sequence[str], title: str | None = None) -> alt.Y:
    wrapped = _wrapped(order, _LONGEST_NAME)
    # Vega aligns a label by its first line, so one of two lines has to be lifted.
    is_double = f"indexof({json.dumps([name for name in wrapped if len(wrapped[name]) > 1])}, datum.value) >= 0"
    axis = alt.Axis(
        title=title,
        labelExpr=_label(wrapped, order),
        labelBaseline={"condition": {"test": is_double, "value": "bottom"}, "value": "middle"},
        labelLineHeight=_LINE_HEIGHT,
        labelLimit=240,
        labelOverlap=False,
        labelFlush=False,
        ticks=False,
        labelPadding=8,
    )
    return alt.Y(f"{field}:N", sort=list(dict.fromkeys(order)), axis=axis)


def names_across(field: str, columns: Sequence[str], title: str | None = None) -> alt.X:
    """Return the axis of a grid's columns. Their names lie flat, on two lines if need be, and lean as a last resort."""
    wrapped = _wrapped(columns, 0)
    longest = max(map(len, columns))
    longest_line = max(len(line) for name in columns for line in wrapped.get(name, [name[:_LONGEST_NAME]]))
    room = f"width / {len(columns)}"
    fits = f"{room} > {_LETTER_WIDTH * longest_line}"
    breaks = fits if longest > _LONGEST_NAME else f"{fits} && {room} <= {_LETTER_WIDTH * longest}"
    axis = alt.Axis(
        orient="top",
        title=title,
        labelExpr=f"{breaks} ? ({_label(wrapped, columns)}) : ({_shortened(columns)})",
        labelAngle=alt.ExprRef(f"{fits} ? 0 : -35"),
        labelAlign=alt.ExprRef(f"{fits} ? 'center' : 'left'"),
        labelLineHeight=_LINE_HEIGHT,
        labelBaseline="bottom",
        labelLimit=240,
        labelOverlap=False,
        labelPadding=alt.ExprRef(f"{breaks} ? {4 + _LINE_HEIGHT} : 4"),
        ticks=False,
    )
    return alt.X(f"{field}:N", sort=list(columns), axis=axis)


def rate_axis(title: str | None = "Pass rate") -> dict[str, Any]:
    return {"title": title, "axis": alt.Axis(format="%", tickCount=5, grid=True)}


def rows_height(rows: int) -> int:
    return rows * ROW_HEIGHT + _AXIS_ROOM


def ink() -> str:
    """Return the colour for figures written inside a chart."""
    return "#c9cfdb" if st.context.theme.type == "dark" else "#4a5263"


def rate_chart(
    rates: pd.DataFrame, label: str, key: str, colours: Mapping[str, str] | None = None, what: str = "Pass rate"
) -> pd.Series | None:
    """Draw each row of a `pass_rates` table as a bar with its 95% interval, and return the row that was clicked."""
    spans = [interval(*ends) for ends in zip(rates["ci_low"], rates["ci_high"], strict=True)]
    columns = list(dict.fromkeys([label, *(["model_name"] if colours else []), "pass_rate", "ci_low", "ci_high", "n"]))
    data = marked(rates[columns]).assign(rate=[percent(rate) for rate in rates["pass_rate"]], span=spans)
    data["text"] = [f"{rate} of {n:,}" for rate, n in zip(data["rate"], data["n"], strict=True)]
    return show(kept(_bars, data, label, colours, what), rates, key, rows_height(len(data)))


def _bars(data: pd.DataFrame, label: str, colours: Mapping[str, str] | None, what: str) -> Any:
    base = alt.Chart().encode(
        y=names_axis(label, data[label]),
        tooltip=[
            alt.Tooltip(f"{label}:N", title=" "),
            alt.Tooltip("rate:N", title=what),
            alt.Tooltip("span:N", title="95% interval"),
            alt.Tooltip("n:Q", title="Scored rows", format=","),
        ],
    )
    x = alt.X("pass_rate:Q", scale=alt.Scale(domain=[0, 1]), **rate_axis(f"{what}, with its 95% interval"))
    colour = by_model(colours) if colours else alt.ColorValue(NEUTRAL)
    bars = base.mark_bar(height=18, cornerRadiusEnd=3, opacity=0.85).encode(x=x, color=colour)
    spread = base.mark_rule(strokeWidth=2, color=ink()).encode(x="ci_low:Q", x2="ci_high:Q")
    text = base.mark_text(align="left", dx=10, color=ink()).encode(x=alt.XDatum(1), text="text:N")
    return alt.layer(bars, spread, text, _whole_line(base, 0, 1), data=data)


def difference_chart(changes: pd.DataFrame, label: str, key: str, title: str) -> pd.Series | None:
    """Draw each paired difference with its interval, coloured by its verdict, and return the row that was clicked."""
    data = marked(changes[[label, "difference", "ci_low", "ci_high", "n", "verdict"]])
    data["text"] = [
        f"{signed(gap)} on {counted(n, 'task')}" for gap, n in zip(data["difference"], data["n"], strict=True)
    ]
    data["span"] = [
        f"{signed(low)} to {signed(high)}" for low, high in zip(data["ci_low"], data["ci_high"], strict=True)
    ]
    return show(kept(_differences, data, label, title), changes, key, rows_height(len(data)))


def _differences(data: pd.DataFrame, label: str, title: str) -> Any:
    reach = max(0.02, float(data[["ci_low", "ci_high"]].abs().max().fillna(0).max())) * 1.08
    scale = alt.Scale(domain=list(VERDICT_COLOURS), range=list(VERDICT_COLOURS.values()))
    base = alt.Chart().encode(
        y=names_axis(label, data[label]),
        tooltip=[
            alt.Tooltip(f"{label}:N", title=" "),
            alt.Tooltip("verdict:N", title="Verdict"),
            alt.Tooltip("text:N", title="Points"),
            alt.Tooltip("span:N", title="95% interval"),
        ],
    )
    axis = alt.Axis(labelExpr="datum.value ? format(datum.value * 100, '+~r') : '0'", tickCount=6, grid=True)
    x = alt.X("difference:Q", scale=alt.Scale(domain=[-reach, reach], nice=False), axis=axis, title=title)
    colour = alt.Color("verdict:N", scale=scale, legend=None)
    points = base.mark_circle(size=130, opacity=1).encode(x=x, color=colour)
    spread = base.mark_rule(strokeWidth=3).encode(x="ci_low:Q", x2="ci_high:Q", color=colour)
    text = base.mark_text(align="left", dx=10, color=ink()).encode(x=alt.XDatum(reach), text="text:N")
    return alt.layer(rule(x=0), spread, points, text, _whole_line(base, -reach, reach), data=data)


def rule(x: float | str) -> Any:
    """Return a dashed reference line, at a number or at a value that is `given` later."""
    line = alt.Chart(pd.DataFrame({"one": [1]})).transform_calculate(at=str(x))
    return line.mark_rule(color=ink(), strokeDash=[4, 4]).encode(x="at:Q")


def heatmap(
    cells: pd.DataFrame, *, rows: Sequence[str], columns: Sequence[str], key: str, low: float = 0
) -> pd.Series | None:
    """Draw a heatmap, and return the cell that was clicked.

    `cells` has the columns `row`, `column`, `value` (from `low` to 1), `n`, `ci_low` and `ci_high`.
    """
    data = marked(cells[["row", "column", "value", "n"]]).assign(
        span=[interval(*ends) for ends in zip(cells["ci_low"], cells["ci_high"], strict=True)],
        text=["–" if pd.isna(value) else f"{value:.0%}" for value in cells["value"]],
    )
    roomy, longest = len(columns) <= 8, min(32, max(map(len, columns)))
    data["detail"] = [f"of {n:,}" if roomy else "" for n in data["n"]]
    height = len(rows) * (42 if roomy else ROW_HEIGHT) + 20 + 3 * longest
    return show(kept(_cells, data, list(rows), list(columns), low, roomy), cells, key, height)


def _cells(data: pd.DataFrame, rows: Sequence[str], columns: Sequence[str], low: float, roomy: bool) -> Any:
    base = alt.Chart().encode(
        x=names_across("column", columns),
        y=names_axis("row", rows),
        tooltip=[
            alt.Tooltip("row:N", title=" "),
            alt.Tooltip("column:N", title="  "),
            alt.Tooltip("value:Q", title="Rate", format=".1%"),
            alt.Tooltip("span:N", title="95% interval"),
            alt.Tooltip("n:Q", title="Scored rows", format=","),
        ],
    )
    shades = alt.Scale(
        domain=[low, (low + 1) / 2, 1], range=["#f0a58f", "#f6f0df", "#7fb7dd"], clamp=True, interpolate="rgb"
    )
    boxes = base.mark_rect(cornerRadius=4, invalid=None).encode(
        color=alt.condition(
            "isValid(datum.value)", alt.Color("value:Q", scale=shades, legend=None), alt.value("#d7dae0")
        )
    )
    legible = alt.ExprRef(f"width / {len(columns)} > 26 ? 1 : 0")
    size, lift = (13, -6) if roomy else (10, 0)
    figure = base.mark_text(color="#1d2330", dy=lift, fontSize=size, fontWeight=600, opacity=legible)
    detail = base.mark_text(color="#3d4556", dy=9, fontSize=10, opacity=legible)
    cover = pickable(base.mark_rect(opacity=0.001, cursor="pointer"))  # Else the figures would swallow a click.
    chart = alt.layer(boxes, figure.encode(text="text:N"), detail.encode(text="detail:N"), cover, data=data)
    return chart.configure_scale(bandPaddingInner=0.06, rectBandPaddingInner=0.06)
