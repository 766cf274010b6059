"""A file of fields. A uniform grid is read as one level with one box.

Whatever has an entry for each axis runs from z to x, as the files' arrays do.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from selvedge.reading.folder import open_file
from selvedge.reading.names import Described, components_of, unescape

IMAGE_GROUPS = ("VTKHDF/PointData", "VTKHDF/CellData", "FaceData")
LEVEL_GROUPS = ("NodeData", "CellData", "FaceData")
BYTES_PER_READ = 1 << 22

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Variable(Described):
    centering: str
    staggered: tuple[bool, ...]  # it lies between the cells


@dataclass(frozen=True)
class Level:
    """All the domain, at one level's resolution."""

    lower: tuple[float, ...]
    spacing: tuple[float, ...]
    cells: tuple[int, ...]
    nodes: tuple[int, ...]  # one more, unless the axis is periodic

    def shape(self, variable: Variable) -> tuple[int, ...]:
        return tuple(np.where(variable.staggered, self.nodes, self.cells).tolist())

    def coordinates(self, axis: int, staggered: bool) -> NDArray[np.float64]:
        count = self.nodes[axis] if staggered else self.cells[axis]
        offset = 0 if staggered else 0.5
        return self.lower[axis] + self.spacing[axis] * (np.arange(count, dtype=float) + offset)


