"""A Dask cluster as an Executor, for studies that outgrow one machine."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from forgetlab_engine import __version__
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.study.executors import SharingExecutor

_PATIENCE_SECONDS = 10.0
_SECONDS_BETWEEN_CHECKS = 0.5


class ClusterExecutor(SharingExecutor):
    """Dask waits for ever for workers to come, so whoever waits on it must call `check`."""

    def __init__(self, client: Any, address: str) -> None:
        super().__init__()
        self._client, self._address = client, address
        self._executor: Executor = client.get_executor(pure=False)
        self._checked = self._last_had_workers = time.monotonic()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._executor.submit(function, *self._lightened(args), **kwargs)

    def share(self, value: Any) -> None:
        """As a task's result, which outlives the workers that hold it; scattered data does not."""
        super().share(value)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._stand_ins[id(value)] = self._client.submit(_itself, value, pure=False)

    def threads(self) -> int:
        """How many runs the workers can do at once."""
        try:
            return sum(self._client.nthreads(callback_timeout=_PATIENCE_SECONDS).values())
        except Exception as error:  # Its kind depends on how far Dask has got with reconnecting.
            raise ForgetlabError(
                f"Lost the Dask scheduler at {self._address}. Check that it is running."
            ) from error

    def check(self) -> None:
        """Raise if the scheduler has gone, or its workers have for longer than a restart takes."""
        now = time.monotonic()
        if now - self._checked < _SECONDS_BETWEEN_CHECKS:
            return
        self._checked = now
        if self.threads():
            self._last_had_workers = now
        elif now - self._last_had_workers > _PATIENCE_SECONDS:
            raise _no_workers(self._address)


@contextmanager
def dask_executor(address: str) -> Iterator[ClusterExecutor]:
    try:
        from dask import config
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
        from distributed.versions import VersionMismatchWarning
    except ImportError:
        problem = "A scheduler needs Dask, which is not installed."
        raise ForgetlabError(f"{problem} In the checkout, run: pip install '.[dask]'") from None

    if address.startswith("tls://") and not config.get("distributed.comm.tls.client.cert", None):
        raise ForgetlabError(
            f"{address} needs certificates. In Dask's configuration, set ca-file, client.cert and "
            "client.key under distributed.comm.tls."
        )
    try:
        # Our own check of versions follows, and says what to do.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ForgetlabError(
            f"Could not reach a Dask scheduler at {address} ({error}). Give the address that "
            "`dask scheduler` prints, as in tcp://HOST:8786."
        ) from None
    # Dask logs a page of tracebacks on losing its scheduler, which would bury our own message.
    with silence_logging_cmgr(logging.CRITICAL), client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
            versions = client.get_versions(packages=["forgetlab"])
        except TimeoutError:
            raise _no_workers(address) from None
        except OSError as error:
            raise ForgetlabError(f"Lost the Dask cluster at {address} ({error}).") from None
        # The scheduler unpacks each task, so it needs what the workers need.
        _check_versions(f"The scheduler at {address}", versions["scheduler"]["packages"])
        for worker, report in versions["workers"].items():
            _check_versions(f"The worker at {worker}", report["packages"])
        yield ClusterExecutor(client, address)


def _check_versions(who: str, installed: dict[str, str | None]) -> None:
    """From Dask's own report, as code sent to another version of Python can kill the process."""
    ours = "{}.{}".format(*sys.version_info)
    theirs = ".".join(str(installed["python"]).split(".")[:2])
    if theirs != ours:
        raise ForgetlabError(f"{who} runs Python {theirs}. Start it with Python {ours}.")
    if (version := installed["forgetlab"]) != __version__:
        has = f"Forgetlab {version}" if version else "no Forgetlab"
        raise ForgetlabError(f"{who} has {has}. Install {__version__}.")


def _no_workers(address: str) -> ForgetlabError:
    return ForgetlabError(
        f"The Dask scheduler at {address} has no workers. Start some with `dask worker {address}`."
    )


def _itself(value: Any) -> Any:
    return value
