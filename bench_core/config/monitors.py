"""What a monitor's config may say: a run's scoring settings, and a few of its own."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, ValidationError, field_validator

from bench_core.config.environment import load_env
from bench_core.config.load import parse_config, validated
from bench_core.config.models import Settings
from bench_core.config.run import Names, RunConfig, ScoringConfig
from bench_core.config.validation import explain, read_yaml
from bench_core.config.variables import expand
from bench_core.errors import InputError, notices, suggest

_NAME = re.compile(r"\w(?:[\w .-]{0,58}\w)?")
_FROM_A_RUN = {
    *(name for name in ScoringConfig.model_fields if name != "screen_judge"),
    *("notes", "columns", "redact", "models", "environments", "concurrency", "max_attempts", "max_cost"),
}
_USUAL_JUDGE_BUDGET = 500

DateOrder = Literal["day-first", "month-first"]


class MonitorSettings(Settings):
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    """How the logs write a date such as 03/04/2026. By default it is told from each log's dates."""
    keep_days: int | None = Field(default=None, ge=1, le=36_500)
    """How many days after its own day a conversation is deleted. Without it, conversations are kept."""
    slices: Names | None = None
    """The columns to slice by. By default they are told by their names."""
    min_drop: float = Field(default=0.02, gt=0, lt=1)
    """The smallest drop in a pass rate that is worth an alert."""
    notify: Names = []
    """The environment variables that hold the addresses to which alerts go."""
    dashboard_url: str | None = None
    """Where the dashboard is served, for the link in an alert."""

    @field_validator("notify")
    @classmethod
    def _names_of_variables(cls, value: list[str]) -> list[str]:
        """Take `${SLACK_URL}` for the variable's name. It is never expanded, as the address in it is a secret."""
        return [name.removeprefix("$").strip("{}") for name in value]

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, value: str) -> str:
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"write a name such as Europe/Berlin. {suggest(value, available_timezones())}") from None
        return value


class MonitorConfig(NamedTuple):
    settings: MonitorSettings
    grading: RunConfig
    """Its `max_cost` and `judge_budget` hold for each day."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @property
    def judge_budget(self) -> int:
        return _USUAL_JUDGE_BUDGET if self.grading.judge_budget is None else self.grading.judge_budget

    @property
    def is_scripted(self) -> bool:
        return any(model.is_scripted for model in self.grading.every_model)

    def as_json(self) -> dict[str, Any]:
        return {"settings": self.settings.model_dump(mode="json"), "grading": self.grading.model_dump(mode="json")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MonitorConfig":
        load_env()
        return cls(MonitorSettings.model_validate(stored["settings"]), validated(stored["grading"]))


def monitor_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError("a monitor's name has up to 60 letters, digits, spaces, dots and dashes, as in support-bot.")
    return name


def load_monitor_config(path: Path) -> MonitorConfig:
    return parse_monitor_config(read_yaml(path), base=path.resolve().parent, source=str(path))


def parse_monitor_config(data: Mapping[str, Any], *, base: Path | None = None, source: str = "config") -> MonitorConfig:
    known = {*MonitorSettings.model_fields, *_FROM_A_RUN}
    if unknown := [key for key in data if key not in known and key not in RunConfig.model_fields]:
        raise InputError(f"{source}: unknown key '{unknown[0]}'. {suggest(str(unknown[0]), known)}")
    if unused := sorted(data.keys() - known):
        notices.warning(
            "%s: these settings are for runs, and a monitor does not use them: %s.", source, ", ".join(unused)
        )
    grading = parse_config({key: data[key] for key in data if key in _FROM_A_RUN}, base=base, source=source)
    own = {key: data[key] for key in data if key in MonitorSettings.model_fields}
    own |= expand({key: value for key, value in own.items() if key != "notify"})
    try:
        settings = MonitorSettings.model_validate({key: value for key, value in own.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error, MonitorSettings)}") from None
    return MonitorConfig(settings, grading)
