"""What is measured, and what came of it."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Contender:
    """A program and the way to start it."""

    name: str
    program: str
    variant: str = ""
    ranks: int = 1
    threads: int = 1
    flags: tuple[str, ...] = ()
    environment: tuple[tuple[str, str], ...] = ()
    is_app: bool = False  # takes the apps' flags, not a driver's cases
    shared_cores: int = 0  # confines all the ranks to this many cores


@dataclass(frozen=True)
class Case:
    """The keys of common/case.h, where 0 leaves the driver's default."""

    problem: str  # one that answers.py knows, or none if it has no answer
    cells: int = 0
    patch: int = 0
    variables: int = 0
    work: int = 0
    steps: int = 0
    fewest: int = 0

    def __str__(self) -> str:
        parts = [
            f"{self.cells}³" if self.cells else "",
            f"{self.patch}³ patches" if self.patch else "",
            f"{self.variables} variables" if self.variables > 1 else "",
            f"{self.work} iterations" if self.work else "",
        ]
        return ", ".join(filter(None, parts))


def jacobi(cells: int, patch: int = 0, variables: int = 1) -> Case:
    """The limit on steps stops the residual from decaying into rounding errors."""
    return Case("jacobi", cells, patch, variables, steps=cells * cells // 4)


@dataclass(frozen=True)
class Trial:
    contender: Contender
    case: Case

    def __str__(self) -> str:
        return f"{self.contender.name} at {self.case}"


Sample = dict[str, float]  # the keys of a driver's result line


@dataclass(frozen=True)
class Estimate:
    """One value for each round. A trial that did not run has none, and its figures are NaN."""

    rounds: tuple[float, ...]

    @property
    def median(self) -> float:
        return statistics.median(self.rounds) if self.rounds else math.nan

    @property
    def low(self) -> float:
        return min(self.rounds, default=math.nan)

    @property
    def high(self) -> float:
        return max(self.rounds, default=math.nan)

    def times(self, factor: float) -> "Estimate":
        return Estimate(tuple(value * factor for value in self.rounds))

    def over(self, other: "Estimate") -> "Estimate":
        """Divides round by round, which cancels slow drifts in the machine's speed."""
        return Estimate(tuple(a / b for a, b in zip(self.rounds, other.rounds, strict=False)))


def least(estimates: Iterable[Estimate]) -> Estimate:
    """The one with the lowest median, among those that were measured."""
    return min((e for e in estimates if e.rounds), key=lambda e: e.median, default=Estimate(()))


@dataclass
class Results:
    samples: dict[Trial, list[Sample]] = field(default_factory=dict)

    def value(self, trial: Trial, key: str) -> Estimate:
        return Estimate(tuple(sample[key] for sample in self.samples.get(trial, [])))

    def microseconds(self, trial: Trial) -> Estimate:
        return self.value(trial, "seconds_per_step").times(1e6)

    def ratio(self, trial: Trial, baseline: Trial) -> Estimate:
        return self.microseconds(trial).over(self.microseconds(baseline))
