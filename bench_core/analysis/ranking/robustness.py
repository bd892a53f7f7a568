"""How much a pass rate changes when tasks are reworded, padded or shuffled."""

import numpy as np
import pandas as pd

from bench_core.analysis.arrays import (
    codes,
    first_rows,
    group_codes,
    groups,
    is_original,
    is_sequential,
    numbers,
    outcomes,
)
from bench_core.analysis.compare.pairing import CHANGE_COLUMNS, PAIRED, paired_change
from bench_core.analysis.reading import reads
from bench_core.analysis.trust.grader_error import row_bias
from bench_core.stats.bias import Bias
from bench_core.stats.grouped import Floats, means


@reads(*PAIRED, "variant_of", "scripted")
def robustness(frame: pd.DataFrame) -> pd.DataFrame:
    """Test each variant against its original in the same run, and return one row per model and kind of variant.

    Columns: `model_name`, `variant`, `scripted`, `n` (pairs that were both scored), `original_rate`, `variant_rate`,
    `difference`, `ci_low`, `ci_high`, `p_value`, `verdict`. Variants of one original are one cluster.
    """
    verdicts, original = outcomes(frame), is_original(frame)
    system, _ = group_codes(frame, ["run_id", "model_name"])
    task, width = codes(frame["task_id"])
    base, base_keys = pd.factorize((system * width + task)[original])
    base_cluster = np.zeros(len(base_keys) + 1, dtype=np.intp)
    base_cluster[base] = codes(frame["cluster"])[0][original]

    rows = frame[["run_id", "model_name", "task_id", "variant", "variant_of", "scripted"]][~original]
    attempt, attempts = group_codes(rows, ["run_id", "model_name", "task_id"])
    first = first_rows(attempt, attempts)
    variants = rows.iloc[first]
    origin = variants["variant_of"].cat.set_categories(frame["task_id"].cat.categories)
    partner = pd.Index(base_keys).get_indexer(system[~original][first] * width + codes(origin)[0])

    group, keys = groups(variants, ["model_name", "variant", "scripted"])

    def of_originals(values: Floats) -> Floats:
        # The extra last entry is where a variant lands whose original is not in the frame.
        return np.append(means(values[original], base, len(base_keys)), np.nan)[partner]

    def of_variants(values: Floats) -> Floats:
        return means(values[~original], attempt, attempts)

    before, after = of_originals(verdicts), of_variants(verdicts)
    outputs, by_row = numbers(frame, "output_mark"), row_bias(frame, verdicts)
    same = (of_originals(outputs) == of_variants(outputs)) & (before == after)
    bias = Bias(*map(of_originals, by_row)).except_where(same), Bias(*map(of_variants, by_row)).except_where(same)
    tests = paired_change(before, after, group, len(keys), base_cluster[partner], is_sequential(frame), bias)
    table = keys.join(tests[CHANGE_COLUMNS]).sort_values(["model_name", "variant"], ignore_index=True)
    return table.rename(columns={"first_rate": "original_rate", "second_rate": "variant_rate"})
