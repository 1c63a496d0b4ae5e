"""Where a study's runs are done."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from forgetlab_engine import plugins

# Windows refuses more.
_MOST_PROCESSES = 61 if sys.platform == "win32" else sys.maxsize
# Slots for the calls' posts, used in turn. There are far more than calls at once.
_SLOTS = 2**14
_worker = threading.local()
_shared_in_process: list[Any] = []


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def is_cancelled() -> bool:
    """Whether the LocalExecutor that this worker serves is shutting down."""
    cancelled = getattr(_worker, "cancelled", None)
    return bool(cancelled and cancelled.value)


def post(share: float, seconds: float) -> None:
    """Tell the LocalExecutor, if this worker serves one, how far this call is and how long."""
    if board := getattr(_worker, "board", None):
        board[_worker.slot : _worker.slot + 2] = share, seconds


class SharingExecutor(Executor):
    """Sends a large argument to each worker once, however many calls take it."""

    def __init__(self) -> None:
        self._shared: list[Any] = []
        self._stand_ins: dict[int, Any] = {}

    def share(self, value: Any) -> None:
        self._shared.append(value)

    def _lightened(self, args: tuple[Any, ...]) -> list[Any]:
        return [self._stand_ins.get(id(arg), arg) for arg in args]


class _Shared:
    """Arrives in a worker process as the shared value of this number."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared, (self._number,)


def _shared(number: int) -> Any:
    return _shared_in_process[number]


class LocalExecutor(SharingExecutor):
    """Threads, which start at once, and for a long study processes, which share no GIL.

    Shutting down stops the runs under way.
    """

    def __init__(self, workers: int) -> None:
        super().__init__()
        self._workers = workers
        spawner = multiprocessing.get_context("spawn")
        self._cancelled = spawner.RawValue("b", False)
        self._board = spawner.RawArray("d", 2 * _SLOTS)
        self._free = cycle(range(0, 2 * _SLOTS, 2))
        self._slots: WeakKeyDictionary[Future[Any], int] = WeakKeyDictionary()
        self._threads = ThreadPoolExecutor(workers, "study", _serve, (self._cancelled, self._board))
        self._processes: ProcessPoolExecutor | None = None
        self._warming: list[Future[None]] = []

    def start_processes(self, warm_up: Callable[[], Any]) -> None:
        """The threads work on until a process has got through `warm_up`."""
        if self._processes is None:
            self._stand_ins = {id(value): _Shared(n) for n, value in enumerate(self._shared)}
            self._processes = process_pool(
                self._workers, self._cancelled, self._board, self._shared
            )
            with _ctrl_c_held_back():
                self._warming = [self._processes.submit(warm_up) for _ in range(self._workers)]

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        warm = any(future.done() and not future.exception() for future in self._warming)
        pool: Executor = self._threads
        if self._processes and warm:
            pool, args = self._processes, tuple(self._lightened(args))
        slot = next(self._free)
        self._board[slot : slot + 2] = 0, 0
        future = pool.submit(_call_in_slot, slot, function, *args, **kwargs)
        self._slots[future] = slot
        return future

    def posted(self, future: Future[Any]) -> list[float]:
        """The share and the seconds that this call last posted; zeros until it has."""
        return list(self._board[self._slots[future] : self._slots[future] + 2])

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._cancelled.value = True
        for pool in filter(None, (self._threads, self._processes)):
            pool.shutdown(wait, cancel_futures=cancel_futures)


def process_pool(
    workers: int, cancelled: Any = None, board: Any = None, shared: Sequence[Any] = ()
) -> ProcessPoolExecutor:
    """Processes that leave Ctrl+C to this one, end with it, and each hold a copy of `shared`."""
    spawner = multiprocessing.get_context("spawn")
    # In shared memory, as a pipe would hold this thread until each process had started.
    pickled = pickle.dumps(shared, protocol=5)
    parcel = spawner.RawArray("c", len(pickled))
    parcel.raw = pickled
    return ProcessPoolExecutor(
        min(workers, _MOST_PROCESSES),
        spawner,
        _serve_as_process,
        (cancelled, board, parcel, [*plugins.LOADED]),
    )


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process inherits this, and so is safe during its imports, before it can ignore Ctrl+C."""
    if sys.platform == "win32":
        yield
        return
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _call_in_slot(slot: int, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    _worker.slot = slot
    return function(*args, **kwargs)


def _serve(cancelled: Any, board: Any) -> None:
    _worker.cancelled, _worker.board = cancelled, board


def _serve_as_process(cancelled: Any, board: Any, parcel: Any, scripts: list[Path]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    _serve(cancelled, board)
    # Ctrl+C reaches every process of the terminal, and only the parent should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    for script in scripts:
        plugins.load(script)
    _shared_in_process[:] = pickle.loads(parcel)