@dataclass(frozen=True)
class Box:
    """Some cells of a level, and where a variable keeps their values."""

    dataset: h5py.Dataset
    first: tuple[int, ...]
    cells: tuple[int, ...]
    points: tuple[int, ...]
    offset: int | None  # in a list of points; None if the dataset has the box's own shape

    def read(self, indices: Sequence[Indices]) -> NDArray[Any]:
        """The values at some rising indices within the box. The last are those of components.

        It holds a few planes at a time, so the box may be larger than the memory.
        """
        leading, *others = indices
        axes = 1 if self.offset is not None else len(self.points)
        components = math.prod(self.dataset.shape[axes:])
        layer = math.prod(self.points[1:])
        layers_per_read = max(1, BYTES_PER_READ // (8 * layer * components))
        ranges = [slice(each[0], each[-1] + 1) for each in others[:-1]]
        values = np.empty((len(leading), *map(len, others)), self.dataset.dtype)
        done = 0
        for some in np.split(leading, np.flatnonzero(np.diff(leading // layers_per_read)) + 1):
            first, end = int(some[0]), int(some[-1]) + 1
            if self.offset is None:
                part = self.dataset[(slice(first, end), *ranges)]
                part = part.reshape(*part.shape[:axes], components)
            else:
                part = self.dataset[self.offset + first * layer : self.offset + end * layer]
                part = part.reshape(-1, *self.points[1:], components)[(slice(None), *ranges)]
            part = part[..., others[-1][0] : others[-1][-1] + 1]
            for axis, wanted in enumerate([some, *others]):
                if not np.all(np.diff(wanted) == 1):
                    part = part.take(wanted - wanted[0], axis)
            values[done : done + len(some)] = part
            done += len(some)
        return values


def _is_staggered(centering: str, axis: str) -> bool:
    if centering.startswith("edge"):
        return centering != f"edge {axis}"
    return centering in ("node", f"face {axis}")


class Snapshot:
    """What a file says of itself. It keeps no file open."""

    variables: dict[str, Variable]
    levels: list[Level]
    _outline: tuple[object, ...]

    def __init__(self, path: Path, like: "Snapshot | None" = None) -> None:
        """`like` saves describing variables again that the file before it has too."""
        self.path = path
        with open_file(path) as file:
            self.step = int(file.attrs["step"])
            self.time = float(file.attrs["time"])
            self.axes = "xyz"[: file.attrs["dimensions"]][::-1]
            self.patch = int(file.attrs.get("patch", 0))
            self.periodic = self._by_axis(file.attrs.get("periodic", (0, 0, 0)), bool)
            root = file["VTKHDF"]
            self.refined = "Level0" in root
            groups = [root]
            if self.refined:
                groups = [root[f"Level{n}"] for n in range(len(root)) if f"Level{n}" in root]
            lower = self._by_axis(root.attrs["Origin"], float)
            spacings = [self._by_axis(group.attrs["Spacing"], float) for group in groups]
            extent = groups[0]["AMRBox"][0] if self.refined else root.attrs["WholeExtent"]
            base, places = (groups[0], LEVEL_GROUPS) if self.refined else (file, IMAGE_GROUPS)
            paths = [f"{place}/{name}" for place in places for name in base[place]]
            self._outline = (lower, spacings, extent.tolist(), paths)
            if like and like._outline == self._outline:
                self.variables, self.levels = like.variables, like.levels
                return
            self.variables = {it.name: it for it in self._describe(base, paths)}
            cells, nodes = self._count_points(base)
        self.levels = []
        for spacing in spacings:
            finer = np.rint(np.divide(spacings[0], spacing)).astype(int) * cells
            more = finer + nodes - cells
            self.levels.append(Level(lower, spacing, tuple(finer.tolist()), tuple(more.tolist())))

    def _by_axis(self, values: Sequence[Any], kind: type) -> tuple[Any, ...]:
        return tuple(kind(value) for value in values[: len(self.axes)][::-1])

    def _describe(self, base: h5py.Group, paths: list[str]) -> Iterator[Variable]:
        for path in paths:
            dataset = base[path]
            if "centering" in dataset.attrs:
                centering = dataset.attrs["centering"].decode()
                staggered = tuple(_is_staggered(centering, axis) for axis in self.axes)
                components = components_of(dataset, 1 if self.refined else len(self.axes))
                name = unescape(path.rpartition("/")[2])
                yield Variable(name, path, dataset.dtype, components, centering, staggered)

    def _count_points(self, base: h5py.Group) -> tuple[Indices, Indices]:
        """The cells and nodes of level 0. A periodic axis may end with a copy of its first node."""
        walled = np.logical_not(self.periodic)
        if self.refined:
            cells = np.array(self._by_axis(base["AMRBox"][0, 1::2] + 1, int))
            return cells, cells + walled
        staggered = np.array([it.staggered for it in self.variables.values()])
        shapes = np.array([base[it.path].shape[: len(walled)] for it in self.variables.values()])
        lengths = shapes.min(axis=0)
        cells = lengths - (staggered.all(axis=0) & walled)
        # Files from before the attribute "periodic" show it only by their faces.
        return cells, np.where(staggered, shapes, cells + walled).min(axis=0).clip(
            cells, cells + walled
        )

    def box_cells(self, file: h5py.File, level: int) -> tuple[Indices, Indices]:
        """A row for each box on a level of a refined grid: its first cell, and its lengths."""
        rows = file[f"VTKHDF/Level{level}/AMRBox"][...].astype(np.int64).reshape(-1, 3, 2)
        first, last = rows[:, len(self.axes) - 1 :: -1].transpose(2, 0, 1)
        return first, last + 1 - first

    def boxes(
        self, file: h5py.File, variable: Variable, level: int, near: Sequence[Indices] = ()
    ) -> Iterator[Box]:
        """Those of a level. `near` leaves out the boxes that are far from these indices."""
        if not self.refined:
            whole = self.levels[0]
            origin = (0,) * len(self.axes)
            yield Box(file[variable.path], origin, whole.cells, whole.shape(variable), None)
            return
        group = file[f"VTKHDF/Level{level}"]
        if variable.path not in group:
            return
        dataset = group[variable.path]
        first, cells = self.box_cells(file, level)
        points = cells + variable.staggered
        sizes = points.prod(axis=1)
        offsets = np.cumsum(sizes) - sizes
        wanted = np.ones(len(first), bool)
        for axis, each in enumerate(near):
            wanted &= (first[:, axis] <= each[-1]) & (first[:, axis] + points[:, axis] > each[0])
        for n in np.flatnonzero(wanted):
            corner, count, shape = (tuple(it[n].tolist()) for it in (first, cells, points))
            yield Box(dataset, corner, count, shape, int(offsets[n]))

    def sample(
        self,
        variable: Variable,
        target: Level,
        fill: bool,
        indices: Sequence[Indices],
        out: NDArray[Any],
    ) -> None:
        """Reads some rising indices of a level, and last of the components, into `out`.

        Where the file lacks that level, `fill` takes the finest one that it has.
        """
        with open_file(self.path) as file:
            for number, level in enumerate(self.levels):
                ratios, rest = np.divmod(target.cells, level.cells)
                if rest.any() or not (fill or level.cells == target.cells):
                    continue
                near = [each // ratio for each, ratio in zip(indices[:-1], ratios, strict=True)]
                for box in self.boxes(file, variable, number, near):
                    _paint(box, variable, ratios.tolist(), indices, out)


def _paint(
    box: Box, variable: Variable, ratios: list[int], indices: Sequence[Indices], out: NDArray[Any]
) -> None:
    """A cell gives its value to the finer ones in it. Between nodes or faces, values are linear."""
    window, within = [], []
    for axis, ratio in enumerate(ratios):
        start = box.first[axis] * ratio
        end = start + box.cells[axis] * ratio + variable.staggered[axis]
        window.append(slice(*np.searchsorted(indices[axis], (start, end))))
        within.append(indices[axis][window[-1]] - start)
    if all(len(each) for each in within):
        out[tuple(window)] = _interpolate(box, variable, ratios, [*within, indices[-1]], [])


def _interpolate(
    box: Box, variable: Variable, ratios: list[int], fine: list[Indices], coarse: list[Indices]
) -> NDArray[Any]:
    """`coarse` has the box's own indices on the axes that have been dealt with."""
    axis = len(coarse)
    if axis == len(ratios):
        return box.read([*coarse, fine[-1]])
    below, rest = np.divmod(fine[axis], ratios[axis])
    values = _interpolate(box, variable, ratios, fine, [*coarse, below])
    if variable.staggered[axis] and variable.dtype.kind == "f" and rest.any():
        above = _interpolate(box, variable, ratios, fine, [*coarse, below + (rest > 0)])
        part = (rest / ratios[axis]).reshape(-1, *[1] * (values.ndim - axis - 1))
        values = np.where(part > 0, (1 - part) * values + part * above, values)
    return values
