"""What the commands share: exit codes, options, progress and Ctrl+C."""

import io
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from forgetlab_engine.study.progress import Progress

INTERRUPTED = 130
_SECONDS_TO_FIRST_LINE = 5
_SECONDS_BETWEEN_LINES = 30


path_option = partial(click.option, metavar="FILE", type=click.Path(path_type=Path))
out_option = partial(path_option, "--out", required=True, metavar="DIR")


def print_in_utf8() -> None:
    """Windows gives redirected output a code page that lacks most letters and signs."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def exit_on_second_ctrl_c() -> None:
    """From a thread, as Python calls no handler while the main thread is inside a kernel."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())

    def listen() -> None:
        with reader, writer:
            presses = 0
            while presses < 2:
                presses += reader.recv(1)[0] == signal.SIGINT
            os._exit(INTERRUPTED)

    threading.Thread(target=listen, daemon=True).start()


@contextmanager
def progress_bar() -> Iterator[tuple[Callable[["Progress"], None], Callable[[], bool]]]:
    """Yields a function that shows progress, and one that tells whether Ctrl+C was pressed."""
    from tqdm import tqdm

    # A flag and not an exception, which could strike while a batch is half added to the study.
    interrupted = threading.Event()
    usual = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        with tqdm(
            total=1, bar_format="|{bar:20}| {desc}", miniters=0, leave=False, disable=None
        ) as bar:

            def show(progress: "Progress") -> None:
                bar.set_description_str(progress.describe(), refresh=False)
                bar.update(progress.share - bar.n)

            yield _line_printer() if bar.disable else show, interrupted.is_set
    finally:
        signal.signal(signal.SIGINT, usual)


def _line_printer() -> Callable[["Progress"], None]:
    """For a log. It stays quiet unless the end has looked far off for some seconds."""
    due = time.monotonic() + _SECONDS_TO_FIRST_LINE

    def show(progress: "Progress") -> None:
        nonlocal due
        now = time.monotonic()
        if (progress.seconds_left or 0) <= _SECONDS_TO_FIRST_LINE:
            due = max(due, now + _SECONDS_TO_FIRST_LINE)
        elif now >= due:
            due = now + _SECONDS_BETWEEN_LINES
            click.echo(progress.describe(), err=True)

    return show


RUNS_FAILED = 1
BAD_INPUT = 2
SEED_OPTION = click.option("--seed", type=int, metavar="N", help="Decides every random choice.")
WORKERS_OPTION = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Runs to do at once; by default one for each core. It changes no result.",
)
