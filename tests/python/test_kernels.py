"""Kernels are compiled on first use, cached, and given their uses."""

import ctypes
import os
import re
import sys

import numpy as np
import pytest

import selvedge as sv
from selvedge import _compiler


class Line(ctypes.Structure):
    _fields_ = [("first", ctypes.c_int), ("slope", ctypes.c_double)]


def test_constants_get_the_types_that_the_kernel_declares(rt, kernels):
    grid = rt.grid((3,))
    u, v = grid.var("u"), grid.var("v")
    u.write([2, 0, 1])
    graph = rt.graph("g")
    graph.add(kernels.look_up, u.old(), [0, 10, 20, 30], 1, Line(1, 0.5), v)
    graph.run_once()
    assert v.read().tolist() == [16, 6, 11]
    for uses, kind, words in [
        ((u, v), TypeError, r"5 uses \(u, table, offset, it, next\)"),
        ((u, [0], "1", Line(), v), TypeError, "'offset' of kernel 'look_up'"),
        ((u, [0], 1, (1, 0.5), v), TypeError, "ctypes.Structure"),
        ((u, [0], 1, Line(), rt.dt), TypeError, "'next' .* must be a Var"),
        ((u, [0], [1, 2], Line(), v), sv.BadInput, "offset"),
        ((u, [0], 1, Line(), v.old()), sv.BadInput, "next"),
    ]:
        with pytest.raises(kind, match=words):
            graph.add(kernels.look_up, *uses)
    for name in ("look_down", "sin"):
        with pytest.raises(sv.BadInput, match=f"no kernel '{name}'"):
            graph.add(getattr(kernels, name), u)


def test_families(rt, kernels):
    grid = rt.grid((3,))
    u, v = grid.var("u"), grid.var("v", components=2)
    u.write([1, 0, 1])
    graph = rt.graph("g")
    offsets = sv.each([100, 200])
    graph.add(kernels.look_up, u.old(), [5, 7], offsets, Line(0, 1), sv.each(sv.computes(v)))
    graph.run_once()
    assert v.read().tolist() == [[107, 207], [105, 205], [107, 207]]

    dust = grid.particles("dust", members=2)
    dust.add([0.1, 0.5], member=[1, 0])
    assert sorted(dust.member.read()) == [0, 1]
    dust.member.data[0] = 2
    with pytest.raises(sv.Error, match="member 2"):
        rt.take_changes()


def test_a_wall_takes_a_kernel(rt, kernels):
    u = rt.grid((2,)).var("u")
    with pytest.raises(TypeError, match="long"):
        u.set_wall("all", "wall_kernel", kernel=kernels.step_out, uses=[0.5])
    u.set_wall("all", "wall_kernel", kernel=kernels.step_out, uses=[2**40])
    u.write([1, 2])
    graph = rt.graph("g")
    graph.add(lambda patch, old, u: np.copyto(u, old[2:]), u.old(1), sv.computes(u))
    graph.run_once()
    assert u.read().tolist() == [2, 2 + 2**40]


def test_kernels_fuse_even_if_two_have_one_name(heat):
    other = sv.Kernels("""
        SLV_KERNEL(diffuse, SLV_IN(double, u), SLV_OUT(double, next))
        {
            *next = (SLV_AT(u, -1, 0, 0) + SLV_AT(u, 0, 1, 0)) / 2;
        }
    """)

    def run(*flags):
        with sv.Runtime(flags) as rt:
            grid = rt.grid((32, 32, 32), periodic=True)
            u, half = grid.var("u"), grid.var("half", temporary=True)
            peak = rt.scalar("peak", reduction="max")
            init, step = rt.graph("init"), rt.graph("step")
            init.add(heat.warm_up, u)
            step.add(other.diffuse, u.old(1), half, name="first")
            step.add(heat.diffuse, half.new(1), rt.dt, u, peak, name="second")
            step.run(init, max_steps=3, dt=1e-4)
            return u.read(), [task.name for task in rt.profile().tasks]

    apart, names_apart = run("--profile", "--fuse", "off")
    fused, names_fused = run("--profile", "--fuse", "wide")
    assert np.array_equal(apart, fused)
    assert "first" in names_apart and "first" not in names_fused


