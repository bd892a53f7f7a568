"""The judge of a run that names none: the workspace's default one, or else one to suggest to the user."""

import shlex
from typing import Any, NamedTuple, cast

from bench_core.config.backends import PROVIDERS, JudgeBackend
from bench_core.config.environment import setting
from bench_core.config.load import parse_config
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.errors import InputError, notices, suggest
from bench_core.runs.plan.defaults import current_defaults, default_judge
from bench_core.runs.plan.plan import is_same_model
from bench_core.schema import Response
from bench_core.store.database import Store
from bench_core.store.preferences import documents
from bench_core.targets.caller import CHARACTERS_PER_TOKEN
from bench_core.targets.prices import cost_of, price_of

_JUDGE_BACKENDS = (*PROVIDERS, "entailment")
_INSTRUCTION_TOKENS, _REPLY_TOKENS = 400, 80
"""About how long the judge's instructions and its reply are."""


def with_default_judge(store: Store, config: RunConfig) -> RunConfig:
    """Return the config with the default judge, unless it names a judge or says `judge_model: null`."""
    settings = None if "judge_model" in config.model_fields_set else default_judge(store)
    if settings is None:
        return config
    judge = ModelConfig.model_validate(settings)
    if not config.allow_self_judging and any(is_same_model(model, judge) for model in config.models):
        notices.warning(
            "The default judge '%s' is one of this run's models, and models favour their own answers. The run is "
            "graded without a judge. Name another judge_model, or set 'allow_self_judging: true'.",
            judge.name,
        )
        return config
    return config.model_copy(update={"judge_model": judge})


def named_judge(store: Store, backend: str | None, model: str | None) -> dict[str, Any]:
    """Return the settings of a backend's model or, without a backend, of a model that was saved in the app."""
    if backend in _JUDGE_BACKENDS:
        settings = current_defaults(store).settings("judge", cast(JudgeBackend, backend), model or "")
    elif backend:
        raise InputError(f"--backend must be one of {', '.join(_JUDGE_BACKENDS)}.")
    else:
        saved = documents(store, "model")
        if model not in saved:
            raise InputError(f"no model '{model}' was saved in the app. Add --backend. {suggest(model or '', saved)}")
        settings = saved[model]
    return parse_config({"judge_model": settings}, source="the judge").every_model[0].model_dump(mode="json")


class Offer(NamedTuple):
    options: str
    """The options of `capbench judge` that name it."""
    judge: ModelConfig

    def cost(self, rows: int, characters: int) -> float | None:
        """Estimate the cost of judging so many rows, whose questions and answers have so many characters."""
        usage = Response(
            input_tokens=_INSTRUCTION_TOKENS + characters // rows // CHARACTERS_PER_TOKEN, output_tokens=_REPLY_TOKENS
        )
        each = cost_of(usage, price_of(self.judge))
        return None if each is None else each * rows


def judge_to_offer(store: Store, config: RunConfig) -> Offer | None:
    """Return a judge that the user could name: the default one, a saved model, OpenAI's given a key, or Ollama's."""
    defaults = current_defaults(store)
    choices: list[tuple[JudgeBackend | None, str]] = [(None, name) for name in documents(store, "model")]
    if defaults.eval_judge_backend in PROVIDERS:
        choices.insert(0, (defaults.eval_judge_backend, defaults.model_for("judge", defaults.eval_judge_backend)))
    if setting("OPENAI_API_KEY"):
        choices.append(("api", defaults.model_for("judge", "api")))
    choices.append(("ollama", defaults.model_for("judge", "ollama")))
    for backend, name in choices:
        judge = ModelConfig.model_validate(named_judge(store, backend, name))
        if not judge.is_scripted and not any(is_same_model(model, judge) for model in config.models):
            options = f"--model {shlex.quote(name)}"
            return Offer(f"--backend {backend} {options}" if backend else options, judge)
    return None
