"""The exceptions, of which most stand for an slv_status."""

__all__ = [
    "BadInput",
    "CompileError",
    "DeviceFailed",
    "Error",
    "NoMemory",
    "NotConverged",
    "NotFinite",
    "SystemFailed",
    "TaskFailed",
]


class Error(Exception):
    """Any failure of Selvedge. A program that catches it on every rank can go on."""

    __module__ = "selvedge"

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "selvedge"


class BadInput(Error, ValueError):
    """A flag, a file or a declaration is refused."""


class CompileError(BadInput):
    """Kernels do not compile. The text is the compiler's."""


class NoMemory(Error, MemoryError):
    """The host or the GPU lacks memory."""


class TaskFailed(Error):
    """A patch function or a callback failed on another rank, or a step was rejected too often."""


class NotFinite(Error, ArithmeticError):
    """A value is NaN or infinite, or the time step is unusable."""


class NotConverged(Error):
    """A solve or a repeated graph ran out of passes."""


class DeviceFailed(Error):
    """The GPU is missing, or reported an error."""


class SystemFailed(Error):
    """MPI, threads or the file system failed."""


def error_for(status: str, message: str) -> Error:
    kind: type[Error] = globals().get(status.title().replace("_", ""), Error)
    return kind(message.replace("; slv_reads_old reads", "; its .old() reads"))
