"""A run's output folder, for xarray and yt. This loads neither MPI nor the library."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from selvedge.output import datasets, tables
from selvedge.reading.fields import Snapshot
from selvedge.reading.folder import (
    BINS,
    HISTORY,
    MAIN,
    PARTICLES,
    choose_label,
    choose_step,
    find_series,
)
from selvedge.reading.names import describe, find_variable
from selvedge.reading.particles import Cloud
from selvedge.reading.tables import read_table

if TYPE_CHECKING:
    from yt.data_objects.static_output import Dataset as YtDataset

__all__ = ["Output", "open"]


class _OnDemand(Mapping[str, xr.Dataset]):
    def __init__(self, what: str, names: Iterable[str], make: Callable[[str], xr.Dataset]) -> None:
        self._what, self._names, self._make = what, list(names), cache(make)

    def __getitem__(self, name: str) -> xr.Dataset:
        if name not in self._names:
            raise KeyError(f"the run has no {self._what} {name!r}, only {self._names}")
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Datasets {self._names}>"


class Output:
    """What a run had written when `open` was called. Fields and particles are read when used.

    Every Dataset has the dimension `time`, with the coordinate `step` along it too.
    """

    def __init__(self, path: str | os.PathLike[str], steps: Container[int] | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self._grids: dict[str, dict[int, Path]] = {}
        self._sets: dict[str, dict[int, Path]] = {}
        for label, files in find_series(self.path).items():
            files = {step: file for step, file in files.items() if steps is None or step in steps}
            kind = self._sets if label.startswith(PARTICLES) else self._grids
            if files:
                kind[label.removeprefix(PARTICLES)] = files
        self._steps = steps
        self._snapshots: dict[str, list[Snapshot]] = {}

    @property
    def steps(self) -> list[int]:
        """Those that have files of the main grid or of particles."""
        return sorted(set(self._grids.get(MAIN, ())).union(*self._sets.values()))

    @property
    def fields(self) -> xr.Dataset:
        """The main grid's variables. Of a refined grid, level 0, which averages the others."""
        return self.grids[MAIN] if MAIN in self._grids else datasets.over_time([], [])

    @cached_property
    def grids(self) -> Mapping[str, xr.Dataset]:
        """The same for each grid, slice and coarsened copy, by the label of its files."""
        return _OnDemand("grid", self._grids, lambda label: self.level(0, grid=label))

    def level(self, number: int, *, grid: str = MAIN, fill: bool = True) -> xr.Dataset:
        """All the domain at the resolution of a level. -1 is the finest that any file has.

        Where the level has no patches, `fill` takes the finest values there are, in place of NaN.
        """
        if grid not in self._snapshots:
            files = self._grids[choose_label(self._grids, grid)]
            self._snapshots[grid] = datasets.scan(files.values(), Snapshot)
        return datasets.of_fields(self._snapshots[grid], number, fill)

    def field(self, name: str, *, level: int = 0, grid: str = MAIN) -> xr.DataArray:
        """A variable, or a component such as "u[density]", or "density" if that is clear."""
        fields = self.level(level, grid=grid)
        variables = datasets.variables_in(self._snapshots[grid])
        variable, component = find_variable(variables.values(), name)
        found = list(fields.data_vars.values())[list(variables).index(variable.name)]
        if component is not None:
            return found.isel({found.dims[-1]: component}, drop=True).rename(name)
        if variable.components and found.dims[-1] != datasets.COMPONENT:
            return found.rename({found.dims[-1]: datasets.COMPONENT})
        return found

    @cached_property
    def particles(self) -> Mapping[str, xr.Dataset]:
        """Each set by its name, in the rows of its files, and with NaN beyond `population`."""
        return _OnDemand(
            "particles", self._sets, lambda it: datasets.of_particles(self._clouds(it))
        )

    def trajectories(self, name: str, *, by: str = "number") -> xr.Dataset:
        """A set with one particle in each place along `particle`, whose variable `by` tells it
        from all others. It has NaN before its birth and after its death."""
        return datasets.of_trajectories(self._clouds(name), by)

    def _clouds(self, name: str) -> list[Cloud]:
        if name not in self._sets:
            raise KeyError(f"the run has no particles {name!r}, only {list(self._sets)}")
        return datasets.scan(self._sets[name].values(), Cloud)

    @cached_property
    def history(self) -> xr.Dataset:
        """The columns of history.csv, as far as it had got when this was first used."""
        path = self.path / HISTORY
        return tables.of_history(read_table(path)) if path.exists() else datasets.over_time([], [])

    @cached_property
    def probes(self) -> xr.Dataset:
        """The history's probes, along the dimension `point`."""
        return tables.of_probes(self.history)

    @cached_property
    def bins(self) -> Mapping[str, xr.Dataset]:
        """Each histogram, planar average and radial profile by its name."""
        paths = {it.stem.removeprefix(BINS): it for it in sorted(self.path.glob(f"{BINS}*.csv"))}
        return _OnDemand(
            "bins", paths, lambda name: tables.of_bins(read_table(paths[name]), self._steps)
        )

    def to_yt(self, step: int | None = None, *, grid: str = MAIN, **options: Any) -> "YtDataset":
        """All levels of one step, by default the last. The main grid comes with the particles.

        The options, such as `length_unit`, go to `yt.load_amr_grids`.
        """
        from selvedge.output.to_yt import load

        snapshot = Snapshot(choose_step(self._grids[choose_label(self._grids, grid)], step))
        clouds = {
            name: Cloud(files[snapshot.step])
            for name, files in self._sets.items()
            if grid == MAIN and snapshot.step in files
        }
        # yt's plots refer to their dataset only weakly, so SlicePlot(run.to_yt()) would lose it.
        self._latest_for_yt = load(snapshot, clouds, options)
        return self._latest_for_yt

    def __repr__(self) -> str:
        lines = [f"<Output of {self.path}>"]
        for label, files in self._grids.items():
            last = Snapshot(choose_step(files, None))
            cells = " x ".join(map(str, reversed(last.levels[0].cells)))
            levels = f", {len(last.levels)} levels" if len(last.levels) > 1 else ""
            title = MAIN if label == MAIN else f"grids[{label!r}]"
            lines.append(f"{title}: {_span(files)}, {cells} cells{levels}")
            lines.append(f"    {', '.join(map(describe, last.variables.values()))}")
        for name, files in self._sets.items():
            cloud = Cloud(choose_step(files, None))
            lines.append(f"particles[{name!r}]: {_span(files)}, {cloud.count} in the last")
            lines.append(f"    {', '.join(map(describe, cloud.variables.values()))}")
        columns = [str(it) for it in self.history if not tables.PROBE.fullmatch(str(it))]
        lines.append(f"history: {self.history.sizes['time']} rows")
        lines += [f"    {', '.join(columns)}"] * bool(columns)
        if self.probes:
            names = ", ".join(map(str, self.probes))
            lines.append(f"probes: {self.probes.sizes['point']} points\n    {names}")
        return "\n".join(lines + [f"bins[{name!r}]" for name in self.bins])


def _span(files: dict[int, Path]) -> str:
    first, last = min(files), max(files)
    return f"{len(files)} files of steps {first} to {last}" if first < last else f"step {last}"


def open(path: str | os.PathLike[str], *, steps: Container[int] | None = None) -> Output:
    """Opens a run's output folder, or one of its .vtkhdf files. The run may still be going.

    `steps`, such as `range(0, 1000, 100)`, leaves out the fields, particles and bins of all others.
    """
    return Output(path, steps)
