"""Patch functions and callbacks in Python, their exceptions, and Ctrl-C."""

import os
import signal
import threading

import numpy as np
import pytest

import selvedge as sv


@pytest.mark.parametrize("flags", [[], ["--check"]])
@pytest.mark.parametrize("any_box", [False, True])
def test_a_read_has_its_ghosts_around_it(flags, any_box):
    def smooth(patch, u, dt, result, total):
        assert not u.flags.writeable and (patch.index == (-1, -1)) == any_box
        result[...] = dt * (u[:-4, 1:-1] + u[4:, 1:-1] + u[2:-2, 2:])
        total.reduce(result)

    with sv.Runtime(flags, threads=2) as rt:
        u = rt.grid((12, 8), patch=4, periodic=True).var("u")
        total = rt.scalar("total", reduction="sum")
        start = np.arange(96.0).reshape(12, 8)
        u.write(start)
        step = rt.graph("step")
        step.add(smooth, u.old((2, 1)), rt.dt, sv.computes(u), sv.reduces(total), any_box=any_box)
        step.run(max_steps=1, dt=0.5)
        expected = (np.roll(start, 2, 0) + np.roll(start, -2, 0) + np.roll(start, -1, 1)) / 2
        assert np.array_equal(u.read(), expected) and total.value == expected.sum()


def test_faces_other_grids_and_patches(rt):
    grid = rt.grid((8, 4), patch=4)
    u, flux = grid.var("u"), grid.var("flux", centering="face_x")
    curvature, sums = grid.var("curvature"), grid.var("sums", centering="per_patch")
    coarse, back = grid.coarser((2, 2)).var("coarse"), grid.var("back")
    u.set_wall("all", "neumann")
    start = np.random.default_rng(2).integers(0, 99, u.shape).astype(float)
    u.write(start)

    def difference(patch, values, result):
        result[...] = np.diff(values, axis=0)

    def restrict(patch, fine, coarse):
        coarse[...] = fine[::2, ::2] + fine[1::2, 1::2]

    def spread(patch, coarse, fine):
        fine[...] = coarse.repeat(2, 0).repeat(2, 1)

    graph = rt.graph("g")
    graph.add(difference, u.old(), sv.computes(flux))
    graph.add(difference, flux, sv.computes(curvature))
    graph.add(restrict, u.old(), sv.computes(coarse))
    graph.add(spread, coarse, sv.computes(back), any_box=False)
    graph.add(lambda patch, u, sums: sums.fill(u.sum()), u.old(), sv.computes(sums))
    graph.run_once()
    assert np.array_equal(curvature.read(), np.diff(np.pad(start, ((1, 1), (0, 0)), "edge"), 2, 0))
    assert np.array_equal(back.read()[1::2, ::2], start[::2, ::2] + start[1::2, 1::2])
    assert sums.read().ravel().tolist() == [start[:4].sum(), start[4:].sum()]


@pytest.mark.parametrize("levels", [1, 2])
def test_a_function_over_particles(rt, levels):
    grid = rt.grid((16, 16))
    grid.adapt(levels, patch=4, regions=[(1, (0, 0), (0.5, 0.5))] * (levels - 1))
    wind, dust = grid.var("wind"), grid.particles("dust")
    felt = dust.var("felt", components=2)
    dust.add(np.random.default_rng(3).random((700, 2)))

    def blow(patch, wind):
        wind[...] = patch.coordinates[1]

    def feel(patch, wind, felt):
        felt[:, 0] = wind[tuple((patch.particle_cells - patch.lo).T)]
        felt[:, 1] = patch.spacing[1]

    graph = rt.graph("g")
    graph.add(blow, sv.computes(wind))
    graph.add(feel, wind, sv.computes(felt))
    graph.run_once()
    (centre, width), y = felt.read().T, dust.position.read()[:, 1]
    assert np.all(abs(centre - y) <= width / 2) and len(set(width)) == levels


def stepping(rt, function):
    u = rt.grid((8, 8), patch=2).var("u")
    u.write(0)
    step = rt.graph("step")
    step.add(function, sv.modifies(u), any_box=False)
    return u, step


def test_an_exception_comes_out_of_the_run_as_it_is(rt):
    u, step = stepping(rt, lambda patch, u: 1 / (patch.index != (3, 3)))
    with pytest.raises(ZeroDivisionError) as caught:
        step.run(max_steps=9)
    assert caught.traceback[-1].name == "<lambda>"

    u, step = stepping(rt, lambda patch, u: None)
    with pytest.raises(KeyError):
        step.run(max_steps=9, callback=lambda so_far: {}[so_far.steps])
    with pytest.raises(sv.BadInput, match="no value"):
        step.run(max_steps=9, callback=lambda so_far: u.grid.var("v").read())
    caught_within = lambda so_far: pytest.raises(sv.BadInput, u.grid.var, "u")  # noqa: E731
    assert step.run(max_steps=2, callback=caught_within).steps == 2


