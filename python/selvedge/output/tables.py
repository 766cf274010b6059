"""The history, its probes and the files of bins as xarray Datasets."""

import re
from collections.abc import Container

import numpy as np
import xarray as xr

from selvedge.output.datasets import over_time
from selvedge.reading.names import unused
from selvedge.reading.tables import Table

PROBE = re.compile(r"(.+) at \(((?:-?\d[\d.]*(?:e[-+]?\d+)? ?){1,3})\)")
OUTSIDE = ("below", "above", "undefined")  # the last rows of each step in a file of bins


def of_history(table: Table) -> xr.Dataset:
    made = over_time(table.pop("step"), table.pop("time"))
    return made.assign({name: ("time", column) for name, column in table.items()})


def of_probes(history: xr.Dataset) -> xr.Dataset:
    """A quantity has NaN at the points where it was not probed."""
    points: dict[tuple[float, ...], int] = {}
    columns: dict[str, dict[int, xr.DataArray]] = {}
    for name, column in history.items():
        if probe := PROBE.fullmatch(str(name)):
            point = points.setdefault(tuple(map(float, probe[2].split())), len(points))
            columns.setdefault(probe[1], {})[point] = column
    made = history[["time"]]
    for axis in range(max(map(len, points), default=0)):
        made.coords["xyz"[axis]] = "point", [(*it, np.nan, np.nan)[axis] for it in points]
    for name, probed in columns.items():
        values = np.full((history.sizes["time"], len(points)), np.nan)
        for point, column in probed.items():
            values[:, point] = column.values
        made[unused(name, {"point", *map(str, made.variables)})] = ("time", "point"), values
    return made


def of_bins(table: Table, steps: Container[int] | None) -> xr.Dataset:
    """A job that runs, or was killed, may be in the middle of a step's rows."""
    if steps is not None:
        wanted = [step for step in np.unique(table["step"]) if int(step) in steps]
        table = {name: column[np.isin(table["step"], wanted)] for name, column in table.items()}
    ends = np.flatnonzero(np.isnan(table.get("lower", np.empty(0)))) + 1
    if len(ends) == 0:
        return over_time([], [])
    if np.any(np.diff(ends) != ends[0]):
        raise ValueError("the number of bins changes during the run; choose `steps`")
    rows = {name: column[: ends[-1]].reshape(len(ends), -1) for name, column in table.items()}
    made = over_time(rows.pop("step")[:, 0], rows.pop("time")[:, 0])
    inside = slice(-len(OUTSIDE))
    lower, upper = rows.pop("lower")[:, inside], rows.pop("upper")[:, inside]
    if np.any(lower != lower[0]) or np.any(upper != upper[0]):
        raise ValueError("the edges of the bins change during the run; choose `steps`")
    made = made.assign_coords(
        bin=(lower[0] + upper[0]) / 2, lower=("bin", lower[0]), upper=("bin", upper[0])
    )
    for name, weights in zip(OUTSIDE, rows["weight"][:, inside.stop :].T, strict=True):
        made[f"weight_{name}"] = "time", weights
    for name, values in rows.items():
        made[unused(name, set(map(str, made.variables)))] = ("time", "bin"), values[:, inside]
    return made
