"""Tasks: how plain values become a kernel's uses, and patch functions in Python."""

from __future__ import annotations

import ctypes
import gc
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api, _c
from ._arrays import Indices, Memory, coordinates_of
from ._calls import LOCAL, TASK_FAILED, call
from ._errors import BadInput
from ._kernels import Kernel
from ._library import address_of
from ._runtime import Runtime, summary_of
from ._values import ADJUSTERS, CONVERTERS, Conversion, Handle, Use, hint, items_of, refusal, to_c
from ._variables import Scalar, Var, assign

if TYPE_CHECKING:
    from typing_extensions import Unpack

Argument = Use | Var | Scalar | ArrayLike | ctypes.Structure

# What a bare variable or scalar means, by the kind of the kernel's argument.
MEANINGS: dict[tuple[type, str], Callable[[Any], Use]] = {
    (Var, "in"): _api.reads_new,
    (Var, "out"): _api.computes,
    (Var, "inout"): _api.modifies,
    (Var, "scatter"): _api.scatters,
    (Scalar, "term"): _api.reduces,
    (Scalar, "scalar"): _api.reads_scalar,
}
NUMBERS = {"double": "f8", "float": "f4", "int": "i4", "long": "i8"}

# By the size of an element: a NaN that no arithmetic makes. It fills what a function is to compute.
UNWRITTEN = {4: np.uint32(0x7FF5_1D3B), 8: np.uint64(0x7FFD_51D3_B6A2_C947)}


@dataclass(frozen=True)
class Plain:
    """The value of a constant whose type only the kernel will tell."""

    value: Any


def _use_to_c(use: Any, it: Conversion) -> Any:
    if not it.parent and not isinstance(use, Handle | Use):
        use = Use(_c.slv_constant(None, 0), [Plain(use)])
    if isinstance(use, Var | Scalar):
        use = _api.reads_new(use) if isinstance(use, Var) else _api.reads_scalar(use)
    if not isinstance(use, Use):
        raise TypeError(f"must be a variable, a scalar or a use of one, not {type(use).__name__}")
    for each in use._kept:
        if isinstance(each, Handle):
            it.meet(each)
        else:
            it.kept.append(each)
    return use._struct


def _constant(value: Any, parameter: Any, what: str, like: Any) -> Use:
    """A number gets the type that the kernel declares, and a struct goes as its bytes."""
    number = parameter.number.word
    array = np.asarray(bytearray(value) if isinstance(value, ctypes.Structure | bytes) else value)
    if number in NUMBERS:
        wanted = np.dtype(NUMBERS[number])
        if array.dtype.kind not in ("biuf" if wanted.kind == "f" else "biu"):
            raise refusal(what, f"of the type {number}", value)
        converted = array.astype(wanted)
        unsigned = converted.view(f"u{wanted.itemsize}")
        if wanted.kind == "i" and not np.all((converted == array) | (unsigned == array)):
            raise BadInput(f"{what} is out of the range of the type {number}")
        array = converted
    elif (
        not isinstance(value, np.ndarray | np.generic | ctypes.Structure | bytes | bool)
        or array.dtype.hasobject
    ):
        raise refusal(what, "a ctypes.Structure or a NumPy array, laid out as in C", value)
    data = array.tobytes()
    use = _c.slv_use.from_buffer_copy(like)
    use.constant, use.constant_size = address_of(data), len(data)
    use.constant_number = parameter.number
    return Use(use, [data])


def _use_for(value: Any, parameter: Any, kernel: Kernel) -> Use:
    kind, what = parameter.kind.word, f"{parameter.name.decode()!r} of kernel {kernel.name!r}"
    if isinstance(value, Use):
        plain = next((each for each in value._kept if isinstance(each, Plain)), None)
        return _constant(plain.value, parameter, what, value._struct) if plain else value
    if (type(value), kind) in MEANINGS:
        return MEANINGS[type(value), kind](value)
    if kind == "constant" and not isinstance(value, Handle):
        return _constant(value, parameter, what, _c.slv_constant(None, 0))
    wanted = (
        "plain data"
        if kind == "constant"
        else "a Scalar"
        if (Scalar, kind) in MEANINGS
        else "a Var"
    )
    raise refusal(what, wanted, value)


def _fit_uses(supplied: int) -> Callable[[dict[str, Any], Conversion], None]:
    """The runtime supplies so many of the kernel's first arguments itself."""

    def adjust(given: dict[str, Any], it: Conversion) -> None:
        kernel = given.get("kernel")
        if not isinstance(kernel, Kernel):
            return
        compiled = kernel._load(it).contents
        parameters = compiled.args[supplied : compiled.arg_count]
        uses = items_of(given.get("uses", ()), "uses")
        if len(uses) != len(parameters):
            names = ", ".join(each.name.decode() for each in parameters)
            raise TypeError(
                f"kernel {kernel.name!r} takes {len(parameters)} uses ({names}), not {len(uses)}"
            )
        given["uses"] = [_use_for(*pair, kernel) for pair in zip(uses, parameters, strict=True)]

    return adjust


