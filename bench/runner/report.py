"""What a suite finds, and the Markdown for it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .trials import Estimate, Results, Trial

Curve = list[tuple[float, Estimate]]


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def with_range(estimate: Estimate) -> str:
    if len(estimate.rounds) < 2:
        return number(estimate.median)
    return f"{number(estimate.median)} ({number(estimate.low)}–{number(estimate.high)})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def time_table(results: Results, baselines: Mapping[Trial, Trial], ratio: str) -> str:
    """A row for each trial, with its time as a multiple of its baseline's."""
    rows = [
        [
            str(trial.case),
            trial.contender.name,
            with_range(results.microseconds(trial)),
            "" if trial == baseline else with_range(results.ratio(trial, baseline)),
        ]
        for trial, baseline in baselines.items()
        if trial in results.samples
    ]
    return table(["Case", "Contender", "µs per step", ratio], rows)


@dataclass(frozen=True)
class Target:
    measure: str
    found: Estimate
    limit: float
    unit: str = "×"
    at_least: bool = False

    def row(self) -> list[str]:
        median = self.found.median
        met = median >= self.limit if self.at_least else median <= self.limit
        verdict = ("met" if met else "**missed**") if math.isfinite(median) else "not measured"
        reach = f"{'≥' if self.at_least else '≤'} {self.limit:g}{self.unit}"
        return [self.measure, reach, with_range(self.found), verdict]


def worst_of(measure: str, found: Mapping[Trial, Estimate], limit: float) -> Target:
    """An upper limit that every trial must meet. One that did not run counts as the worst."""
    worst = max(found, key=lambda trial: found[trial].median if found[trial].rounds else math.inf)
    return Target(f"{measure} (worst: {worst.case})", found[worst], limit)


@dataclass(frozen=True)
class Plot:
    file: str
    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Curve]
    x_is_cube: bool = True  # ticks at the measured sizes, written as 16³
    y_is_logarithmic: bool = True


@dataclass(frozen=True)
class Section:
    title: str
    body: str
    targets: list[Target] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)


def markdown(machine: str, sections: list[Section], remarks: list[str]) -> str:
    parts = ["# Selvedge benchmarks", machine]
    for section in sections:
        parts += [f"## {section.title}", section.body]
    targets = [target.row() for section in sections for target in section.targets]
    if targets:
        parts += ["## Targets", table(["Measure", "Target", "Measured", "Verdict"], targets)]
    if remarks:
        parts.append("\n".join(f"- {remark}" for remark in remarks))
    return "\n\n".join(parts) + "\n"
