"""A scorecard for readers who should not know which model is which."""

import re
from typing import Any

from bench_core.reports.scorecard import Scorecard
from bench_core.store.database import Store
from bench_core.store.runs import get_run


def masked(store: Store, card: Scorecard, run_id: str, baseline: str | None = None) -> Scorecard:
    """Names, the providers' ids and the endpoints are replaced wherever they stand, and so are the runs' names."""
    runs = [get_run(store, each.partition(":")[0]) for each in filter(None, [run_id, baseline])]
    masks: dict[str, str] = {}
    models = [model for each in runs for model in each.config["models"]]
    for number, name in enumerate(dict.fromkeys(model["name"] for model in models), 1):
        masks[name] = f"Model {number}"
    for model in models:
        masks = {own: masks[model["name"]] for own in (model.get("model"), model.get("api_base")) if own} | masks
    masks = {each.run_id: f"Run {number}" for number, each in enumerate(runs, 1)} | masks
    names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(masks, key=len, reverse=True)))})(?!\w)")

    def hide(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {
                masks.get(name, name) if key == "per_model" else name: hide(item, name) for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [hide(item, key) for item in value]
        is_text = isinstance(value, str) and key not in ("verdict", "status", "kind", "capability")
        return names.sub(lambda found: masks[found[0]], value) if is_text else value

    hidden: Scorecard = hide(card)
    return hidden
