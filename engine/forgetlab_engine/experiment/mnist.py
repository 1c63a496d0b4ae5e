"""Tasks made of MNIST's images, or of any set that comes as the same four files."""

from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.patterns import PatternSet, PatternSource, Shape
from forgetlab_engine.patterns.coding import encode
from forgetlab_engine.patterns.digits import DIGIT_SLOTS, classes_by_task, task_names
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import setting

_KEY = "patterns.folder"
_CLASSES, _SIDE = 10, 28
_USUAL_TAUGHT, _USUAL_TESTED = 6000, 1000
# Of the taught images, so many are scored too, for views to show.
_TAUGHT_IMAGES_SCORED = 300


class Mnist(PatternSource):
    """Images of 28 x 28 pixels in ten classes, from the four files of MNIST or Fashion-MNIST.

    Nothing is downloaded. Tasks are scored on the test images, and pixels are divided by 255.
    """

    kind = "mnist"
    label = "MNIST's files"
    reads_late = True

    folder: str = setting(
        "",
        "Folder",
        "It holds train-images-idx3-ubyte, train-labels-idx1-ubyte and the same two of t10k, "
        "gzipped or not.",
        main=True,
        path="folder",
    )
    tasks: Literal["split", "permuted"] = setting(
        "split",
        "Tasks",
        "Split: each task brings new classes. Permuted: each task has all ten classes, and each "
        "after the first shuffles the pixels in a fixed way of its own.",
        main=True,
        choices={"split": "New classes", "permuted": "Shuffled pixels"},
    )
    task_count: int = setting(
        5, "Number of tasks", "Split tasks share out the classes in order.", ge=1, le=_CLASSES
    )
    taught: int = setting(
        0,
        "Images taught",
        "The first so many of each class. 0 is all.",
        ge=0,
        le=limits.MAX_PATTERNS,
    )

    @property
    def missing_key(self) -> str:
        return "" if self.folder else _KEY

    def files_read(self) -> list[Path]:
        return sorted(Path(self.folder).glob("t*-ubyte*")) if self.folder else []

    def shape(self) -> Shape:
        """As it is for the usual files."""
        sizes = list(map(len, classes_by_task(self.tasks, self.task_count)))
        lists = tuple(size * min(self.taught or _USUAL_TAUGHT, _USUAL_TAUGHT) for size in sizes)
        return Shape(lists, _SIDE**2, _CLASSES, sum(sizes) * _USUAL_TESTED, has_target_slots=True)

    def build(self, streams: Streams) -> PatternSet:
        if not self.folder:
            raise SettingError(_KEY, "is needed. Name the folder that holds MNIST's four files.")
        files = tuple(_find(Path(self.folder), *name) for name in _FILES)
        stamps = tuple((path.stat().st_size, path.stat().st_mtime_ns) for path in files)
        # Split tasks are the same in every run, which can then share them.
        return _tasks(self, files, stamps, streams if self.tasks == "permuted" else None)


_FILES = [(part, what) for part in ("train", "t10k") for what in ("images-idx3", "labels-idx1")]


def _find(folder: Path, part: str, what: str) -> Path:
    name = f"{part}-{what}-ubyte"
    spellings = name, f"{name}.gz", name.replace("-idx", ".idx")
    for path in (folder / one for one in spellings if (folder / one).is_file()):
        return path
    raise SettingError(_KEY, f"there is no file {name} or {name}.gz in {folder}. Put it there.")


def _read(images: Path, labels: Path) -> tuple[np.ndarray, Indices]:
    # Imported here, as most experiments need neither the readers nor their libraries.
    from forgetlab_engine.readers.opening import read_idx

    try:
        pixels, classes = read_idx(images), read_idx(labels)
    except ForgetlabError as error:
        raise SettingError(_KEY, str(error)) from None
    if pixels.shape[1:] != (_SIDE, _SIDE) or pixels.dtype != np.uint8:
        raise SettingError(_KEY, f"{images.name} does not hold images of {_SIDE} x {_SIDE} bytes.")
    if classes.shape != pixels.shape[:1]:
        problem = f"{labels.name} does not hold one label for each of the {len(pixels):,} images"
        raise SettingError(_KEY, f"{problem} in {images.name}. Take both from the same set.")
    if np.unique(classes).tolist() != list(range(_CLASSES)):
        raise SettingError(_KEY, f"the labels in {labels.name} are not the classes 0 to 9.")
    return pixels.reshape(len(pixels), -1), classes.astype(np.int64)


@lru_cache(maxsize=1)
def _tasks(
    source: Mnist, files: tuple[Path, ...], stamps: object, streams: Streams | None
) -> PatternSet:
    parts, by_task = (
        (_read(*files[:2]), _read(*files[2:])),
        classes_by_task(source.tasks, source.task_count),
    )
    pieces = []
    for task, classes in enumerate(by_task):
        for is_test, (_, labels) in enumerate(parts):
            most = None if is_test else source.taught or None
            rows = np.sort(
                np.concatenate([np.flatnonzero(labels == one)[:most] for one in classes])
            )
            pieces.append((task, is_test, rows))
    sizes = [len(rows) for *_, rows in pieces]
    inputs: Floats = np.empty((sum(sizes), _SIDE**2), np.float32)
    for (task, is_test, rows), into in zip(
        pieces, np.split(inputs, np.cumsum(sizes)), strict=False
    ):
        pixels = parts[is_test][0][rows]
        if streams and task:
            pixels = pixels[:, streams.generator(Purpose.PATTERNS, task).permutation(_SIDE**2)]
        np.divide(pixels, np.float32(255), out=into)
    tasks, is_held_out = (np.repeat([piece[n] for piece in pieces], sizes) for n in (0, 1))
    names, taught = task_names(source.tasks, by_task), np.flatnonzero(is_held_out == 0)
    return PatternSet(
        inputs,
        encode(
            DIGIT_SLOTS, np.concatenate([parts[test][1][rows] for _, test, rows in pieces])[:, None]
        ),
        names=[
            f"{names[task][0]} {'test' if is_test else 'image'} {row}"
            for task, is_test, rows in pieces
            for row in (rows + 1).tolist()
        ],
        lists=np.where(is_held_out, HELD_OUT, tasks),
        list_names=names,
        groups=tasks,
        group_names=names,
        target_slots=DIGIT_SLOTS,
        input_shape=(_SIDE, _SIDE),
        tested=np.union1d(
            np.flatnonzero(is_held_out), taught[spread_sample(len(taught), _TAUGHT_IMAGES_SCORED)]
        ),
    )
