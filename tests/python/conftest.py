"""What the tests of the Python package share. ctest sets PYTHONPATH, MPIEXEC and HEAT."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", choices=["cpu", "gpu"])


def pytest_configure(config):
    os.environ["SLV_DEVICE"] = config.getoption("device")


def pytest_collection_finish(session):
    if os.environ["SLV_DEVICE"] == "gpu":
        import selvedge as sv

        try:
            sv.Runtime().close()
        except sv.DeviceFailed as error:
            pytest.exit(str(error), 77)


# Once MPI has started, it fills the environment with what a new job must not inherit. That does not
# show in os.environ, so children get this.
def run(*command, **options):
    """Returns the finished process, with what it printed."""
    environment = {**os.environ, **options.pop("env", {})}
    return subprocess.run(
        command, capture_output=True, text=True, timeout=600, env=environment, **options
    )


def python(*arguments, ranks=1, **options):
    launcher = [os.environ["MPIEXEC"], "-n", str(ranks)] * (ranks > 1)
    return run(*launcher, sys.executable, *arguments, **options)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rt():
    import selvedge as sv

    with sv.Runtime(threads=2) as runtime:
        yield runtime


@pytest.fixture(scope="session")
def heat():
    """The kernels warm_up and diffuse."""
    import selvedge as sv

    return sv.Kernels(file=ROOT / "examples/heat/kernels.c")


@pytest.fixture(scope="session")
def kernels():
    import selvedge as sv

    return sv.Kernels(file=Path(__file__).with_name("kernels.c"))
