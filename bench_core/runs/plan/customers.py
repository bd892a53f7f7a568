"""What a run needs for its simulated customers, and what it would otherwise do silently without them."""

import re
from collections.abc import Iterator, Sequence

from bench_core.analysis.wording import counted, listed
from bench_core.checks.grader import Grader
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.schema import Task
from bench_core.tasks.files.conversations import ABOUT_A_USER, USE_CUSTOMER

_LONGEST_LABEL_WORDS = 4


def require_customer_model(config: RunConfig, tasks: Sequence[Task]) -> ModelConfig | None:
    """Return the model that plays the tasks' customers, or None if they have none."""
    first = next((task for task in tasks if task.customer), None)
    if first is None:
        return None
    if config.customer_model is None:
        raise InputError(
            f"task '{first.task_id}' has a customer, so the run needs a model to play that part. Add 'customer_model' "
            "to the config, with the keys of a model. If the column is only a label, add 'columns: {customer: slice}'."
        )
    if config.customer_model.corpus:
        raise InputError("the customer_model has a corpus, but a customer searches none. Remove it.")
    return config.customer_model


def conversation_warnings(
    config: RunConfig, tasks: Sequence[Task], grader: Grader, variables: Sequence[str]
) -> Iterator[str]:
    """Yield warnings of what was written and will have no effect. Raise InputError for a user's part that is unused."""
    if config.customer_model and not any(task.customer for task in tasks):
        yield (
            "No task has a customer, so customer_model is not used. Describe one in a 'customer' column, "
            "or name the column that does with 'columns: {COLUMN: customer}'."
        )
    acting = [task for task in tasks if task.has("actions") or task.customer]
    if unread := _unread_settings(config, acting, variables):
        yield (
            f"These are not settings, so they are only labels and change nothing: {listed(unread)}. "
            "docs/reference/agents.md lists the settings."
        )
    alone = (task for task in acting if not task.is_conversation)
    if number := sum(any(each.check.type == "consent" for each in grader.checks_of(task)) for task in alone):
        yield f"In {counted(number, 'task')} that must have consent, nobody can give it. Add 'turns' or a 'customer'."


def _unread_settings(config: RunConfig, tasks: Sequence[Task], variables: Sequence[str]) -> list[str]:
    """Return the columns of agents' tasks that look like settings and not like labels, and that nothing reads."""
    in_checks = str(config.checks)
    has_own_code = config.scorers or ":" in config.grader or any(each.get("type") == "python" for each in config.checks)
    unread = set()
    for task in tasks:
        for name, value in task.columns.items():
            variable = re.sub(r"\W+", "_", name).strip("_").lower()
            is_read = name in variables or variable in variables or variable in in_checks
            if is_read or config.columns.get(name) == "slice" or (_is_a_label(value) and "instruction" not in variable):
                continue
            if ABOUT_A_USER.fullmatch(variable):
                raise InputError(
                    f"task '{task.task_id}': '{name}' is not a setting, and would do nothing. {USE_CUSTOMER}"
                )
            if not has_own_code:  # A team's own function may read any column.
                unread.add(f"'{name}'")
    return sorted(unread)


def _is_a_label(value: object) -> bool:
    if not isinstance(value, str) or value.isdigit() or value.lower() in ("true", "false"):
        return False
    return len(value.split()) <= _LONGEST_LABEL_WORDS
