"""The heat equation in a unit cube whose walls are held at 0."""

import sys
from pathlib import Path

import selvedge as sv

n = 48
kernels = sv.Kernels(file=Path(__file__).parent / "../heat/kernels.c")

with sv.Runtime(sys.argv[1:]) as rt:
    u = rt.grid((n, n, n)).var("u")
    u.set_wall("all", "dirichlet", value=0)
    peak = rt.scalar("peak", reduction="max")

    init = rt.graph("init")
    init.add(kernels.warm_up, u)

    step = rt.graph("step")
    step.add(kernels.diffuse, u.old(ghosts=1), rt.dt, u, peak)

    result = step.run(init, end_time=0.02, dt={"value": 0.125 / (n * n), "land_on_end": True})
    if rt.rank == 0:
        print(f"peak {peak.value:.4f} at time {result.time:g}")
