"""Barriers and all-reduces against MPI's, and the hiding of a message's delay."""

import math
from dataclasses import replace

from .. import contenders
from ..report import Section, Target, table, time_table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Trial, jacobi

MODEL_RANKS = (16, 256, 4096, 65536)
MODEL_NODE = (8, 4, 2)  # cores to a cache, caches to a package, and packages
MODEL_SHAPES = (("machine", 4), ("nodes", 4), ("nodes", 16), ("flat", 2), ("flat", 4), ("flat", 16))


def with_shape(contender: Contender, shape: str) -> Contender:
    return replace(
        contender,
        name=f"{contender.name}, {shape}",
        flags=(*contender.flags, "--tree-shape", shape),
    )


def climb(members: int, radix: int) -> tuple[int, int]:
    """The levels of a tree, and how many branches meet at its top."""
    levels, branches = 0, 1
    while members > 1:
        levels, branches, members = levels + 1, members, math.ceil(members / radix)
    return levels, branches


def model_cell(shape: str, radix: int, ranks: int) -> str:
    """Hops in shared memory + hops by message, and then the messages in all."""
    shared, leaders = 0, ranks
    for together in {"machine": MODEL_NODE, "nodes": (math.prod(MODEL_NODE),), "flat": ()}[shape]:
        shared += climb(min(leaders, together), radix)[0]
        leaders = math.ceil(leaders / together)
    levels, top = climb(leaders, radix)
    if shared and levels:
        shared += 1  # the leader's release
    return f"{shared} + {max(2 * levels - 1, 0)}; {2 * (leaders - top) + top * (top - 1):,}"


def model() -> str:
    rows = [
        [f"`{shape}`, radix {radix}", *(model_cell(shape, radix, n) for n in MODEL_RANKS)]
        for shape, radix in MODEL_SHAPES
    ]
    rounds = {n: n.bit_length() - 1 for n in MODEL_RANKS}
    rows.append(["`doubling`", *(f"0 + {hops}; {n * hops:,}" for n, hops in rounds.items())])
    return (
        f"A model, not a measurement, for nodes of {math.prod(MODEL_NODE)} ranks. A cell is the "
        "hops in shared memory + the hops by message; then the messages in all.\n\n"
        + table(["Shape", *(f"{n:,} ranks" for n in MODEL_RANKS)], rows)
    )


def barrier(bench: Bench) -> Section:
    baselines: dict[Trial, Trial] = {}
    targets = []
    for variant, call, limit in (
        ("barrier", "MPI_Barrier", 1),
        ("allreduce", "MPI_Allreduce", 2 / 3),
    ):
        ours = contenders.selvedge(variant, "latency", variant, ranks=bench.cores, device="cpu")
        theirs = Trial(replace(ours, name=call, variant=f"mpi_{variant}"), Case("tasks"))
        for contender in (theirs.contender, ours, with_shape(ours, "doubling")):
            baselines[Trial(contender, theirs.case)] = theirs
        targets.append((Trial(ours, theirs.case), theirs, limit))
    results = bench.measure(baselines)
    solver = contenders.kernel_on_ranks(bench.cores)
    shapes = ("mpi", "doubling", "machine", "auto")
    tiny = [Trial(with_shape(solver, shape), jacobi(16, 8)) for shape in shapes]
    steps = time_table(bench.measure(tiny), dict.fromkeys(tiny, tiny[0]), "× mpi")
    return Section(
        "Barriers and 8-byte all-reduces",
        f"{time_table(results, baselines, '× MPI')}\n\n{steps}\n\n{model()}",
        [
            Target(f"{a.contender.name} / {b.contender.name}", results.ratio(a, b), limit)
            for a, b, limit in targets
        ],
    )


def delay(bench: Bench) -> Section:
    solver = contenders.selvedge("kernel", "delay", ranks=2, device="cpu")

    def delayed(shape: str, cells: int, percent: int) -> Trial:
        return Trial(with_shape(solver, shape), replace(jacobi(cells, 16), work=percent))

    judged = [delayed("machine", cells, 100) for cells in (64, 128)]
    # Half of a double delay must show, and so must a reduction that is itself a delayed message.
    controls = [delayed("machine", 128, 200), delayed("doubling", 128, 100)]
    results = bench.measure([*judged, *controls])
    hidden = {trial: results.value(trial, "hidden").times(100) for trial in results.samples}
    rows = [
        [
            f"{trial.case.cells}³",
            trial.contender.name,
            f"{trial.case.work}%",
            with_range(results.value(trial, "delay").times(1e6)),
            with_range(results.microseconds(trial)),
            with_range(percent),
        ]
        for trial, percent in hidden.items()
    ]
    header = [
        "Cells",
        "Contender",
        "Delay / interior",
        "Delay, µs",
        "Step without it, µs",
        "% hidden",
    ]
    return Section(
        "Jacobi on 2 ranks with delayed messages",
        table(header, rows),
        [
            Target(f"Delay hidden at {trial.case.cells}³", hidden[trial], 90, "%", at_least=True)
            for trial in judged
            if trial in hidden
        ],
    )
