"""What a comparison should say of where its two sides' tasks and passages came from."""

from bench_core.schema.run_spec import RunSpec

Side = tuple[RunSpec, str]
"""A run's spec, and the name of one of its systems."""


def source_warnings(first: Side, second: Side) -> list[str]:
    sides = (first, second)
    warnings = list(dict.fromkeys(spec.origin_note for spec, _ in sides if spec.origin_note))
    # A folder keeps its name when its files change, so the settings alone would not show this.
    corpora = (spec.system(name).corpus for spec, name in sides)
    if len({corpus.hash for corpus in corpora if corpus}) > 1:
        warnings.append("The two searched different documents, so the difference may come from those.")
    return warnings
