"""Whole solvers on the CPU, against hand-written programs and peers."""

from dataclasses import replace

from .. import contenders
from ..report import Plot, Section, Target, time_table, worst_of
from ..rounds import Bench
from ..trials import Case, Contender, Trial, jacobi, least

SIZES = (64, 128, 256)
PATCHES = (8, 16, 32, 64)
AGAINST_HAND = "× hand-written"


def scaling(bench: Bench, way: str, selvedge: Contender, by_hand: Contender) -> Section:
    baselines: dict[Trial, Trial] = {}
    for cells in SIZES:
        baseline = Trial(by_hand, jacobi(cells))
        baselines[baseline] = baseline
        baselines |= {Trial(selvedge, jacobi(cells, patch)): baseline for patch in PATCHES}
    results = bench.measure(baselines)
    ratios = {t: results.ratio(t, b) for t, b in baselines.items() if t != b}
    return Section(
        f"CPU Jacobi on {way}",
        time_table(results, baselines, AGAINST_HAND),
        [worst_of(f"CPU Jacobi on {way} / hand-written", ratios, 1.10)],
    )


def threads(bench: Bench) -> Section:
    by_hand = contenders.openmp("jacobi_openmp", bench.cores)
    return scaling(bench, "threads", contenders.kernel_on_threads(bench.cores), by_hand)


def ranks(bench: Bench) -> Section:
    by_hand = contenders.mpi("jacobi_mpi", bench.cores)
    return scaling(bench, "ranks", contenders.kernel_on_ranks(bench.cores), by_hand)


def crowded(bench: Bench) -> Section:
    cores, case = bench.cores, jacobi(128, 16)
    roomy = Trial(contenders.kernel_on_ranks(cores), case)
    tight = Trial(replace(contenders.kernel_on_ranks(2 * cores + 1), shared_cores=cores), case)
    results = bench.measure([roomy, tight])
    return Section(
        "More ranks than cores",
        time_table(results, dict.fromkeys([roomy, tight], roomy), "× a rank per core"),
        [Target(f"{2 * cores + 1} ranks / {cores} ranks", results.ratio(tight, roomy), 3)],
    )


def patches(bench: Bench) -> Section:
    cores = bench.cores
    baseline = Trial(contenders.openmp("jacobi_openmp", cores), jacobi(128))
    kernel = contenders.kernel_on_threads(cores)
    merged = contenders.jacobi_on_threads("function, merged", "merged", cores)
    unmerged = contenders.jacobi_on_threads("function, per patch", "function", cores)
    amrex = contenders.amrex(cores)
    peers = [amrex, contenders.openmp_tasks("jacobi", cores), *contenders.starpu("jacobi", cores)]
    everyone = [kernel, merged, unmerged, *peers]

    def at(contender: Contender, patch: int) -> Trial:
        return Trial(contender, jacobi(128, patch))

    # One box has no ghosts to copy, and threads share it in tiles.
    one_box = at(amrex, 128)
    results = bench.measure([baseline, *(at(c, p) for c in everyone for p in PATCHES), one_box])
    rows = [baseline, *(at(c, patch) for patch in PATCHES for c in everyone), one_box]
    curves = {
        c.name: [(float(patch), results.microseconds(at(c, patch))) for patch in PATCHES]
        for c in everyone
    }
    curves[baseline.contender.name] = [(p, results.microseconds(baseline)) for p in PATCHES]
    merged_ratios = {at(merged, p): results.ratio(at(merged, p), baseline) for p in PATCHES}
    lead = results.ratio(at(amrex, 16), at(kernel, 16))
    best = least(results.microseconds(at(amrex, patch)) for patch in (*PATCHES, 128))
    least_lead = best.over(results.microseconds(at(kernel, 16)))
    return Section(
        "CPU Jacobi by patch size",
        time_table(results, dict.fromkeys(rows, baseline), AGAINST_HAND),
        [
            Target("AMReX / Selvedge at 128³, 16³ patches", lead, 3, at_least=True),
            Target("AMReX at its best layout / Selvedge at 16³", least_lead, 1, at_least=True),
            worst_of("Merged patch function / hand-written", merged_ratios, 1.25),
        ],
        [Plot("patches.png", "A Jacobi step on 128³ cells", "Patch size", "µs per step", curves)],
    )


def variables(bench: Bench) -> Section:
    cores, whole, cut = bench.cores, jacobi(64, variables=30), jacobi(64, 16, 30)
    openmp = Trial(contenders.openmp("jacobi_openmp", cores), whole)
    mpi = Trial(contenders.mpi("jacobi_mpi", cores), whole)
    baselines = {
        openmp: openmp,
        Trial(contenders.kernel_on_threads(cores), cut): openmp,
        **{Trial(contenders.amrex(cores), jacobi(64, box, 30)): openmp for box in (16, 32, 64)},
        mpi: mpi,
        Trial(contenders.kernel_on_ranks(cores), cut): mpi,
    }
    results = bench.measure(baselines)
    return Section("Jacobi on 30 variables", time_table(results, baselines, AGAINST_HAND))


def burgers(bench: Bench) -> Section:
    by_hand = contenders.openmp("burgers_openmp", bench.cores)
    on_threads = contenders.selvedge("app", "burgers", threads=bench.cores, device="cpu")
    on_ranks = contenders.selvedge(
        f"app, {bench.cores} ranks", "burgers", ranks=bench.cores, device="cpu"
    )
    baselines: dict[Trial, Trial] = {}
    for cells, steps in ((64, 200), (128, 40)):
        baseline = Trial(by_hand, Case("burgers", cells, steps=steps))
        baselines[baseline] = baseline
        for app in (on_threads, on_ranks):
            baselines[Trial(replace(app, is_app=True), replace(baseline.case, patch=16))] = baseline
    results = bench.measure(baselines)
    return Section("Burgers", time_table(results, baselines, AGAINST_HAND))
