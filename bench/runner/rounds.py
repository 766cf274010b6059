"""Runs trials in interleaved rounds."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from .answers import Referee
from .processes import Launcher, can_share_process
from .trials import Results, Trial


def batches(trials: list[Trial], alone: bool) -> list[list[Trial]]:
    """Groups neighbours in the list that one process can run."""
    made: list[list[Trial]] = []
    for trial in trials:
        if made and not alone and can_share_process(made[-1][0].contender, trial.contender):
            made[-1].append(trial)
        else:
            made.append([trial])
    return made


@dataclass
class Bench:
    """What a suite measures with."""

    launcher: Launcher
    cores: int
    rounds: int
    skipped: set[str] = field(default_factory=set)
    failures: list[str] = field(default_factory=list)
    history: list[Results] = field(default_factory=list)
    referee: Referee = field(default_factory=Referee)

    def measure(self, trials: Iterable[Trial], *, rounds: int = 0, alone: bool = False) -> Results:
        """Runs each trial once a round. With `alone`, no two share a process."""
        results = Results({trial: [] for trial in trials if self._is_built(trial)})
        for number in range(rounds or self.rounds):
            # Every other round runs backwards, so that no contender always goes first.
            for batch in batches(list(results.samples)[:: -1 if number % 2 else 1], alone):
                self._run(batch, results)
        self.history.append(results)
        return results

    def _is_built(self, trial: Trial) -> bool:
        built = self.launcher.path(trial.contender).exists()
        if not built:
            self.skipped.add(f"{trial.contender.name}: {trial.contender.program} is not built")
        return built

    def _run(self, batch: list[Trial], results: Results) -> None:
        while batch:
            samples, failure = self.launcher.run(batch)
            if failure:  # blames the last trial if the process failed on its way out
                samples = samples[: len(batch) - 1]
                self._disqualify(batch[len(samples)], failure, results)
            for trial, sample in zip(batch, samples, strict=False):
                results.samples[trial].append(sample)
                if objection := self.referee.objection(trial.case, sample):
                    self._disqualify(trial, objection, results)
            batch = batch[len(samples) + 1 :]

    def _disqualify(self, trial: Trial, reason: str, results: Results) -> None:
        del results.samples[trial]
        self.failures.append(f"{trial}: {reason}")
        print(f"failed: {self.failures[-1]}", file=sys.stderr)
