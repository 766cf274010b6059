"""How montecarlo scales with cores, particles and the GPU. Each trial gets a fresh process."""

from ..report import Section, Target, table, with_range
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Results, Trial

SIZES = (10**5, 10**6, 10**7)
SHARED = 4 * 10**6  # runs are short, so that the machine changes little within a round
STEPS = 64  # the last of 10⁷ particles is gone a few steps earlier


def trial(
    name: str, particles: int, device: str = "cpu", threads: int = 1, ranks: int = 1
) -> Trial:
    flags = ("--device", device, "--particles", str(particles))
    contender = Contender(
        name, "montecarlo", ranks=ranks, threads=threads, flags=flags, is_app=True
    )
    return Trial(contender, Case("none", 32, 8, steps=STEPS))


def particles_in(each: Trial) -> int:
    return int(each.contender.flags[-1])


def nanoseconds(results: Results, each: Trial) -> Estimate:
    return results.microseconds(each).times(1e3 * STEPS / particles_in(each))


def times_of(bench: Bench, trials: list[Trial], rounds: int = 0) -> tuple[Results, str]:
    results = bench.measure(trials, rounds=rounds)
    for count in {particles_in(each) for each in trials}:
        alike = [each for each in trials if particles_in(each) == count]
        if len({found for each in alike for found in results.value(each, "answer").rounds}) > 1:
            bench.failures.append(f"montecarlo's runs of {count} particles differ in their tallies")
    rows = [
        [f"{particles_in(each):,}", each.contender.name, with_range(nanoseconds(results, each))]
        for each in trials
    ]
    return results, table(["Particles", "On", "ns per particle, over its life"], rows)


def on_cpu(bench: Bench) -> Section:
    one = trial("1 core", SHARED)
    pairs = [trial("2 threads", SHARED, threads=2), trial("2 ranks", SHARED, ranks=2)]
    results, sharing = times_of(bench, [pairs[0], one, pairs[1]])
    targets = [
        Target(
            f"montecarlo, speed on {each.contender.name} / 1 core",
            results.ratio(one, each),
            1.7,
            at_least=True,
        )
        for each in pairs
    ]

    serial = [trial("1 core", count) for count in SIZES]
    results, times = times_of(bench, serial, min(bench.rounds, 2))
    growth = nanoseconds(results, serial[-1]).over(nanoseconds(results, serial[-2]))
    targets.append(Target("montecarlo, time per particle at 10⁷ / at 10⁶", growth, 1.2))

    peaks = [results.value(each, "peak_bytes").median for each in serial]
    slopes = [
        (more - less) / (0.9 * count)
        for less, more, count in zip(peaks, peaks[1:], SIZES[1:], strict=False)
    ]
    rows = [[f"{count:,}", f"{slope:.1f}"] for count, slope in zip(SIZES[1:], slopes, strict=False)]
    memory = table(["Up to", "Peak bytes for each further particle"], rows)
    return Section("montecarlo on the CPU", f"{sharing}\n\n{times}\n\n{memory}", targets)


def on_gpu(bench: Bench) -> Section:
    device = [trial("The GPU", count, "gpu") for count in (*SIZES[1:], 10 * SIZES[-1])]
    serial = trial("1 core", SIZES[-1])
    results, times = times_of(bench, [serial, *device])
    gain = results.ratio(serial, device[1])
    return Section(
        "montecarlo on the GPU",
        times,
        [Target("montecarlo at 10⁷, speed on the GPU / 1 core", gain, 20, at_least=True)],
    )
