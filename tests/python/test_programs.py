"""Whole programs: the example, the notebook, the guide, several ranks, and exit statuses."""

import os
import re
from pathlib import Path

import h5py
import nbclient
import nbformat
import numpy as np
from conftest import ROOT, python, run

HEAT = ROOT / "examples/python/heat.py"


def test_heat_has_the_bits_of_the_c_program():
    in_c = run(os.environ["HEAT"], "--output", "c", check=True)
    in_python = python(HEAT, "--output", "python", "--threads", "1", ranks=2, check=True)
    assert in_python.stdout == in_c.stdout != ""
    fields = []
    for folder in ("c", "python"):
        with h5py.File(max(Path(folder).glob("step_*.vtkhdf"))) as file:
            fields.append(file["VTKHDF/CellData/u"][...].view(np.uint64))
    assert fields[0].size == 48**3 and np.array_equal(*fields)


def test_help_ends_the_program():
    done = python(HEAT, "--help", check=True)
    assert "heat" in done.stdout and "--threads" in done.stdout and "peak" not in done.stdout


def test_a_run_that_stopped_early_gives_the_status_75():
    code = """import selvedge as sv
rt = sv.Runtime()
step = rt.graph("step")
step.add(lambda patch, u: u.fill(1), sv.computes(rt.grid((4,)).var("u")))
notes = open("notes", "w")
notes.write(step.run(max_seconds=1e-9, files="out").stop_reason)
"""
    assert python("-c", code).returncode == 75
    assert Path("notes").read_text() == "wall_time"


def test_several_ranks():
    script = Path(__file__).with_name("on_ranks.py")
    done = python(script, "7", ranks=3, env={"XDG_CACHE_HOME": str(Path("cache").absolute())})
    assert "all is well so far" in done.stdout, done.stderr
    assert "BadInput: rank 0 calls slv_agree, but rank 1 calls slv_finish" in done.stderr
    assert done.returncode == 1


def test_the_notebook():
    notebook = nbformat.read(ROOT / "examples/python/spots.ipynb", as_version=4)
    check = "assert len(times) == 80 and times[-1] == 8000 and amounts[39] > 2 * amounts[0]"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    nbclient.execute(notebook)
    assert "image/png" in notebook.cells[-2].outputs[0].data


def test_the_guide():
    pieces = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/python.md").read_text(), re.S)
    Path("guide.py").write_text("\n".join(pieces) + "assert 0 < total.value < 500")
    done = python("guide.py")
    assert done.returncode == 0 and done.stdout.startswith("100 0.8"), done.stdout + done.stderr
