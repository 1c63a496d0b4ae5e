"""`forgetlab patterns`: a pattern file as the network would get it."""

from pathlib import Path

import click


@click.command("patterns")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--inputs", metavar="SPEC", help="Which columns are inputs.")
@click.option("--targets", metavar="SPEC", help="Which are targets; 0 copies the inputs.")
@click.option(
    "--coding",
    metavar="SPEC",
    help="How words become units: whole, letters, sounds, syllable or features, for all columns "
    "or as COLUMN:CODING,...",
)
@click.option("--rescale", is_flag=True, help="Rescale the targets to run from 0 to 1.")
@click.option(
    "--no-target",
    type=click.FloatRange(0, 1),
    metavar="VALUE",
    help="What a Lens file's '-' (no target) becomes.",
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook; by default the first.")
@click.option("--header/--no-header", default=None, help="Whether a table starts with headings.")
@click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1250.")
@click.option("--words", is_flag=True, help="Keep words as words, in a table that reads back.")
def patterns_command(
    file: Path,
    inputs: str | None,
    targets: str | None,
    coding: str | None,
    rescale: bool,
    no_target: float | None,
    sheet: str | None,
    header: bool | None,
    encoding: str | None,
    words: bool,
) -> None:
    """Print a pattern file as numeric CSV.

    FILE is CSV, TSV, XLSX, emergent .tsv, Lens .ex or PDP .pat. SPEC is a unit count, or column
    or tensor names joined by commas.
    """
    from forgetlab_engine import readers

    table = readers.read_file(file, sheet=sheet, header=header, encoding=encoding)
    choice = readers.with_coding(readers.choose(table, inputs, targets), coding)
    patterns, notes = readers.assemble([choice], rescale=rescale, no_target=no_target)
    for note in [*notes, *readers.describe_conflicts(patterns)]:
        click.echo(f"Note: {note}", err=True)
    if problem := readers.describe_target_range(patterns):
        click.echo(f"Note: {problem} Add --rescale to do so.", err=True)
    for text in (readers.exact_csv if words else readers.numeric_csv)(patterns):
        click.echo(text.encode(), nl=False)
