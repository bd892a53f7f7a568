"""Where JSON answers go wrong: each field's accuracy, for each model."""

import pandas as pd
import streamlit as st

from bench_core.analysis.weak_spots.fields import field_accuracy
from bench_core.ui import charts
from bench_core.ui.data import Scope
from bench_core.ui.tables import table
from bench_core.ui.text import interval, md, percent
from bench_core.ui.views.rows import open_rows

_MOST_DRAWN = 20


def show_fields(scope: Scope) -> None:
    rates = scope.figure(field_accuracy)
    if len(rates):
        lowest = rates.sort_values("accuracy").iloc[0]
        said = f"{lowest['model_name']} gets “{lowest['field']}” right in {lowest['accuracy']:.1%} of its answers"
        st.markdown(f"**The weakest field: {md(said)}.**")
    st.caption(
        "Some tasks ask for named fields, in the format JSON. Click a cell to see the answers with that one wrong."
    )
    fields = list(dict.fromkeys(rates["field"]))[:_MOST_DRAWN]
    cells = rates[rates["field"].isin(fields)]
    cells = cells.assign(row=cells["field"], column=cells["model_name"], value=cells["accuracy"])
    row = charts.heatmap(cells, rows=fields, columns=list(dict.fromkeys(cells["column"])), key="fields")
    shown = pd.DataFrame(
        {
            "Field": rates["field"],
            "Model": rates["model_name"],
            "Right": rates["accuracy"].map(percent),
            "95% interval": list(map(interval, rates["ci_low"], rates["ci_high"])),
            "Answers": rates["n"],
        }
    )
    if (clicked := table(shown, "fields", button="Rows", download=lambda: rates)) is not None:
        row = rates.iloc[clicked]
    if row is not None:
        open_rows(ranges=[(row["metric"], 0, 0.999)], model=row["model_name"])
