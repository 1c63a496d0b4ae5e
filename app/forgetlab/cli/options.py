"""Options that several commands take."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from forgetlab.cli.terminal import SEED_OPTION, WORKERS_OPTION, path_option


def _load_plugins(context: click.Context, option: click.Parameter, paths: tuple[Path, ...]) -> None:
    from forgetlab_engine import plugins

    for path in paths:
        plugins.load(path)


PLUGIN_OPTION = path_option(
    "--plugin",
    multiple=True,
    expose_value=False,
    callback=_load_plugins,
    help="First run this Python script, for the parts that it registers. May be repeated.",
)
_STUDY_OPTIONS = [
    click.option("--runs", type=int, metavar="N", help="Runs of each condition."),
    SEED_OPTION,
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a setting, as in model.hidden_units=16. May be repeated.",
    ),
    click.option(
        "--only",
        multiple=True,
        metavar="CONDITION",
        help="Run just this condition. May be repeated.",
    ),
    WORKERS_OPTION,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Do the runs on the Dask cluster at this address."
    ),
    PLUGIN_OPTION,
]


def study_options(command: Callable[..., Any]) -> Callable[..., Any]:
    return reduce(lambda inner, option: option(inner), reversed(_STUDY_OPTIONS), command)
