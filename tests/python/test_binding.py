"""The generated binding follows the headers, and turns failures into exceptions."""

import ctypes
import threading

import numpy as np
import pytest
from conftest import ROOT, python, run

import selvedge as sv
from selvedge import _api, _c, _library


def test_structs_are_laid_out_as_in_c():
    checks = [f'#include "{each}"' for each in ROOT.glob("include/selvedge/*.h")]
    structs = [each for each in _library.Struct.__subclasses__() if each.__module__ == _c.__name__]
    for struct in structs:
        name = struct.__name__
        checks.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(struct)}, "{name}");')
        for member, _ in struct._fields_:
            offset = getattr(struct, member).offset
            checks.append(f'_Static_assert(offsetof({name}, {member}) == {offset}, "{member}");')
    compiler = [*_library.TOOLCHAIN["cc"], f"-I{ROOT}/include", "-fsyntax-only", "-x", "c", "-"]
    assert len(structs) > 30
    assert run(*compiler, input="\n".join(checks)).stderr == ""


def test_reading_files_needs_no_library():
    code = "import selvedge; print(open('/proc/self/maps').read())"
    maps = python("-c", code, check=True).stdout
    assert "libselvedge" not in maps and "libmpi" not in maps


def test_keywords_reach_the_descriptors(rt):
    grid = rt.grid((12, 6), patch=3, periodic=(True, False), lower=-1, upper=(2, 5))
    assert grid.info.patches == (4, 2, 1)
    assert grid.info.periodic[:2] == (True, False)
    assert grid.info.spacing[:2] == (0.25, 1.0)
    assert grid.coarser((2, 2)).info.cells == (6, 3, 1)
    flux = grid.var("flux", centering="face_y", type=np.float32, components=2)
    flux.set_wall("y+", "robin", values=[1, 2], coefficient=0.5)
    assert (flux.shape, flux.dtype, flux.grid) == ((12, 7, 2), np.float32, grid)
    assert flux.info.walls[3] == "robin" and flux.info.wall_coefficients[3] == 0.5
    assert flux.axes[1].tolist() == list(range(-1, 6))
    assert rt.time is rt.time and rt.scalar("g", value=9.81).value == 9.81


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda rt, u: rt.grid((4,), perodic=True), TypeError, "perodic"),
        (lambda rt, u: rt.grid((4.5,)), TypeError, r"cells\[0\] must be an integer"),
        (lambda rt, u: rt.grid((2**32 + 4,)), sv.BadInput, "out of range"),
        (lambda rt, u: rt.grid((4, 4, 4, 4)), sv.BadInput, "4 entries"),
        (lambda rt, u: rt.grid((-4,)), sv.BadInput, "cells"),
        (lambda rt, u: u.grid.var("u"), sv.BadInput, '"u"'),
        (lambda rt, u: u.grid.var("a\0b"), sv.BadInput, "null"),
        (lambda rt, u: u.grid.var("v", centering="nodes"), sv.BadInput, "cell, node, face_x"),
        (lambda rt, u: u.grid.var("v", type=np.int64), sv.BadInput, "double, float, int"),
        (lambda rt, u: u.set_wall("all", "neumann", values=[1, 2]), sv.BadInput, "1 components"),
        (lambda rt, u: u.read(), sv.BadInput, "no value"),
        (lambda rt, u: rt.graph("g").run(dt={"valeu": 1}), TypeError, "dt.valeu.*'value'"),
        (lambda rt, u: rt.graph("g").run(until=u), TypeError, "until must be a Scalar"),
        (lambda rt, u: rt.graph("g").add(print, u, regoin=1), TypeError, "'region'"),
        (lambda rt, u: rt.graph("g").add(print, u, region=1), TypeError, "region must be"),
        (lambda rt, u: sv.Runtime(["--therads=2"]), sv.BadInput, "therads"),
        (lambda rt, u: sv.Runtime("--threads=2"), TypeError, "sequence"),
        (lambda rt, u: sv.Runtime(comm=0), TypeError, "mpi4py"),
    ],
)
def test_a_mistake_is_named_and_the_runtime_goes_on(rt, mistake, kind, words):
    u = rt.grid((4,)).var("u")
    with pytest.raises(kind, match=words):
        mistake(rt, u)
    u.write(2)
    assert u.measure().sum == 8


def test_handles_stay_with_their_runtime_and_thread(rt):
    with sv.Runtime() as other:
        u = other.grid((4,)).var("u")
        use = u.old()
        with pytest.raises(sv.BadInput, match="another runtime"):
            rt.graph("g").add(print, use)
    with pytest.raises(sv.BadInput, match="closed"):
        u.measure()
    refusals = []
    thread = threading.Thread(target=lambda: refusals.append(pytest.raises(sv.BadInput, rt.agree)))
    thread.start()
    thread.join()
    assert "own thread" in str(refusals[0].value)


