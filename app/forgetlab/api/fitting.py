"""Fitting an experiment to data from Python."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from forgetlab.api.functions import Target, load
from forgetlab.api.results import Results, check_workers, columns_of, drawn
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.reference_points import ReferencePoint, read_points
from forgetlab_engine.fitting import report, search
from forgetlab_engine.storage.ownership import files_read

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FitResults:
    """`results` are the runs at the fitted values from a fresh seed, which give `fresh_error`."""

    def __init__(self, found: search.Fit, reads: list[Path]) -> None:
        self._found, self._reads = found, reads
        self.experiment, self.results = found.experiment, Results(found.fresh)
        self.error, self.fresh_error = found.error, found.fresh_error
        self.values = {one.free.key: one.value for one in found.settings}
        self.intervals = {one.free.key: (one.low, one.high) for one in found.settings}

    def __repr__(self) -> str:
        return report.describe_fit(self._found)

    def table(self) -> dict[str, list[Any]]:
        return columns_of(report.fit_table(self._found))

    def figure(self, path: str | Path | None = None, **style: Any) -> "Figure | None":
        return drawn(report.fit_chart(self._found), path, style, self._reads)

    def write(self, folder: str | Path) -> None:
        report.write_fit(self._found, Path(folder), self._reads)


def fit(
    target: Target,
    data: str | Path | Iterable[Mapping[str, Any]] = (),
    free: Mapping[str, tuple[float, float]] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    quantity: str = "accuracy",
    runs: int | None = None,
    seed: int | None = None,
    only: str | Iterable[str] = (),
    workers: int | None = None,
    processes: bool = False,
    scheduler: str | None = None,
) -> FitResults:
    """`data` is a table of points, or a dictionary for each. `free` maps keys to their ranges."""
    check_workers(workers)
    experiment = load(target, settings, runs=runs, seed=seed, only=only)
    reads = files_read(experiment, None if isinstance(target, Experiment) else target)
    if isinstance(data, str | Path):
        points, reads = read_points(Path(data)), [*reads, Path(data)]
    else:
        points = [ReferencePoint.parse(row, "data") for row in data]
    found = search.fit(
        experiment,
        points,
        free,
        quantity,
        workers=workers,
        processes=processes,
        scheduler=scheduler,
    )
    assert found, "nothing here asks it to stop"
    return FitResults(found, reads)
