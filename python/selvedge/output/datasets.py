"""Series of files as xarray Datasets, whose values are read when they are used."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from selvedge.reading.fields import Indices, Level, Snapshot
from selvedge.reading.names import Described, unused
from selvedge.reading.particles import Cloud

COMPONENT = "component"

File = TypeVar("File", Snapshot, Cloud)
Reader = Callable[[list[Indices], NDArray[Any]], None]


class _Series(BackendArray):
    """Its first axis has a reader for each time, or None. A reader is given rising indices on the
    other axes, and fills in the values that it has. To readers, every variable has components."""

    def __init__(
        self, readers: list[Reader | None], shape: Sequence[int], of: Described, gaps: bool
    ) -> None:
        self.readers = readers
        self.has_components = bool(of.components)
        self.shape = (len(readers), *shape, *[len(of.components)] * self.has_components)
        gaps = gaps or None in readers
        self.dtype = np.dtype(float) if gaps and of.dtype.kind != "f" else of.dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        """xarray has sorted the arrays of the key, and turned slices round that run backwards."""
        wanted = [
            np.arange(*each.indices(length)) if isinstance(each, slice) else np.array(each)
            for each, length in zip(key, self.shape, strict=True)
        ]
        times, *indices = [each.reshape(-1) for each in wanted]
        indices += [np.array([0])] * (not self.has_components)
        missing = np.nan if self.dtype.kind == "f" else 0
        values = np.full((len(times), *map(len, indices)), missing, self.dtype)
        for time, out in zip(times, values, strict=True):
            if out.size and (reader := self.readers[time]):
                reader(indices, out)
        return values.reshape([len(each) for each in wanted if each.ndim])


def scan(paths: Iterable[Path], kind: type[File]) -> list[File]:
    files: list[File] = []
    for path in paths:
        files.append(kind(path, files[-1] if files else None))
    return files


def variables_in(files: Sequence[Snapshot | Cloud]) -> dict[str, Any]:
    """Those of any file, since a variable may get its first value late."""
    found: dict[str, Described] = {}
    for file in files:
        for name, variable in file.variables.items():
            first = found.setdefault(name, variable)
            if len(first.components) != len(variable.components):
                raise ValueError(f'"{name}" changes its components in {file.path}; choose `steps`')
            found[name] = variable  # a restart may have given them names
    return found


def over_time(steps: ArrayLike, times: ArrayLike) -> xr.Dataset:
    """An empty Dataset. A run without a time step counts its steps as the time."""
    time = np.asarray(times if np.any(times) else steps, float)
    coordinates = {"time": time, "step": ("time", np.asarray(steps, np.int64))}
    return xr.Dataset(coords=coordinates)


def _assemble(
    files: Sequence[Snapshot | Cloud],
    coordinates: dict[str, Any],
    arrays: list[tuple[Described, list[str], _Series, dict[str, str]]],
) -> xr.Dataset:
    """A variable that has the name of a coordinate gets an underscore."""
    made = over_time([it.step for it in files], [it.time for it in files])
    dimensions = {dimension for _, some, _, _ in arrays for dimension in some}
    reserved = {*map(str, made.coords), *coordinates, *dimensions, COMPONENT}
    taken = reserved | {variable.name for variable, *_ in arrays}
    variables = {}
    for variable, axes, series, attributes in arrays:
        name = unused(variable.name, taken) if variable.name in reserved else variable.name
        taken.add(name)
        if variable.components:
            # Vectors share a dimension, or the difference of two would be a matrix.
            is_vector = variable.components == ("x", "y", "z")
            axes = [*axes, COMPONENT if is_vector else unused(f"{name}_{COMPONENT}", taken)]
            coordinates[axes[-1]] = list(variable.components)
            taken.add(axes[-1])
        lazy = indexing.LazilyIndexedArray(series)
        variables[name] = xr.Variable(["time", *axes], lazy, attributes)
    return made.assign_coords(coordinates).assign(variables)


def _choose_level(snapshots: list[Snapshot], number: int) -> Level:
    levels = max(reversed(snapshots), key=lambda it: len(it.levels)).levels
    if not -len(levels) <= number < len(levels):
        raise ValueError(f"there is no level {number}; the finest is {len(levels) - 1}")
    for snapshot in snapshots:
        base = snapshot.levels[0]
        if (base.lower, base.spacing, base.cells) != (
            levels[0].lower,
            levels[0].spacing,
            levels[0].cells,
        ):
            raise ValueError(f"{snapshot.path} is of another grid than the rest; choose `steps`")
    return levels[number]


def of_fields(snapshots: list[Snapshot], number: int, fill: bool) -> xr.Dataset:
    level = _choose_level(snapshots, number)
    gaps = not fill and level.cells != snapshots[0].levels[0].cells
    coordinates = {}
    arrays: list[tuple[Described, list[str], _Series, dict[str, str]]] = []
    for name, variable in variables_in(snapshots).items():
        axes = []
        for axis, staggered in enumerate(variable.staggered):
            axes.append(snapshots[0].axes[axis] + "_node" * staggered)
            coordinates[axes[-1]] = level.coordinates(axis, staggered)
        readers: list[Reader | None] = [
            partial(it.sample, it.variables[name], level, fill) if name in it.variables else None
            for it in snapshots
        ]
        series = _Series(readers, level.shape(variable), variable, gaps)
        arrays.append((variable, axes, series, {"centering": variable.centering}))
    return _assemble(snapshots, coordinates, arrays)


def _read_rows(cloud: Cloud, name: str, indices: list[Indices], out: NDArray[Any]) -> None:
    rows, components = indices
    rows = rows[rows < cloud.count]
    if len(rows):
        values = cloud.read(name, int(rows[0]), int(rows[-1]) + 1)
        out[: len(rows)] = values[np.ix_(rows - rows[0], components)]


def _of_clouds(
    clouds: list[Cloud],
    read: Callable[[Cloud, str, list[Indices], NDArray[Any]], None],
    axis: str,
    length: int,
    coordinates: dict[str, Any],
) -> xr.Dataset:
    gaps = any(it.count < length for it in clouds)
    arrays: list[tuple[Described, list[str], _Series, dict[str, str]]] = []
    for name, variable in variables_in(clouds).items():
        readers: list[Reader | None] = [
            partial(read, it, name) if name in it.variables else None for it in clouds
        ]
        arrays.append((variable, [axis], _Series(readers, [length], variable, gaps), {}))
    return _assemble(clouds, coordinates, arrays)


def of_particles(clouds: list[Cloud]) -> xr.Dataset:
    counts = [it.count for it in clouds]
    return _of_clouds(clouds, _read_rows, "row", max(counts), {"population": ("time", counts)})


def _read_particles(
    by: str, keys: NDArray[Any], cloud: Cloud, name: str, indices: list[Indices], out: NDArray[Any]
) -> None:
    if cloud.count:
        wanted, present = keys[indices[0]], cloud.read(by)[:, 0]
        order = np.argsort(present)
        rows = order[np.searchsorted(present, wanted, sorter=order).clip(max=cloud.count - 1)]
        found = present[rows] == wanted
        out[found] = cloud.read(name)[np.ix_(rows[found], indices[1])]


def of_trajectories(clouds: list[Cloud], by: str) -> xr.Dataset:
    keys = np.empty(0, int)
    for cloud in clouds:
        if by not in cloud.variables or len(cloud.variables[by].components) > 1:
            raise ValueError(
                f'{cloud.path} has no variable "{by}" of one component to tell particles apart '
                f"by; it has {', '.join(cloud.variables)}"
            )
        present = np.unique(cloud.read(by))
        if len(present) < cloud.count:
            raise ValueError(
                f'particles in {cloud.path} share a "{by}"; give `by` another variable'
            )
        keys = np.union1d(keys, present)
    labels = keys.astype(np.int64) if np.all(keys % 1 == 0) else keys
    read = partial(_read_particles, by, keys)
    return _of_clouds(clouds, read, "particle", len(keys), {"particle": labels})