def _adjust_wall(given: dict[str, Any], it: Conversion) -> None:
    assert isinstance(it.parent, Var)
    if "values" in given and np.shape(given["values"]) != (it.parent.components,):
        raise BadInput(f"values needs a number for each of {it.parent.components} components")
    _fit_uses(2)(given, it)


CONVERTERS[_c.slv_use] = _use_to_c
ADJUSTERS[_c.slv_task_desc] = _fit_uses(0)
ADJUSTERS[_c.slv_wall_desc] = _adjust_wall
ADJUSTERS[_c.slv_admissible_desc] = _fit_uses(2)
ADJUSTERS[_c.slv_interpolation_desc] = _fit_uses(3)


@dataclass(frozen=True)
class Patch:
    """Where one call of a patch function is.

    lo, hi: The task's points have global indices from lo up to, but not including, hi.
    index: Its place among the patches, or -1 on each axis if they are merged.
    spacing: The width of a cell on its level.
    particle_cells: Of a function over particles: a row for each, with the cell that holds it.
    """

    lo: Indices
    hi: Indices
    index: Indices
    spacing: tuple[float, ...]
    particle_cells: NDArray[np.int32] | None
    _geometry: Any

    @property
    def coordinates(self) -> tuple[NDArray[np.float64], ...]:
        """An array for each axis. They broadcast against each other, as those of numpy.ogrid do."""
        return coordinates_of(self._geometry, self.lo, self.hi)


class Reducer:
    """What a patch function gets for a reduction."""

    def __init__(self, patch: Any, number: int) -> None:
        self._patch, self._number = patch, number

    def reduce(self, terms: ArrayLike) -> None:
        """Contributes a number, or all those of an array."""
        values = np.asarray(terms, np.float64).ravel("K")
        data = values.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        _c.slv_patch_reduce(self._patch, self._number, data, values.size)


class Target:
    """What a patch function gets for a scatter."""

    def __init__(self, patch: Any, number: int, var: Var) -> None:
        self._patch, self._number, self._var = patch, number, var

    def add(self, indices: Iterable[ArrayLike], terms: ArrayLike) -> None:
        """Adds terms to points, as numpy.add.at does. `indices` has their global indices along each
        axis, which are not wrapped. Components come last in `terms`, if there are several."""
        var, along = self._var, np.broadcast_arrays(*indices)
        if len(along) != var._dimensions or any(each.dtype.kind not in "iu" for each in along):
            raise BadInput(f"{var.name!r} needs integer indices along {var._dimensions} axes")
        shape = along[0].shape
        points = np.zeros((*shape, 3), np.intc)
        for axis, each in enumerate(along):
            assign(points[..., axis], each, "indices")
        values = np.empty(shape + (var.components,) * (var.components > 1))
        assign(values, terms, var.name)
        _c.slv_patch_add(
            self._patch,
            self._number,
            points.ctypes.data_as(ctypes.POINTER(ctypes.c_int)),
            values.ctypes.data_as(ctypes.POINTER(ctypes.c_double)),
            along[0].size,
        )


