"""A rank's part of a variable as an array, on the host and on the GPU."""

import gc
import os

import numpy as np
import pytest

import selvedge as sv


def make_heat(rt, heat, name="u"):
    u = rt.grid((12, 10, 8)).var(name)
    u.set_wall("all", "dirichlet")
    step = rt.graph(name)
    step.add(heat.diffuse, u.old(1), rt.dt, u, rt.scalar(name, reduction="max"))
    return u, step


def diffuse(u, dt):
    """As the kernel does, to the bit."""
    p = np.pad(u, 1, "symmetric")
    p[[0, -1]] *= -1
    p[:, [0, -1]] *= -1
    p[:, :, [0, -1]] *= -1
    c = slice(1, -1)
    around = p[:-2, c, c] + p[2:, c, c] + p[c, :-2, c] + p[c, 2:, c] + p[c, c, :-2] + p[c, c, 2:]
    return u + dt / ((1 / 12) * (1 / 12)) * (around - 6 * u)


def halved_after_each_second_step(start):
    for _ in range(3):
        start = diffuse(diffuse(start, 1e-4), 1e-4) / 2
    return start


def test_a_callback_changes_the_variable_in_place(rt, heat):
    u, step = make_heat(rt, heat)
    start = np.random.default_rng(1).random(u.shape)
    u.data = start

    def halve(so_far):
        u.data /= 2

    step.run(max_steps=6, dt=1e-4, callback=halve, callback_every=2)
    assert np.array_equal(u.read(), halved_after_each_second_step(start))


@pytest.mark.parametrize("name", ["numpy", "cupy", "torch"])
def test_dlpack_shares_the_memory(rt, heat, name):
    on_gpu = os.environ["SLV_DEVICE"] == "gpu"
    if name == ("numpy" if on_gpu else "cupy"):
        pytest.skip("it is for the other device")
    library = pytest.importorskip(name)
    u, step = make_heat(rt, heat)
    start = np.random.default_rng(1).random(u.shape)
    u.write(start)

    def halve(so_far):
        values = library.from_dlpack(u)
        assert tuple(values.shape) == u.shape
        assert ("cuda" in str(getattr(values, "device", "")).lower()) == on_gpu
        values /= 2

    step.run(max_steps=6, dt=1e-4, callback=halve, callback_every=2)
    assert np.array_equal(u.data, halved_after_each_second_step(start))
    values = library.from_dlpack(u)
    values[3, 2, 1] = 7
    assert u.data[3, 2, 1] == 7 and u.measure().max == 7


def test_axes_and_components_are_in_the_same_order_everywhere(rt):
    v = rt.grid((5, 4), upper=(5, 4)).var("v", centering="node", type="int", components=2)
    v.write(lambda x, y: np.stack(np.broadcast_arrays(x, 10 * y), axis=-1))
    assert v.data[4, 2].tolist() == [4, 20] and np.shares_memory(v.data, v.data)
    assert np.array_equal(v.data.copy(), v.read())
    assert v.read(((4, 2), (6, 3))).tolist() == [[[4, 20]], [[5, 20]]]
    v.write([1, 2])
    assert v.measure().sum == 30 * 3
    with pytest.raises(sv.BadInput, match=r"shape \(6, 5, 2\)"):
        v.write(np.zeros((5, 4, 2)))


def test_an_array_that_is_out_of_date_is_safe_and_refuses_writes(heat):
    with sv.Runtime() as rt:
        u = rt.grid((64, 64, 64)).var("u")
        u.write(3)
        (block,) = u.blocks()
        early, part = block.data, block.data[::2]
        u.set_wall("all", "zero_ghosts")  # moves it to new memory
        with pytest.raises(ValueError, match="read-only"):
            early[...] = 1
        with pytest.raises(sv.BadInput, match="out of date"):
            _ = block.data
        assert not u.blocks(writes=False)[0].data.flags.writeable
        late = u.data
    del early, block
    gc.collect()
    assert np.all(part == 3) and np.all(late == 3)


def test_particles(rt, kernels):
    grid = rt.grid((4, 2))
    soot, dust = grid.var("soot"), grid.particles("dust", may_escape=True)
    mass = dust.var("mass")
    assert mass.read().shape == mass.data.shape == (0,)
    dust.add([[0.1, 0.1], [0.6, 0.9], [0.9, 0.9]], mass=[1, 2, 4])
    with pytest.raises(TypeError, match="'mass'"):
        dust.add([[0.1, 0.1]], mas=1)
    with pytest.raises(sv.BadInput, match="mass"):
        dust.add([[0.1, 0.1]], mass=[1, 2])
    step = rt.graph("step")
    step.add(kernels.drift, rt.dt, dust.position, mass.old(), sv.from_zero(sv.scatters(soot)))
    step.run(max_steps=1, dt=0.25)
    assert soot.read().tolist() == [[1, 0], [0, 0], [0, 2], [0, 4]]
    assert (dust.info.count, dust.info.escaped) == (2, 1)
    dust.alive.data[mass.data == 1] = 0
    assert dust.position.read().tolist() == [[0.85, 0.9, 0]]


def test_a_restart_tells_other_starting_values(heat):
    def run(value, steps, *flags):
        with sv.Runtime(flags) as rt:
            u, step = make_heat(rt, heat)
            u.write(value)
            result = step.run(max_steps=steps, dt=1e-4, files={"folder": "out", "checkpoint": 2})
            return result.first_step, u.read()

    run(1, 2)
    with pytest.raises(sv.BadInput, match="checksum"):
        run(2, 4, "--restart", "out")
    first_step, values = run(1, 4, "--restart", "out")
    assert first_step == 2 and np.array_equal(values, run(1, 4)[1])


def test_values_that_would_change_are_refused(rt):
    grid = rt.grid((4, 4))
    u, n = grid.var("u"), grid.var("n", type="int")
    dust = grid.particles("dust")
    dust.var("tag", type="int")
    for values in (None, lambda x, y: None, lambda x, y: 1j * x, np.ones((4, 4), complex)):
        with pytest.raises(TypeError, match="real numbers"):
            u.write(values)
    with pytest.raises(sv.BadInput, match="masked"):
        u.write(np.ma.masked_equal(np.eye(4), 1))
    for value in (2.5, 2**33, np.nan):
        for write in (
            n.write,
            lambda x: setattr(n, "data", x),
            lambda x: dust.add([[0, 0]], tag=x),
        ):
            with pytest.raises(sv.BadInput, match="32 bits"):
                write(value)
    n.write(np.eye(4))
    assert n.measure().sum == 4
    with pytest.raises(AttributeError, match="'dat'"):
        n.dat = 0
    with pytest.raises(sv.BadInput, match="2 axes"):
        grid.probes([0.5], fields=[n])


def test_components_by_function_and_by_name(rt):
    v = rt.grid((3, 3), upper=3).var("v", component_names=["a", "b", "c"])
    v.write(lambda x, y: (x, 10 * y, 7))
    assert v.read()[1, 2].tolist() == [1.5, 25, 7] and v.measure_component("b").max == 25
    for function in (lambda x, y: x + y, lambda x, y: (x, y)):
        with pytest.raises(sv.BadInput, match="components"):
            v.write(function)
    with pytest.raises(sv.BadInput, match="a, b, c"):
        v.measure_component("d")
