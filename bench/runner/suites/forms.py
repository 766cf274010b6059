"""Kernels as people write them, against the forms that suit a compiler best."""

from .. import contenders
from ..report import Section, Target, time_table
from ..rounds import Bench
from ..trials import Case, Trial

FLUXES = {
    "plain": "flux without branches",
    "fmin": "flux with fmin and fmax",
    "branches": "flux with early returns",
    "axis": "flux with its axis as a constant",
}
LOOKUPS = {
    "formula": "pressure by formula",
    "table": "pressure from an SLV_TABLE",
    "constant": "pressure from an SLV_CONSTANT",
}


def trials_of(forms: dict[str, str], case: Case, device: str) -> list[Trial]:
    return [
        Trial(contenders.selvedge(name, "forms_selvedge", variant, device=device), case)
        for variant, name in forms.items()
    ]


def measure(bench: Bench, title: str, cells: int, device: str) -> Section:
    fluxes = trials_of(FLUXES, Case("flux", cells), device)
    lookups = trials_of(LOOKUPS, Case("lookup", cells), device)
    results = bench.measure(fluxes + lookups)
    baselines = dict.fromkeys(fluxes, fluxes[0]) | dict.fromkeys(lookups, lookups[0])
    targets = [
        Target(f"{trial.contender.name} / without branches", results.ratio(trial, fluxes[0]), 1.2)
        for trial in fluxes[1:]
        if device == "cpu"
    ]
    return Section(title, time_table(results, baselines, "× the first form"), targets)


def on_cpu(bench: Bench) -> Section:
    return measure(bench, "Forms of a kernel", 48, "cpu")


def on_gpu(bench: Bench) -> Section:
    return measure(bench, "Forms of a kernel on the GPU", 256, "gpu")
