"""Fix how a run's tasks are put to its systems, and refuse a prompt that could not be filled in for every one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bench_core.analysis.wording import counted, listed
from bench_core.config.models import ModelConfig
from bench_core.config.prompts import PromptConfig
from bench_core.config.run import RunConfig, System
from bench_core.errors import InputError, suggest
from bench_core.prompts.composer import Composer, Wording, prompt_templates
from bench_core.prompts.defaults import default_prompt
from bench_core.prompts.examples import Shots, choose_shots
from bench_core.prompts.variables import BUILT_IN, column_variables
from bench_core.runs.retrieval.fitness import refuse_unsearchable
from bench_core.schema import Prompt, Task
from bench_core.schema.run_spec import RunSpec
from bench_core.targets.factory import Named, named_values
from bench_core.targets.replies import nameable_values
from bench_core.tasks import Dataset, load_dataset
from bench_core.tasks.files.reader import read_rows

_SEES_THE_PROMPT = {"prompt", "messages", "request"}
_SEES_THE_CHAT = {*_SEES_THE_PROMPT, "history", "conversation_id"}


def choose_wording(
    config: RunConfig, datasets: Sequence[Dataset], tasks: Sequence[Task], workspace: Path, *, elsewhere: bool
) -> tuple[Wording, list[str]]:
    """Return the run's wording, with warnings of anything that a system would not be sent.

    `elsewhere` says that the systems run on a cluster, so that their code may not be on this machine.
    """
    templates = [each for system in config.systems for each in Composer(system, Wording()).templates]
    named = {model.name: _named(model, elsewhere) for model in config.models}
    known: set[str] = set()
    uses_columns = bool(templates) or any(named.values())
    datasets_to_check = datasets if uses_columns else ()
    for data in datasets_to_check:
        columns = {name for task in data.tasks for name in column_variables(task)}
        known |= columns
        for each in templates:
            each.require(columns, f"'{data.name}'")
        for model, wanted in named.items():
            _require(model, wanted, columns, data)
    used = {name for each in templates for name in each.names}
    used |= {name for wanted in named.values() if wanted for name in wanted.required | wanted.optional}
    shots = {prompt.name: _shots(prompt, config, workspace) for prompt in config.prompts if prompt.examples}
    wording = Wording({}, shots, sorted((used & known) - set(BUILT_IN)))
    for system in config.systems:
        _refuse_unusable(system, wording, tasks)
        if system.model.corpus:
            refuse_unsearchable(system, named[system.model.name], tasks)
    return wording, [*_prompt_warnings(config, wording, tasks), *_system_warnings(config, named, tasks)]


def _named(model: ModelConfig, elsewhere: bool) -> Named | None:
    """Return the values that a service or a function asks for by name."""
    try:
        return named_values(model)
    except InputError:
        if not elsewhere:
            raise
        return None


def _require(model: str, wanted: Named | None, columns: set[str], data: Dataset) -> None:
    missing = wanted.required - columns - nameable_values(Prompt([]), 0).keys() - {"request"} if wanted else set()
    if missing:
        known = {name for task in data.tasks for name in default_prompt(task).inputs} | columns
        known |= nameable_values(Prompt([]), 0).keys()
        if missing - known:
            name = min(missing - known)
            raise InputError(f"system '{model}' asks for the unknown variable '{name}'. {suggest(name, known)}")


def _shots(prompt: PromptConfig, config: RunConfig, workspace: Path) -> Shots:
    examples, where = prompt.examples, f"the examples of prompt '{prompt.name}'"
    assert examples
    try:
        if examples.dataset:
            columns = config.columns if examples.columns is None else examples.columns
            pool = load_dataset(examples.dataset, workspace=workspace, columns=columns, run_has_checks=True).tasks
        else:
            pool = read_rows("examples", examples.rows, examples.columns or {})
        if user := prompt_templates(prompt).get("user"):
            user.require({name for task in pool for name in column_variables(task)}, "their data")
        composer = Composer(System(prompt.name, config.models[0], prompt), Wording())
        return choose_shots(pool, examples.count, config.seed, composer.user_text)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _refuse_unusable(system: System, wording: Wording, tasks: Sequence[Task]) -> None:
    composer, templates = Composer(system, wording), prompt_templates(system.prompt)
    if "user" in templates and not any(each.names for each in templates.values()):
        raise InputError(
            f"{templates['user'].where} uses no variable, so every task would be asked the same. "
            "Put {{ question }} in it. To read it from a file, write file://PATH."
        )
    for task in tasks if composer.templates else tasks[:1]:
        composer.prompt(task)


def _prompt_warnings(config: RunConfig, wording: Wording, tasks: Sequence[Task]) -> Iterator[str]:
    for prompt in config.prompts:
        templates = prompt_templates(prompt)
        names = {name for each in templates.values() for name in each.names}
        has = {
            "context": any(task.context and not (task.is_conversation or task.has("actions")) for task in tasks),
            "choices": any(task.settings.choices for task in tasks),
        }
        for name in (name for name, present in has.items() if present and name not in names and "user" in templates):
            yield f"The prompt '{prompt.name}' does not use {{{{ {name} }}}}, so the tasks' {name} will not be sent."
    given = [column_variables(task) for task in tasks] if wording.variables else []
    for name in wording.variables:
        if blank := sum(name not in columns for columns in given):
            yield f"The variable '{name}' is blank in {counted(blank, 'task')}, and is sent as empty text there."


def _system_warnings(config: RunConfig, named: Mapping[str, Named | None], tasks: Sequence[Task]) -> Iterator[str]:
    def blind_to(names: set[str]) -> str:
        return listed([f"'{model}'" for model, wanted in named.items() if wanted and not wanted.takes_any(names)])

    worded = config.prompts or any(model.system_prompt and named[model.name] for model in config.models)
    if worded and (systems := blind_to(_SEES_THE_PROMPT)):
        yield f"The prompts do not reach {systems}. To send them, name `messages` or `prompt` in what it is given."
    if any(len(task.messages) + len(task.turns) > 1 for task in tasks) and (systems := blind_to(_SEES_THE_CHAT)):
        yield f"Earlier turns do not reach {systems}. Name `messages`, `history` or `conversation_id` to send them."


def stored_wording(spec: RunSpec) -> Wording:
    """Return the wording with which a run began."""
    return Wording(
        spec.prompts, {name: Shots(**dict(examples)) for name, examples in spec.examples.items()}, spec.variables
    )
