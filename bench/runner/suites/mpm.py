"""The material point method beside Uintah, and its growth on the GPU.

UINTAH names Uintah's program sus. UINTAH_INPUTS lists input files, with colons between them.
"""

import os
import shutil
from pathlib import Path

from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial

ROOT = Path(__file__).resolve().parents[3]
STEPS = 40
GPU_CELLS = (148, 256, 424)  # from 4 million particles to 100 million


def mpm(name: str, *flags: str, threads: int = 1, cells: int = 0) -> Trial:
    contender = Contender(name, "mpm", threads=threads, flags=flags, is_app=True)
    return Trial(contender, Case("none", cells, steps=STEPS))


def nanoseconds(results: Results, each: Trial, like: Trial) -> Estimate:
    return results.microseconds(each).times(1e3).over(results.value(like, "particles"))


def on_cpu(bench: Bench) -> Section:
    sus = shutil.which(os.environ.get("UINTAH", ""))
    if not sus:
        bench.skipped.add("Uintah: UINTAH does not name its program sus")
    rows, targets = [], []
    for name in os.environ.get("UINTAH_INPUTS", str(ROOT / "examples/inputs/rings.ups")).split(":"):
        path = Path(name).resolve()
        one = mpm("1 core", str(path), "--device", "cpu")
        two = mpm("2 threads", str(path), "--device", "cpu", threads=2)
        flags = (str(Path(sus or "").absolute()), str(path))
        peer = Trial(
            Contender("Uintah, 1 core", str(ROOT / "bench/peers/uintah"), flags=flags), one.case
        )
        results = bench.measure([two, one, peer] if sus else [two, one])
        rows += [
            [path.name, each.contender.name, with_range(nanoseconds(results, each, one))]
            for each in results.samples
        ]
        for rival, slower, faster, gain in (("Uintah", peer, one, 6), ("1 core", one, two, 1.7)):
            measure = f"mpm on {path.name}, speed on {faster.contender.name} / {rival}"
            targets.append(Target(measure, results.ratio(slower, faster), gain, at_least=True))
    return Section(
        "mpm on the CPU", table(["Input", "On", "ns per particle and step"], rows), targets
    )


def on_gpu(bench: Bench) -> Section:
    trials = [mpm("The GPU", "--device", "gpu", cells=cells) for cells in GPU_CELLS]
    results = bench.measure(trials)
    times = [nanoseconds(results, each, each) for each in trials]
    rows = [
        [f"{results.value(each, 'particles').median:,.0f}", with_range(time)]
        for each, time in zip(trials, times, strict=True)
    ]
    targets = [
        Target("mpm, 4 million particles, time per particle and step", times[0], 1, " ns"),
        Target("mpm, time per particle at 10⁸ / at 4 million", times[-1].over(times[0]), 1.2),
    ]
    return Section(
        "mpm on the GPU", table(["Particles", "ns per particle and step"], rows), targets
    )
