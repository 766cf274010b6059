"""The programs that are compared."""

from dataclasses import replace

from .trials import Contender

# Only OpenMP programs get these: the binding would pin any other's threads to one core.
OPENMP = (("OMP_PROC_BIND", "close"), ("OMP_PLACES", "cores"), ("OMP_WAIT_POLICY", "active"))

STARPU_SCHEDULERS = ("lws", "prio")


def with_flags(contender: Contender, *flags: str) -> Contender:
    name = f"{contender.name}, `{' '.join(flags)}`"
    return replace(contender, name=name, flags=contender.flags + flags)


def selvedge(
    name: str, program: str, variant: str = "", *, threads: int = 1, ranks: int = 1, device: str
) -> Contender:
    return Contender(f"Selvedge {name}", program, variant, ranks, threads, ("--device", device))


def jacobi_on_threads(name: str, variant: str, cores: int, device: str = "cpu") -> Contender:
    return selvedge(name, "jacobi_selvedge", variant, threads=cores, device=device)


def kernel_on_threads(cores: int) -> Contender:
    return jacobi_on_threads("kernel", "kernel", cores)


def kernel_on_ranks(cores: int) -> Contender:
    return selvedge(f"kernel, {cores} ranks", "jacobi_selvedge", ranks=cores, device="cpu")


def tiny_tasks(variant: str, cores: int) -> Contender:
    return selvedge("patch function", "tasks_selvedge", variant, threads=cores, device="cpu")


def openmp(program: str, cores: int) -> Contender:
    return Contender("Hand-written OpenMP", program, threads=cores, environment=OPENMP)


def mpi(program: str, cores: int) -> Contender:
    return Contender("Hand-written MPI", program, ranks=cores)


def cuda(name: str, variant: str) -> Contender:
    return Contender(name, "jacobi_cuda", variant)


def amrex(cores: int) -> Contender:
    return Contender("AMReX", "jacobi_amrex", threads=cores, environment=OPENMP)


def openmp_tasks(variant: str, cores: int) -> Contender:
    return Contender("OpenMP tasks", "tasks_openmp", variant, threads=cores, environment=OPENMP)


def starpu(variant: str, cores: int) -> list[Contender]:
    """One for each scheduler. Targets are judged against the faster."""
    settings = {"NCPU": str(cores), "NCUDA": "0", "NOPENCL": "0", "SILENT": "1"}
    common = tuple((f"STARPU_{name}", value) for name, value in settings.items())
    return [
        Contender(
            f"StarPU ({scheduler})",
            "tasks_starpu",
            variant,
            environment=(*common, ("STARPU_SCHED", scheduler)),
        )
        for scheduler in STARPU_SCHEDULERS
    ]
