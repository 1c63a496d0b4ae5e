"""`forgetlab fit`: the settings that best match some data."""

import sys
from pathlib import Path

import click

from forgetlab.cli.options import study_options
from forgetlab.cli.terminal import INTERRUPTED, out_option, path_option, progress_bar


@click.command("fit")
@click.argument("target")
@click.argument("more_free", nargs=-1, metavar="")
@path_option("--data", help="A table of points; by default those of the experiment's figures.")
@click.option(
    "--free",
    multiple=True,
    metavar="KEY=LOW:HIGH...",
    help="Up to four settings, with their ranges.",
)
@click.option(
    "--quantity",
    type=click.Choice(["accuracy", "error", "mean-error"]),
    default="accuracy",
    help="The curve that the points are of; by default accuracy.",
)
@out_option(help="The folder for the fitted values, their experiment and a figure.")
@study_options
def fit_command(
    target: str,
    more_free: tuple[str, ...],
    data: Path | None,
    free: tuple[str, ...],
    quantity: str,
    out: Path,
    runs: int | None,
    seed: int | None,
    assignments: tuple[str, ...],
    only: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Find the values of some settings at which TARGET best matches the data."""
    from forgetlab.api.functions import load
    from forgetlab_engine.experiment.files import parse_assignment
    from forgetlab_engine.experiment.reference_points import read_points
    from forgetlab_engine.fitting import report, search
    from forgetlab_engine.fitting.ranges import parse_range
    from forgetlab_engine.storage.ownership import files_read

    experiment = load(
        target, dict(map(parse_assignment, assignments)), runs=runs, seed=seed, only=only
    )
    reads = [*files_read(experiment, target), *filter(None, [data])]
    points, ranges = read_points(data) if data else [], dict(map(parse_range, free + more_free))
    report.check_fit_folder(out, reads)
    with progress_bar() as (show, is_interrupted):
        found = search.fit(
            experiment,
            points,
            ranges,
            quantity,
            workers=workers,
            scheduler=scheduler,
            processes=True,
            on_progress=show,
            should_stop=is_interrupted,
        )
    if found is None:
        click.echo("Stopped. Nothing was written.", err=True)
        sys.exit(INTERRUPTED)
    report.write_fit(found, out, reads)
    click.echo(f"{report.describe_fit(found)}\n\nThe results are in {out}")
