"""A program's own flags, on the command line, in an input file and in the output folder."""

from pathlib import Path

import conftest
import pytest

import selvedge as sv

SETTINGS = {
    "cells": (8, 8, 8),
    "steps": sv.Flag(2, "to make", min=1),
    "wave_speed": 1.0,
    "damped": False,
    "title": "",
    "shape": sv.Flag("round", choices=["square", "round"]),
}


def run(*flags):
    with sv.Runtime(flags, settings=SETTINGS) as rt:
        step = rt.graph("step")
        step.add(lambda patch, u: u.fill(1), sv.computes(rt.grid(4).var("u")))
        step.run(max_steps=rt.settings.steps)
        return list(vars(rt.settings).values())


def test_they_come_from_a_file_and_repeat_the_run():
    assert run() == [(8, 8, 8), 2, 1.0, False, "", "round"]
    Path("in.yaml").write_text("cells: [4, 2, 1]\nsteps: 9\nwave_speed: -0.1\ntitle: 'a: b'")
    given = run("--config", "in.yaml", "--steps=3", "--damped", "--shape=square", "--output=first")
    assert given == [(4, 2, 1), 3, -0.1, True, "a: b", "square"]
    assert run("--config", "first/used_settings.yaml") == given


def test_help_and_mistakes(capfd):
    with pytest.raises(SystemExit):
        run("--help")
    assert "to make (default: 2)" in capfd.readouterr().out
    for flag, words in [
        ("--steps=0", "at least 1"),
        ("--shape=flat", "square"),
        ("--cell", "cells"),
    ]:
        with pytest.raises(sv.BadInput, match=words):
            run(flag)
    for default in (None, (1, 2), (1.5, 2, 3)):
        with pytest.raises(TypeError, match="default of 'size'"):
            sv.Runtime(settings={"size": default})


def test_numbers_have_a_point_in_a_locale_with_a_comma():
    Path("letters").write_text("CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n")
    Path("rules").write_text('LC_NUMERIC\ndecimal_point "<U002C>"\nEND LC_NUMERIC\n')
    conftest.run("localedef", "--force", "--charmap=./letters", "--inputfile=./rules", "./comma")
    code = """import locale, selvedge as sv
locale.setlocale(locale.LC_NUMERIC, "comma")
assert locale.localeconv()["decimal_point"] == ","
rt = sv.Runtime(["--speed=1.5", "--probe=0.25,0.5", "--output=out"], settings={"speed": 1.0})
step = rt.graph("step")
step.add(lambda patch, u: u.fill(rt.settings.speed), sv.computes(rt.grid((4, 4)).var("u")))
step.run(max_steps=1, dt=0.5)
"""
    done = conftest.python("-c", code, env={"LOCPATH": str(Path.cwd())})
    assert done.returncode == 0, done.stderr
    assert Path("out/history.csv").read_text() == "step,time,dt,u at (0.25 0.5)\n1,0.5,0.5,1.5\n"
