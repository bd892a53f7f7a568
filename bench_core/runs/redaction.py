"""What redaction means for a run's config: its checks, its record, and what the user is told."""

from bench_core.config.redaction import RedactSettings
from bench_core.config.run import RunConfig
from bench_core.errors import InputError, notices
from bench_core.personal_data import Redactor
from bench_core.store.database import Store
from bench_core.tasks.files.redacting import Redacting

_CHECKS_OF_A_FORM = ("regex", "python", "json_schema")


def after_redaction(config: RunConfig, redacting: Redacting | None) -> RunConfig:
    """Return the config to grade the rows by, once they are read. It records how they were redacted."""
    if redacting is None or not redacting.has_begun:
        return config
    redacting.require_marked_columns()
    redactor = redacting.redactor
    note = redactor.note()
    if redacting.logs_only:
        note = f"This looks like a production log, so it was redacted (`redact: false` turns that off). {note}"
    if redactor.replaced and any(check.get("type") in _CHECKS_OF_A_FORM for check in config.checks):
        note += " Patterns and functions see the placeholders. To catch a leak, use the check no_personal_data."
    notices.warning("%s", note)
    settings = redactor.settings.model_copy(update={"names": redactor.finds_names})
    return config.model_copy(update={"redact": settings, "checks": redactor.checks(config.checks)})


def redactor_of(store: Store, config: RunConfig) -> Redactor | None:
    """Return a redactor if the config asks for one. A stored run's config does if its rows were redacted."""
    if config.redact is None or not config.redact.enabled:
        return None
    return Redactor(store.workspace, config.redact, config.checks)


def refuse_another_redaction(stored: RunConfig, asked: RedactSettings | None) -> None:
    """Refuse to rescore with a setting that promises more redaction than the stored rows had."""
    if asked is None or not asked.enabled:
        return
    done = stored.redact
    if not (done and done.enabled and set(asked.columns) <= set(done.columns) and (done.names or not asked.names)):
        raise InputError(
            "a rescoring cannot redact rows that are already stored. Grade the file again with this `redact`, "
            "and prune the old run."
        )
