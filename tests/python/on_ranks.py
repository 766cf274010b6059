"""Runs on three ranks, for test_programs.py."""

import ctypes
import sys

import numpy as np
import pytest
from mpi4py import MPI

import selvedge as sv
from selvedge import _compiler

world = MPI.COMM_WORLD

builds, build = [], _compiler._build
_compiler._build = lambda *given: builds.append(1) or build(*given)
with sv.Runtime(threads=1) as rt:
    library = sv.Kernels(f"const int fresh = {sys.argv[1]};", cpu_only=True)._library(rt).loaded
assert ctypes.c_int.in_dll(library, "fresh").value == int(sys.argv[1])
assert world.allreduce(len(builds)) == 1

pair = world.Split(world.rank // 2)
with sv.Runtime(comm=pair, threads=1) as rt:
    assert (rt.rank, rt.ranks) == (pair.rank, pair.size)
    u = rt.grid((8, 6), patch=(4, 6), periodic=True).var("u")
    start = np.arange(48.0).reshape(8, 6)
    u.write(start)
    assert u.data.shape == (8 // pair.size, 6)

    def shift(patch, old, u):
        if rt.time.value < 0 and rt.rank == 0:
            raise KeyError("on one rank")
        u[...] = old[:-2]

    def on_one_rank(so_far):
        if rt.rank == 0:
            u.data[0, 0] = -1

    step = rt.graph("step")
    step.add(shift, u.old((1, 0)), sv.computes(u))
    step.run(max_steps=5, callback=on_one_rank, callback_every=4)
    expected = np.roll(start, 5, 0)
    expected[1, 0] = -1
    assert np.array_equal(u.read(), expected)

    rt.time.value = -1
    try:
        step.run_once()
    except KeyError:
        assert rt.rank == 0
    except sv.TaskFailed as error:
        assert rt.rank == 1 and "KeyError: 'on one rank'" in str(error)
    else:
        raise AssertionError("the failure was lost")
    u.write(1)
    assert u.measure().sum == 48

# An exception outside the library, or a plain exit, ends the ranks that wait in it.
try:
    with sv.Runtime(threads=1) as rt:
        if rt.rank == 2:
            raise RuntimeError("it gives up")
        rt.agree()
except sv.TaskFailed as error:
    assert str(error) == "rank 2 raised RuntimeError: it gives up"
except RuntimeError:
    assert world.rank == 2

# So does a call that only some ranks make. All can go on from that, unless one has ended.
with sv.Runtime(threads=1) as rt:
    u = rt.grid((6,), patch=2).var("u")
    u.write(1)
    with pytest.raises(
        sv.BadInput, match='0 calls slv_var_read on "u", but rank 1 calls slv_var_m'
    ):
        u.read() if rt.rank == 0 else u.measure()
    assert u.read().sum() == 6

with pytest.raises(SystemExit, match="1"), sv.Runtime(threads=1) as rt:
    u = rt.grid((6,), patch=2).var("u")
    u.write(1)
    for _ in range(2 * (rt.rank == 0)):
        with pytest.raises(sv.BadInput, match="slv_var_read.* but rank 1 calls slv_finish"):
            u.read()

world.Barrier()
rt = sv.Runtime(threads=1)
if rt.rank == 1:
    print("all is well so far", flush=True)
    sys.exit()
rt.agree()
