"""Kernels, which are C source in a string or a file, and are compiled on first use."""

from __future__ import annotations

import codecs
import ctypes
import linecache
import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _c
from ._compiler import Library, Source, library_of
from ._errors import BadInput
from ._values import ADJUSTERS, CONVERTERS, Conversion, hint, items_of, to_c

if TYPE_CHECKING:
    from ._runtime import Runtime


def _place_of(text: str) -> tuple[str, int]:
    """The file and line where the caller has the text, if it is there but for some
    formatting."""
    caller = sys._getframe(2)
    file = caller.f_code.co_filename
    places: dict[str, list[int]] = {}
    for number, line in enumerate(linecache.getlines(file), 1):
        places.setdefault(line.strip(), []).append(number)
    lines = {n: line.strip() for n, line in enumerate(text.split("\n")) if len(line.strip()) > 2}
    starts = Counter(number - n for n, line in lines.items() for number in places.get(line, ()))
    start = max(starts, key=lambda n: (starts[n], -abs(n - caller.f_lineno)), default=0)
    return (file, start) if start > 0 and 2 * starts[start] > len(lines) else ("<kernels>", 1)


def _text_of(path: Path) -> str:
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell writes
        return data.decode("utf-16", "replace")
    return os.fsdecode(data.removeprefix(codecs.BOM_UTF8))


@cache
def _renamed(address: int, name: str) -> Any:
    kernel = _c.slv_kernel.from_buffer_copy(_c.slv_kernel.from_address(address))
    kernel.name = name.encode()
    return kernel


class Kernels:
    """Kernels in C, as for SLV_KERNEL. Each is an attribute: Kernels(source).diffuse.

    source: Their text. It need not include <selvedge/kernel.h>.
    file: A file of them, in place of `source`.
    defines: Macros, such as {"GAMMA": 1.4}.
    include: Folders to search for headers.
    cpu_only: They are never built for the GPU, so their bodies may call any of the C library.
    """

    def __init__(
        self,
        source: str | None = None,
        *,
        file: str | os.PathLike[str] | None = None,
        defines: Mapping[str, object] | None = None,
        include: Sequence[str | os.PathLike[str]] = (),
        cpu_only: bool = False,
    ) -> None:
        if (source is None) == (file is None):
            raise TypeError("Kernels takes either source or file")
        if file is not None:
            path = Path(file).absolute()
            source, name, line = _text_of(path), str(path), 1
        elif not isinstance(source, str) or source.endswith(".c"):
            raise TypeError("source must be the kernels' text; give a path as file=")
        else:
            name, line = _place_of(source)
        flags = [f"-I{Path(folder).absolute()}" for folder in items_of(include, "include")]
        flags += [f"-I{Path(name).absolute().parent}"] * ('"' in source and Path(name).is_file())
        self._defines = {
            key: int(value) if isinstance(value, bool) else value
            for key, value in (defines or {}).items()
        }
        macros = "".join(f"#define {key} {value}\n" for key, value in self._defines.items())
        self._source = Source(macros, source, name, line, tuple(flags))
        self._cpu_only = cpu_only
        self._libraries: dict[tuple[bool, str], Library] = {}

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        return Kernel(self, name)

    def __repr__(self) -> str:
        return f"<Kernels at {self._source.file}:{self._source.line}>"

    def _library(self, runtime: Runtime, suffix: str = "") -> Library:
        """The suffix goes into the names by which the GPU's fused kernels call the bodies."""
        for_gpu = runtime._has_gpu and not self._cpu_only
        key = (for_gpu, suffix * for_gpu)
        if key not in self._libraries:
            names = sorted(self._library(runtime).kernels) if key[1] else []
            renames = [f"-D{name}_at_point_={name}{suffix}_at_point_" for name in names]
            source = replace(self._source, flags=(*self._source.flags, *renames))
            self._libraries[key] = library_of(source, for_gpu, runtime.info.cache or "")
        return self._libraries[key]


class Kernel:
    """One of some Kernels, for Graph.add or a wall."""

    def __init__(self, kernels: Kernels, name: str) -> None:
        self._kernels, self.name = kernels, name

    def __repr__(self) -> str:
        return f"<Kernel {self.name!r}>"

    def _load(self, it: Conversion) -> Any:
        runtime, kernels = it.runtime, self._kernels
        assert runtime
        library = kernels._library(runtime)
        if self.name not in library.kernels:
            place = f"{kernels._source.file}:{kernels._source.line}"
            choices = hint(self.name, sorted(library.kernels))
            raise BadInput(f"{place}: there is no kernel {self.name!r}; {choices}")
        runtime._defines |= {f"{key}={value}" for key, value in kernels._defines.items()}

        # C's linker would refuse two kernels of one name, and so would that of fused kernels.
        known = runtime._kernel_sources
        if library.loaded._handle not in known:
            clashes = any(names & library.kernels for names, _ in known.values())
            known[library.loaded._handle] = (library.kernels, f"_{len(known) + 1}" * clashes)
        suffix = known[library.loaded._handle][1]
        found = _c.slv_kernel.in_dll(kernels._library(runtime, suffix).loaded, self.name)
        if suffix:
            found = _renamed(ctypes.addressof(found), self.name + suffix)
        return ctypes.pointer(found)


def _kernel_to_c(kernel: Any, it: Conversion) -> Any:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"must be one of some Kernels, not {type(kernel).__name__}")
    return kernel._load(it)


def _add_defines_to_problem(given: dict[str, Any], it: Conversion) -> None:
    """They are as much a part of it as constants are, so a restart must compare them."""
    assert it.runtime
    if it.runtime._defines:
        files = given["files"] = to_c(_c.slv_files_desc, given.get("files"), "files", it)
        defines = os.fsencode(f"defines: {', '.join(sorted(it.runtime._defines))}")
        files.problem = b"; ".join(filter(None, [files.problem, defines]))
        it.kept.append(files)


CONVERTERS[ctypes.POINTER(_c.slv_kernel)] = _kernel_to_c
ADJUSTERS[_c.slv_run_desc] = _add_defines_to_problem
