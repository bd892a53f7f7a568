"""Take conversations in: read and redact them, and store each once under its own day. Grading comes afterwards."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from bench_core.analysis.monitor.fields import TIMESTAMP
from bench_core.analysis.wording import counted, listed
from bench_core.checks.context import DatasetProfile
from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.config.monitors import DateOrder, MonitorConfig, monitor_name, parse_monitor_config
from bench_core.config.redaction import RedactSettings
from bench_core.config.sending import sent_values
from bench_core.environments.registry import register_environments
from bench_core.errors import InputError
from bench_core.monitors.grading_plan import admit, create_day_run, with_something_to_check
from bench_core.runs.plan.plan import Plan
from bench_core.schema import Task, digest, text_of
from bench_core.store import conversations, monitors
from bench_core.store.bulk import batches
from bench_core.store.conversations import Identity
from bench_core.store.database import Store
from bench_core.store.responses import Answer
from bench_core.targets.caller import fit_to_store
from bench_core.targets.notifications import check_destinations
from bench_core.targets.prices import cost_of
from bench_core.tasks.files.production_logs import Logged, Source, read_conversations
from bench_core.tasks.files.redacting import Redacting, redacting_for

_AT_A_TIME = 2000
_LONGEST_ID = 100


class Received(NamedTuple):
    added: int
    already_there: int
    days: list[str]
    """The days that gained conversations."""
    notes: list[str]
    """What redaction did, and what was assumed."""

    @property
    def sentence(self) -> str:
        said = f"Added {counted(self.added, 'conversation')}"
        if self.days:
            said += f" of {self.days[0]}" if len(self.days) == 1 else f" from {self.days[0]} to {self.days[-1]}"
        if self.already_there:
            said += f", and left out {self.already_there:,} that the monitor already had"
        return f"{said}."


class _Arrival(NamedTuple):
    identity: Identity
    day: str
    task: Task
    answer: Answer


def receive(
    store: Store,
    name: str,
    sources: Sequence[Source],
    config: MonitorConfig | None = None,
    mapping: Mapping[str, str] | None = None,
    options: DatasetOptions = WHOLE,
    date_order: DateOrder | None = None,
) -> Received:
    """Store the conversations that the monitor lacks, and create it if need be. `upkeep.catch_up` grades them.

    Each source is a path, or a list of rows. A `config` takes the place of the monitor's, and a `date_order` holds for
    these sources alone. Bad input raises InputError before anything is stored.
    """
    store.require_writable()
    known = monitors.find_monitor(store, monitor_name(name))
    is_given = config is not None
    is_new_config = is_given or known is None
    if config is None and known is not None:
        config = MonitorConfig.from_json(known.config)
    else:
        config = with_something_to_check(store, config or parse_monitor_config({}))
        check_destinations(config.settings.notify)
    register_environments(config.grading.environments)
    redacting = redacting_for(store.workspace, config.grading.redact or RedactSettings(), config.grading.checks)
    columns = config.grading.columns | dict(mapping or {})
    date_order = date_order or config.settings.date_order
    logs = [read_conversations(source, columns, options, redacting, date_order) for source in sources]
    notes = [note for log in logs if (note := _note_on_times(log))]
    if redacting:
        config = _after_redaction(config, redacting, is_new_config)
        if redacting.has_begun:
            notes.append(redacting.redactor.note())

    arrivals = [arrival for log in logs for arrival in _arrivals(name, config, log)]
    profile = DatasetProfile(**known.profile) if known else DatasetProfile()
    plan = admit(name, config, profile, [arrival.task for arrival in arrivals])
    if is_new_config and plan.judge_problem:
        raise InputError(plan.judge_problem)
    if is_new_config or plan.grader.context.profile != profile:
        with store.transaction() as writing:
            # Another process may have given the monitor a config since this one read it.
            latest = None if is_given else monitors.find_monitor(writing, name)
            stored = latest.config if latest else config.as_json()
            monitors.save_monitor(writing, name, stored, plan.grader.context.profile.model_dump(exclude_defaults=True))

    by_day: dict[str, list[_Arrival]] = defaultdict(list)
    for arrival in _first_of_each(arrivals, {}):
        by_day[arrival.day].append(arrival)
    added: Counter[str] = Counter()
    for day in sorted(by_day):
        for batch in batches(by_day[day], _AT_A_TIME):
            added[day] += _store(store, name, day, plan, batch)
    if known and is_new_config and known.config["grading"]["checks"] != config.grading.checks:
        notes.append(
            "The checks have changed. Earlier conversations keep their verdicts until `capbench monitor regrade`."
        )
    if known and (unmarked := _marked_columns(MonitorConfig.from_json(known.config)) - _marked_columns(config)):
        notes.append(f"This config no longer marks these columns as personal: {listed(sorted(unmarked))}.")
    return Received(added.total(), len(arrivals) - added.total(), sorted(+added), notes)


def _marked_columns(config: MonitorConfig) -> set[str]:
    return set((config.grading.redact or RedactSettings()).columns)


def _after_redaction(config: MonitorConfig, redacting: Redacting, is_new_config: bool) -> MonitorConfig:
    # A later batch may well lack a marked column. In the first, that is more likely to be a misspelling.
    if is_new_config and redacting.has_begun:
        redacting.require_marked_columns()
    checks = redacting.redactor.checks(config.grading.checks)
    return config._replace(grading=config.grading.model_copy(update={"checks": checks}))


def _arrivals(name: str, config: MonitorConfig, log: Sequence[Logged]) -> list[_Arrival]:
    sent = [value for model in config.grading.every_model for value in sent_values(model)]
    prices = {each: model.price for model in config.grading.models for each in (model.name, model.model)}
    copies: Counter[str] = Counter()
    arrivals = []
    for logged, when in zip(log, _local_times(config, log), strict=True):
        output, identity = logged.output, _identity(logged, copies)
        task_id = logged.id[:_LONGEST_ID] if logged.id else f"c-{identity.key[:14]}"
        metadata = dict(sorted((output.task.metadata | {TIMESTAMP: when.isoformat(timespec="seconds")}).items()))
        task = output.task.model_copy(update={"task_id": task_id, "metadata": metadata})
        cost = output.response.cost
        if cost is None:
            cost = cost_of(output.response, prices.get(logged.model or name))
        answer = Answer(name, task_id, 0, fit_to_store(output.response, sent, cost=cost), label=output.label)
        answer.made_at = when.astimezone(UTC).isoformat(timespec="milliseconds")
        arrivals.append(_Arrival(identity, when.date().isoformat(), task, answer))
    return arrivals


def _local_times(config: MonitorConfig, log: Sequence[Logged]) -> list[datetime]:
    """Return each row's time in the monitor's timezone. A log is in order, so a row with none has its neighbour's."""
    dated = [each.moment.when for each in log if each.moment]
    latest, zone, times = dated[0] if dated else datetime.now(UTC), config.zone, []
    for each in log:
        latest = each.moment.when if each.moment else latest
        times.append(latest.astimezone(zone) if latest.tzinfo else latest.replace(tzinfo=zone))
    return times


