"""Loads the library that was built with this package, and tells how kernels are compiled for it."""

import ctypes
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

# In an editable install, what was built lies apart from the sources.
_generated = find_spec("._c", __package__)
assert _generated and _generated.origin
FOLDER = Path(_generated.origin).parent

# Each entry is a list of words: see python/Package.cmake.
TOOLCHAIN: dict[str, list[str]] = {
    name: [word for word in words.split(";") if word]
    for name, words in json.loads((FOLDER / "toolchain.json").read_text()).items()
}
LIBRARY = FOLDER / "lib" / TOOLCHAIN["library"][0]

# It also finds what the library links, such as MPI. Its HDF5 stays out of the way of h5py's.
library = ctypes.CDLL(str(LIBRARY), ctypes.RTLD_LOCAL)


class Enum(ctypes.c_int):
    words: ClassVar[tuple[str, ...]]

    @property
    def word(self) -> str:
        return self.words[self.value]


class Opaque(ctypes.Structure):
    """What a handle points to."""


class Struct(ctypes.Structure):
    counts: ClassVar[dict[str, str]]  # for a pointer to several, the member that says how many


def declare(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(library, name)
    function.restype = result
    function.argtypes = parameters
    return function


def address_of(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
