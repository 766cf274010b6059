"""Multigrid to a relative residual of 1e-10, from a zero guess."""

from .. import contenders
from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial, jacobi, least

SIZES = (32, 64, 97, 128, 256)

# The fastest of a wider search; peers/poisson_hypre.c explains the words.
HYPRE_VARIANTS = (
    "pfmg-constant-3-1-1-2-2",
    "pfmg-constant-3-1-1-1-3",
    "cg-constant-2-1-1-2-2",
    "cg-constant-3-1-1-1-1",
)


def solve(variant: str, cells: int, *, ranks: int = 1, device: str = "cpu") -> Trial:
    name = {"first": "set-up and solve", "later": "later solve", "varying": "later solve, b varies"}
    who = contenders.selvedge(
        name[variant], "poisson_selvedge", variant, ranks=ranks, device=device
    )
    return Trial(who, Case("poisson", cells))


def solves_table(results: Results, trials: list[Trial]) -> str:
    rows = [
        [
            str(trial.case),
            trial.contender.name,
            f"{results.value(trial, 'steps').median:.0f}",
            with_range(results.microseconds(trial).times(1e-3)),
        ]
        for trial in trials
        if trial in results.samples
    ]
    return table(["Case", "Contender", "Iterations", "ms"], rows)


def most_iterations(results: Results, trials: list[Trial]) -> Target:
    counts = [count for trial in trials for count in results.value(trial, "steps").rounds]
    return Target("Most multigrid iterations", Estimate((max(counts),) if counts else ()), 15, "")


def against_hypre(bench: Bench) -> Section:
    ours = solve("first", 128, ranks=bench.cores)
    theirs = [
        Trial(Contender(f"hypre {variant}", "poisson_hypre", variant, bench.cores), ours.case)
        for variant in HYPRE_VARIANTS
    ]
    trials = [ours, *theirs, *(solve(v, 128, ranks=bench.cores) for v in ("later", "varying"))]
    results = bench.measure(trials, alone=True)
    gain = least(results.microseconds(trial) for trial in theirs).over(results.microseconds(ours))
    target = Target("hypre's best / Selvedge, set-up and solve at 128³", gain, 3, at_least=True)
    return Section("Poisson against hypre", solves_table(results, trials), [target])


def against_mlmg(bench: Bench) -> Section:
    ours = contenders.selvedge("on levels", "composite_selvedge", threads=bench.cores, device="cpu")
    theirs = Contender(
        "AMReX MLMG", "composite_amrex", threads=bench.cores, environment=contenders.OPENMP
    )
    cases = [Case("composite", cells, 16) for cells in (64, 128)]
    trials = [Trial(who, case) for case in cases for who in (ours, theirs)]
    results = bench.measure(trials, alone=True)
    targets = [
        Target(
            f"MLMG / Selvedge, 3 levels of {case.cells}³",
            results.ratio(Trial(theirs, case), Trial(ours, case)),
            2,
            at_least=True,
        )
        for case in cases
    ]
    targets.append(most_iterations(results, [Trial(ours, case) for case in cases]))
    return Section("Composite solves against MLMG", solves_table(results, trials), targets)


def growth(bench: Bench) -> Section:
    trials = {cells: solve("first", cells, ranks=bench.cores) for cells in SIZES}
    results = bench.measure(trials.values(), alone=True)
    per_cell = results.ratio(trials[256], trials[128]).times(1 / 8)
    targets = [
        most_iterations(results, list(trials.values())),
        Target("Multigrid's time per cell, 256³ / 128³", per_cell, 1.25),
    ]
    return Section("Poisson by size", solves_table(results, list(trials.values())), targets)


def on_gpu(bench: Bench) -> Section:
    kernel = contenders.jacobi_on_threads("kernel", "kernel", 1, "gpu")
    sweep = Trial(contenders.with_flags(kernel, "--fuse", "off"), jacobi(256, 16))
    trials = [solve("later", cells, device="gpu") for cells in SIZES]
    trials += [solve(variant, 256, device="gpu") for variant in ("first", "varying")]
    results = bench.measure([sweep, *trials])
    sweeps = results.ratio(solve("later", 256, device="gpu"), sweep)
    targets = [
        most_iterations(results, trials),
        Target("A GPU solve at 256³", sweeps, 100, " unfused sweeps"),
    ]
    return Section("Poisson on the GPU", solves_table(results, trials), targets)
