"""`forgetlab patterns`: pattern files as the network would get them."""

from pathlib import Path
from typing import Any

import click


@click.command("patterns")
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--inputs", metavar="SPEC", help="Which columns are inputs.")
@click.option(
    "--targets", metavar="SPEC", help="Which are targets, or their file. 0 copies inputs."
)
@click.option(
    "--coding",
    metavar="SPEC",
    help="How cells become units: whole, letters, sounds, syllable, features, bits or numbers, "
    "for all columns of words or as COLUMN:CODING,... 'whole' makes numbers classes.",
)
@click.option("--tasks", type=int, metavar="N", help="Deal the classes into so many lists.")
@click.option("--rescale", is_flag=True, help="Rescale the targets to run from 0 to 1.")
@click.option(
    "--no-target",
    type=click.FloatRange(0, 1),
    metavar="VALUE",
    help="What Lens's '-' (no target) or a negative target in a PDP file becomes.",
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook; by default the first.")
@click.option("--header/--no-header", default=None, help="Whether a table starts with headings.")
@click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1250.")
@click.option("--words", is_flag=True, help="Keep words as words, in a table that reads back.")
def patterns_command(
    files: tuple[Path, ...],
    targets: str | None,
    tasks: int | None,
    rescale: bool,
    no_target: float | None,
    words: bool,
    **how: Any,
) -> None:
    """Print pattern files as numeric CSV.

    FILE is CSV, TSV, XLSX, NumPy .npy or .npz, IDX, emergent .tsv, Lens .ex or PDP .pat, and may
    be gzipped. SPEC is a unit count, or columns joined by commas: names, ranges such as 2-9, or
    patterns such as 'pixel*'.
    """
    from forgetlab_engine import readers
    from forgetlab_engine.readers.bounds import as_option

    partner = readers.file_of_targets(targets)
    requests = [
        readers.Request(file, targets=None if partner else targets, **how) for file in files
    ]
    if partner:
        requests.append(readers.Request(partner, holds="targets", **how))
    patterns, notes = readers.read_requests(
        requests, as_option, rescale=rescale, no_target=no_target, tasks=tasks
    )
    for note in notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(f"{readers.sample_text(patterns)}\n", err=True)
    for text in (readers.exact_csv if words else readers.numeric_csv)(patterns):
        click.echo(text.encode(), nl=False)
