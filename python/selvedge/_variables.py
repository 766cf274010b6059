"""What grids, variables, scalars and particles have beyond their generated methods."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api, _c
from ._arrays import DLPACK_CPU, DLPACK_CUDA, Block, Indices
from ._calls import COLLECTIVE, FACT, LOCAL, call
from ._errors import BadInput
from ._values import ADJUSTERS, DTYPES, Conversion, Use, hint, items_of


def _spread_over_axes(given: dict[str, Any], it: Conversion) -> None:
    cells = given.get("cells", ())
    given["cells"] = items_of(cells, "cells") if isinstance(cells, Iterable) else [cells]
    for name in ("patch", "patches", "periodic", "lower", "upper"):
        if name in given and not isinstance(given[name], Iterable):
            given[name] = [given[name]] * len(given["cells"])


def _check_points(given: dict[str, Any], it: Conversion) -> None:
    """A coordinate that is left out would be taken for 0."""
    assert isinstance(it.parent, Grid)
    axes = it.parent.info.dimensions
    for name in given.keys() & {"at", "to", "center"}:
        given[name] = items_of(given[name], name)
        if len(given[name]) < axes:
            raise BadInput(f"{name} needs a coordinate for each of the grid's {axes} axes")


ADJUSTERS[_c.slv_grid_desc] = _spread_over_axes
ADJUSTERS[_c.slv_probes_desc] = ADJUSTERS[_c.slv_bins_desc] = _check_points


def assign(target: NDArray[Any], values: Any, name: str) -> None:
    """NumPy would cut off fractions, high bits, imaginary parts and masks, and make None a NaN."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        found = array.dtype.name if array.ndim else type(values).__name__
        raise TypeError(f"the values of {name!r} must be real numbers, not {found}")
    if np.ma.is_masked(values):
        raise BadInput(f"some of the values of {name!r} are masked; give their filled()")
    if target.dtype.kind == "i" and array.dtype != target.dtype:
        with np.errstate(invalid="ignore"):
            if not np.array_equal(array.astype(target.dtype), array):
                raise BadInput(f"{name!r} holds ints of 32 bits, and a value is not one")
    try:
        target[...] = array
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None


class Grid(_api.GridCalls, of=_c.slv_grid):
    """A structured grid, cut into patches."""

    def __repr__(self) -> str:
        if not self._runtime._pointer:
            return "<Grid of a closed runtime>"
        return f"<Grid of {self.info.cells[: self.info.dimensions]} cells>"

    def coarser(self, ratio: Sequence[int] | int) -> Grid:
        """A grid over the same domain with cells / ratio, rounded up. A ratio is 1, 2 or 4."""
        return super().coarser(self._on_each_axis(ratio))

    def finer(self, ratio: Sequence[int] | int) -> Grid:
        """The same with cells * ratio cells."""
        return super().finer(self._on_each_axis(ratio))

    def _on_each_axis(self, ratio: Sequence[int] | int) -> list[int]:
        return list(ratio) if isinstance(ratio, Iterable) else [ratio] * self.info.dimensions


