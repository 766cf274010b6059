"""The GPU, on one rank. Trials are listed program by program, as each start costs a second."""

import math

from .. import contenders
from ..report import Curve, Plot, Section, Target, time_table, worst_of
from ..rounds import Bench
from ..trials import Case, Estimate, Trial, jacobi, least

SIZES = (64, 128, 256, 512)
PATCHES = (8, 16, 32, 64)
MAX_VARIABLES = 40  # 11 GiB at 256 cells

BY_HAND = contenders.cuda("Hand-written CUDA", "single")
COPY = contenders.cuda("Device copy", "copy")
BATCHED = contenders.cuda("An array per patch, batched", "batched")
LAUNCHES = contenders.cuda("A launch per patch", "launches")


def by_program(baselines: dict[Trial, Trial]) -> list[Trial]:
    return sorted(baselines, key=lambda trial: trial.contender.program)


def copy_of(cells: int) -> Trial:
    return Trial(COPY, Case("none", cells))


def kernels(bench: Bench) -> Section:
    kernel = contenders.jacobi_on_threads("kernel", "kernel", bench.cores, "gpu")
    large = [Trial(kernel, jacobi(cells, patch)) for cells in (256, 512) for patch in PATCHES]
    trials = [Trial(BY_HAND, jacobi(cells)) for cells in SIZES]
    trials += [copy_of(cells) for cells in (256, 512)]
    trials += [Trial(kernel, jacobi(cells, 16)) for cells in (64, 128)] + large
    trials += [Trial(BATCHED, jacobi(cells, 16)) for cells in SIZES]
    trials += [Trial(LAUNCHES, jacobi(cells, 16)) for cells in (64, 128, 256)]
    trials.sort(key=lambda trial: trial.case.cells)
    trials += [Trial(BY_HAND, jacobi(64, variables=30)), Trial(kernel, jacobi(64, 16, 30))]
    baselines = {t: Trial(BY_HAND, jacobi(t.case.cells, 0, t.case.variables or 1)) for t in trials}
    results = bench.measure(by_program(baselines))

    targets = [
        Target(f"GPU Jacobi / hand-written at {t.case}", results.ratio(t, baselines[t]), limit)
        for cells, limit in ((64, 1.2), (128, 1.2), (256, 1.25))
        for t in [Trial(kernel, jacobi(cells, 16))]
    ]
    for trial in large:
        share = results.ratio(copy_of(trial.case.cells), trial).times(100)
        measure = f"GPU Jacobi's share of copy bandwidth at {trial.case}"
        targets.append(Target(measure, share, 80, "%", at_least=True))

    curves: dict[str, Curve] = {}
    for trial in trials:
        if trial.case.patch in (0, 16) and trial.case.variables <= 1:
            point = (trial.case.cells, results.microseconds(trial))
            curves.setdefault(trial.contender.name, []).append(point)
    title = "A Jacobi step on the GPU, in 16³ patches"
    return Section(
        "GPU Jacobi",
        time_table(results, baselines, "× hand-written"),
        targets,
        [Plot("gpu-jacobi.png", title, "Grid size", "µs per step", curves)],
    )


def functions(bench: Bench) -> Section:
    plain, replayable, merged = (
        contenders.jacobi_on_threads(name, variant, bench.cores, "gpu")
        for name, variant in (
            ("function", "function"),
            ("function, replayable", "replayable"),
            ("function, merged and replayable", "merged"),
        )
    )
    cases = (jacobi(128, 16), jacobi(256, 32))
    baselines = {
        Trial(contender, case): Trial(LAUNCHES, case)
        for case in cases
        for contender in (LAUNCHES, plain, replayable, merged)
    }
    results = bench.measure(by_program(baselines))
    targets = [
        Target(
            f"A launch per patch / {contender.name} at {case}",
            results.ratio(Trial(LAUNCHES, case), Trial(contender, case)),
            4,
            at_least=True,
        )
        for contender in (replayable, merged)
        for case in cases
    ]
    body = time_table(results, baselines, "× a launch per patch")
    return Section("GPU patch functions on 512 patches", body, targets)


def hybrid(bench: Bench) -> Section:
    def on(device: str, case: Case, variant: str = "kernel") -> Trial:
        name = f"{variant}, `--device {device}`"
        return Trial(contenders.jacobi_on_threads(name, variant, bench.cores, device), case)

    # One variable stays on the CPU, and the GPU gets as many as take it equally long.
    one = jacobi(256, 16)
    speeds = bench.measure([on("cpu", one), on("gpu", one)], rounds=1)
    balance = speeds.ratio(on("cpu", one), on("gpu", one)).median
    gpu_count = 1 if math.isnan(balance) else min(max(round(balance), 1), MAX_VARIABLES)
    mixed, gpu_part = jacobi(256, 16, 1 + gpu_count), jacobi(256, 16, gpu_count)

    kinds = [(jacobi(cells, 16), "kernel") for cells in (64, 256, 512)] + [(mixed, "mixed")]
    baselines = {
        on(device, case, variant): on("gpu", case, variant)
        for case, variant in kinds
        for device in ("gpu", "hybrid", "cpu")
        # These would take the CPU seconds, and it has no chance of being the better device.
        if device != "cpu" or case in (jacobi(64, 16), one)
    }
    baselines[on("gpu", gpu_part)] = baselines.get(on("gpu", gpu_part), on("gpu", mixed, "mixed"))
    results = bench.measure(baselines)

    losses = {}
    for case, variant in kinds:
        alone = least(results.microseconds(on(device, case, variant)) for device in ("cpu", "gpu"))
        both = on("hybrid", case, variant)
        losses[both] = results.microseconds(both).over(alone)
    parts = [results.microseconds(trial).rounds for trial in (on("cpu", one), on("gpu", gpu_part))]
    in_turn = Estimate(tuple(cpu + gpu for cpu, gpu in zip(*parts, strict=False)))
    gain = in_turn.over(results.microseconds(on("hybrid", mixed, "mixed")))
    return Section(
        "The CPU and the GPU together",
        time_table(results, baselines, "× `--device gpu`"),
        [
            worst_of("Hybrid / the better device alone", losses, 1.05),
            Target("CPU-only and GPU tasks in turn / overlapped", gain, 1, at_least=True),
        ],
    )
