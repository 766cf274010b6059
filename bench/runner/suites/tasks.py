"""Tasks so short that the runtime's own cost shows."""

import math
from dataclasses import replace
from itertools import pairwise

from .. import contenders
from ..report import Plot, Section, Target, table, time_table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Trial, least

ROW_PATCHES = 8
WORK_LADDER = tuple(round(16 * 2.5**rung) for rung in range(10))

# Times the work alone, in blocks so short that other processes seldom interrupt them.
SERIAL = Trial(Contender("One core, no runtime", "row_mpi"), Case("tasks", work=16384, steps=2))


def judge(measure: str, costs: dict[str, Estimate], limit: float) -> list[Target]:
    """Selvedge must stay under the limit, and be ten times better than each peer's best."""

    def best(name: str) -> Estimate:
        return least(cost for who, cost in costs.items() if who.startswith(name))

    return [Target(measure, best("Selvedge"), limit, " µs")] + [
        Target(
            f"{measure}: {peer} / Selvedge", best(peer).over(best("Selvedge")), 10, at_least=True
        )
        for peer in ("StarPU", "OpenMP tasks")
    ]


def runtimes(variant: str, cores: int) -> list[Contender]:
    return [
        contenders.tiny_tasks(variant, cores),
        contenders.openmp_tasks(variant, cores),
        *contenders.starpu(variant, cores),
    ]


def empty(bench: Bench) -> Section:
    everyone = runtimes("empty", bench.cores)
    cases = {count**3: Case("tasks", 8 * count, 8) for count in (8, 16)}
    results = bench.measure(Trial(c, case) for c in everyone for case in cases.values())
    rows, targets = [], []
    for patches, case in cases.items():
        costs = {
            c.name: results.microseconds(Trial(c, case)).times(bench.cores / patches)
            for c in everyone
        }
        rows += [[f"{patches:,}", name, with_range(cost)] for name, cost in costs.items()]
        targets += judge(f"Empty task, {patches:,} patches", costs, 0.25)
    body = table(["Patches", "Contender", "µs of core time per task"], rows)
    return Section("Empty tasks with stencil dependencies", body, targets)


def half_efficiency(work_times: list[float], task_times: list[float]) -> float:
    """The least core time per task of which half is work, interpolated along the ladder."""
    if 2 * work_times[0] >= task_times[0]:
        return task_times[0]
    for (work, task), (more_work, longer_task) in pairwise(
        zip(work_times, task_times, strict=True)
    ):
        shortfall, spare = task - 2 * work, 2 * more_work - longer_task
        if spare >= 0:
            return 2 * (work + (more_work - work) * shortfall / (shortfall + spare))
    return math.inf


def metg(bench: Bench) -> Section:
    everyone = [*runtimes("row", bench.cores), contenders.mpi("row_mpi", bench.cores)]
    ladders = {c.name: [Trial(c, Case("tasks", work=w)) for w in WORK_LADDER] for c in everyone}
    results = bench.measure([SERIAL, *(trial for ladder in ladders.values() for trial in ladder)])
    # The fastest round, since a disturbed one would make every runtime look more efficient.
    iteration = results.microseconds(SERIAL).low / ROW_PATCHES / SERIAL.case.work
    work_times = [work * iteration for work in WORK_LADDER]

    costs, curves = {}, {}
    for name, ladder in ladders.items():
        times = [results.microseconds(t).times(bench.cores / ROW_PATCHES) for t in ladder]
        rounds = zip(*(time.rounds for time in times), strict=False)
        costs[name] = Estimate(tuple(half_efficiency(work_times, list(r)) for r in rounds))
        curves[name] = [
            (work, Estimate(tuple(100 * work / task for task in time.rounds)))
            for work, time in zip(work_times, times, strict=True)
        ]
    title = "A 1-D stencil on 8 patches"
    return Section(
        "The smallest task that keeps 50% efficiency",
        table(["Contender", "METG, µs"], ([name, with_range(c)] for name, c in costs.items())),
        judge("METG", costs, 2),
        [Plot("metg.png", title, "µs of work per task", "Efficiency, %", curves, False, False)],
    )


def instruments(bench: Bench) -> Section:
    serial = bench.measure([SERIAL], rounds=3).microseconds(SERIAL)
    if not serial.rounds:
        return Section("The instruments", "The tasks could not be calibrated.")
    case = Case("tasks", work=round(10 * ROW_PATCHES * SERIAL.case.work / serial.low))
    plain = contenders.tiny_tasks("row", bench.cores)

    def with_flags(name: str, *flags: str) -> Trial:
        return Trial(replace(plain, name=name, flags=plain.flags + flags), case)

    off = with_flags("Instruments off")
    profile = with_flags("`--profile`", "--profile")
    trace = with_flags("`--trace`", "--trace", "trace.json")
    trials = [profile, off, trace, with_flags("Off again, as a control")]
    results = bench.measure(trials, rounds=3 * bench.rounds)  # 5% is less than the noise of one
    return Section(
        "The instruments, on 8 tasks of 10 µs",
        time_table(results, dict.fromkeys([off, *trials], off), "× off"),
        [
            Target(f"{trial.contender.name} on / off", results.ratio(trial, off), 1.05)
            for trial in (profile, trace)
        ],
    )
