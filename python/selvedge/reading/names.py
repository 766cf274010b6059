"""Names, as the program gave them and as a reader shows them."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote

import h5py
import numpy as np


@dataclass(frozen=True)
class Described:
    """A variable of a grid or of particles."""

    name: str
    path: str  # of its dataset; on a refined grid, within a level's group
    dtype: np.dtype[Any]
    components: tuple[str | int, ...]


Kind = TypeVar("Kind", bound=Described)


def describe(variable: Described) -> str:
    parts = list(map(str, variable.components))
    parts[4:-1] = ["..."] if len(parts) > 9 else parts[4:-1]
    return variable.name + (f"[{', '.join(parts)}]" if parts else "")


def unescape(name: str | bytes) -> str:
    """Undoes the %XX of the files. Bytes that are not UTF-8 stay told apart."""
    return unquote(name.decode() if isinstance(name, bytes) else name, errors="backslashreplace")


def unused(name: str, taken: Container[str]) -> str:
    """The name, with as many underscores after it as make it a new one."""
    while name in taken:
        name += "_"
    return name


def components_of(dataset: h5py.Dataset, axes: int) -> tuple[str | int, ...]:
    """Their names, or else their numbers. Empty for one component without a name."""
    if "component_names" in dataset.attrs:
        names = dataset.attrs["component_names"]
        return tuple(map(unescape, [names] if isinstance(names, bytes) else names))
    return tuple(range(dataset.shape[-1])) if dataset.ndim > axes else ()


def find_variable(variables: Iterable[Kind], name: str) -> tuple[Kind, int | None]:
    """A variable by its name, or one of its components, as "u[density]", "u[0]" or "density"."""
    variables = list(variables)
    parts = [(it, n, part) for it in variables for n, part in enumerate(it.components)]
    found: list[tuple[Kind, int | None]] = [(it, None) for it in variables if it.name == name]
    found = found or [
        (it, n) for it, n, part in parts if name in (f"{it.name}[{part}]", f"{it.name}[{n}]", part)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(f'"{it.name}[{name}]"' for it, _ in found)
        raise ValueError(f'several fields have a component "{name}"; ask for {choices}')
    raise ValueError(f'there is no field "{name}", only {", ".join(map(describe, variables))}')
