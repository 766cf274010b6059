"""Three levels on a sharp Burgers front, against the uniform finest grid."""

from dataclasses import dataclass, replace

from .. import contenders
from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial

LEVELS = 3
REFINEMENT = 2 ** (LEVELS - 1)
MOST_ROUNDS = 3  # the uniform grids take long

# In cells of the finest grid, so that a larger grid has a sharper front and the same error.
VISCOSITY = 0.512
DURATION = 5.12


@dataclass(frozen=True)
class Pair:
    uniform: Trial
    refined: Trial

    def ratio(self, results: Results, key: str) -> Estimate:
        return results.value(self.refined, key).over(results.value(self.uniform, key))

    def gain(self, results: Results) -> Estimate:
        return seconds(results, self.uniform).over(seconds(results, self.refined))

    def regrid_percent(self, results: Results) -> Estimate:
        regrids = results.value(self.refined, "regrid_seconds")
        return regrids.over(seconds(results, self.refined)).times(100)


def seconds(results: Results, trial: Trial) -> Estimate:
    steps = results.value(trial, "steps").median
    return results.value(trial, "seconds_per_step").times(steps)


def pair_of(app: Contender, finest: int, duration: float, *flags: str) -> Pair:
    problem = ("--viscosity", str(VISCOSITY / finest), "--end-time", str(duration / finest))
    uniform = replace(app, flags=(*app.flags, *problem, "--skew", "auto"), is_app=True)
    refinement = ("--levels", str(LEVELS), *flags)
    refined = replace(uniform, name=" ".join(refinement), flags=(*uniform.flags, *refinement))
    return Pair(
        Trial(uniform, Case("none", finest)), Trial(refined, Case("none", finest // REFINEMENT))
    )


def measure(bench: Bench, pairs: list[Pair]) -> tuple[Results, str]:
    trials = list(dict.fromkeys(trial for pair in pairs for trial in (pair.uniform, pair.refined)))
    results = bench.measure(trials, rounds=min(bench.rounds, MOST_ROUNDS))
    runs = [
        [
            str(trial),
            with_range(seconds(results, trial)),
            with_range(results.value(trial, "peak_bytes").times(2**-20)),
            f"{results.value(trial, 'error_max').median:.4g}",
            f"{results.value(trial, 'mass_drift').high:.1g}",
        ]
        for trial in trials
    ]
    gains = [
        [
            str(pair.refined),
            with_range(pair.gain(results)),
            with_range(pair.regrid_percent(results)),
        ]
        for pair in pairs
    ]
    tables = [
        table(["Run", "Seconds", "Peak MiB on the host", "Error", "Drift"], runs),
        table(["Run", "× faster than uniform", "% in regrids"], gains),
    ]
    return results, "\n\n".join(tables)


def on_cpu(bench: Bench) -> Section:
    app = contenders.selvedge("uniform", "burgers", threads=bench.cores, device="cpu")
    pairs = [pair_of(app, finest, DURATION) for finest in (256, 384)]
    results, body = measure(bench, pairs)
    judged = pairs[-1]
    targets = [
        Target("Three levels / uniform, error", judged.ratio(results, "error_max"), 1.2),
        Target("Three levels / uniform, speed", judged.gain(results), 3, at_least=True),
        Target("Three levels / uniform, memory", judged.ratio(results, "peak_bytes"), 1 / 3),
        Target("Three levels, time in regrids", judged.regrid_percent(results), 15, "%"),
    ]
    return Section("Refinement", body, targets)


def on_gpu(bench: Bench) -> Section:
    app = contenders.selvedge("uniform", "burgers", device="gpu")
    tunings = ((), ("--refined-patch", "16", "--regrid-every", "8"))
    pairs = [
        pair_of(app, finest, 2 * DURATION, *flags) for finest in (512, 1024) for flags in tunings
    ]
    return Section("Refinement on the GPU", measure(bench, pairs)[1])