class PatchCall:
    """The arguments of one call of a patch function."""

    def __init__(self, pointer: Any, axes: int) -> None:
        found = self.found = pointer.contents
        self.pointer = pointer
        self.lent: list[weakref.ref[Any]] = []  # what lasts only for the call
        self.copies: list[tuple[NDArray[Any], NDArray[Any]]] = []  # to be written back
        self.computed: list[tuple[str, NDArray[Any]]] = []  # as bits, with the variable's name
        cells = None
        if found.particles:
            count = found.particle_count
            self.rows = np.array(found.particles[:count])
            cells = np.ctypeslib.as_array(found.particle_cells, (count,))[:, :axes].copy()
        geometry = _c.slv_geometry.from_buffer_copy(found.geometry.contents)
        facts = (found.box.lo, found.box.hi, found.index, geometry.spacing)
        lo, hi, index, spacing = (tuple(each[:axes]) for each in facts)
        self.patch = Patch(lo, hi, index, spacing, cells, geometry)

    def array(self, var: Var, view: Any, lo: Indices, hi: Indices, writes: bool) -> NDArray[Any]:
        memory = Memory(var, view, lo, hi)
        self.lent.append(weakref.ref(memory))
        return memory.array(writes)

    def of_particles(self, var: Var, view: Any, writes: bool) -> NDArray[Any]:
        """They follow each other, except where a refined grid's blocks are mixed."""
        first = int(self.rows.min())
        whole = self.array(var, view, (first,), (int(self.rows.max()) + 1,), writes)
        if np.all(np.diff(self.rows) == 1):
            return whole
        copy: NDArray[Any] = whole[self.rows - first]
        copy.flags.writeable = writes
        self.copies += [(whole, copy)] * writes
        return copy

    def around_particles(self, use: Any, var: Var) -> tuple[Indices, Indices]:
        """A cell's own nodes and faces count as its first ghosts: see slv_reads_old."""
        between = np.array(var._stagger, int)
        further = np.maximum(use.ghosts[: len(between)] - between, 0)
        lo, hi = self.patch.lo - further, self.patch.hi + further + between
        return tuple(lo.tolist()), tuple(hi.tolist())

    def argument(self, number: int, use: Any, var: Var | None) -> Any:
        view, access = self.found.views[number], use.access.word
        if access in ("reduces", "scatters"):
            taker = Target(self.pointer, number, var) if var else Reducer(self.pointer, number)
            self.lent.append(weakref.ref(taker))
            return taker
        if not var:
            return ctypes.c_double.from_address(view.data).value
        writes = access in ("computes", "modifies")
        if var._of_particles:
            array = self.of_particles(var, view, writes)
        elif self.found.particles:
            array = self.array(var, view, *self.around_particles(use, var), False)
        else:
            reach = _c.slv_patch_array()
            kind = _c.slv_type.words.index(var._type)
            _c.slv_patch_get_array(self.pointer, number, 0, kind, reach)
            box, axes = reach.box, var._dimensions
            array = self.array(var, view, tuple(box.lo[:axes]), tuple(box.hi[:axes]), writes)
        if access == "computes":
            bits = array.view(f"u{array.itemsize}")
            bits[...] = UNWRITTEN[array.itemsize]
            self.computed.append((var.name, bits))
        return array

    def end(self) -> None:
        unwritten = [name for name, bits in self.computed if UNWRITTEN[bits.itemsize] in bits]
        self.computed.clear()
        if unwritten:
            raise BadInput(
                f"a patch function computes {unwritten[0]!r}, but has not set all of it; assign to "
                "the array's elements, as in `array[...] = values`"
            )
        while self.copies:
            whole, copy = self.copies.pop()
            whole[self.rows - self.rows.min()] = copy
            del whole
        if any(each() for each in self.lent):
            gc.collect()
        if any(each() for each in self.lent):
            raise BadInput(
                "a patch function has kept an argument, which lasts only for the call; keep a copy"
            )


def _patch_function(
    function: Callable[..., object],
    runtime: Runtime,
    uses: Sequence[Any],
    variables: Sequence[Var | None],
) -> Any:
    axes = next((var._dimensions for var in variables if var), 0)

    def run(pointer: Any) -> int:
        is_own_thread = threading.get_ident() == runtime._thread
        if is_own_thread:
            runtime._in_patch = True
        try:
            it = PatchCall(pointer, axes)
            function(it.patch, *map(it.argument, range(len(uses)), uses, variables))
            it.end()
            return 0
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # a debugger would find the arrays there
            runtime._keep_exception(error, None)
            _c.slv_patch_fail(pointer, b"%s", ctypes.c_char_p(summary_of(error)))
            return TASK_FAILED
        finally:
            if is_own_thread:
                runtime._in_patch = False

    runtime._kept.append(_c.slv_patch_function(run))
    return runtime._kept[-1]


class Graph(_api.GraphCalls, of=_c.slv_graph):
    """Tasks, whose order follows from what they use."""

    def add(
        self,
        body: Kernel | Callable[..., object],
        *uses: Argument,
        **options: Unpack[_api.TaskOptions],
    ) -> None:
        """Adds a task. The uses are in the order of the body's arguments.

        For a kernel, a bare variable or scalar does what the kernel's argument says, and is read as
        new and without ghosts. Numbers and arrays are constants.

        A Python function gets a Patch, and then an array, a float, a Reducer or a Target for each
        use. An array that is read has its ghosts around it. A bare variable or scalar is read as
        new.

        The options are those of TaskOptions.
        """
        given: dict[str, Any] = dict(options)
        for name in given.keys() - _api.TaskOptions.__annotations__.keys():
            raise TypeError(f"{name} is unknown; {hint(name, _api.TaskOptions.__annotations__)}")
        if isinstance(body, Kernel):
            call(_c.slv_graph_add, LOCAL, self, {"kernel": body, "uses": uses, **given})
            return
        if not callable(body):
            raise refusal("a task's body", "a kernel or a function", body)
        it = Conversion(parent=self)
        it.meet(self)
        structs = [to_c(_c.slv_use, use, f"use {n}", it) for n, use in enumerate(uses)]
        handles = [self._runtime._handles.get(address_of(each.var)) for each in structs]
        variables = [each if isinstance(each, Var) else None for each in handles]
        # Each call costs as much as thousands of points, so patches are merged where they may be.
        merges = all(var._is_on_points for var in variables if var)
        given = {
            "name": getattr(body, "__name__", None),
            "any_box": merges,
            **given,
            "uses": structs,
        }
        given["function"] = _patch_function(body, self._runtime, structs, variables)
        call(_c.slv_graph_add, LOCAL, self, given)
