"""Runs a Selvedge program briefly on each split of this node into ranks and threads, and with
several patch sizes if it takes --patch. Prints the ranking, and the line to use."""

import argparse
import bisect
import contextlib
import math
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

PATCH_SIZES = ("8", "16", "32", "64")
FINALISTS = 3
GRACE_SECONDS = 5.0  # for a program to end once it has reported, or been told to
REPORT = re.compile(
    r"^trial: ranks=(\d+) threads=(\d+) seconds_after_pass=(\S+)\r?\n", re.MULTILINE
)


class RunError(Exception):
    """One run gave no time."""


@dataclass(frozen=True)
class Timing:
    """The seconds after some numbers of passes, both starting at 0."""

    passes: list[int]
    seconds: list[float]

    def seconds_after(self, count: int) -> float:
        n = bisect.bisect_left(self.passes, count, lo=1)
        part = (count - self.passes[n - 1]) / (self.passes[n] - self.passes[n - 1])
        return self.seconds[n - 1] + part * (self.seconds[n] - self.seconds[n - 1])

    def warm_up(self, last: int) -> int:
        """Half the passes up to `last`, or beyond the first two, at most half their time."""
        half = self.seconds_after(last) / 2
        marks = zip(self.passes, self.seconds, strict=True)
        return max(n for n, spent in marks if n <= last // 2 and (n <= 2 or spent <= half))

    def per_pass(self, first: int, last: int) -> float:
        return (self.seconds_after(last) - self.seconds_after(first)) / (last - first)


@dataclass
class Setting:
    ranks: int
    threads: int
    patch: str  # "" leaves it to the program
    timings: list[Timing] = field(default_factory=list)
    failure: str = ""

    def __str__(self) -> str:
        return f"{self.ranks} x {self.threads}" + (f", patch {self.patch}" if self.patch else "")

    def command(self, arguments: argparse.Namespace) -> list[str]:
        """Unbound ranks divide the cores among themselves, and pin their threads."""
        launch = [*arguments.launcher, "-n", str(self.ranks), "--bind-to", "none"]
        program, *rest = arguments.command
        patch = ["--patch", self.patch] if self.patch else []
        return [*launch, "env", f"SLV_THREADS={self.threads}", program, *patch, *rest]


def stop(process: "subprocess.Popen[bytes]") -> None:
    """A launcher passes SIGTERM on to its ranks, and cannot pass on SIGKILL."""
    for request in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, request)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)


def output_of(command: list[str], trial_seconds: float, timeout: float) -> tuple[str, str]:
    """Returns all that the command printed, and why it failed or ""."""
    environment = dict(os.environ, SLV_TRIAL=repr(trial_seconds))
    deadline = time.monotonic() + timeout
    with tempfile.NamedTemporaryFile(prefix="selvedge-tune-") as log:

        def printed() -> str:
            return Path(log.name).read_text(errors="replace")

        try:
            process = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            return "", f"cannot run {command[0]}: {error.strerror}"
        try:
            while process.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(min(1.0, timeout))
                if REPORT.search(printed()):
                    deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
            status = process.poll()
        finally:
            stop(process)
        if status is None:
            return printed(), f"no result within {timeout:g} s; see --timeout"
        return printed(), f"exit status {status}" if status else ""


def complaint_in(output: str) -> str:
    """Selvedge's own message if there is one, or else the first words."""
    errors = [line for line in output.splitlines() if ": error: " in line]
    return errors[0] if errors else " ".join(re.sub(r"-{10,}", "", output).split())[:300]


def time_once(setting: Setting, arguments: argparse.Namespace) -> Timing:
    output, failure = output_of(setting.command(arguments), arguments.seconds, arguments.timeout)
    report = REPORT.search(output)
    if not report:
        reason = failure or "it ran no Selvedge graph"
        raise RunError(": ".join(filter(None, [reason, complaint_in(output)])))
    if int(report[1]) != setting.ranks:
        raise RunError(f"its runtime has {report[1]} ranks; is --launcher of the program's MPI?")
    if int(report[2]) != setting.threads:
        raise RunError(f"it sets its threads to {report[2]} itself")
    marks = [mark.split(":") for mark in f"0:0,{report[3]}".split(",")]
    return Timing([int(passes) for passes, _ in marks], [float(seconds) for _, seconds in marks])


def measure(setting: Setting, arguments: argparse.Namespace) -> None:
    print(f"{setting}: ", end="", file=sys.stderr, flush=True)
    try:
        setting.timings.append(time_once(setting, arguments))
        print(f"{setting.timings[-1].passes[-1]} passes", file=sys.stderr)
    except RunError as error:
        setting.failure = str(error)
        print("failed", file=sys.stderr)


