"""Which files a run's folder holds."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

MAIN = "fields"
PARTICLES = "particles."
BINS = "bins."
HISTORY = "history.csv"
INDEX = ".vtkhdf.series"


@contextmanager
def open_file(path: Path) -> Iterator[h5py.File]:
    """HDF5's own messages do not say which file they are about."""
    try:
        with h5py.File(path) as file:
            yield file
    except (OSError, KeyError) as error:
        raise OSError(f"cannot read {path} as Selvedge's output: {error}") from error


def find_series(path: Path) -> dict[str, dict[int, Path]]:
    """The files by step, under labels such as "fields", "grid1" and "particles.tracers"."""
    if path.is_file():
        with open_file(path) as file:
            label = MAIN
            if "Points" in file["VTKHDF"]:
                label = PARTICLES + path.stem.rpartition(".")[2]
            return {label: {int(file.attrs["step"]): path}}
    names = sorted(each.name for each in path.iterdir())
    labels = [name.removesuffix(INDEX) for name in names if name.endswith(INDEX)]
    if not labels and HISTORY not in names and ".lock" not in names:
        raise FileNotFoundError(f"{path} has no run's output: no {HISTORY}, and no *{INDEX}")
    labels.sort(key=lambda label: label != MAIN)
    return {label: files for label in labels if (files := _read_index(path, label))}


def _read_index(folder: Path, label: str) -> dict[int, Path]:
    """Only the index tells a run's files from those that it left before it was restarted."""
    index = folder / f"{label}{INDEX}"
    try:
        names = [entry["name"] for entry in json.loads(index.read_bytes())["files"]]
        files = {int(name.split(".")[0].removeprefix("step_")): folder / name for name in names}
    except (ValueError, KeyError, TypeError) as error:
        raise OSError(f"cannot read the index {index}: {error}") from error
    return {step: path for step, path in files.items() if path.exists()}


def choose_label(labels: Collection[str], label: str) -> str:
    if label not in labels:
        others = f", only of {', '.join(labels)}" if labels else ""
        raise ValueError(f"the run has written no files of {label}{others}")
    return label


def choose_step(files: dict[int, Path], step: int | None) -> Path:
    """None is the last."""
    if step is not None and step not in files:
        nearest = sorted(sorted(files, key=lambda other: abs(other - step))[:2])
        raise ValueError(f"step {step} has no file; the nearest are {nearest}")
    return files[max(files) if step is None else step]