def test_a_solve(rt):
    grid = rt.grid((32, 32))
    u, f = grid.var("u"), grid.var("f")
    u.set_wall("all", "dirichlet")
    u.write(0)
    f.write(lambda x, y: np.sin(np.pi * x) * np.sin(np.pi * y))
    graph = rt.graph("solve")
    solver = graph.solve(u, rhs=f.old(), a=1.0, b=2.0, tolerance=1e-10)
    graph.run_once()
    np.testing.assert_allclose(u.read(), f.read() / (1 + 4 * np.pi**2), rtol=2e-3)
    history = solver.history()
    assert len(history) == solver.result.iterations + 1 and history[-1] <= 1e-10

    short = rt.graph("short")
    short.solve(u, rhs=f.old(), method="cg", max_iterations=1, name="short")
    u.write(lambda x, y: x * y)
    with pytest.raises(sv.NotConverged):
        short.run_once()


def test_refinement_follows_flags_from_python(rt):
    grid = rt.grid((32, 32), periodic=True)
    u, flags = grid.var("u"), grid.var("flags", type=int)

    def place(patch, u):
        x, y = patch.coordinates
        u[...] = np.exp(-200 * ((x - 0.3) ** 2 + (y - 0.6) ** 2))

    def flag(patch, u, flags):
        flags[...] = u > 0.5

    init, flagging, step = rt.graph("init"), rt.graph("flagging"), rt.graph("step")
    init.add(place, sv.computes(u))
    flagging.add(flag, u.old(), sv.computes(flags))
    step.add(lambda patch, u: None, sv.modifies(u))
    grid.adapt(2, flagging=flagging, flags=flags, patch=8, regions=[(1, (0, 0), (0.1, 0.1))])
    step.run(init, max_steps=1)

    covered = np.zeros((64, 64), bool)
    for box in grid.level_info(1).blocks:
        covered[box.lo[0] : box.hi[0], box.lo[1] : box.hi[1]] = True
    assert covered[0, 0] and covered[19, 38] and not covered[60, 10]
    assert u.read(level=1).max() > u.read().max() > 0.8
    for block in u.blocks():
        block.data[...] = block.level
    assert np.array_equal(u.read(), covered[::2, ::2])


def test_a_metric_and_a_stage_may_be_python(rt):
    means = []
    for metric in (
        "cylindrical",
        lambda element, axis, lower, upper: (upper**2 - lower**2) / 2 or lower,
    ):
        grid = rt.grid((16,))
        grid.set_metric(metric)
        u, graph = grid.var("u"), rt.graph("g")
        graph.add_stage(grid, lambda graph, u=u: graph.add(lambda patch, u: None, sv.modifies(u)))
        grid.adapt(2, patch=4, regions=[{"level": 1, "lower": [0], "upper": [0.5]}])
        u.write(0)
        graph.run_once()
        u.write(lambda r: r)
        means.append(u.read()[0])
    assert means == [pytest.approx((1 / 64 + 3 * 3 / 64) / 4)] * 2


def test_bins_probes_and_named_components(rt):
    grid = rt.grid((4, 2))
    v = grid.var("v", component_names=["up", "down"])
    v.write(lambda x, y: np.stack([x + 0 * y, -x + 0 * y], axis=-1))
    assert v.info.desc.component_names == ("up", "down") and v.measure_component(1).max == -0.125
    bins = grid.bins(key=v, edges=np.array([0, 0.25, 1]), fields=[v]).measure()
    assert bins.weights[:2].tolist() == [0.25, 0.75]
    assert bins.means.reshape(-1, bins.columns)[1].tolist() == [0.625, -0.625]
    line = grid.probes((0.25, 0.5), to=(0.75, 0.5), points=1025, fields=[v]).measure()
    np.testing.assert_allclose(line[:1025], np.linspace(0.25, 0.75, 1025))
    assert len(line) == 2050


def test_the_profile_is_a_record():
    with sv.Runtime(["--profile"]) as rt:
        graph = rt.graph("g")
        graph.add(lambda patch, u: u.fill(1), sv.computes(rt.grid((4,)).var("u")), name="fill")
        graph.run(max_steps=3)
        assert [(task.name, task.calls) for task in rt.profile().tasks] == [("fill", 3)]


def test_no_function_of_the_headers_is_left_out_unawares():
    assert _api.LEFT_OUT == []
