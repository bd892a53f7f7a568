"""One table of verdicts, one of preferences and one of jobs; a typed spec; dated replies; and no stored secrets."""

from typing import Any

from alembic import context, op
from sqlalchemy import JSON, Boolean, Column, Connection, Float, ForeignKey, Integer, String, text

from bench_core.migrations.old_runs import convert_runs
from bench_core.migrations.stored_secrets import remove_secrets
from bench_core.store.database import never_change_trigger

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    connection, attributes = op.get_bind(), context.config.attributes
    for table in ("tasks", "responses", "judge_calls", "reviews"):
        op.execute(f"DROP TRIGGER {table}_never_change")
    if not attributes["keep_secrets"]:
        attributes["held_secrets"] = remove_secrets(connection, attributes["workspace"])

    _add_tables_and_columns()
    _add_monitors()
    _add_the_servers_tables()
    _date_the_replies(connection)
    _mark_faults_that_were_stored_as_answers(connection)
    _forget_reuse_in_drafts(connection)
    convert_runs(connection)

    op.drop_table("reviews")
    op.execute("ALTER TABLE results DROP COLUMN checks")
    op.execute("ALTER TABLE runs DROP COLUMN settings_hash")
    op.execute("ALTER TABLE runs DROP COLUMN cancel_requested")
    op.execute("ALTER TABLE runs RENAME COLUMN provenance TO spec")
    for table in ("tasks", "responses", "judge_calls"):
        op.execute(never_change_trigger(table))
    of_a_verdict = ("check_name", "standard", "source", "author", "version", "passed", "reason", "queue", "created_at")
    op.execute(never_change_trigger("verdicts", of_a_verdict))
    of_a_preference = ("first", "second", "criterion", "source", "author", "winner", "reason", "created_at")
    op.execute(never_change_trigger("pair_preferences", of_a_preference))


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _add_tables_and_columns() -> None:
    op.create_table(
        "verdicts",
        Column("id", Integer, primary_key=True),
        Column("response_id", Integer, ForeignKey("responses.id"), nullable=False, index=True),
        *_required(String, "run_id", "check_name", "standard", "source", "author", "version", "status"),
        *_required(String, "reason", "flags"),
        *_required(Boolean, "required", "by_rule", "in_sample"),
        *_optional(Boolean, "passed"),
        *_optional(Float, "score", "threshold"),
        *_optional(String, "method", "answer", "expected_label", "queue", "created_at", "withdrawn_at"),
    )
    op.create_index("ix_tasks_content_key", "tasks", ["content_key"])
    op.create_index("ix_verdicts_later", "verdicts", ["run_id"], sqlite_where=text("source != 'grader'"))
    op.create_table(
        "pair_preferences",
        Column("id", Integer, primary_key=True),
        Column("run_id", String, ForeignKey("runs.run_id"), nullable=False, index=True),
        *_required(String, "task_id", "first", "second", "criterion", "source", "author", "version", "winner"),
        *_required(String, "reason", "created_at"),
        *_required(Integer, "repeat"),
        *_required(Boolean, "identical"),
        *_optional(String, "withdrawn_at"),
    )
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        Column("run_id", String, index=True),
        *_required(String, "kind", "status", "created_at", "updated_at"),
        *_required(JSON, "arguments"),
        *_required(Integer, "done", "total"),
        *_required(Boolean, "cancel_requested"),
        *_optional(String, "message"),
        sqlite_autoincrement=True,
    )
    op.add_column("results", Column("by_checks", Boolean, nullable=False, server_default="0"))
    op.add_column("responses", Column("made_at", String, nullable=False, server_default=""))
    op.add_column("judge_calls", Column("made_at", String, nullable=False, server_default=""))
    op.add_column("judge_calls", Column("sender", String, nullable=False, server_default=""))


def _add_the_servers_tables() -> None:
    op.create_table(
        "sign_ins",
        Column("cookie_hash", String, primary_key=True),
        *_required(JSON, "claims"),
        *_required(String, "created_at"),
    )
    op.create_table(
        "activity",
        Column("id", Integer, primary_key=True),
        *_required(String, "created_at", "person", "action", "detail"),
        *_optional(String, "run_id"),
    )
    op.create_table(
        "spending",
        Column("day", String, primary_key=True),
        Column("model", String, primary_key=True),
        *_required(Float, "dollars", "dearest_call"),
    )
    op.create_table(
        "reservations",
        Column("id", Integer, primary_key=True),
        *_required(String, "day"),
        *_required(Float, "dollars", "expires_at"),
    )


def _add_monitors() -> None:
    op.create_table("monitors", Column("name", String, primary_key=True), *_required(JSON, "config", "profile"))
    op.create_table(
        "monitor_days",
        Column("monitor", String, ForeignKey("monitors.name"), primary_key=True),
        Column("day", String, primary_key=True),
        *_optional(String, "run_id"),
        *_required(Integer, "received", "drawn"),
        *_required(Boolean, "is_watched"),
        *_required(String, "figures", "slices"),
    )
    op.create_table(
        "monitor_held_spans",
        Column("monitor", String, ForeignKey("monitors.name", ondelete="CASCADE"), primary_key=True),
        Column("trace_id", String, primary_key=True),
        Column("span_id", String, primary_key=True),
        *_required(Float, "arrived_at"),
        *_required(Boolean, "is_call"),
        *_required(String, "span"),
    )
    op.create_table(
        "monitor_conversations",
        Column("monitor", String, ForeignKey("monitors.name"), primary_key=True),
        Column("key", String, primary_key=True),
        Column("moment", String, primary_key=True),
        Column("response_id", Integer, index=True),
        Column("opening", String, primary_key=True),
        *_required(String, "day"),
        *_required(Boolean, "is_waiting"),
        *_optional(Float, "weight"),
    )
    op.create_index(
        "ix_conversations_waiting", "monitor_conversations", ["monitor", "day"], sqlite_where=text("is_waiting")
    )
    op.create_table(
        "monitor_alerts",
        Column("id", Integer, primary_key=True),
        Column("monitor", String, ForeignKey("monitors.name"), nullable=False),
        *_required(String, "kind", "series", "check_name", "day", "raised_on", "note", "sent_to"),
        *_required(Float, "before", "after", "size"),
        *_optional(String, "field", "value", "ended_on", "ending", "acknowledged_by"),
    )


def _date_the_replies(connection: Connection) -> None:
    """Date each stored reply with the time at which its run was created, as its own time was not recorded."""
    for table in ("responses", "judge_calls"):
        began = f"SELECT created_at FROM runs WHERE runs.run_id = {table}.run_id"
        connection.exec_driver_sql(f"UPDATE {table} SET made_at = ({began})")


def _mark_faults_that_were_stored_as_answers(connection: Connection) -> None:
    """Mark as failed the replies that the provider cut short.

    Format 1 kept a reply that the provider had cut short as an answer. A resume must ask for it again.
    """
    faults = "SELECT response_id FROM results WHERE status = 'provider_error'"
    connection.exec_driver_sql(f"UPDATE responses SET failed = 1 WHERE NOT failed AND id IN ({faults})")


def _forget_reuse_in_drafts(connection: Connection) -> None:
    connection.exec_driver_sql(
        """UPDATE preferences SET value = json_remove(value, '$.settings.reuse', '$.tried')
        WHERE name LIKE 'draft/%' AND value != ''"""
    )
