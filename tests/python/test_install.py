"""pip builds and installs the package, which then needs nothing of the sources' build."""

import os
from pathlib import Path

from conftest import ROOT, python

# No optimisation and no CUDA make the build several times faster.
OPTIONS = "-DSELVEDGE_CUDA=OFF;-DCMAKE_C_FLAGS_DEBUG=-O0"


def test_pip_installs_the_package():
    site = Path("site packages").absolute()
    environment = {"PYTHONPATH": str(site), "SKBUILD_CMAKE_BUILD_TYPE": "Debug"}
    flags = ["--no-build-isolation", "--no-deps", "--no-index", "--no-compile", "--target", site]
    done = python(
        "-m", "pip", "install", *flags, ROOT, env={**environment, "SKBUILD_CMAKE_ARGS": OPTIONS}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (site / "selvedge/py.typed").exists()
    assert all(os.access(site / "bin" / f"selvedge-{name}", os.X_OK) for name in ("plot", "tune"))

    done = python(ROOT / "examples/python/heat.py", env=environment)
    assert done.stdout == "peak 0.5521 at time 0.02\n", done.stderr
