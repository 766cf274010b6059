"""A file of particles."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from selvedge.reading.folder import open_file
from selvedge.reading.names import Described, components_of, unescape

POINTS = "VTKHDF/Points"
POINT_DATA = "VTKHDF/PointData"


class Cloud:
    """What a file says of itself. It keeps no file open."""

    variables: dict[str, Described]
    _names: list[str]

    def __init__(self, path: Path, like: "Cloud | None" = None) -> None:
        """`like` saves describing variables again that the file before it has too."""
        self.path = path
        with open_file(path) as file:
            self.step = int(file.attrs["step"])
            self.time = float(file.attrs["time"])
            self.count = len(file[POINTS])
            self._names = list(file[POINT_DATA])
            if like and like._names == self._names:
                self.variables = like.variables
                return
            position = Described("position", POINTS, file[POINTS].dtype, ("x", "y", "z"))
            self.variables = {position.name: position}
            for name, dataset in file[POINT_DATA].items():
                column = Described(
                    unescape(name), dataset.name, dataset.dtype, components_of(dataset, 1)
                )
                self.variables[column.name] = column

    def read(self, name: str, first: int = 0, end: int | None = None) -> NDArray[Any]:
        """Some rows, with a last axis for the components."""
        column = self.variables[name]
        with open_file(self.path) as file:
            values: NDArray[Any] = file[column.path][first:end]
        return values.reshape(len(values), len(column.components) or 1)
