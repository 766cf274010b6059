"""The command line: build, run the suites, and write what they found."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from . import machine
from .processes import Launcher
from .report import Plot, Section, markdown
from .rounds import Bench
from .suites import CPU_SUITES, GPU_SUITES

ROOT = Path(__file__).resolve().parents[2]
SUITES = CPU_SUITES | GPU_SUITES
GROUPS = {"cpu": list(CPU_SUITES), "gpu": list(GPU_SUITES)}
CPU_ROUNDS, GPU_ROUNDS = 5, 3


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Measures Selvedge beside hand-written programs and other runtimes.",
        epilog=" ".join(f"{group} is: {', '.join(names)}." for group, names in GROUPS.items()),
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: cpu, and gpu if there is one")
    add("--build", type=Path, metavar="DIR", help="use this finished build; default: make one")
    add("--out", type=Path, metavar="DIR", help="default: results/ in the build")
    add("--rounds", type=positive, help=f"default: {CPU_ROUNDS}, and {GPU_ROUNDS} on the GPU")
    add("--cores", type=positive, help="threads or ranks; default: 2, and all for hybrid")
    add("--milliseconds", type=positive, default=60, help="timed per case and round; default: 60")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES and name not in GROUPS:
            parser.error(f"no suite is named {name}; choose from {', '.join([*GROUPS, *SUITES])}")
    if arguments.build and not (arguments.build / "bench" / "empty_mpi").exists():
        parser.error(f"{arguments.build} was not built with -DSELVEDGE_BENCH=ON")
    return arguments


def build_drivers() -> Path:
    build = ROOT / "build-bench"
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DSELVEDGE_BENCH=ON", "-DSELVEDGE_TESTS=OFF"]
    for command in (
        ["cmake", "-S", str(ROOT), "-B", str(build), *options],
        ["cmake", "--build", str(build), "--parallel", str(os.cpu_count() or 1)],
    ):
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
            sys.exit("the build failed")
    return build


def cores_for(suite: str, arguments: argparse.Namespace) -> int:
    """The targets are set for 2 cores, but sharing work with a GPU takes all that there are."""
    return int(arguments.cores or (len(os.sched_getaffinity(0)) if suite == "hybrid" else 2))


def run_suite(
    name: str, launcher: Launcher, arguments: argparse.Namespace
) -> tuple[Section, Bench]:
    rounds = arguments.rounds or (GPU_ROUNDS if name in GPU_SUITES else CPU_ROUNDS)
    bench = Bench(launcher, cores_for(name, arguments), rounds)
    start = time.monotonic()
    section = SUITES[name](bench)
    print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    title = f"{section.title} (`{name}`; cores: {bench.cores}, rounds: {rounds})"
    return Section(title, section.body, section.targets, section.plots), bench


def raw_data(benches: dict[str, Bench]) -> list[object]:
    return [
        {"suite": suite, **asdict(trial), "rounds": samples}
        for suite, bench in benches.items()
        for results in bench.history
        for trial, samples in results.samples.items()
    ]


def draw_plots(plots: list[tuple[Plot, str]], out: Path) -> list[str]:
    """Returns a remark if it cannot."""
    try:
        from .plots import draw
    except ImportError:
        return ["Skipped the plots: matplotlib is not installed."]
    for plot, hardware in plots:
        draw(plot, hardware, out)
    return []


def main() -> int:
    arguments = parse_arguments()
    cpu, gpu = machine.cpu_name(), machine.gpu_name()
    asked = arguments.suites or (["cpu", "gpu"] if gpu else ["cpu"])
    names = dict.fromkeys(name for word in asked for name in GROUPS.get(word, [word]))
    if not gpu and any(name in GPU_SUITES for name in names):
        sys.exit("the GPU suites need a GPU, and nvidia-smi found none")
    build = (arguments.build or build_drivers()).resolve()
    out = arguments.out or build / "results"
    out.mkdir(parents=True, exist_ok=True)

    sections: dict[str, Section] = {}
    benches: dict[str, Bench] = {}
    with tempfile.TemporaryDirectory() as scratch:
        launcher = Launcher(build, Path(scratch), arguments.milliseconds)
        for name in names:
            sections[name], benches[name] = run_suite(name, launcher, arguments)
    data = {"cpu": cpu, "gpu": gpu, "trials": raw_data(benches)}
    (out / "results.json").write_text(json.dumps(data, indent=1) + "\n")

    plots = [
        (plot, gpu if name in GPU_SUITES else f"{benches[name].cores} cores of {cpu}")
        for name, section in sections.items()
        for plot in section.plots
    ]
    skipped = sorted({f"Skipped {what}." for bench in benches.values() for what in bench.skipped})
    failures = [f"**Failed:** {what}" for bench in benches.values() for what in bench.failures]
    remarks = skipped + failures + (draw_plots(plots, out) if plots else [])
    hardware = f"CPU: {cpu}. GPU: {gpu or 'none'}. Figures are medians over rounds, with the range."
    report = markdown(hardware, list(sections.values()), remarks)
    (out / "results.md").write_text(report, encoding="utf-8")
    print(f"The table, data and plots are in {out}\n", file=sys.stderr)
    print(report, end="")
    return 1 if failures else 0
