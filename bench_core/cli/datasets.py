"""Commands for task files and the dataset registry."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bench_core.cli.options import (
    EncodingOption,
    ForceOption,
    HeaderRowOption,
    JsonOption,
    MapOption,
    SheetOption,
    WorkspaceOption,
    mapping_of,
    print_json,
)
from bench_core.cli.terminal import INCOMPLETE, progress_bar, say, tell
from bench_core.config.paths import workspace_path
from bench_core.text import excerpt

if TYPE_CHECKING:
    from bench_core.tasks import Dataset

app = typer.Typer(help="Check task files, and save, list, fetch, build and generate datasets.", no_args_is_help=True)

FromOption = Annotated[
    Path | None, typer.Option("--from", help="Read the original files in this folder, and download nothing.")
]


@app.command()
def check(
    file: Annotated[str, typer.Argument(help="A file, a folder, a registry key or a saved dataset.")],
    columns: MapOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    encoding: EncodingOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the tasks as they are read, or every row that is wrong."""
    from bench_core.schema.origin import written_by_model

    dataset = _read(file, mapping_of(columns), sheet, header_row, encoding, workspace)
    tasks = dataset.tasks
    if as_json:
        print_json([task.model_dump() for task in tasks])
        return
    print(f"{_printable(dataset.name)}: {len(tasks):,} tasks, version {dataset.version}")
    print("Capabilities:", _counted(task.capability for task in tasks))
    print("Categories:", _counted(task.category for task in tasks))
    print("Metadata:", _counted(key for task in tasks for key in task.metadata))
    if written := written_by_model(tasks):
        print(written.note)
    for task in tasks[:5]:
        answer = " | ".join(task.accepted) or "(no reference answer)"
        print(_printable(f"  {task.task_id}  {excerpt(task.input_text, 60)}  ->  {excerpt(answer, 40)}"))


@app.command()
def save(
    name: Annotated[str, typer.Argument(help="What a config's `dataset` will call it.")],
    file: Annotated[str, typer.Argument(help="A file or a folder.")],
    columns: MapOption = None,
    sheet: SheetOption = None,
    header_row: HeaderRowOption = None,
    encoding: EncodingOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Keep a file's tasks in the workspace, as a new version of the dataset with this name."""
    from bench_core.tasks import save_dataset

    print(
        save_dataset(
            name,
            _read(file, mapping_of(columns), sheet, header_row, encoding, workspace).tasks,
            workspace_path(workspace),
        )
    )


@app.command("list")
def list_all(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the registry and the saved datasets."""
    from bench_core.tasks import list_datasets

    datasets = list_datasets(workspace_path(workspace))
    if as_json:
        print_json([asdict(info) for info in datasets])
        return
    width = max(len(info.key) for info in datasets)
    for info in datasets:
        state = f"{info.rows:,} rows" if info.rows else "ready" if info.ready else "not fetched"
        print(f"{info.key:{width}}  {info.capability:23}  {'' if info.kind == 'custom' else state:12}  {info.title}")


@app.command()
def fetch(
    keys: Annotated[list[str], typer.Argument(help="Keys of the registry.")],
    folder: FromOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Put public sets in the workspace, from the Hugging Face hub or from their original files."""
    from bench_core.jobs.kinds import download
    from bench_core.jobs.tracking import as_job
    from bench_core.store.database import Store

    store = Store(workspace)
    for key in keys:
        with as_job(store, "download") as job:
            dataset = download(store, key, job, folder)
        print(f"{key}: {len(dataset.tasks):,} tasks, version {dataset.version}, from {dataset.origin}")


@app.command()
def build(
    keys: Annotated[list[str] | None, typer.Argument(help="Default: every curated set.")] = None,
    folder: FromOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Build the curated sets, fetching the sources that the workspace lacks."""
    from bench_core.tasks import CURATED_KEYS

    fetch(keys or list(CURATED_KEYS), folder, workspace)


@app.command()
def generate(
    folder: Annotated[Path, typer.Argument(help="A folder of Markdown, text, HTML, PDF and Word files.")],
    config: Annotated[Path, typer.Option(help="A run config. Its first model writes, and its judge, if any, checks.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl, .json, .yaml, .csv or .xlsx file.")],
    size: Annotated[int, typer.Option(help="How many questions to keep.")] = 50,
    model: Annotated[str | None, typer.Option(help="The model of the config that writes.")] = None,
    two_passages: Annotated[
        float | None, typer.Option(help="The share that needs two passages. Default: 0.15.")
    ] = None,
    unanswerable: Annotated[float | None, typer.Option(help="The share that has no answer. Default: 0.15.")] = None,
    passage_words: Annotated[int | None, typer.Option(help="The most words to write from. Default: 120.")] = None,
    max_cost: Annotated[float | None, typer.Option(help="Stop before spending more than this many dollars.")] = None,
    force: ForceOption = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model write RAG tasks from your documents. Exits 3 if it ends with fewer than --size."""
    from bench_core.config.load import load_config
    from bench_core.jobs.kinds import generate_questions
    from bench_core.jobs.tracking import as_job
    from bench_core.questions.sets import parse_order
    from bench_core.questions.task_file import require_known_format, task_file
    from bench_core.questions.writing import commission
    from bench_core.reports.output import require_replaceable, write_outputs
    from bench_core.store.database import Store

    store = Store(workspace)
    require_known_format(output)
    require_replaceable(store, output, force=force)
    order = parse_order(
        corpus=str(folder.expanduser().absolute()),
        size=size,
        two_passages=two_passages,
        unanswerable=unanswerable,
        passage_words=passage_words,
    )
    work = commission(load_config(config, max_cost=max_cost), order, model)
    for note in work.corpus.notes:
        tell(f"note: {note}")
    with progress_bar() as show, as_job(store, "questions", show=show) as job:
        questions, why_short = generate_questions(store, work, job)
    tasks = questions.tasks(with_unreviewed=True)
    if tasks:
        write_outputs(store, {output: task_file(tasks, output)}, force=force)
    if as_json:
        print_json({"output": str(output) if tasks else None, "message": why_short} | questions.counts())
    else:
        say("\n".join(questions.sentences()))
        if tasks:
            say(f"They are in {output}, marked as model-written and unreviewed.")
            say(f"To review them, open Datasets in `capbench app`, then Review questions, and choose {questions.name}.")
    if why_short:
        tell(f"It ended with {len(tasks):,} of {size:,} questions. {why_short}")
        raise typer.Exit(INCOMPLETE)


def _read(
    file: str,
    mapping: dict[str, str],
    sheet: str | None,
    header_row: int | None,
    encoding: str | None,
    workspace: Path | None,
) -> "Dataset":
    from bench_core.config.datasets import DatasetOptions
    from bench_core.tasks import load_dataset, read_dataset

    options = DatasetOptions(sheet=sheet, header_row=header_row, encoding=encoding)
    dataset = (
        read_dataset(file, mapping, options=options)
        if mapping
        else load_dataset(file, workspace=workspace_path(workspace), options=options)
    )
    for note in dataset.notes:
        print(f"Note: {_printable(note)}", file=sys.stderr)
    return dataset


def _counted(values: Iterable[str]) -> str:
    counts = Counter(values)
    shown = ", ".join(f"{excerpt(value, 30)} ({count:,})" for value, count in counts.most_common(10))
    return _printable(shown + (f" and {len(counts) - 10:,} more" if len(counts) > 10 else "")) or "none"


def _printable(text: str) -> str:
    """Replace unprintable characters by spaces, so that a file's text cannot send control codes to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
