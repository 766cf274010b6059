"""Skewed tiles, against hand-written sweeps and against Selvedge without them."""

from dataclasses import replace

from .. import contenders
from ..report import Section, Target, time_table, worst_of
from ..rounds import Bench
from ..trials import Case, Contender, Trial, jacobi

LARGE = (256, 384)
SWEEPS_IN_A_CHAIN = 6

# The timed steps must hold several temporal blocks, and usually they are fewer than one has.
BLOCK_STEPS = 24


def skewed(plain: Contender, *flags: str) -> Contender:
    name = f"{plain.name}, {' '.join(flags) or 'skewed'}"
    return replace(plain, name=name, flags=(*plain.flags, "--skew", "auto", *flags))


def on_threads_and_ranks(cores: int, program: str, variant: str = "") -> list[Contender]:
    name = f"{program.removesuffix('_selvedge')} on {cores}"
    return [
        contenders.selvedge(f"{name} threads", program, variant, threads=cores, device="cpu"),
        contenders.selvedge(f"{name} ranks", program, variant, ranks=cores, device="cpu"),
    ]


def in_blocks(case: Case) -> Case:
    return replace(case, steps=BLOCK_STEPS, fewest=BLOCK_STEPS)


def gains(bench: Bench) -> Section:
    cores = bench.cores
    by_hand = [contenders.openmp("jacobi_openmp", cores), contenders.mpi("jacobi_mpi", cores)]
    baselines: dict[Trial, Trial] = {}
    judged: list[Trial] = []
    for cells in LARGE:
        case = in_blocks(jacobi(cells, 16))
        for hand, plain in zip(
            by_hand, on_threads_and_ranks(cores, "jacobi_selvedge"), strict=True
        ):
            baseline = Trial(hand, replace(case, patch=0))
            judged.append(Trial(skewed(plain), case))
            baselines |= dict.fromkeys([baseline, Trial(plain, case), judged[-1]], baseline)
    results = bench.measure(baselines)
    return Section(
        "Skewed Jacobi",
        time_table(results, baselines, "× hand-written"),
        [
            Target(f"Hand-written / {t}", results.ratio(baselines[t], t), 1.5, at_least=True)
            for t in judged
        ],
    )


def losses(bench: Bench) -> Section:
    cores = bench.cores
    sweeps = on_threads_and_ranks(cores, "jacobi_selvedge")
    chains = on_threads_and_ranks(cores, "chain_selvedge")
    apps = [replace(app, is_app=True) for app in on_threads_and_ranks(cores, "burgers")]
    solves = on_threads_and_ranks(cores, "poisson_selvedge", "later")
    chain = replace(jacobi(256, 16), work=SWEEPS_IN_A_CHAIN)
    burgers = Case("burgers", 192, 16, steps=8)
    plain = [
        *(Trial(c, jacobi(64, 16)) for c in sweeps),
        *(Trial(c, in_blocks(jacobi(cells, 16))) for cells in (128, 160) for c in sweeps),
        *(Trial(c, jacobi(64, 16, 30)) for c in sweeps),
        *(Trial(c, chain) for c in chains),
        *(Trial(c, Case("poisson", 256)) for c in solves),
        *(Trial(c, burgers) for c in apps),
    ]
    baselines: dict[Trial, Trial] = {}
    for trial in plain:
        baselines |= dict.fromkeys([trial, Trial(skewed(trial.contender), trial.case)], trial)
    judged = [trial for trial, baseline in baselines.items() if trial != baseline]
    for app in apps:  # a later task reads its inflow, so its stages chain only if that is exact
        exact = Trial(contenders.with_flags(app, "--reproducible"), burgers)
        chained = Trial(skewed(exact.contender, "--skew-steps", "1"), burgers)
        baselines |= dict.fromkeys([exact, chained], exact)
    results = bench.measure(baselines)
    ratios = {trial: results.ratio(trial, baselines[trial]) for trial in judged}
    return Section(
        "Skewing on and off",
        time_table(results, baselines, "× --skew off"),
        [worst_of("--skew auto / --skew off", ratios, 1.03)],
    )
