"""The history and the other CSV files."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from selvedge.reading.names import unescape, unused

Table = dict[str, NDArray[np.float64]]


def read_table(path: Path) -> Table:
    """The columns by name. A job that runs, or was killed, may be in the middle of a line."""
    try:
        header, *rows = path.read_text(encoding="utf-8").split("\n")[:-1] or ["step,time"]
        names = header.split(",")
        values = np.loadtxt(rows, delimiter=",", ndmin=2) if rows else np.empty((0, len(names)))
        table: Table = {}
        for name, column in zip(names, values.T, strict=True):
            # The quote keeps a spreadsheet from running a name as a formula.
            table[unused(unescape(re.sub(r"^'(?=[=+\-@ ])", "", name)), table)] = column
        if names[:2] != ["step", "time"]:
            raise ValueError("its first columns are not step and time")
    except ValueError as error:
        raise OSError(f"cannot read {path}: {error}") from error
    return table
