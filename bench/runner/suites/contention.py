"""Many threads adding into the same zones, under each way of keeping them apart."""

from dataclasses import dataclass, replace

from .. import contenders
from ..report import Plot, Section, Target, number, table, worst_of
from ..rounds import Bench
from ..trials import Case, Contender, Estimate, Trial, least

UPDATES_PER_STEP = 16384 * 16
PATTERNS = ("none", "adjacent", "random", "few", "sparse")
WORK_LADDER = (1, 8, 32)
SMALLER_GROUPS = (1, 4)
FIXED_STRATEGIES = ("private", "atomic", "lock", "transaction")


@dataclass(frozen=True)
class Deposits(Case):
    pattern: str = ""
    group: int = 16

    def __str__(self) -> str:
        return f"{self.pattern}, work {self.work}, group {self.group}"


def deposits(pattern: str, work: int = 1, group: int = 16) -> Deposits:
    """As with the tiny tasks, the answer must be the number of steps exactly."""
    return Deposits("tasks", work=work, pattern=pattern, group=group)


def strategy(name: str, cores: int) -> Contender:
    plain = contenders.selvedge(name, "contention_selvedge", threads=cores, device="cpu")
    return replace(plain, flags=(*plain.flags, "--scatter", name))


def peer(name: str, variant: str, cores: int) -> Contender:
    program = "contention_itm" if variant == "itm" else "contention_openmp"
    return Contender(name, program, variant, threads=cores, environment=contenders.OPENMP)


def contention(bench: Bench) -> Section:
    auto = strategy("auto", bench.cores)
    fixed = [strategy(name, bench.cores) for name in FIXED_STRATEGIES]
    control = replace(auto, name="Selvedge auto again")
    atomic = peer("OpenMP atomic", "atomic", bench.cores)
    bound = peer("Hand-written, unsynchronised", "unsynchronised", bench.cores)
    critical = peer("OpenMP critical", "critical", bench.cores)
    ranked = [auto, *fixed, atomic, critical, peer("GCC libitm", "itm", bench.cores)]
    everyone = [*ranked, bound]
    cases = [deposits(pattern, work) for pattern in PATTERNS for work in WORK_LADDER]
    cases += [deposits(p, group=group) for p in ("random", "few") for group in SMALLER_GROUPS]

    def trial(contender: Contender, case: Deposits) -> Trial:
        return Trial(contender, replace(case, problem="none") if contender == bound else case)

    # Selvedge's strategies run side by side on each case, and so do OpenMP's variants.
    teams = [[control, auto, *fixed], [atomic, critical, bound], ranked[-1:]]
    results = bench.measure(trial(c, case) for team in teams for case in cases for c in team)

    def cost(contender: Contender, case: Deposits) -> Estimate:
        return results.microseconds(trial(contender, case)).times(1e3 / UPDATES_PER_STEP)

    def row(case: Deposits) -> list[str]:
        costs = {c: cost(c, case).median for c in ranked if cost(c, case).rounds}
        places = {c: f" ({n})" for n, c in enumerate(sorted(costs, key=costs.__getitem__), 1)}
        steps, counted = (results.value(trial(bound, case), key) for key in ("steps", "answer"))
        return [
            str(case),
            *(number(cost(c, case).median) + places.get(c, "") for c in everyone),
            f"{100 - 100 * counted.over(steps).median:.2f}%",
        ]

    header = ["ns per update (rank)", *(c.name for c in everyone), "Updates that it lost"]
    behind = {
        Trial(auto, case): cost(auto, case).over(least(cost(c, case) for c in fixed))
        for case in cases
    }
    noise = {Trial(auto, case): cost(auto, case).over(cost(control, case)) for case in cases}
    heavy = deposits("few")
    lead = cost(atomic, heavy).over(cost(auto, heavy))
    return Section(
        "Conflicting updates",
        table(header, map(row, cases)),
        [
            worst_of("`auto` / the best fixed strategy", behind, 1.1),
            worst_of("`auto` / itself, as a control", noise, 1.1),
            Target(f"OpenMP atomic / `auto` ({heavy})", lead, 2, at_least=True),
        ],
        [
            Plot(
                f"contention-{pattern}.png",
                f"Conflicting updates: {pattern}",
                "Iterations of work per update",
                "ns per update",
                {
                    c.name: [(w, cost(c, deposits(pattern, w))) for w in WORK_LADDER]
                    for c in everyone
                },
                x_is_cube=False,
            )
            for pattern in PATTERNS
        ],
    )