def _note_on_times(log: Sequence[Logged]) -> str | None:
    undated = sum(each.moment is None for each in log)
    taken = "the time of the row before" if undated < len(log) else "the time of arrival"
    return f"{counted(undated, 'conversation')} had no timestamp, and got {taken}." if undated else None


def _identity(logged: Logged, copies: Counter[str]) -> Identity:
    task, moment = logged.output.task, ""
    if logged.moment:
        when = logged.moment.when
        moment = (when.astimezone(UTC) if when.tzinfo else when).isoformat(timespec="milliseconds")
    if logged.id:
        said = (text_of(message.get("content")) for message in task.messages if message["role"] == "user")
        time_of_day = moment if logged.moment and logged.moment.is_exact else ""
        return Identity(digest(logged.id)[:20], time_of_day, digest(next(said, task.input_text).strip())[:8])
    content = digest([task.content_key(), task.columns, logged.output.response.text, moment])
    # With no id and no time of day, two equal rows of one log are two customers who said the same.
    copies[content] += 1
    copy = 1 if logged.moment and logged.moment.is_exact else copies[content]
    return Identity(digest([content, copy])[:20], moment, "")


def _first_of_each(arrivals: Sequence[_Arrival], known: Mapping[str, Sequence[Identity]]) -> list[_Arrival]:
    """Leave out each conversation that has the id of an earlier one, and also its first message.

    So a log with a row for each turn keeps every turn. Of a chat that was logged again as it grew, the longest stays.
    A stored one is also known by its id and time of day, as its first message may have been redacted differently.
    """
    seen: dict[str, list[Identity]] = defaultdict(list, {key: list(own) for key, own in known.items()})
    kept = []
    for place in sorted(range(len(arrivals)), key=lambda place: -len(arrivals[place].task.messages)):
        new = arrivals[place].identity
        is_stored = bool(new.moment) and any(new.moment == old.moment for old in known.get(new.key, ()))
        if not (is_stored or any(new.opening == old.opening for old in seen[new.key])):
            seen[new.key].append(new)
            kept.append(place)
    return [arrivals[place] for place in sorted(kept)]


def _store(store: Store, name: str, day: str, plan: Plan, batch: Sequence[_Arrival]) -> int:
    """Store what is new in one transaction, so that neither a kill nor another importer can make one count twice."""
    with store.transaction() as writing:
        known = conversations.known_identities(writing, name, {arrival.identity.key for arrival in batch})
        new = _first_of_each(batch, known)
        if not new:
            return 0
        stored = monitors.get_day(writing, name, day)
        stored.run_id = stored.run_id or create_day_run(writing, name, day, plan)
        taken = conversations.taken_task_ids(writing, stored.run_id, [arrival.task.task_id for arrival in new])
        rows = []
        for identity, _, task, answer in new:
            if task.task_id in taken:
                answer.task_id = f"{task.task_id}-{digest(identity)[:8]}"
                task = task.model_copy(update={"task_id": answer.task_id})
            taken.add(task.task_id)
            rows.append((identity, task, answer))
        conversations.insert_conversations(writing, name, day, stored.run_id, stored.received, rows)
        stored.received += len(rows)
        monitors.save_day(writing, stored)
    return len(rows)
