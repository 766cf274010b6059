"""Graphs of many small tasks: fused by Selvedge, unfused, and fused by hand."""

import tempfile
from dataclasses import replace

from .. import contenders
from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial, least

CPU_LIMITS = {32: 1.15, 128: 1.15}  # by cells: of Selvedge's time over that by hand
GPU_LIMITS = {16: 1.5, 32: 1.5, 64: 1.2, 128: 1.2}
EULER = Case("euler", 256, steps=100)
FIRST_RUN = Case("species", 32)

# In the scratch folder, so that no choice is remembered from an earlier benchmark.
CACHE = ("--cache", "cache")

Lineup = dict[Case, tuple[Contender, list[Contender]]]  # Selvedge, and the programs by hand


def driver(problem: str, device: str, threads: int = 1) -> Contender:
    return contenders.selvedge(problem, f"{problem}_selvedge", threads=threads, device=device)


def fused(plain: Contender) -> Contender:
    return replace(plain, flags=plain.flags + CACHE)


def unfused(plain: Contender) -> Contender:
    return contenders.with_flags(plain, "--fuse", "off")


def measure(bench: Bench, lineup: Lineup) -> Results:
    trials = [
        Trial(contender, case)
        for case, (plain, by_hand) in lineup.items()
        for contender in (unfused(plain), fused(plain), *by_hand)
    ]
    # Neighbours in the list share a process.
    return bench.measure(sorted(trials, key=lambda trial: trial.contender.program))


def best_by_hand(results: Results, case: Case, by_hand: list[Contender]) -> Estimate:
    return least(results.microseconds(Trial(contender, case)) for contender in by_hand)


def over_hand(results: Results, lineup: Lineup, case: Case) -> Estimate:
    plain, by_hand = lineup[case]
    return results.microseconds(Trial(fused(plain), case)).over(
        best_by_hand(results, case, by_hand)
    )


def comparison(results: Results, lineup: Lineup) -> str:
    rows = []
    for case, (plain, by_hand) in lineup.items():
        best = best_by_hand(results, case, by_hand)
        apart = results.microseconds(Trial(unfused(plain), case))
        for contender in (*by_hand, fused(plain), unfused(plain)):
            time = results.microseconds(Trial(contender, case))
            figures = map(with_range, (time, time.over(best), apart.over(time)))
            rows.append([f"{case.problem}, {case}", contender.name, *figures])
    header = ["Case", "Contender", "µs per step", "× hand-fused", "Speed-up over `--fuse off`"]
    return table(header, rows)


def species_targets(
    results: Results, lineup: Lineup, limits: dict[int, float], where: str
) -> list[Target]:
    return [
        Target(
            f"species at {cells}³ {where} / hand-fused",
            over_hand(results, lineup, Case("species", cells)),
            limit,
        )
        for cells, limit in limits.items()
    ]


def compile_times(bench: Bench, plain: Contender) -> tuple[Estimate, Estimate]:
    """Of a process with an empty cache, and of the next one."""
    folder = tempfile.mkdtemp(dir=bench.launcher.scratch)
    # CUDA keeps a cache of its own, which would hide the compiling.
    cold = replace(
        plain, flags=(*plain.flags, "--cache", folder), environment=(("CUDA_CACHE_DISABLE", "1"),)
    )
    first, second = (
        Trial(replace(cold, name=f"{plain.name}, {run} run"), FIRST_RUN)
        for run in ("first", "second")
    )
    results = bench.measure([first, second], rounds=1, alone=True)
    return results.value(first, "compile_seconds"), results.value(second, "compile_seconds")


def compile_table(first: Estimate, second: Estimate) -> str:
    return table(
        [f"Compiling and linking species at {FIRST_RUN}", "Seconds"],
        [["With an empty cache", with_range(first)], ["In the next run", with_range(second)]],
    )


def on_cpu(bench: Bench) -> Section:
    species = driver("species", "cpu", bench.cores)
    by_hand = replace(contenders.openmp("species_openmp", bench.cores), name="Hand-fused OpenMP")
    lineup: Lineup = {Case("species", cells): (species, [by_hand]) for cells in CPU_LIMITS}
    lineup |= {Case("wave", cells): (driver("wave", "cpu", bench.cores), []) for cells in (32, 128)}
    results = measure(bench, lineup)
    first, second = compile_times(bench, species)
    return Section(
        "Fusion",
        f"{comparison(results, lineup)}\n\n{compile_table(first, second)}",
        species_targets(results, lineup, CPU_LIMITS, "on the CPU"),
    )


def on_gpu(bench: Bench) -> Section:
    species = driver("species", "gpu")
    by_hand = [
        Contender("Hand-fused CUDA, one kernel a step", "species_cuda", "one"),
        Contender("Hand-fused CUDA, two kernels a step", "species_cuda", "two"),
    ]
    app = contenders.selvedge("euler", "euler", device="gpu")
    euler = replace(app, flags=(*app.flags, "--problem", "blast"), is_app=True)
    lineup: Lineup = {Case("species", cells): (species, by_hand) for cells in GPU_LIMITS}
    lineup[EULER] = (euler, [Contender("Hand-fused CUDA, one kernel a stage", "euler_cuda")])
    lineup |= {Case("wave", cells): (driver("wave", "gpu"), []) for cells in (32, 256)}
    results = measure(bench, lineup)
    first, second = compile_times(bench, species)
    return Section(
        "Fusion on the GPU",
        f"{comparison(results, lineup)}\n\n{compile_table(first, second)}",
        [
            *species_targets(results, lineup, GPU_LIMITS, "on the GPU"),
            Target(f"euler at {EULER} / hand-fused", over_hand(results, lineup, EULER), 1.25),
            Target("Compiling species for the GPU, in a first run", first, 3, " s"),
            Target("Compiling species for the GPU, in a later run", second, 0.1, " s"),
        ],
    )