def test_a_compile_error_names_the_line_of_the_python_file(rt):
    line = sys._getframe().f_lineno
    source = f"""
        SLV_KERNEL(slip, SLV_OUT(double, u))
        {{
            *u = {1 + 1} * speed;
            *u += 1;
        }}
    """
    kernels = sv.Kernels(source)
    with pytest.raises(sv.CompileError, match=rf"{re.escape(__file__)}:{line + 4}:.*speed"):
        rt.graph("g").add(kernels.slip, rt.grid((4,)).var("u"))
    joined = sv.Kernels("\n".join(["", "SLV_KERNEL(slip, SLV_OUT(doubel, u)) {}"]))
    with pytest.raises(sv.CompileError, match=r"(?s)<kernels>:2:.*2 \| SLV_KERNEL\(slip"):
        rt.graph("g").add(joined.slip, rt.grid((4,)).var("u"))


def test_the_cache_follows_headers_and_mends_itself(tmp_path, monkeypatch):
    folder = tmp_path / "a folder"
    folder.mkdir()
    (folder / "kernels.c").write_text('#include "value.h"\nconst int value = VALUE * SCALE;')
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    builds, build = [], _compiler._build
    monkeypatch.setattr(_compiler, "_build", lambda *given: builds.append(1) or build(*given))

    def value(scale=1, *flags):
        kernels = sv.Kernels(file=folder / "kernels.c", defines={"SCALE": scale})
        with sv.Runtime(["--device=cpu", *flags]) as rt:
            return ctypes.c_int.in_dll(kernels._library(rt).loaded, "value").value, len(builds)

    (folder / "value.h").write_text("#define VALUE 3")
    assert value() == value() == (3, 1)
    (folder / "value.h").write_text("#define VALUE 4")
    assert value() == value() == (4, 2)
    (library,) = tmp_path.glob("cache/selvedge/kernels/*/*.so")
    library.unlink()
    library.write_text("cut short")
    assert value() == (4, 3)
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    with pytest.warns(match="cannot be cached"):
        assert value(2) == (8, 4)
    assert value(1, "--cache", "cache/selvedge") == (4, 4)
    if os.geteuid() == 0:  # nobody else can give a folder away
        os.chown(library.parent, 1, -1)
        with pytest.warns(match="belongs to another user"):
            assert value(1, "--cache", "cache/selvedge") == (4, 5)


def test_a_name_may_end_with_another(rt, kernels):
    assert {"look_up", "no_look_up"} <= kernels._library(rt).kernels


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_was_saved_on_windows(rt, encoding, tmp_path):
    (tmp_path / "k.c").write_text("// \xb0C\nconst int value = \\\n5;", encoding, newline="\r\n")
    library = sv.Kernels(file="k.c", cpu_only=True)._library(rt)
    assert ctypes.c_int.in_dll(library.loaded, "value").value == 5


def test_a_restart_compares_the_defines():
    def run(gamma, *flags):
        kernels = sv.Kernels(
            "SLV_KERNEL(put, SLV_OUT(double, u)) { *u = G; }", defines={"G": gamma}
        )
        with sv.Runtime(flags) as rt:
            step = rt.graph("step")
            step.add(kernels.put, rt.grid(4).var("u"))
            return step.run(max_steps=2, files={"folder": "out", "checkpoint": 2}).first_step

    run(1.4)
    assert run(1.4, "--restart", "out") == 2
    with pytest.raises(sv.BadInput, match=r"G=1\.4.*G=1\.5"):
        run(1.5, "--restart", "out")
