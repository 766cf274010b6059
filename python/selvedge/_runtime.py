"""The runtime: its start and end, and how its failures become exceptions."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import TYPE_CHECKING, Any

from . import _c
from ._api import DeviceChoice, RuntimeCalls
from ._calls import COLLECTIVE, FACT, RUNS, TASK_FAILED
from ._errors import BadInput, DeviceFailed, SystemFailed, error_for
from ._flags import flag_to_c
from ._interrupts import deferred_interrupts
from ._library import address_of, library
from ._values import Conversion, Handle, items_of, members_to_c, refusal

if TYPE_CHECKING:
    from mpi4py import MPI

    from ._arrays import Block

MPI_THREAD_FUNNELED = 1

_open_runtimes: list[Runtime] = []


def _mpi_says(question: str) -> bool:
    answer = ctypes.c_int()
    getattr(library, question)(ctypes.byref(answer))
    return bool(answer.value)


def _end_process(ends_mpi: bool) -> None:
    error = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    status = 0
    while _open_runtimes and not _mpi_says("MPI_Finalized"):
        status = _open_runtimes[-1]._finish(error) or status
    if ends_mpi and not _mpi_says("MPI_Finalized"):
        library.MPI_Finalize()
    if status and (error is None or status != 1):
        # Python has chosen its exit status by now, and only a later call of exit can change it.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.exit, ctypes.c_void_p(status), None)


@cache
def _start_mpi() -> None:
    """It can start only once, so it belongs to the process and not to the first runtime."""
    started = _mpi_says("MPI_Initialized")
    theirs = sys.modules.get("mpi4py.MPI")
    if theirs and theirs.Is_initialized() and not started:
        raise SystemFailed(
            f"mpi4py uses another MPI ({theirs.get_vendor()[0]}) than Selvedge was built with; "
            "build it with the same: pip install --force-reinstall --no-binary mpi4py mpi4py"
        )
    level = ctypes.c_int()
    if not started and library.MPI_Init_thread(
        None, None, MPI_THREAD_FUNNELED, ctypes.byref(level)
    ):
        raise SystemFailed("MPI could not be started")
    atexit.register(_end_process, not started)


def _address_of_comm(comm: MPI.Intracomm) -> int:
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not isinstance(comm, mpi.Intracomm):
        raise refusal("comm", "a communicator of mpi4py", comm)
    if comm == mpi.COMM_NULL:
        raise BadInput("comm is MPI.COMM_NULL")
    return int(mpi._addressof(comm))


def summary_of(error: BaseException) -> bytes:
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line}".removesuffix(": ").encode(errors="replace")


class Runtime(RuntimeCalls, of=_c.slv_runtime):
    """Holds the grids and graphs of a job. Every rank makes the same calls, from one thread.

    It ends at close, at the end of a `with`, or else with the process.

    flags: The command line, such as sys.argv[1:] or ["--profile"].
    settings: The program's own flags, by name: each is its default, or a Flag. They are listed by
        --help, may be in --config's file, and are saved in used_settings.yaml.
    threads, device: Defaults, which SLV_THREADS, SLV_DEVICE and the flags override.
    comm: A communicator of mpi4py, in place of all ranks.
    stop_on_signal: SIGUSR1 and SIGTERM end a run with a checkpoint.
    usage: What --help prints above the flags.
    """

    def __init__(
        self,
        flags: Sequence[str | os.PathLike[str]] = (),
        *,
        settings: Mapping[str, object] | None = None,
        threads: int | None = None,
        device: DeviceChoice | None = None,
        comm: MPI.Intracomm | None = None,
        stop_on_signal: bool = False,
        usage: str | None = None,
    ) -> None:
        program = Path(sys.argv[0]).stem if sys.argv else ""
        argv = [program if program[:1].isalnum() else "python", *items_of(flags, "flags")]
        given = {"argc": len(argv), "argv": argv, "threads": threads, "device": device}
        given |= {"stop_on_signal": stop_on_signal, "usage": usage}
        it = Conversion()
        own = {name: flag_to_c(name, each, it) for name, each in (settings or {}).items()}
        given["flags"] = [flag for flag, _ in own.values()]
        desc = members_to_c(_c.slv_runtime_desc, given, "", it)
        desc.comm = None if comm is None else _address_of_comm(comm)
        _start_mpi()
        sys.stdout.flush()

        self._runtime, self._parent, self._pointer = self, None, _c.slv_start(desc)
        self._handles: dict[int, Handle] = {address_of(self._pointer): self}
        self._kept = it.kept
        self._thread = threading.get_ident()
        self._in_patch = False  # on that thread
        self._depth = 0  # of calls under way
        self._exceptions: list[BaseException] = []  # of Python's functions, in the present call
        self._raised = False  # the library's failure has been raised, and has yet to be cleared
        self._interrupts = 0
        self._blocks: dict[tuple[Handle, bool, bool], list[Block]] = {}  # that are valid
        self._kernel_sources: dict[int, tuple[frozenset[str], str]] = {}  # see Kernel._load
        self._defines: set[str] = set()  # of the kernels in use, as NAME=value
        self._gpu_is_lent = False
        self._gpu = ctypes.c_int()
        _open_runtimes.append(self)
        status, message = self._failure()
        if status != "ok":
            self._finish_quietly()
            raise SystemExit(0) if status == "answered" else error_for(status, message)
        self._settings = SimpleNamespace(
            **{name.replace("-", "_"): value() for name, (_, value) in own.items()}
        )
        self._has_gpu = self.info.device != "cpu"
        if self._has_gpu:
            library.cudaGetDevice(ctypes.byref(self._gpu))

    @property
    def settings(self) -> SimpleNamespace:
        """The values of the program's own flags, as attributes."""
        return self._settings

    @property
    def rank(self) -> int:
        return self.info.rank

    @property
    def ranks(self) -> int:
        return self.info.ranks

    def __repr__(self) -> str:
        if not self._pointer:
            return "<Runtime, closed>"
        return f"<Runtime on the {self.info.device}: rank {self.rank} of {self.ranks}>"

    def close(self) -> None:
        """Writes the reports, and frees everything. It raises SystemExit with the status of a C
        program, unless that is 0: 75 after a run that stopped early. Collective."""
        if status := self._finish(None):
            raise SystemExit(status)

    def __enter__(self) -> Runtime:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self._finish(error)

    def _failure(self) -> tuple[str, str]:
        return _c.slv_failure(self._pointer).word, os.fsdecode(
            _c.slv_failure_message(self._pointer)
        )

    def _fail(self, words: bytes) -> None:
        _c.slv_fail(self._pointer, TASK_FAILED, b"%s", ctypes.c_char_p(words))

    def _finish_quietly(self) -> int:
        _open_runtimes.remove(self)
        pointer, self._pointer = self._pointer, None
        sys.stdout.flush()
        status: int = _c.slv_finish(pointer)
        ctypes.CDLL(None).fflush(None)
        self._kept.clear()
        return status

    def _finish(self, error: BaseException | None) -> int:
        """Other ranks learn of an exception in their next collective call, and so do not hang."""
        if not self._pointer:
            return 0
        self._check_caller()
        if self._depth:
            raise BadInput("a runtime cannot be closed in its own callback")
        self._take_back_blocks()
        if error is None:
            self._clear_failure()
        else:
            self._fail(b"rank %d raised %s" % (self.rank, summary_of(error)))
        return self._finish_quietly()

    def _check_caller(self) -> None:
        if threading.get_ident() != self._thread or self._in_patch:
            raise BadInput("only the runtime's own thread may call it, and not in a patch function")

    def _clear_failure(self) -> None:
        """It is put off until the program goes on, so that one that ends tells the other ranks."""
        if self._raised:
            self._raised = False
            _c.slv_failure_clear(self._pointer)

    def _wait_for_gpu(self) -> None:
        """CuPy and PyTorch work in streams of their own."""
        if self._gpu_is_lent and (error := library.cudaDeviceSynchronize()):
            raise DeviceFailed(f"the program's own work on the GPU ended with CUDA error {error}")

    def _take_back_blocks(self) -> None:
        while self._blocks:
            for block in self._blocks.popitem()[1]:
                block._expire()
        try:
            self._wait_for_gpu()
        finally:
            self._gpu_is_lent = False

    def _hand_back(self) -> None:
        """Before a callback returns to the library."""
        self._clear_failure()
        self._take_back_blocks()

    def _keep_exception(self, error: BaseException, where: str | None) -> None:
        """It ends the call that is under way, and is raised from that."""
        self._exceptions.append(error)
        if where:
            self._fail(b"%s raised on rank %d: %s" % (where.encode(), self.rank, summary_of(error)))

    def _interrupt(self) -> None:
        self._interrupts += 1
        _c.slv_interrupt(self._pointer, True)
        if self._interrupts > 1:
            self._fail(b"it was interrupted twice")

    def _run(self, function: Any, arguments: Sequence[Any]) -> Any:
        sys.stdout.flush()
        try:
            with deferred_interrupts(self._interrupt):
                return function(*arguments)
        except KeyboardInterrupt:
            self._exceptions.clear()
            self._raised = self._failure()[0] != "ok"
            raise
        finally:
            self._interrupts = 0
            _c.slv_interrupt(self._pointer, False)

    def _invoke(self, function: Any, manner: int, arguments: Sequence[Any]) -> Any:
        if manner == FACT:
            result = function(*arguments)
            if result or not isinstance(result, ctypes._Pointer):
                return result
        self._check_caller()
        self._clear_failure()
        if manner == COLLECTIVE or function is _c.slv_var_set_wall:
            self._take_back_blocks()
        self._depth += 1
        try:
            if function.__name__ not in RUNS:
                if manner == COLLECTIVE:
                    _c.slv_agree_on(self._pointer, function.__name__.encode(), None)
                    _c.slv_take_changes(self._pointer)
                result = function(*arguments)
            else:
                result = function(*arguments) if self._depth > 1 else self._run(function, arguments)
        finally:
            self._depth -= 1
        self._raise_failure()
        return result

    def _raise_failure(self) -> None:
        status, message = self._failure()
        if status == "answered":
            raise SystemExit(0)
        if status != "ok":
            self._raised = True
            exceptions, self._exceptions = self._exceptions, []
            raise exceptions[0] if exceptions else error_for(status, message)
