"""Compiles kernels into a shared library, and keeps that in a cache which many ranks may share.

An entry is a folder, named after the source, the commands, the CPU and the user. It lists the
kernels and the headers that the source includes, and has a library named after those headers' text.
Files appear there by renaming, so they are whole, and a lock only spares the other ranks the work.
"""

import ctypes
import fcntl
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ._errors import CompileError, SystemFailed
from ._library import FOLDER, LIBRARY, TOOLCHAIN

MOST_ENTRIES = 500  # beyond so many, the one that was built longest ago makes room


@dataclass(frozen=True)
class Source:
    macros: str
    text: str
    file: str  # these two are for messages
    line: int
    flags: tuple[str, ...]

    def whole(self) -> bytes:
        place = f"#line {self.line} {json.dumps(self.file, ensure_ascii=False)}"
        return os.fsencode(f"#include <selvedge/kernel.h>\n{self.macros}{place}\n{self.text}\n")


@dataclass(frozen=True)
class Library:
    loaded: ctypes.CDLL
    kernels: frozenset[str]


def _load(path: Path, kernels: list[str]) -> Library:
    return Library(ctypes.CDLL(str(path)), frozenset(kernels))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def _cpu() -> tuple[str, list[str]]:
    """What -march=native goes by, since the machines that share a cache may differ."""
    with Path("/proc/cpuinfo").open() as facts:
        first = facts.read(1 << 14).partition("\n\n")[0]
    return platform.machine(), re.findall(r"^(?:flags|Features|CPU part|cpu\s+:).*", first, re.M)


def _commands(source: Source, for_gpu: bool) -> tuple[list[list[list[str]]], list[str]]:
    """Chains of commands that may run side by side, and the command that links their results."""
    inputs = [f"-I{FOLDER / 'include'}", *source.flags, "kernels.c"]
    cpu = [
        *TOOLCHAIN["cc"],
        *TOOLCHAIN["cflags"],
        *inputs,
        "-MMD",
        "-MF",
        "cpu.d",
        "-c",
        "-o",
        "cpu.o",
    ]
    link = [*TOOLCHAIN["cc"], "-shared", "-o", "kernels.so", "-Wl,-z,defs,-Bsymbolic", "cpu.o"]
    libraries = [str(LIBRARY), "-lm"]
    if not for_gpu:
        return [[cpu]], [*link, *libraries]
    nvcc = [*TOOLCHAIN["nvcc"], *TOOLCHAIN["nvccflags"], *inputs]
    ir = [*nvcc, *TOOLCHAIN["irflags"], "-o", "kernels.ir"]
    gpu = [*nvcc, *TOOLCHAIN["architectures"], '-DSLV_IR_FILE="kernels.ir"', "-MMD", "-MF", "gpu.d"]
    chains = [[[*cpu, "-DSLV_KERNELS_ON_GPU"]], [ir, [*gpu, "-c", "-o", "gpu.o"]]]
    return chains, [*link, "gpu.o", *libraries, *TOOLCHAIN["cuda_libs"]]


def _tidied(said: str, source: Source) -> str:
    """Leaves out the way through the library's macros, and quotes lines that are in no file."""
    own = re.escape(str(FOLDER))
    noise = rf"(In file included| +) from .*|{own}.*: note: .*(\n +\d* \|.*)*|compilation termin.*"
    said = re.sub(rf"^({noise})\n", "", said, flags=re.M).strip()
    place = re.search(rf"^{re.escape(source.file)}[:(](\d+)", said, re.M)
    if place and not Path(source.file).exists():
        quoted = source.text.split("\n")[int(place[1]) - source.line :][:1]
        said += "".join(f"\n{place[1]:>5} | {line}" for line in quoted)
    return said


def _run(commands: list[list[str]], folder: Path, source: Source) -> str:
    """Returns what they printed."""
    said = ""
    for command in commands:
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
        except OSError as error:
            raise SystemFailed(
                f"kernels need the compiler {command[0]}: {error.strerror}"
            ) from None
        if done.returncode:
            raise CompileError(f"{command[0]} refuses the kernels\n{_tidied(done.stdout, source)}")
        said += done.stdout
    return said


