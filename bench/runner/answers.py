"""Checks each driver's answer, so that a wrong one cannot win."""

import math

from .trials import Case, Sample


def jacobi_residual(case: Case, steps: float) -> float:
    """The residual of the last of `steps` sweeps from the start in common/jacobi.h."""
    decay = math.cos(math.pi / case.cells)
    squared_amplitudes = sum((1000.0 * (n + 1)) ** 2 for n in range(case.variables))
    change = (1 - decay) * math.pow(decay, steps - 1)
    return squared_amplitudes * (case.cells / 2) ** 3 * change**2


class Referee:
    """Where a problem has no solution in closed form, its drivers must agree instead."""

    def __init__(self) -> None:
        self._first_answers: dict[tuple[str, int, int], float] = {}
        self._first_checksums: dict[Case, float] = {}

    def objection(self, case: Case, sample: Sample) -> str:
        """Says what is wrong with the sample's answer, or returns ""."""
        answer = sample.get("answer", math.nan)
        if case.problem == "jacobi":
            # One step too few changes the residual by 4e-5 at 512 cells.
            expected, tolerance = jacobi_residual(case, sample["steps"]), 1e-6
        elif case.problem == "tasks":
            expected, tolerance = sample["steps"], 0.0
        elif case.problem == "burgers":
            expected = self._first_answers.setdefault(
                (case.problem, case.cells, case.steps), answer
            )
            tolerance = 1e-10
        elif case.problem in ("species", "euler", "wave"):
            found = sample["checksum"]
            if found != (first := self._first_checksums.setdefault(case, found)):
                return f"the checksum ends in {int(found):x}, not {int(first):x}"
            expected = self._first_answers.setdefault(
                (case.problem, case.cells, case.steps), answer
            )
            tolerance = 1e-9
        elif case.problem in ("poisson", "flux", "lookup"):
            expected = self._first_answers.setdefault((case.problem, case.cells, 0), answer)
            tolerance = 1e-7
        elif case.problem == "composite":
            # The solvers treat the edge of a level differently, each to second order.
            expected = self._first_answers.setdefault((case.problem, case.cells, 0), answer)
            tolerance = 4 / case.cells**2
        else:
            return ""
        if math.isclose(answer, expected, rel_tol=tolerance):
            return ""
        return f"the answer is {answer!r}, not {expected!r}"
