"""A check that is written under a config's `checks`. Its `value` may be a template, which each row fills in."""

from bench_core.checks.base import Check
from bench_core.checks.registry import Written, build_check, type_of
from bench_core.errors import InputError
from bench_core.prompts.templates import Template, is_template, template
from bench_core.prompts.variables import variables
from bench_core.schema import Task, digest

_NOT_IN_THE_VERSION = ("type", "name", "required", "additional", "timeout_s")


class WrittenCheck:
    def __init__(self, written: Written) -> None:
        self.written = written
        self.name: str = written["name"]
        self.is_additional = bool(written.get("additional", type_of(written).model_fields["additional"].default))
        self.fingerprint = _fingerprint(written)
        self.templates = _templates(written)
        self._for_every_task = None if self.templates else build_check(written)

    def for_task(self, task: Task) -> Check:
        if self._for_every_task is not None:
            return self._for_every_task
        filled = [each.fill(variables(task, task.input_text)) for each in self.templates]
        value = filled if isinstance(self.written["value"], list) else filled[0]
        return build_check(self.written | {"value": value})


def _fingerprint(written: Written) -> str:
    """Return a hash of the options that decide the check's score, or an empty text if it sets none."""
    kind = type_of(written)
    # A path differs between machines. The check's version has a hash of the code or the file in its place.
    path_option = "value" if kind.RUNS_CODE else kind.FILE_OPTION
    options = {key: value for key, value in written.items() if key not in (*_NOT_IN_THE_VERSION, path_option)}
    return digest(options)[:6] if options else ""


def _templates(written: Written) -> list[Template]:
    """Return a template for each text in the check's `value`, or none if there is nothing to fill in."""
    value = written.get("value")
    items = value if isinstance(value, list) else [value]
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) < len(items) or not any(map(is_template, texts)):
        return []
    kind, where = type_of(written), f"the value of check '{written['name']}'"
    if kind.RUNS_CODE:
        raise InputError(f"{where} names code, so it cannot be a template.")
    return [template(text, where, kind.ESCAPE) for text in texts]
