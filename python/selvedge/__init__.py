"""Selvedge, a task runtime for PDE codes on structured grids.

Start with Runtime and Kernels to write a solver, or with open to read a run's output.
"""

from importlib import import_module as _import
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._binding import *  # noqa: F403
    from .output import open as open
else:
    # Names are loaded on demand, so that reading files needs neither MPI nor the library.
    def __getattr__(name):
        if name == "open":
            return _import(".output", __name__).open
        if name == "__all__":
            return [each for each in vars(_import("._binding", __name__)) if each[0] != "_"]
        is_module = name[0] == "_" or name in ("output", "reading", "plot", "tune")
        if is_module or name not in __getattr__("__all__"):
            raise AttributeError(f"module 'selvedge' has no attribute {name!r}")
        globals()[name] = getattr(_import("._binding", __name__), name)
        return globals()[name]

    def __dir__():
        return ["open", *__getattr__("__all__")]
