"""Starts drivers and apps, and reads what they report."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .trials import Contender, Sample, Trial

TIME_LIMIT_SECONDS = 60


def can_share_process(a: Contender, b: Contender) -> bool:
    def start_of(contender: Contender) -> object:
        return contender.program, contender.ranks, contender.threads, contender.environment

    return start_of(a) == start_of(b) and not a.is_app


def environment_for(contender: Contender) -> dict[str, str]:
    threads = str(contender.threads)
    # The baselines sweep step by step, and so does Selvedge unless a suite's flags say otherwise.
    environment = dict(os.environ, SLV_THREADS=threads, OMP_NUM_THREADS=threads, SLV_SKEW="off")
    if os.geteuid() == 0:  # as in most containers
        environment.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    return environment | dict(contender.environment)


def parse_results(output: str, mark: str = "result ") -> list[Sample]:
    return [
        {key: float(value) for key, value in (word.split("=") for word in line.split()[1:])}
        for line in output.splitlines()
        if line.startswith(mark)
    ]


@dataclass(frozen=True)
class Launcher:
    build: Path
    scratch: Path
    milliseconds: int

    def path(self, contender: Contender) -> Path:
        return self.build / ("bin" if contender.is_app else "bench") / contender.program

    def run(self, trials: list[Trial]) -> tuple[list[Sample], str]:
        """Runs trials in one process. Returns the samples up to a failure, and its message."""
        contender = trials[0].contender
        if "--dry-run" in contender.flags:
            output, failure = self._execute(contender, list(contender.flags))
            last_graph = parse_results(output, "dry-run: ")[-1:]
            return last_graph, failure or ("" if last_graph else "it gave no result")
        if contender.is_app:
            return self._run_app(trials[0])
        words = [word for t in trials for word in (self._case_word(t), *t.contender.flags)]
        output, failure = self._execute(contender, words)
        samples = parse_results(output)
        return samples, failure or ("" if len(samples) == len(trials) else "it gave no result")

    def _case_word(self, trial: Trial) -> str:
        keys = vars(trial.case) | {
            "problem": "",
            "variant": trial.contender.variant,
            "milliseconds": self.milliseconds,
        }
        return ",".join(f"{key}={value}" for key, value in keys.items() if value)

    def _run_app(self, trial: Trial) -> tuple[list[Sample], str]:
        case, path = trial.case, self.scratch / "summary.json"
        flags = {"cells": case.cells, "patch": case.patch, "steps": case.steps, "summary": path}
        words = [word for name, value in flags.items() for word in (f"--{name}", str(value))]
        _, failure = self._execute(
            trial.contender, [*words, "--quiet", "--no-output", *trial.contender.flags]
        )
        if failure:
            return [], failure
        summary = json.loads(path.read_text())
        sample = {key: summary[key] for key in ("seconds_per_step", "steps")}
        return [sample | {"answer": next(iter(summary["fields"].values()))["sum"]}], ""

    def _execute(self, contender: Contender, words: list[str]) -> tuple[str, str]:
        command = [str(self.path(contender)), *words]
        # One rank starts without mpirun, which would pin all its threads to one core.
        if contender.shared_cores:
            cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: contender.shared_cores]))
            launcher = [
                "mpirun",
                "-n",
                str(contender.ranks),
                "--oversubscribe",
                "--bind-to",
                "none",
            ]
            command = [*launcher, "taskset", "-c", cores, *command]
        elif contender.ranks > 1:
            command = ["mpirun", "-n", str(contender.ranks), "--bind-to", "core", *command]
        with subprocess.Popen(
            command,
            cwd=self.scratch,
            env=environment_for(contender),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=TIME_LIMIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.terminate()  # unlike a kill, mpirun passes this on
                return process.communicate()[0], f"it took over {TIME_LIMIT_SECONDS} s"
        if process.returncode == 0:
            return output, ""
        return output, f"exit status {process.returncode}: {' '.join(errors.split())[:300]}"
