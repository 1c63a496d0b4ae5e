"""One writer at a time in a results folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from forgetlab_engine.disk import check_writable_folder, reporting
from forgetlab_engine.errors import ForgetlabError

_LOCK = ".forgetlab-lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and takes it away again if nothing is put in it. A thread may nest these.

    The system holds the lock, so it ends with a killed process although its file stays.
    """
    check_writable_folder(folder)
    real = folder.resolve()
    made = [path for path in (real, *real.parents) if not path.exists()]
    lock = FileLock(real / _LOCK, blocking=False, is_singleton=True)
    with reporting("write to", folder):
        try:
            lock.acquire()
        except Timeout:
            problem = f"Forgetlab is already writing to {folder}."
            raise ForgetlabError(f"{problem} Wait for it, or choose another folder.") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # While it is held, or it might be the next writer's. Windows refuses until the release.
            with suppress(OSError):
                (real / _LOCK).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()