def test_what_would_corrupt_memory_is_refused(rt):
    kept = []
    for function, words in [
        (lambda patch, u: kept.append(u[1:]), "kept an argument"),
        (lambda patch, u: rt.agree(), "patch function"),
    ]:
        with pytest.raises(sv.BadInput, match=words):
            stepping(rt, function)[1].run_once()
    with pytest.raises(sv.BadInput, match="its own callback"):
        stepping(rt, lambda patch, u: None)[1].run(max_steps=1, callback=lambda _: rt.close())


def test_ctrl_c_ends_a_run_after_a_whole_step(rt, heat):
    u = rt.grid((8, 8, 8), periodic=True).var("u")
    u.write(1)
    step = rt.graph("step")
    step.add(heat.diffuse, u.old(1), rt.dt, u, rt.scalar("peak", reduction="max"))
    step.run(max_steps=1, dt=1.0)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        step.run(max_steps=2**62, dt=1.0)
    assert rt.time.value == step.passes and np.all(u.data == 1)
    assert step.run(max_steps=3, dt=1.0).steps == 3
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_lets_a_python_function_finish_and_a_restart_go_on():
    def run(*flags, interrupts):
        def count(patch, u):
            if interrupts and patch.index == (0, 0) and u[0, 0] == 2:
                signal.raise_signal(signal.SIGINT)
            u += 1

        with sv.Runtime(flags, threads=1) as rt:
            u, step = stepping(rt, count)
            files = {"folder": "out", "checkpoint": 10**6}
            if interrupts:
                with pytest.raises(KeyboardInterrupt):
                    step.run(max_steps=10**6, files=files)
            else:
                step.run(max_steps=steps + 2, files=files)
            assert np.all(u.data == step.passes)
            return step.passes

    steps = run(interrupts=True)
    assert 3 <= steps < 10**6
    assert run("--restart", "out", interrupts=False) == steps + 2


@pytest.mark.parametrize("kind", ["double", "float", "int"])
def test_a_function_must_set_all_that_it_computes(rt, kind):
    grid = rt.grid((4, 4))
    slips = [lambda patch, u: np.ones(u.shape), lambda patch, u: u[:, :-1].fill(1)]
    for n, function in enumerate(slips):
        graph = rt.graph(f"g{n}")
        graph.add(function, sv.computes(grid.var(f"u{n}", type=kind)))
        with pytest.raises(sv.BadInput, match=f"computes 'u{n}', but"):
            graph.run_once()


@pytest.mark.parametrize("flags", [[], ["--check"], ["--scatter", "transaction"]])
def test_a_function_scatters_from_cells_and_from_particles(flags):
    def spread(patch, u, sums):
        i, j = np.ix_(*map(np.arange, patch.lo, patch.hi))
        sums.add((i - 1, j), np.stack([u, 2 * u], -1))
        sums.add((i, j + 1), [0.5, 0])

    def deposit(patch, mass, sums):
        sums.add(patch.particle_cells.T, mass[:, None])

    with sv.Runtime(flags, threads=2) as rt:
        grid = rt.grid((8, 4), patch=2, periodic=True)
        u, sums = grid.var("u"), grid.var("sums", components=2)
        start = np.arange(32.0).reshape(8, 4)
        u.write(start)
        dust = grid.particles("dust")
        mass = dust.var("mass")
        dust.add([[0.01, 0.01], [0.02, 0.02], [0.9, 0.6]], mass=[100, 200, 400])
        graph = rt.graph("g")
        graph.add(spread, u.old(), sv.from_zero(sv.scatters(sums, 1)))
        graph.add(deposit, mass.old(), sv.scatters(sums))
        graph.run_once()
        expected = np.roll(start, -1, 0)[..., None] * [1, 2] + [0.5, 0]
        expected[0, 0] += 300
        expected[7, 2] += 400
        assert np.array_equal(sums.read(), expected)


@pytest.mark.parametrize(
    ("indices", "words"),
    [([9], "outside its patch"), ([2**32], "32 bits"), ([0.5], "integer"), ([0, 0], "1 axes")],
)
def test_a_scatter_to_no_point_in_reach_is_refused(rt, indices, words):
    graph = rt.graph("g")
    sums = sv.from_zero(sv.scatters(rt.grid((4,), periodic=True).var("sums")))
    graph.add(lambda patch, target: target.add(indices, 1), sums)
    with pytest.raises(sv.Error, match=words):
        graph.run_once()
