"""The suites, by the names that the command line takes."""

from collections.abc import Callable

from ..report import Section
from ..rounds import Bench
from . import (
    balance,
    collectives,
    contention,
    cpu,
    faults,
    forms,
    fusion,
    gpu,
    mpm,
    particles,
    refinement,
    resolutions,
    scaling,
    setup,
    skewing,
    solvers,
    tasks,
)

Suites = dict[str, Callable[[Bench], Section]]

CPU_SUITES: Suites = {
    "threads": cpu.threads,
    "ranks": cpu.ranks,
    "crowded": cpu.crowded,
    "patches": cpu.patches,
    "variables": cpu.variables,
    "burgers": cpu.burgers,
    "forms": forms.on_cpu,
    "fusion": fusion.on_cpu,
    "skew": skewing.gains,
    "skew-losses": skewing.losses,
    "guards": faults.on_cpu,
    "empty": tasks.empty,
    "metg": tasks.metg,
    "instruments": tasks.instruments,
    "contention": contention.contention,
    "resolutions": resolutions.on_cpu,
    "refinement": refinement.on_cpu,
    "balance": balance.on_ranks,
    "hypre": solvers.against_hypre,
    "multigrid": solvers.growth,
    "composite": solvers.against_mlmg,
    "barrier": collectives.barrier,
    "delay": collectives.delay,
    "montecarlo": particles.on_cpu,
    "mpm": mpm.on_cpu,
    "compile": setup.compile_time,
    "memory": setup.memory,
    "dry-runs": scaling.growth,
    "scaling-model": scaling.model,
}

GPU_SUITES: Suites = {
    "gpu-jacobi": gpu.kernels,
    "gpu-functions": gpu.functions,
    "gpu-forms": forms.on_gpu,
    "gpu-fusion": fusion.on_gpu,
    "gpu-resolutions": resolutions.on_gpu,
    "gpu-refinement": refinement.on_gpu,
    "gpu-multigrid": solvers.on_gpu,
    "gpu-montecarlo": particles.on_gpu,
    "gpu-mpm": mpm.on_gpu,
    "hybrid": gpu.hybrid,
    "gpu-guards": faults.on_gpu,
    "recovery": faults.recovery,
    "many-faults": faults.many_faults,
}