def ranking(settings: list[Setting]) -> list[tuple[float, Setting]]:
    """Passes may differ in cost, so each run is held against the same passes of the longest."""
    sound = [setting for setting in settings if not setting.failure]
    if not sound:
        return []
    longest = max((t for setting in sound for t in setting.timings), key=lambda t: t.passes[-1])

    def per_pass(timing: Timing) -> float:
        own, whole = ((longest.warm_up(t.passes[-1]), t.passes[-1]) for t in (timing, longest))
        return timing.per_pass(*own) / longest.per_pass(*own) * longest.per_pass(*whole)

    scored = [(statistics.median(map(per_pass, setting.timings)), setting) for setting in sound]
    return sorted(scored, key=lambda pair: pair[0])


def count_cores() -> int:
    """The physical cores that this process may use."""
    folders = (Path(f"/sys/devices/system/cpu/cpu{n}/topology") for n in os.sched_getaffinity(0))
    return len({(folder / "thread_siblings_list").read_text() for folder in folders})


def has_flag(command: list[str], flag: str) -> bool:
    return any(word.split("=")[0] == flag for word in command[1:])


def patch_sizes(arguments: argparse.Namespace) -> list[str]:
    if arguments.patch:
        return list(dict.fromkeys(arguments.patch))
    if has_flag(arguments.command, "--patch"):
        return [""]
    # A program that ignores its command line will run, so this too is a trial.
    usage, _ = output_of([*arguments.command, "--help"], 1e-3, arguments.timeout)
    return ["", *PATCH_SIZES] if re.search(r"^\s*--patch\s", usage, re.MULTILINE) else [""]


def print_ranking(settings: list[Setting], arguments: argparse.Namespace) -> None:
    ranked = ranking(settings)
    if ranked:
        print(f"{'ranks':>5} {'threads':>7} {'patch':>10} {'ms per pass':>12} {'x best':>7} runs")
    for seconds, setting in ranked:
        print(
            f"{setting.ranks:5} {setting.threads:7} {setting.patch or '-':>10} "
            f"{1e3 * seconds:12.4g} {seconds / ranked[0][0]:7.2f} {len(setting.timings):4}"
        )
    for failure in dict.fromkeys(setting.failure for setting in settings if setting.failure):
        failed = "; ".join(str(setting) for setting in settings if setting.failure == failure)
        print(f"Failed ({failed}): {failure}", file=sys.stdout if ranked else sys.stderr)
    if ranked:
        print(f"\n{shlex.join(ranked[0][1].command(arguments))}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--cores", type=int, metavar="N", help="to split; default: the physical cores")
    add("--seconds", type=float, default=0.5, metavar="S", help="timed in each run; default: 0.5")
    add("--rounds", type=int, default=3, metavar="N", help="runs of the best three; default: 3")
    add("--patch", action="append", metavar="SIZE", help="one to try; default: 8, 16, 32 and 64")
    add("--launcher", default="mpirun", metavar="WORDS", help="default: mpirun")
    add("--timeout", type=float, default=120, metavar="S", help="for each run; default: 120")
    add("command", nargs=argparse.REMAINDER, metavar="PROGRAM [ARGUMENT...]")
    arguments = parser.parse_args()
    if arguments.command[:1] == ["--"]:
        del arguments.command[0]
    for name in ("cores", "seconds", "rounds", "timeout"):
        value = getattr(arguments, name)
        if value is not None and not 0 < value < math.inf:
            parser.error(f"--{name} must be above 0, not {value}")
    try:
        arguments.launcher = shlex.split(arguments.launcher)
    except ValueError as error:
        parser.error(f"--launcher: {error}")
    if not arguments.command or not arguments.launcher:
        parser.error("a program and a launcher are needed")
    program = arguments.command[0]
    if Path(program).name.split(".")[0] in ("mpirun", "mpiexec", "srun"):
        parser.error(f"give the program without {program}; --launcher takes that")
    for each in (program, arguments.launcher[0]):
        if not shutil.which(each):
            hint = f"; try ./{each}" if shutil.which(f"./{each}") else ""
            parser.error(f"{each} is not a program{hint}")
    for flag in ("--threads", "--trial", *(["--patch"] if arguments.patch else [])):
        if has_flag(arguments.command, flag):
            parser.error(f"leave {flag} out of the program's arguments, since the tuner sets it")
    return arguments


def tune(arguments: argparse.Namespace) -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that no run is left behind
        signal.signal(ending, signal.default_int_handler)
    cores = arguments.cores or count_cores()
    settings = [
        Setting(ranks, cores // ranks, patch)
        for patch in patch_sizes(arguments)
        for ranks in range(1, cores + 1)
        if cores % ranks == 0
    ]
    for setting in settings:
        measure(setting, arguments)
    # One run can be lucky, so none wins on fewer than the full number.
    while doubtful := [
        s for _, s in ranking(settings)[:FINALISTS] if len(s.timings) < arguments.rounds
    ]:
        for setting in doubtful:
            measure(setting, arguments)
    print_ranking(settings, arguments)
    return 0 if ranking(settings) else 1


def main() -> int:
    try:
        return tune(parse_arguments())
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
