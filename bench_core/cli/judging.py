"""Commands for answers that no rule can grade: people's labels, a judge's criteria, and pairs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bench_core.cli.options import CheckOption, ForceOption, JsonOption, RunArgument, WorkspaceOption, print_json
from bench_core.cli.terminal import INCOMPLETE, print_table, progress_bar, say, tell
from bench_core.errors import InputError

app = typer.Typer()
review = typer.Typer(no_args_is_help=True, help="Run the blind audit through a spreadsheet.")
app.add_typer(review, name="review")


@review.command("export")
def export_sheet(
    run_id: RunArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .csv or .xlsx file.")],
    size: Annotated[int, typer.Option(help="How many answers.")] = 100,
    model: Annotated[list[str] | None, typer.Option(help="This system's answers alone; may be repeated.")] = None,
    skip: Annotated[int, typer.Option(min=0, help="Leave out so many, which are on another person's sheet.")] = 0,
    check: CheckOption = None,
    force: ForceOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a blind random sample of answers, with empty `label` and `note` columns."""
    from bench_core.reports.output import write_outputs
    from bench_core.review.sheets import audit_sheet, sheet_bytes
    from bench_core.store.database import Store

    store = Store(workspace)
    sheet = audit_sheet(store, run_id, size, check, tuple(model or ()), skip)
    write_outputs(store, {output: sheet_bytes(sheet, output.name)}, force=force)
    say(f"Wrote {len(sheet):,} answers to {output}. Write pass or fail under 'label', from the top down.")


@review.command("import")
def import_labels(
    run_id: RunArgument,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A sheet from `review export`, filled in.")],
    reviewer: Annotated[str, typer.Option(help="Who gave the labels.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Store a filled sheet as audit labels."""
    from bench_core.review.sheets import import_sheet
    from bench_core.runs.stored import export
    from bench_core.store.database import Store

    store = Store(workspace)
    say(import_sheet(store, run_id, file, reviewer))
    export(store, run_id)


@app.command()
def tune(
    run_id: RunArgument,
    config: Annotated[
        Path | None, typer.Option(help="Try this config's criteria and judge on the labelled rows.")
    ] = None,
    check: CheckOption = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Hold each version of a judge's criterion against people's labels. No verdict of the run changes."""
    from bench_core.config.load import load_scoring
    from bench_core.jobs.tracking import as_job
    from bench_core.review.tuning import criteria_to_tune, try_on_labels, tuning
    from bench_core.store.database import Store
    from bench_core.store.runs import get_run

    store, changes = Store(workspace), load_scoring(config, ("max_cost",)) if config else {}
    names = criteria_to_tune(get_run(store, run_id), changes, check)
    if config:
        with progress_bar() as progress, as_job(store, "trial", run_id, progress) as job:
            try_on_labels(store, run_id, changes, check, job)
    found = {name: tuning(store, run_id, name) for name in names}
    if as_json:
        print_json(
            {
                name: {"versions": each.table().to_dict("records"), "comparison": each.latest()}
                for name, each in found.items()
            }
        )
        return
    for name, each in found.items():
        for rated in each.versions:
            errors = f"False passes: {rated.quality.false_passes:,}. False fails: {rated.quality.false_fails:,}."
            judge = f"{rated.version.judge}, in use" if rated.in_use else rated.version.judge
            about = f"{name}, version {rated.number} ({judge})."
            say(f"{about} {rated.quality.sentence} {errors}")
        if comparison := each.latest():
            say(comparison)


@app.command()
def pairwise(
    run_id: RunArgument,
    config: Annotated[Path | None, typer.Option(help="Ask its judge_model, by its criterion and baseline.")] = None,
    picks: Annotated[Path | None, typer.Option(help="People's picks to store: columns task_id and winner.")] = None,
    reviewer: Annotated[str, typer.Option(help="Who made the picks.")] = "",
    comparison: Annotated[
        int | None, typer.Option(min=1, help="Show this earlier comparison of the run, counted from 1.")
    ] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Which system's answers are preferred? The same command goes on where it stopped."""
    from bench_core.config.pairwise import parse_pairwise
    from bench_core.jobs.tracking import as_job
    from bench_core.query.pairs import comparison_of, pairwise_of
    from bench_core.review.pairs import judge_pairs
    from bench_core.review.picks import import_picks
    from bench_core.schema import shown_name
    from bench_core.schema.preferences import USUAL_CRITERION
    from bench_core.store.database import Store
    from bench_core.store.runs import get_run

    store = Store(workspace)
    if config and comparison:
        raise InputError("--config makes a comparison, and --comparison shows an earlier one. Give one of them.")
    settings, changes = parse_pairwise(config) if config else (None, {})
    if picks:
        criterion = comparison_of(get_run(store, run_id), comparison).criterion
        if settings:
            criterion = settings.criterion or USUAL_CRITERION
        tell(f"Stored {import_picks(store, run_id, picks, reviewer, criterion):,} picks.")
    problem = None
    if settings:
        with progress_bar() as progress, as_job(store, "pairs", run_id, progress) as job:
            job.outcome = problem = judge_pairs(store, run_id, settings, changes, job)
    found = pairwise_of(store, run_id, comparison)
    if not (found.judged or found.picks or config):
        raise InputError(
            f"no pair of run '{run_id}' has been judged. Add --config with a file that names a judge_model."
        )
    if as_json:
        print_json(asdict(found) | {"systems": found.systems.to_dict("records")})
    else:
        say(f"Criterion: {found.criterion}")
        print_table(
            ["Rank", "System", "Pairs", "Win rate", "95% interval", "At equal length"],
            (
                [
                    *(row["rank"], shown_name(row["model_name"], row["scripted"]), f"{row['n']:,}"),
                    *(f"{row['win_rate']:.1%}", f"{100 * row['ci_low']:.1f}–{row['ci_high']:.1%}"),
                    f"{row['length_controlled_win_rate']:.1%}",
                ]
                for row in found.systems.to_dict("records")
            ),
        )
        say(" ".join([found.sentence, *found.leanings()]))
    if problem:
        tell(problem)
        raise typer.Exit(INCOMPLETE)
