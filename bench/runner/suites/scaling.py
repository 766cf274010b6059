"""Jobs larger than this machine: what dry runs find, and a model on top of them."""

import itertools
import math
from dataclasses import dataclass, replace

from .. import contenders
from ..report import Section, Target, number, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Sample, Trial, jacobi
from .collectives import with_shape

PATCH = 16
RANK_CELLS = 64  # on each axis, which makes 64 patches
RANK_COUNTS = (64, 512, 4096, 32768, 131072)
PROBLEMS = {
    "Jacobi": ("poisson", "--solver", "jacobi"),
    "Burgers": ("burgers",),
    "Multigrid": ("poisson",),  # it has more levels on a larger grid, so it has no target
}

STRONG_CELLS = 1024
SWEPT_CELLS = (16, 32, 64, 128, 256)
EXCHANGED_DOUBLES = 32768
TRANSPORTS = {
    "shared memory": (),
    "TCP on loopback": (
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,tcp"),
        ("OMPI_MCA_btl_tcp_if_include", "lo"),
    ),
}

# Of one H200: microseconds for a step by its cells, and what NCCL's halos to itself added at 128³.
GPU_SWEEPS = {128**3: 17.8, 256**3: 101.0, 512**3: 812.0}
GPU_EXCHANGE = 11.0
GPU_COUNTS = (8, 64, 512, 4096)
GPU_CELLS = 256
# Assumed, and not measured: microseconds for a hop, and bytes in a microsecond.
GPU_LINKS = {"fast links": (3.0, 200e3), "slow links": (15.0, 12.5e3)}

Cells = tuple[int, ...]


