"""`forgetlab run`: a study with no window."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from forgetlab.cli.options import study_options
from forgetlab.cli.terminal import INTERRUPTED, RUNS_FAILED, out_option, path_option, progress_bar
from forgetlab_engine.errors import ForgetlabError

if TYPE_CHECKING:
    from forgetlab_engine.storage.journal import Journal
    from forgetlab_engine.study import Study, StudyProgress


@click.command("run")
@click.argument("target")
@out_option(help="The folder for tables, figures and the saved result.")
@study_options
@click.option(
    "--only-learned", is_flag=True, help="Leave runs that never learned a list out of the means."
)
@click.option("--no-figures", is_flag=True, help="Draw no figures.")
@click.option("--overwrite", is_flag=True, help="Replace other results in the folder.")
@path_option("--weights", help="Also write one run's final weights, as .csv or .npz.")
@path_option("--activations", help="Also write its activations for each item, likewise.")
@click.option("--of-run", type=int, default=1, metavar="N", help="Which run; by default the first.")
def run_command(
    target: str,
    out: Path,
    runs: int | None,
    seed: int | None,
    assignments: tuple[str, ...],
    only: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    only_learned: bool,
    no_figures: bool,
    overwrite: bool,
    weights: Path | None,
    activations: Path | None,
    of_run: int,
) -> None:
    """Run TARGET's study, with no window, and write the results.

    If it is stopped or killed, the same command does the rest. More --runs add to those done.
    """
    from forgetlab.api.functions import load
    from forgetlab_engine.experiment.files import parse_assignment
    from forgetlab_engine.storage import weights as exports
    from forgetlab_engine.storage.folder import PROGRESS, check_folder, folder_files, write_folder
    from forgetlab_engine.storage.journal import Journal
    from forgetlab_engine.storage.locking import locked
    from forgetlab_engine.storage.ownership import files_read, is_among
    from forgetlab_engine.study import Study
    from forgetlab_engine.study.executors import core_count
    from forgetlab_engine.tables.summary import describe_failures, describe_study

    experiment = load(
        target, dict(map(parse_assignment, assignments)), runs=runs, seed=seed, only=only
    )
    writers = [(weights, exports.export_weights), (activations, exports.export_activations)]
    wanted = [(path, export) for path, export in writers if path]
    reads, written = files_read(experiment, target), [out, *folder_files(out)]
    click.get_current_context().with_resource(locked(out))
    for path, _ in wanted:
        if is_among(path, written):
            raise ForgetlabError(f"This command writes {path} already. Choose another name.")
        written.append(path)
        exports.check_destination(path, reads)
        exports.check_run(experiment, of_run)
    for note in dict.fromkeys(note for one in experiment.sources for note in one.reading_notes):
        click.echo(f"Note: {note}", err=True)
    study = check_folder(out, experiment, overwrite=overwrite, reads=reads) or Study(experiment)
    study.only_learned = only_learned
    if study.finished:
        click.echo(f"{out} already holds {study.finished:,} of these runs.", err=True)
    problem = _run_until_interrupted(study, Journal(out / PROGRESS, experiment), workers, scheduler)
    if study.finished:
        # Writing comes first, so that a closed pipe cannot cost the results.
        figures, helpers = study.is_complete and not no_figures, (workers or core_count()) - 1
        write_folder(study, out, figures=figures, overwrite=overwrite, reads=reads, helpers=helpers)
        click.echo(f"{describe_study(study)}\n\nThe results are in {out}")
    if study.failures:
        kept_note = f"The other runs are kept, and {out / 'failures.csv'} lists these."
        ending = kept_note if study.finished else "Nothing was written."
        click.echo(f"Error: {describe_failures(study)}\n{ending}", err=True)
    if problem:
        kept_note = " The finished runs are kept, and the same command does the rest."
        raise ForgetlabError(f"{problem}{kept_note if study.finished else ''}")
    if not study.is_complete:
        again = "The same command, without --overwrite," if overwrite else "The same command"
        rest = f" {again} does the rest." if study.finished else ""
        click.echo(f"Stopped after {study.finished:,} of {study.total:,} runs.{rest}", err=True)
        sys.exit(INTERRUPTED)
    if wanted and study.finished:
        replays = exports.replayed(experiment, of_run)
        for path, export in wanted:
            export(replays, path)
        if mismatch := exports.describe_mismatch(study, replays):
            click.echo(f"Warning: {mismatch}", err=True)
    sys.exit(RUNS_FAILED if study.failures else 0)


def _run_until_interrupted(
    study: "Study", journal: "Journal", workers: int | None, scheduler: str | None
) -> ForgetlabError | None:
    """Returns what cut the study short, if anything did, so that its runs can be written first."""
    from forgetlab_engine.study import run_study

    try:
        with progress_bar() as (show, is_interrupted):

            def on_progress(progress: "StudyProgress") -> None:
                # A second Ctrl+C may come before the workers have stopped.
                if is_interrupted():
                    journal.write()
                journal.write_if_due()
                show(progress)

            run_study(
                study,
                workers=workers,
                scheduler=scheduler,
                processes=True,
                on_progress=on_progress,
                on_records=journal.add,
                should_stop=is_interrupted,
            )
            journal.write()
    except ForgetlabError as error:
        return error
    return None
