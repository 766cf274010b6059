"""What a run costs before its first step. Each trial gets a fresh process."""

from dataclasses import replace

from .. import contenders
from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Trial, jacobi

MEBIBYTE = 2**20


def bodies(cores: int) -> list[Contender]:
    return [
        contenders.kernel_on_threads(cores),
        contenders.jacobi_on_threads("patch function", "function", cores),
    ]


def briefly(body: Contender, cells: int, patch: int) -> Trial:
    return Trial(body, replace(jacobi(cells, patch), steps=2))


def compile_time(bench: Bench) -> Section:
    pairs = {b.name: (briefly(b, 128, 8), briefly(b, 256, 8)) for b in bodies(bench.cores)}
    results = bench.measure((trial for pair in pairs.values() for trial in pair), alone=True)
    rows, targets = [], []
    for name, pair in pairs.items():
        few, many = (results.value(trial, "compile_seconds").times(1e3) for trial in pair)
        rows.append([name, with_range(few), with_range(many)])
        targets += [
            Target(f"Compiling 32,768 patches / 4,096: {name}", many.over(few), 10),
            Target(f"Compiling 32,768 patches: {name}", many, 100, " ms"),
        ]
    body = table(["Contender", "ms for 4,096 patches", "ms for 32,768"], rows)
    return Section("Compiling the graphs", body, targets)


def memory(bench: Bench) -> Section:
    empty = Trial(Contender("An empty MPI program", "empty_mpi"), Case("none"))
    trials = [briefly(body, 256, 16) for body in bodies(bench.cores)]
    results = bench.measure([empty, *trials], rounds=min(bench.rounds, 2), alone=True)
    floor = results.value(empty, "peak_bytes")
    field_bytes = 2 * 8 * 257**3
    rows, targets = [[empty.contender.name, with_range(floor.times(1 / MEBIBYTE)), ""]], []
    for trial in trials:
        name, peak = trial.contender.name, results.value(trial, "peak_bytes")
        share = Estimate(tuple((value - floor.median) / field_bytes for value in peak.rounds))
        rows.append([name, with_range(peak.times(1 / MEBIBYTE)), with_range(share)])
        targets.append(Target(f"Memory at 256³ / the fields' bytes: {name}", share, 1.15))
    body = table(["Contender", "Peak MiB", "Beyond the empty program, × the fields"], rows)
    return Section("Memory at 256³ in 16³ patches", body, targets)