class Var(_api.VarCalls, of=_c.slv_var):
    """A value at each point of a grid, or for each particle.

    Its arrays are indexed [i, j, k], by the axes that the grid has or by particle, and then by
    component if there are several. cupy.from_dlpack and torch.from_dlpack give what `data` does,
    but on the GPU if one is in use.
    """

    @cached_property
    def name(self) -> str:
        return self.info.desc.name or ""

    @cached_property
    def components(self) -> int:
        return self.info.desc.components

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._type]

    @cached_property
    def grid(self) -> Grid:
        grid = self.info.grid
        assert grid
        return grid

    @cached_property
    def _type(self) -> str:
        return self.info.desc.type

    @cached_property
    def _centering(self) -> str:
        return self.info.desc.centering

    @cached_property
    def _dimensions(self) -> int:
        return self.grid.info.dimensions

    @cached_property
    def _of_particles(self) -> bool:
        return isinstance(self._parent, Particles)

    @cached_property
    def _array_axes(self) -> int:
        """The axes of its arrays, without that of the components."""
        return 1 if self._of_particles else self._dimensions

    @cached_property
    def _is_on_points(self) -> bool:
        return not self._of_particles and self._centering != "per_patch"

    def _require_points(self) -> None:
        if not self._is_on_points:
            raise BadInput(f"{self.name!r} does not lie on the points of a grid")

    @cached_property
    def _stagger(self) -> tuple[bool, ...]:
        """For each axis, whether its points lie between cells."""
        kind, _, along = self._centering.partition("_")
        return tuple(
            kind == "node"
            or (kind == "face" and axis == along)
            or (kind == "edge" and axis != along)
            for axis in "xyz"[: self._dimensions]
        )

    def __repr__(self) -> str:
        return f"<Var {self.name!r}>" if self._runtime._pointer else "<Var of a closed runtime>"

    @property
    def shape(self) -> Indices:
        """That of all its values on level 0, as `read` gives them."""
        return self.box.hi[: self._array_axes] + (self.components,) * (self.components > 1)

    @property
    def axes(self) -> tuple[NDArray[np.float64], ...]:
        """The coordinates of its points on level 0, along each axis."""
        self._require_points()
        grid, shape = self.grid.info, self.shape
        return tuple(
            grid.lower[axis]
            + grid.spacing[axis] * (np.arange(shape[axis]) + (0 if between else 0.5))
            for axis, between in enumerate(self._stagger)
        )

    def old(self, ghosts: int | Indices = 0, *, corners: bool = False) -> Use:
        """A read of it as it was before this pass. `ghosts` may have a width for each axis."""
        return _reaching(_api.reads_old(self), ghosts, corners)

    def new(self, ghosts: int | Indices = 0, *, corners: bool = False) -> Use:
        """A read of it after the tasks that compute it, and the earlier ones that modify it."""
        return _reaching(_api.reads_new(self), ghosts, corners)

    def blocks(self, *, writes: bool = True, on_gpu: bool = False) -> list[Block]:
        """This rank's blocks, coarsest level first, without a copy. There may be none.

        writes: If it is false, the runtime need not take the values for changed.
        """
        runtime, lent = self._runtime, self._runtime._blocks
        if (self, writes, on_gpu) in lent:
            return list(lent[self, writes, on_gpu])
        # The other device's copy either is about to be outdated, or no longer takes changes.
        for key in [
            key for key in lent if key[0] is self and key[2] != on_gpu and (writes or key[1])
        ]:
            runtime._wait_for_gpu()
            for block in lent.pop(key):
                block._expire()
        desc = {"writes": writes, "on_gpu": on_gpu}
        found = (_c.slv_block_view * call(_c.slv_var_blocks, LOCAL, self, desc, None, 0))()
        call(_c.slv_var_blocks, LOCAL, self, desc, _pointer_to(found), len(found))
        runtime._gpu_is_lent |= on_gpu
        lent[self, writes, on_gpu] = [Block(self, each, writes, on_gpu) for each in found]
        return list(lent[self, writes, on_gpu])

    def _only_block(self, on_gpu: bool) -> Block | NDArray[Any]:
        blocks = self.blocks(on_gpu=on_gpu)
        if len(blocks) > 1:
            raise BadInput(f"this rank has {len(blocks)} blocks of {self.name!r}; use its blocks()")
        axes = self._array_axes
        return blocks[0] if blocks else np.empty((0,) * axes + self.shape[axes:], self.dtype)

    @property
    def data(self) -> NDArray[Any]:
        """This rank's values, to read or to change, without a copy: the `data` of its one block."""
        block = self._only_block(on_gpu=False)
        return block.data if isinstance(block, Block) else block

    @data.setter
    def data(self, values: ArrayLike) -> None:
        assign(self.data, values, self.name)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (
            (DLPACK_CUDA, self._runtime._gpu.value) if self._runtime._has_gpu else (DLPACK_CPU, 0)
        )

    def __dlpack__(self, **options: Any) -> Any:
        block = self._only_block(self._runtime._has_gpu)
        if self._runtime._has_gpu and not isinstance(block, Block):
            raise BufferError(f"this rank has no part of {self.name!r}; use its blocks()")
        return block.__dlpack__(**options)

    def write(self, values: ArrayLike | Callable[..., ArrayLike]) -> None:
        """Sets all its values, on any ranks: to a number, to an array of its `shape`, or to a
        function of arrays of the coordinates, such as lambda x, y: x * y. For several components,
        a function may return a tuple of them."""
        blocks = self.blocks()
        if callable(values):
            for block in blocks:
                self._write_result(block.data, values(*block.coordinates))
            return
        array, shape = np.asanyarray(values), self.shape
        is_uniform = array.ndim <= (self.components > 1)
        if not is_uniform and (self._of_particles or any(block.level for block in blocks)):
            raise BadInput(f"no one array has all the values of {self.name!r}; use its blocks()")
        if not is_uniform and array.shape != shape:
            raise BadInput(f"{self.name!r} has the shape {shape}, and the values {array.shape}")
        for block in blocks:
            assign(block.data, values if is_uniform else array[block.slices], self.name)

    def _write_result(self, data: NDArray[Any], result: Any) -> None:
        parts = [(data, result)]
        if self.components > 1 and isinstance(result, tuple | list):
            if len(result) != self.components:
                raise BadInput(f"{self.name!r} has {self.components} components, not {len(result)}")
            parts = [(data[..., n], each) for n, each in enumerate(result)]
        for target, values in parts:
            # With fewer axes, NumPy would lay y along the components.
            if np.ndim(values) not in (0, target.ndim):
                shapes = f"the shape {np.shape(values)} for {target.shape}"
                advice = "; return a tuple of the components" * (target.ndim > self._dimensions)
                raise BadInput(f"the function for {self.name!r} gave {shapes}{advice}")
            assign(target, values, self.name)

    def measure_component(self, component: int | str) -> _api.VarStats:
        """Measures one component, given by its name or counted from 0. Collective."""
        if isinstance(component, str):
            names = [name for name in self.info.desc.component_names or () if name]
            if component not in names:
                advice = hint(component, names or map(str, range(self.components)))
                raise BadInput(f"{self.name!r} has no component {component!r}; {advice}")
            component = names.index(component)
        return super().measure_component(component)

    def read(
        self, box: _api.Box | tuple[Indices, Indices] | None = None, *, level: int = 0
    ) -> NDArray[Any]:
        """Copies all its values, or a box (lo, hi) of them, to every rank. Points that a level
        lacks get the value of the finest point over them. Collective."""
        call(_c.slv_agree_on, LOCAL, self._runtime, "slv_var_read", self.name)
        self._runtime.take_changes()
        axes = self._array_axes
        lo, hi = (box.lo, box.hi) if isinstance(box, _api.Box) else box or self._whole(level)
        if min(len(lo), len(hi)) < axes:
            raise BadInput(f"a box of {self.name!r} needs {axes} indices in each of lo and hi")
        lo, hi = (*lo[:axes], 0, 0)[:3], (*hi[:axes], 1, 1)[:3]
        lengths = [max(end - start, 0) for start, end in zip(lo, hi, strict=True)][:axes]
        values = np.empty([*lengths, self.components], self.dtype, order="F")
        if values.size or not self._of_particles:
            data = ctypes.c_void_p(values.ctypes.data)
            call(_c.slv_var_read_level, COLLECTIVE, self, level, (lo, hi), data)
        return values if self.components > 1 else values[..., 0]

    def _whole(self, level: int) -> tuple[Indices, Indices]:
        box, base, fine = self.box, self.grid.info, self.grid.level_info(level).grid
        if level == 0 or not fine.dimensions:
            return box.lo, box.hi
        if self._centering == "per_patch":
            return box.lo, fine.patches
        return box.lo, tuple(box.hi[n] - base.cells[n] + fine.cells[n] for n in range(3))


