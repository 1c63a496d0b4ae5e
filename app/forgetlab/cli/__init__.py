"""The `forgetlab` command. Each command imports what it needs, so that help comes at once."""

import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

import click

from forgetlab.cli.fit import fit_command
from forgetlab.cli.options import PLUGIN_OPTION
from forgetlab.cli.patterns import patterns_command
from forgetlab.cli.run import run_command
from forgetlab.cli.terminal import (
    BAD_INPUT,
    INTERRUPTED,
    SEED_OPTION,
    WORKERS_OPTION,
    exit_on_second_ctrl_c,
    out_option,
    print_in_utf8,
    progress_bar,
)
from forgetlab_engine import __version__
from forgetlab_engine.errors import ForgetlabError, suggest


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ForgetlabError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="Forgetlab")
@PLUGIN_OPTION
@click.pass_context
def commands(context: click.Context) -> None:
    """Watch neural networks forget and relearn. With no command, the window opens.

    A TARGET is a preset's name, an experiment file or a saved result.
    """
    if context.invoked_subcommand is None:
        context.invoke(open_command, target=None)


commands.add_command(fit_command)
commands.add_command(patterns_command)
commands.add_command(run_command)


@commands.command("open")
@PLUGIN_OPTION
@click.argument("target")
def open_command(target: str | None) -> None:
    """Open the window on TARGET."""
    from forgetlab.window.launch import open_window

    sys.exit(open_window(target))


@commands.command("presets")
@click.argument("name", required=False)
def presets_command(name: str | None) -> None:
    """List the presets, or print one as an experiment file."""
    import tomllib

    from forgetlab_resources import presets

    known = presets()
    if name is None:
        width = max(map(len, known))
        for preset, path in known.items():
            title = tomllib.loads(path.read_text(encoding="utf-8")).get("name", "")
            click.echo(f"{preset:{width}}  {title}")
    elif name.lower() in known:
        click.echo(known[name.lower()].read_bytes(), nl=False)
    else:
        raise ForgetlabError(f"There is no preset named '{name}'. {suggest(name, known)}")


@commands.command("reproduce")
@out_option(help="The folder for the report.")
@click.option(
    "--runs", type=int, metavar="N", help="Runs of each condition, in place of each study's own."
)
@SEED_OPTION
@WORKERS_OPTION
def reproduce_command(out: Path, runs: int | None, seed: int | None, workers: int | None) -> None:
    """Test every published claim, and write one HTML report."""
    from forgetlab_engine.reproduction import reproduce

    with progress_bar() as (show, is_interrupted):
        path = reproduce(
            out,
            on_progress=show,
            should_stop=is_interrupted,
            processes=True,
            workers=workers,
            seed=seed,
            runs=runs,
        )
    if path is None:
        click.echo("Stopped. No report was written.", err=True)
        sys.exit(INTERRUPTED)
    click.echo(f"The report is {path}")


def main() -> None:
    # Cores go to runs. BLAS threads would only spin against them, and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    multiprocessing.freeze_support()
    print_in_utf8()
    exit_on_second_ctrl_c()
    commands(prog_name="forgetlab")