def weak_cells(ranks: int, each: int = RANK_CELLS) -> Cells:
    """Doubles the axes in turn."""
    doublings = ranks.bit_length() - 1
    return tuple(each << (doublings + 2 - axis) // 3 for axis in range(3))


def dry_run(problem: str, ranks: int, cells: Cells, rank: int = 0) -> Trial:
    program, *flags = PROBLEMS[problem]
    flags += ["--device", "cpu", "--cells", ",".join(map(str, cells)), "--patch", str(PATCH)]
    flags += ["--dry-run", str(ranks), "--dry-rank", str(rank)]
    name = f"{problem}, rank {rank} of {ranks}"
    return Trial(Contender(name, program, flags=tuple(flags), is_app=True), Case("none"))


def in_the_middle(bench: Bench, problem: str, ranks: int, cells: Cells) -> Trial:
    first = dry_run(problem, ranks, cells)
    middle = bench.measure([first], rounds=1).value(first, "middle_rank")
    return dry_run(problem, ranks, cells, int(middle.median) if middle.rounds else 0)


def growth(bench: Bench) -> Section:
    jobs = {
        (problem, ranks): in_the_middle(bench, problem, ranks, weak_cells(ranks))
        for problem in PROBLEMS
        for ranks in RANK_COUNTS
    }
    results = bench.measure(jobs.values())
    columns = {
        "Neighbours": ("neighbours", 1.0),
        "Sends": ("sends", 1.0),
        "KiB sent": ("sent_bytes", 2**-10),
        "MiB in all": ("host_bytes", 2**-20),
        "KiB of plans": ("plan_bytes", 2**-10),
    }
    rows = [
        [
            problem,
            f"{ranks:,}",
            *(number(results.value(trial, key).median * unit) for key, unit in columns.values()),
            with_range(results.value(trial, "compile_seconds").times(1e3)),
        ]
        for (problem, ranks), trial in jobs.items()
    ]
    few, many = RANK_COUNTS[0], RANK_COUNTS[-1]
    targets = [
        Target(
            f"{problem}: {what} on {many:,} ranks / on {few}",
            results.value(jobs[problem, many], key).over(results.value(jobs[problem, few], key)),
            2,
        )
        for problem in ("Jacobi", "Burgers")
        for what, key in (("compile time", "compile_seconds"), ("memory", "host_bytes"))
    ]
    body = table(["Problem", "Ranks", *columns, "ms to compile"], rows)
    return Section("Dry runs of the middle rank, at 64 patches a rank", body, targets)


@dataclass(frozen=True)
class Wire:
    """In microseconds."""

    hop: float
    per_byte: float

    def step(self, sweep: float, needs: Sample, ranks: int) -> float:
        hops = needs["sends"] + needs["all_reduces"] * math.ceil(math.log2(ranks))
        return sweep + hops * self.hop + needs["sent_bytes"] * self.per_byte


def sweep_time(sweeps: dict[int, float], cells: float) -> float:
    """The time for each cell is interpolated over the logarithm of their number."""
    within = min(max(cells, min(sweeps)), max(sweeps))
    low, high = next(pair for pair in itertools.pairwise(sorted(sweeps)) if within <= pair[1])
    part = math.log(within / low) / math.log(high / low)
    return cells * ((1 - part) * sweeps[low] / low + part * sweeps[high] / high)


def on_wire(contender: Contender, transport: str) -> Contender:
    """Doubling keeps the all-reduce out of shared memory."""
    name = f"{contender.name}, {transport}"
    return with_shape(replace(contender, name=name, environment=TRANSPORTS[transport]), "doubling")


def measure_costs(bench: Bench) -> tuple[dict[int, float], dict[str, Wire], dict[str, Estimate]]:
    """Microseconds for a sweep by its cells, the wires, and on each a real step of two ranks."""
    sweeps = {n**3: Trial(contenders.kernel_on_threads(1), jacobi(n, PATCH)) for n in SWEPT_CELLS}
    exchange = contenders.selvedge("exchange", "latency", "exchange", ranks=2, device="cpu")
    trials = {
        name: (
            Trial(on_wire(exchange, name), Case("tasks", work=1)),
            Trial(on_wire(exchange, name), Case("tasks", work=EXCHANGED_DOUBLES)),
            Trial(on_wire(contenders.kernel_on_ranks(2), name), jacobi(RANK_CELLS, PATCH)),
        )
        for name in TRANSPORTS
    }
    results = bench.measure([*sweeps.values(), *itertools.chain(*trials.values())])

    def time(trial: Trial) -> float:
        return results.microseconds(trial).median

    return (
        {cells: time(trial) for cells, trial in sweeps.items()},
        {
            name: Wire(time(short), (time(long) - time(short)) / (8 * EXCHANGED_DOUBLES))
            for name, (short, long, _) in trials.items()
        },
        {name: results.microseconds(step) for name, (_, _, step) in trials.items()},
    )


def gpu_table(bench: Bench) -> str:
    """An exchange runs beside the interior. The residual's all-reduce follows it in every step."""

    def row(ranks: int, cells: Cells, ideal: float) -> list[str]:
        trial = in_the_middle(bench, "Jacobi", ranks, cells)
        results = bench.measure([trial], rounds=1)
        sweep = sweep_time(GPU_SWEEPS, results.value(trial, "cells").median)
        sent = results.value(trial, "sent_bytes").median
        times = [
            GPU_EXCHANGE + max(sweep, hop + sent / rate) + hop * math.ceil(math.log2(ranks))
            for hop, rate in GPU_LINKS.values()
        ]
        return [f"{number(time)}; {ideal / time:.0%}" for time in times]

    whole = sweep_time(GPU_SWEEPS, (2 * STRONG_CELLS) ** 3)
    rows = [
        [
            f"{n:,}",
            *row(n, weak_cells(n, GPU_CELLS), sweep_time(GPU_SWEEPS, GPU_CELLS**3)),
            *row(n, (2 * STRONG_CELLS,) * 3, whole / n),
        ]
        for n in GPU_COUNTS
    ]
    kinds = [f"{kind}, {name}" for kind in ("Weak", "Strong") for name in GPU_LINKS]
    return table(["GPUs", *kinds], rows)


def model(bench: Bench) -> Section:
    sweeps, wires, real_steps = measure_costs(bench)

    def predict(ranks: int, cells: Cells) -> list[float]:
        trial = in_the_middle(bench, "Jacobi", ranks, cells)
        results: Results = bench.measure([trial], rounds=1)
        if trial not in results.samples:
            return [math.nan] * len(wires)
        needs = results.samples[trial][0]
        sweep = sweep_time(sweeps, needs["cells"])
        return [wire.step(sweep, needs, ranks) for wire in wires.values()]

    def row(ranks: int, weak: bool) -> list[str]:
        cells = weak_cells(ranks) if weak else (STRONG_CELLS,) * 3
        ideal = sweep_time(sweeps, RANK_CELLS**3 if weak else STRONG_CELLS**3) / (
            1 if weak else ranks
        )
        return [f"{number(time)}; {ideal / time:.0%}" for time in predict(ranks, cells)]

    checks = zip(wires.items(), predict(2, (RANK_CELLS,) * 3), real_steps.values(), strict=True)
    costs = [
        [name, number(wire.hop), number(1e3 * wire.per_byte), number(predicted), with_range(real)]
        for (name, wire), predicted, real in checks
    ]
    kinds = [f"{kind}, {name}" for kind in ("Weak", "Strong") for name in wires]
    parts = [
        table(
            ["Cells", *(f"{n}³" for n in SWEPT_CELLS)],
            [["µs for a sweep on one core", *map(number, sweeps.values())]],
        ),
        table(["Transport", "µs a hop", "ns a byte", "Model of 2 ranks, µs", "Measured"], costs),
        f"A model, not a measurement. Weak is {RANK_CELLS}³ cells a rank, and strong is "
        f"{STRONG_CELLS}³ in all. A cell is µs for a step; then the efficiency against one core.",
        table(["Ranks", *kinds], [[f"{n:,}", *row(n, True), *row(n, False)] for n in RANK_COUNTS]),
        f"For GPUs under NCCL, with {GPU_CELLS}³ cells each or {2 * STRONG_CELLS}³ in all.",
        gpu_table(bench),
    ]
    return Section("A model of Jacobi's scaling", "\n\n".join(parts))