def _pointer_to(array: Any) -> Any:
    return ctypes.cast(array, ctypes.POINTER(array._type_))


def _reaching(read: Use, ghosts: int | Indices, corners: bool) -> Use:
    widths = (
        [*ghosts, 0, 0, 0][: max(3, len(ghosts))]
        if isinstance(ghosts, tuple | list)
        else [ghosts] * 3
    )
    read = _api.with_ghosts(read, *widths)
    return _api.with_corners(read) if corners else read


class Scalar(_api.ScalarCalls, of=_c.slv_scalar):
    """A parameter or a reduction."""

    @property
    def value(self) -> float:
        """The latest, which is the same on every rank. Set it between runs or in a callback."""
        return float(call(_c.slv_scalar_get, FACT, self))

    @value.setter
    def value(self, value: float) -> None:
        call(_c.slv_scalar_set, LOCAL, self, value)

    def __repr__(self) -> str:
        return (
            f"<Scalar {self.value}>" if self._runtime._pointer else "<Scalar of a closed runtime>"
        )

    def old(self) -> Use:
        """A read of it as it was before this pass."""
        return _api.reads_old_scalar(self)


class Particles(_api.ParticlesCalls, of=_c.slv_particles):
    """A set of particles."""

    def add(self, position: ArrayLike = (), **values: ArrayLike) -> None:
        """Gives birth to particles from this rank's arrays, which may be none, and sends each to
        its owner. `position` has a row for each, and the keywords name variables. Collective."""
        given = np.asarray(position, float)
        given = given.reshape(-1, 1) if given.ndim == 1 else given
        if given.ndim != 2 or (len(given) and not self.position._dimensions <= given.shape[1] <= 3):
            raise BadInput(
                f"position needs a row of coordinates for each, not the shape {given.shape}"
            )
        count = len(given)
        arrays = {
            self.position: np.ascontiguousarray(np.pad(given, ((0, 0), (0, 3 - given.shape[1]))))
        }
        handles = [self.alive, self.number, self.member, *self._runtime._handles.values()]
        known = {
            each.name: each for each in handles if isinstance(each, Var) and each._parent is self
        }
        for name, value in values.items():
            if name not in known:
                raise TypeError(f"the particles have no variable {name!r}; {hint(name, known)}")
            var = known[name]
            arrays[var] = np.empty((count, *var.shape[1:]), var.dtype)
            assign(arrays[var], value, name)
        entries = [
            _c.slv_particle_values(var._pointer, each.ctypes.data) for var, each in arrays.items()
        ]
        call(_c.slv_particles_add, COLLECTIVE, self, count, entries)
