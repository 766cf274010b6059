"""What protection, recovery and reproducible sums cost."""

from .. import contenders
from ..report import Curve, Plot, Section, Target, table, time_table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial, jacobi

MODES = ("partial", "full")
UNSKEWED: tuple[str, ...] = ("--skew", "off")
SPARSE = 20  # steps per fault in the runs that stand for fault-free ones

# An app's flags, its steps at 256³, and the tasks that faults are aimed at.
APPS = {
    "poisson": (("--solver", "jacobi"), 2000, ("",)),
    "burgers": ((), 200, ("stage 1", "stage 3")),
}


def flag_costs(
    bench: Bench, kernel: Contender, sizes: tuple[int, ...], flags: list[tuple[str, ...]]
) -> tuple[Results, dict[Trial, Trial]]:
    variants = [kernel] + [contenders.with_flags(kernel, *words) for words in flags]
    baselines = {
        Trial(variant, jacobi(cells, 16)): Trial(kernel, jacobi(cells, 16))
        for cells in sizes
        for variant in variants
    }
    return bench.measure(baselines), baselines


def guarded_jacobi(bench: Bench, device: str, sizes: tuple[int, ...], limit: float) -> Section:
    kernel = contenders.jacobi_on_threads("kernel", "kernel", bench.cores, device)
    if device == "gpu":  # only the plain run could take several steps at once
        kernel = contenders.with_flags(kernel, "--fuse", "off")
    flags = [("--reproducible",), *(("--protect", mode) for mode in MODES)]
    flags += [UNSKEWED] if device == "cpu" else []
    results, baselines = flag_costs(bench, kernel, sizes, flags)

    def trial(cells: int, *words: str) -> Trial:
        return Trial(contenders.with_flags(kernel, *words) if words else kernel, jacobi(cells, 16))

    cost = results.ratio(trial(256, "--reproducible"), trial(256))
    targets = [Target(f"Reproducible / plain Jacobi at 256³, {device.upper()}", cost, limit)]
    if device == "cpu":
        cost = results.ratio(trial(256, "--protect", "partial"), trial(256, *UNSKEWED))
        targets.append(Target("Protected / unskewed Jacobi at 256³, CPU", cost, 2.3))
    for cells in sizes if device == "gpu" else ():
        partial, full = (trial(cells, "--protect", mode) for mode in MODES)
        targets += [
            Target(
                f"Protected / plain Jacobi at {cells}³", results.ratio(partial, trial(cells)), 1.2
            ),
            Target(f"Jacobi, partial / full at {cells}³", results.ratio(partial, full), 1.03),
        ]
    title = f"Reproducible and protected Jacobi on the {device.upper()}"
    return Section(title, time_table(results, baselines, "× plain"), targets)


def on_cpu(bench: Bench) -> Section:
    return guarded_jacobi(bench, "cpu", (256,), 1.35)


def on_gpu(bench: Bench) -> Section:
    return guarded_jacobi(bench, "gpu", (256, 512), 1.15)


def app_trial(app: str, cells: int, mode: str, per_step: float = 0, task: str = "") -> Trial:
    flags, steps, _ = APPS[app]
    steps = steps if cells == 256 else steps // 5
    contender = Contender(app, app, flags=("--device", "gpu", *flags), is_app=True)
    words = ["--protect", mode]
    words += ["--inject-faults", str(round(per_step * steps))] if per_step else []
    words += ["--fault-task", task] if task and per_step else []
    return Trial(contenders.with_flags(contender, *words), Case("none", cells, 16, steps=steps))


def overhead(results: Results, struck: Trial, sparse: Trial) -> Estimate:
    """Steps go one at a time while faults are due, so the baseline has a few faults too."""
    pairs = zip(
        results.microseconds(struck).rounds, results.microseconds(sparse).rounds, strict=False
    )
    return Estimate(tuple((slow - fast) / (1 - 1 / SPARSE) for slow, fast in pairs))


def recovery(bench: Bench) -> Section:
    cases = [(app, cells) for app in APPS for cells in (256, 512)]
    clean = {
        app_trial(*case, mode): app_trial(*case, "off")
        for case in cases
        for mode in ("off", *MODES)
    }
    # Tasks that are aimed at run unfused, so the baseline must aim at them too.
    sparse = {
        app_trial(app, cells, mode, 1, task): app_trial(app, cells, mode, 1 / SPARSE, task)
        for app, cells in cases
        for task in APPS[app][2]
        for mode in MODES
    }
    results = bench.measure(dict.fromkeys([*clean, *sparse, *sparse.values()]))

    rows, targets = [], []
    for app, cells in cases:
        off, partial, full = (app_trial(app, cells, mode) for mode in ("off", *MODES))
        targets.append(
            Target(f"{app}, partial / full at {cells}³", results.ratio(partial, full), 1.03)
        )
        if app == "poisson":
            targets.append(
                Target(f"{app}, protected / plain at {cells}³", results.ratio(partial, off), 1.45)
            )
        for task in APPS[app][2]:
            struck = [app_trial(app, cells, mode, 1, task) for mode in MODES]
            costs = [overhead(results, trial, sparse[trial]) for trial in struck]
            saved = Estimate(tuple(100 * (1 - part) for part in costs[0].over(costs[1]).rounds))
            where = f"{app} at {cells}³{f', {task}' if task else ''}"
            rows.append([where, *map(with_range, costs)])
            least = 80 if cells == 256 else 90
            targets.append(Target(f"Recovery saved, {where}", saved, least, "%", at_least=True))
    recovering = table(["One fault in", "µs with `partial`", "µs with `full`"], rows)
    return Section(
        "Recovery on the GPU", f"{time_table(results, clean, '× off')}\n\n{recovering}", targets
    )


def many_faults(bench: Bench) -> Section:
    counts = (1, 8, 64, 512, 4096)
    baselines = {
        app_trial("poisson", 256, mode, count): app_trial("poisson", 256, mode, 1 / SPARSE)
        for mode in MODES
        for count in (1 / SPARSE, *counts)
    }
    results = bench.measure(baselines)
    curves: dict[str, Curve] = {
        f"Selvedge {mode}": [
            (count, overhead(results, trial, baselines[trial]))
            for count in counts
            for trial in [app_trial("poisson", 256, mode, count)]
        ]
        for mode in MODES
    }
    title = "Recovery in a Poisson step at 256³"
    plot = Plot("recovery.png", title, "Faults in the step", "µs added", curves, False, False)
    return Section(
        "Many faults at once", time_table(results, baselines, "× few faults"), plots=[plot]
    )
