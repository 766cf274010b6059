"""NumPy's and DLPack's views on the library's memory."""

from __future__ import annotations

import ctypes
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._errors import BadInput

if TYPE_CHECKING:
    from ._variables import Var

DLPACK_CPU, DLPACK_CUDA = 1, 2
Indices = tuple[int, ...]

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Memory:
    """A box of a view. It is the base of all arrays over that, so it lives as long as they do."""

    def __init__(self, var: Var, view: Any, lo: Indices, hi: Indices) -> None:
        steps = view.strides
        if var._of_particles:
            strides, first = [steps.row], lo[0] * steps.row
        else:
            strides = [1, steps.row, steps.plane]
            first = view.origin + sum(n * step for n, step in zip(lo, strides, strict=False))
        shape = [max(end - start, 0) for start, end in zip(lo, hi, strict=True)]
        strides = strides[: len(shape)]
        if var.components > 1:
            shape.append(var.components)
            strides.append(1 if var._of_particles else steps.component)
        size = var.dtype.itemsize
        self.__array_interface__ = {
            "version": 3,
            "typestr": var.dtype.str,
            "shape": tuple(shape),
            "strides": tuple(step * size for step in strides),
            "data": (view.data + first * size, False),
        }

    def array(self, writes: bool) -> NDArray[Any]:
        array = np.asarray(self)
        if not writes:
            array.flags.writeable = False
        return array


def coordinates_of(geometry: Any, lo: Indices, hi: Indices) -> tuple[NDArray[np.float64], ...]:
    """They have the bits of slv_position."""
    return np.ix_(
        *(
            geometry.lower[axis]
            + geometry.spacing[axis] * (np.arange(*ends) + geometry.shift[axis])
            for axis, ends in enumerate(zip(lo, hi, strict=True))
        )
    )


class Block:
    """A box of a variable's points on this rank. Its memory is the variable's own until the next
    collective call or set_wall, or until the callback returns.

    cupy.from_dlpack and torch.from_dlpack take it without a copy.

    level: That of a refined grid, or 0.
    lo, hi: Its global indices are from lo up to, but not including, hi.
    """

    def __init__(self, var: Var, found: Any, writes: bool, on_gpu: bool) -> None:
        axes = var._array_axes
        self.level: int = found.level
        self.lo: Indices = tuple(found.box.lo[:axes])
        self.hi: Indices = tuple(found.box.hi[:axes])
        self.on_gpu = on_gpu
        self._var, self._geometry, self._writes = var, found.geometry, writes
        self._memory: Memory | None = Memory(var, found.view, self.lo, self.hi)
        hold = _c.slv_var_hold(var._pointer, found)
        var._runtime._raise_failure()
        weakref.finalize(self._memory, _c.slv_hold_release, hold).atexit = False
        self._data = self._memory.array(writes)

    def __repr__(self) -> str:
        return f"<Block of {self._var.name!r} on level {self.level}, from {self.lo} to {self.hi}>"

    @property
    def data(self) -> NDArray[Any]:
        """The values, indexed [i, j, k], and then by component if there are several."""
        self._valid_memory()
        if self.on_gpu:
            raise BadInput("this block is on the GPU; give it to cupy.from_dlpack or its like")
        return self._data

    @property
    def slices(self) -> tuple[slice, ...]:
        """Its place in an array of the whole level."""
        return tuple(map(slice, self.lo, self.hi))

    @property
    def coordinates(self) -> tuple[NDArray[np.float64], ...]:
        """An array for each axis. They broadcast against each other, as those of numpy.ogrid do."""
        self._var._require_points()
        return coordinates_of(self._geometry, self.lo, self.hi)

    def _valid_memory(self) -> Memory:
        if not self._memory:
            raise BadInput(f"this block of {self._var.name!r} is out of date; ask for it again")
        return self._memory

    def _expire(self) -> None:
        """So that a late write is an error, and is not lost in silence."""
        self._data.flags.writeable = False
        self._memory = None
        del self._data

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPACK_CUDA, self._var._runtime._gpu.value) if self.on_gpu else (DLPACK_CPU, 0)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        """The runtime's own work has ended, so no stream needs to wait."""
        if not self.on_gpu:
            return self.data.__dlpack__(**options)
        device = self.__dlpack_device__()
        if options.get("copy") or tuple(options.get("dl_device") or device) != device:
            raise BufferError("a block on the GPU is given only where it is, and without a copy")
        # NumPy describes the memory without touching it. The device follows a DLTensor's pointer.
        capsule = self._valid_memory().array(True).__dlpack__()
        tensor = _capsule_pointer(capsule, b"dltensor")
        (ctypes.c_int32 * 2).from_address(tensor + ctypes.sizeof(ctypes.c_void_p))[:] = list(device)
        return capsule
