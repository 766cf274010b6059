"""One step as a dataset of yt, whose fields are read when they are used.

yt wants a tree of grids, each twice as fine as its one parent on every axis. So boxes are cut at
their parents' sides, a ratio of 4 gets a level between, and an axis with a smaller ratio than the
others has its values repeated.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, cast

import h5py
import numpy as np
from numpy.typing import NDArray

from selvedge.reading.fields import Box, Indices, Snapshot, Variable
from selvedge.reading.names import Described, unused
from selvedge.reading.particles import Cloud

try:
    from yt.data_objects.static_output import Dataset
    from yt.frontends.stream.fields import StreamFieldInfo
    from yt.loaders import load_amr_grids
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f"{missing}; pip install yt", name=missing.name) from missing


@dataclass
class _Grid:
    """A part of a box. Its indices are those of yt's level, from z to x."""

    depth: int
    parent: int
    first: Indices
    end: Indices
    level: int  # in the file
    box: int
    children: list[int] = field(default_factory=list)


def _build_tree(snapshot: Snapshot, file: h5py.File) -> list[_Grid]:
    base = np.array(snapshot.levels[0].cells)
    grids = [_Grid(0, -1, 0 * base, base, 0, 0)]
    parents = [0]
    for number, level in enumerate(snapshot.levels[1:], 1):
        first, cells = snapshot.box_cells(file, number)
        ratio = max(np.floor_divide(level.cells, snapshot.levels[number - 1].cells))
        for _ in range(int(ratio).bit_length() - 1):
            depth = grids[-1].depth + 1
            lower, upper = (it * (base << depth) // level.cells for it in (first, first + cells))
            made = len(grids)
            for parent in parents:
                starts = np.maximum(lower, 2 * grids[parent].first)
                ends = np.minimum(upper, 2 * grids[parent].end)
                for box in np.flatnonzero((starts < ends).all(axis=1)).tolist():
                    grids[parent].children.append(len(grids))
                    grids.append(_Grid(depth, parent, starts[box], ends[box], number, box))
            parents = list(range(made, len(grids)))
    return grids


class _Reader:
    """Keeps the file open, since yt asks for one small grid after another."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.file = h5py.File(snapshot.path)
        self.grids = _build_tree(snapshot, self.file)
        self.boxes = cache(lambda *key: list(snapshot.boxes(self.file, *key)))

    def read(self, variable: Variable, component: int, patch: Any, _: object) -> NDArray[Any]:
        """What lies between cells is averaged onto them."""
        grid = self.grids[patch.id]
        level = self.snapshot.levels[grid.level]
        boxes: list[Box] = self.boxes(variable, grid.level)
        if not boxes:
            return np.full(patch.ActiveDimensions, np.nan)
        box = boxes[grid.box]
        cells = np.array(self.snapshot.levels[0].cells) << grid.depth
        first = grid.first * level.cells // cells - box.first
        end = grid.end * level.cells // cells - box.first
        indices = [
            np.arange(first[axis], min(end[axis] + staggered, box.points[axis]))
            for axis, staggered in enumerate(variable.staggered)
        ]
        values = box.read([*indices, np.array([component])])[..., 0].astype(float)
        for axis, count in enumerate(end - first):
            if variable.staggered[axis]:
                above = values.take(np.arange(1, count + 1), axis, mode="wrap")
                values = (values.take(np.arange(count), axis) + above) / 2
            wanted = grid.end[axis] - grid.first[axis]
            if wanted > count:
                values = values.repeat(wanted // count, axis)
            elif wanted < count:
                shape = (*values.shape[:axis], wanted, -1, *values.shape[axis + 1 :])
                values = values.reshape(shape).mean(axis + 1)
        return np.ascontiguousarray(values.T).reshape(patch.ActiveDimensions)


def _split(variables: list[Any]) -> dict[str, tuple[Any, int]]:
    """yt's fields have one component each."""
    described: list[Described] = variables
    fields = {it.name: (it, 0) for it in described if not it.components}
    for variable in described:
        for number, part in enumerate(variable.components):
            fields[unused(f"{variable.name}_{part}", fields)] = variable, number
    return fields


def _name_fields(snapshot: Snapshot) -> dict[str, tuple[Variable, int]]:
    """A component that yt knows, such as "density", is there under that name too."""
    fields = _split(list(snapshot.variables.values()))
    for known, _ in StreamFieldInfo.known_other_fields:
        holders = [it for it in snapshot.variables.values() if known in it.components]
        if len(holders) == 1:
            fields.setdefault(known, (holders[0], holders[0].components.index(known)))
    return fields


def _deal_particles(
    snapshot: Snapshot, grids: list[_Grid], name: str, cloud: Cloud, data: list[dict[Any, Any]]
) -> None:
    """Gives each particle to the finest grid that holds it."""
    axes, base = len(snapshot.axes), snapshot.levels[0]
    values = {each: cloud.read(each).astype(float) for each in cloud.variables}
    places = (values["position"][:, axes - 1 :: -1] - base.lower) / base.spacing
    places = places.clip(0, np.nextafter(base.cells, 0))
    values["position"][:, axes:] = 0.5
    held = {0: np.argsort(places[:, 0])}
    fields = _split(list(cloud.variables.values()))
    for number, grid in enumerate(grids):
        rows = held.pop(number)
        within = places[rows] * 2 ** (grid.depth + 1)
        leading = within[:, 0].copy()
        stays = np.ones(len(rows), bool)
        for child in grid.children:
            first, end = grids[child].first, grids[child].end
            near = slice(*np.searchsorted(leading, (first[0], end[0])))
            inside = ((within[near] >= first) & (within[near] < end)).all(axis=1)
            held[child] = rows[near][inside]
            stays[near] &= ~inside
        for label, (column, component) in fields.items():
            data[number][name, f"particle_{label}"] = values[column.name][rows[stays], component]


def load(snapshot: Snapshot, clouds: dict[str, Cloud], options: dict[str, Any]) -> Dataset:
    reader = _Reader(snapshot)
    base = snapshot.levels[0]
    lacking = 3 - len(snapshot.axes)

    def from_x(values: Any, otherwise: float) -> NDArray[Any]:
        return np.array([*values[::-1], *[otherwise] * lacking])

    lower, cells = from_x(base.lower, 0.0), from_x(base.cells, 1)
    upper = from_x(np.add(base.lower, np.multiply(base.cells, base.spacing)), 1.0)
    ratios = from_x([2] * len(snapshot.axes), 1)

    def corner(indices: Indices, depth: int) -> NDArray[Any]:
        """To the bit as numpy.linspace has it, which yt checks."""
        count = cells * ratios**depth
        return np.where(indices == count, upper, indices * ((upper - lower) / count) + lower)

    fields = {
        ("stream", name): partial(reader.read, *source)
        for name, source in _name_fields(snapshot).items()
    }
    data: list[dict[Any, Any]] = [
        {
            "level": grid.depth,
            "left_edge": corner(from_x(grid.first, 0), grid.depth),
            "right_edge": corner(from_x(grid.end, 1), grid.depth),
            "dimensions": from_x(grid.end - grid.first, 1),
        }
        | dict[Any, Any](fields)
        for grid in reader.grids
    ]
    for name, cloud in clouds.items():
        _deal_particles(snapshot, reader.grids, name, cloud, data)
    usual = {
        "bbox": np.stack([lower, upper], axis=1),
        "sim_time": snapshot.time,
        "periodicity": tuple(from_x(snapshot.periodic, False).tolist()),
        "refine_by": ratios if lacking == 2 else 2,  # in 2-D, yt keeps z whole by itself
        "parameters": {"step": snapshot.step},
        "dataset_name": snapshot.path.stem,
    }
    make: Callable[..., Any] = load_amr_grids
    made = make(data, cells, **usual | options)
    made.dimensionality = len(snapshot.axes)  # yt takes an axis of one cell for a missing one
    return cast(Dataset, made)
