"""Starts drivers and apps, and reads what they report."""

import json
import os
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from .trials import Contender, Sample, Trial

TIME_LIMIT_SECONDS = 180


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


def parse_value(key: str, text: str) -> float:
    """A checksum keeps the bits that a float can hold."""
    return float(int(text, 16) % 2**53 if key == "checksum" else text)


def parse_results(output: str, mark: str = "result ") -> list[Sample]:
    return [
        {key: parse_value(key, text) for key, text in (w.split("=") for w in line.split()[1:])}
        for line in output.splitlines()
        if line.startswith(mark)
    ]


def command_for(contender: Contender, words: list[str]) -> list[str]:
    ranks = ["mpirun", "-n", str(contender.ranks)]
    if contender.shared_cores:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: contender.shared_cores]))
        return [*ranks, "--oversubscribe", "--bind-to", "none", "taskset", "-c", cores, *words]
    # One rank starts without mpirun, which would pin all its threads to one core.
    return [*ranks, "--bind-to", "core", *words] if contender.ranks > 1 else words


@dataclass(frozen=True)
class Ending:
    output: str
    failure: str
    peak_bytes: float  # of the largest process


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
            ending = self._execute(contender, list(contender.flags))
            last_graph = parse_results(ending.output, "dry-run: ")[-1:]
            return last_graph, ending.failure or ("" if last_graph else "it gave no result")
        if contender.is_app:
            return self._run_app(trials[0])
        words = [word for t in trials for word in (self._case_word(t), *t.contender.flags)]
        ending = self._execute(contender, words)
        samples = parse_results(ending.output)
        complete = len(samples) == len(trials)
        return samples, ending.failure or ("" if complete else "it gave no result")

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
        words = [w for name, value in flags.items() if value for w in (f"--{name}", str(value))]
        ending = self._execute(
            trial.contender, [*words, "--quiet", "--no-output", *trial.contender.flags]
        )
        if ending.failure:
            return [], ending.failure
        summary = json.loads(path.read_text())
        sample = {key: value for key, value in summary.items() if isinstance(value, int | float)}
        if "totals" in summary:
            sample["particles"] = summary["totals"]["particles"]
        else:
            field = next(iter(summary["fields"].values()))
            sample["answer"] = field["sum"]
            sample["checksum"] = parse_value("checksum", field["checksum"])
        return [sample | {"peak_bytes": ending.peak_bytes}], ""

    def _execute(self, contender: Contender, words: list[str]) -> Ending:
        errors = self.scratch / "errors.txt"
        with (
            errors.open("w") as error_file,
            subprocess.Popen(
                command_for(contender, [str(self.path(contender)), *words]),
                cwd=self.scratch,
                env=environment_for(contender),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=error_file,
                text=True,
            ) as process,
        ):
            # Unlike a kill, mpirun passes this on.
            limit = threading.Timer(TIME_LIMIT_SECONDS, process.terminate)
            limit.start()
            try:
                output = process.stdout.read() if process.stdout else ""
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                late = limit.finished.is_set()
            finally:
                limit.cancel()
        failure = ""
        if late:
            failure = f"it took over {TIME_LIMIT_SECONDS} s"
        elif process.returncode:
            message = " ".join(errors.read_text().split())[:300]
            failure = f"exit status {process.returncode}: {message}"
        return Ending(output, failure, 1024.0 * usage.ru_maxrss)