def _build(source: Source, for_gpu: bool, folder: Path) -> list[str]:
    """Makes kernels.so there, and returns the headers that went into it."""
    (folder / "kernels.c").write_bytes(source.whole())
    chains, link = _commands(source, for_gpu)
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda chain: _run(chain, folder, source), chains))
    sys.stderr.write(said[0] + _run([link], folder, source))
    rules = " ".join(each.read_text().partition(":")[2] for each in folder.glob("*.d"))
    words = re.findall(r"(?:\\.|[^\s\\])+", rules)
    names = {re.sub(r"\\(.)", r"\1", word).replace("$$", "$") for word in words}
    return sorted(name for name in names if Path(name).is_absolute() and name != source.file)


def _library_in(entry: Path, headers: list[str]) -> Path:
    return entry / f"{_digest(*(Path(name).read_bytes() for name in headers))}.so"


def _find(entry: Path) -> Library | None:
    """What is missing or damaged is built again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        listing = json.loads((entry / "listing.json").read_text())
        path = _library_in(entry, listing["headers"])
        if _digest(path.read_bytes()) == listing["digest"]:
            return _load(path, listing["kernels"])
    return None


def _publish(entry: Path, scratch: Path, name: str, content: object) -> None:
    (scratch / name).write_text(json.dumps(content))
    (scratch / name).replace(entry / name)


def _latest_error(entry: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return list(json.loads((entry / "error.json").read_text()))
    return []


def _add(source: Source, for_gpu: bool, entry: Path) -> Library:
    earlier_error = _latest_error(entry)
    with (entry / "lock").open("w") as lock:
        with suppress(OSError):  # some parallel file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if library := _find(entry):
            return library
        if (error := _latest_error(entry)) != earlier_error and error:
            raise CompileError(error[1])  # or a thousand ranks would find it one after another
        with tempfile.TemporaryDirectory(dir=entry, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            try:
                headers = _build(source, for_gpu, scratch)
            except CompileError as failure:
                _publish(entry, scratch, "error.json", [uuid.uuid4().hex, str(failure)])
                raise
            built, path = scratch / "kernels.so", _library_in(entry, headers)
            symbols = _run([[*TOOLCHAIN["nm"], "cpu.o"]], scratch, source)
            kernels = re.findall(r" (\w+)_cpu_loop_$", symbols, re.M)
            library = _load(built, kernels)
            listing = {
                "headers": headers,
                "kernels": kernels,
                "digest": _digest(built.read_bytes()),
            }
            for outdated in entry.glob("*.so"):
                outdated.unlink(missing_ok=True)
            built.replace(path)
            _publish(entry, scratch, "listing.json", listing)
            return library


def _make_room(cache: Path) -> None:
    with suppress(OSError):
        entries = sorted(cache.glob("[0-9a-f]" * 32), key=lambda each: each.stat().st_mtime)
        for entry in entries[:-MOST_ENTRIES]:
            shutil.rmtree(entry)


def library_of(source: Source, for_gpu: bool, folder: str) -> Library:
    """`folder` is that of --cache, or "" if there is none."""
    cache = Path(folder).absolute() / "kernels"
    user = os.geteuid()
    entry = cache / _digest(source.macros, source.text, _commands(source, for_gpu), _cpu(), user)
    try:
        if not folder:
            raise FileNotFoundError("there is no home folder")
        cache.parent.mkdir(0o700, parents=True, exist_ok=True)
        entry.mkdir(0o700, parents=True, exist_ok=True)
        if entry.stat().st_uid != user:  # this process would run what it holds
            raise PermissionError(f"{entry} belongs to another user")
        if library := _find(entry):
            return library
        _make_room(cache)
        return _add(source, for_gpu, entry)
    except OSError as error:
        warnings.warn(
            f"kernels cannot be cached ({error}), so each run compiles them; "
            "--cache DIR names another folder",
            stacklevel=2,
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        return _add(source, for_gpu, Path(name))
