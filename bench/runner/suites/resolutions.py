"""What multigrid asks of the runtime: transfers between two grids, and chains of tiny sweeps."""

from .. import contenders
from ..report import Section, table, time_table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Trial

TRANSFERS = {
    "sweep": "7-point sweep",
    "average": "restriction, mean of 8",
    "constant": "prolongation, constant",
    "trilinear": "prolongation, trilinear",
}
CHAINS = {"chain": "in one graph", "loop": "in 8 passes of a loop"}
TASKS_IN_CHAIN = 129


def contender(name: str, variant: str, device: str, ranks: int = 1, threads: int = 1) -> Contender:
    return contenders.selvedge(
        name, "resolutions_selvedge", variant, ranks=ranks, threads=threads, device=device
    )


def measure(bench: Bench, cells: int, device: str, teams: dict[str, tuple[int, int]]) -> str:
    transfers = [
        Trial(contender(name, variant, device), Case("none", cells))
        for variant, name in TRANSFERS.items()
    ]
    chains = [
        Trial(contender(f"{name}, {team}", variant, device, *size), Case("none", 2 * small))
        for team, size in teams.items()
        for variant, name in CHAINS.items()
        for small in (4, 16, 32)
    ]
    results = bench.measure(transfers + chains)
    rows = [
        [
            f"{trial.case.cells // 2}³",
            trial.contender.name,
            with_range(results.microseconds(trial).times(1 / TASKS_IN_CHAIN)),
        ]
        for trial in chains
    ]
    return "\n\n".join(
        [
            time_table(results, dict.fromkeys(transfers, transfers[0]), "× sweep"),
            table(["Coarse grid", "Chain of sweeps", "µs per task"], rows),
        ]
    )


def on_cpu(bench: Bench) -> Section:
    cores = bench.cores
    teams = {"1 thread": (1, 1), f"{cores} threads": (1, cores), f"{cores} ranks": (cores, 1)}
    return Section("Transfers and coarse levels", measure(bench, 128, "cpu", teams))


def on_gpu(bench: Bench) -> Section:
    body = measure(bench, 256, "gpu", {"1 rank": (1, 1)})
    return Section("Transfers and coarse levels on the GPU", body)
