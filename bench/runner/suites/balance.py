"""Load balancing, where a quarter of the patches cost ten times the rest."""

from .. import contenders
from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Trial

VARIANTS = {"fixed": "not balanced", "given": "given costs", "measured": "measured costs"}


def on_ranks(bench: Bench) -> Section:
    trials = [
        Trial(
            contenders.selvedge(name, "balance_selvedge", variant, ranks=bench.cores, device="cpu"),
            Case("none", 64, 4),
        )
        for variant, name in VARIANTS.items()
    ]
    results = bench.measure(trials)
    rows = [
        [
            trial.contender.name,
            with_range(results.value(trial, "answer")),
            with_range(results.value(trial, "tuning")),
            with_range(results.microseconds(trial)),
        ]
        for trial in trials
    ]
    targets = [
        Target(f"Busiest rank / mean, {t.contender.name}", results.value(t, "answer"), 1.1)
        for t in trials[1:]
    ]
    header = ["Contender", "Busiest rank / mean", "Moves", "µs per step"]
    return Section("Load balancing", table(header, rows), targets)
