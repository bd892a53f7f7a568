"""Was it the prompt or the model? Every model under every prompt."""

import streamlit as st

from bench_core.analysis.ranking.prompt_grid import PromptGrid
from bench_core.schema import shown_name
from bench_core.ui import charts, pages
from bench_core.ui.data import Scope
from bench_core.ui.filters import carried
from bench_core.ui.text import md
from bench_core.ui.views.rows import open_rows


def show_grid(scope: Scope, grid: PromptGrid, said_above: str | None) -> None:
    """Show the finding and the grid. A caveat that is `said_above` is not repeated."""
    st.subheader("Prompt by model", anchor=False)
    verdict, _, figures = grid.sentence.removesuffix(said_above or "").partition(". ")
    st.markdown(f"**{md(verdict)}.** {md(figures)}")
    models = list(map(shown_name, grid.cells["base_model"], grid.cells["scripted"]))
    cells = grid.cells.assign(row=grid.cells["prompt_name"], column=models, value=grid.cells["pass_rate"])
    prompts = list(cells.groupby("row")["value"].mean().sort_values(ascending=False).index)
    columns = list(dict.fromkeys(models))
    # With one model, the grid would only repeat the ranking below it.
    if len(columns) > 1 and (cell := charts.heatmap(cells, rows=prompts, columns=columns, key="grid")) is not None:
        open_rows(model=cell["model_name"], ranked="overall")
    with st.container(horizontal=True):
        for model, own in cells.sort_values("value", ascending=False).groupby("column"):
            if len(own) > 1:
                b, a = (scope.systems[name] for name in own["model_name"][:2])
                label = md(f"Compare the top two prompts of {model}")
                pages.link("compare", label, a=a, b=b, **carried("capability", "check"))
