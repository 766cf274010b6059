"""Reads the files as users do: with VTK, h5py and scripts/plot.

usage: test_readers.py SAMPLE APPS_DIR MPIEXEC RANKS_FLAG
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path
from typing import Any

try:
    import h5py
    import numpy as np
    from matplotlib.image import imread
    from vtkmodules.util import numpy_support
    from vtkmodules.vtkIOHDF import vtkHDFReader
except ImportError as missing:
    print(f"skipped: {missing}; pip install vtk h5py matplotlib")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
SAMPLE, APPS, *LAUNCHER = sys.argv[1:]
CELLS = (13, 7, 5)


def read_with_vtk(path: Path) -> Any:
    reader: Any = vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def values_of(arrays: Any, name: str) -> Any:
    convert: Any = numpy_support.vtk_to_numpy
    return convert(arrays.GetArray(name))


def labels(counts: list[int], wrapped: bool = False) -> Any:
    """What the sample starts with, x fastest."""
    k, j, i = np.indices([*counts, 1, 1][2::-1])
    if wrapped:
        i, j, k = i % CELLS[0], j % CELLS[1], k % CELLS[2]
    return (i + 100 * j + 10000 * k).ravel()


class Readers(unittest.TestCase):
    def launch(self, ranks: int, *words: str) -> Path:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        flags = ["--output", scratch.name, "--threads", "1", "--device", "cpu"]
        command = [*LAUNCHER, str(ranks), *words, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=60)
        return Path(scratch.name)

    def sample(self, ranks: int, *flags: str) -> Path:
        return self.launch(ranks, SAMPLE, "--steps", "2", "--output-every", "2", *flags)

    def check_sample(self, dimensions: int, periodic: bool) -> None:
        flags = ["--dimensions", str(dimensions)] + ["--periodic"] * periodic
        path = self.sample(3, *flags) / "step_000000.vtkhdf"
        image = read_with_vtk(path)
        cells = list(CELLS[:dimensions])
        nodes = [count + 1 for count in cells]
        self.assertEqual(image.GetDimensions(), tuple([*nodes, 1, 1][:3]))
        bounds = (-1, 1, 2, 5, 3, 7)[: 2 * dimensions]
        np.testing.assert_allclose(image.GetBounds()[: 2 * dimensions], bounds)

        same = np.testing.assert_array_equal
        same(values_of(image.GetCellData(), "heat"), labels(cells))
        same(values_of(image.GetCellData(), "age"), -labels(cells))
        same(values_of(image.GetCellData(), "flow"), labels(cells)[:, None] + [0, 0.25, 0.5])
        same(values_of(image.GetPointData(), "potential"), labels(nodes, periodic))
        with h5py.File(path) as file:
            faces = [cells[0] + (not periodic), *cells[1:]]
            self.assertEqual(file["FaceData/flux"].shape, tuple(reversed(faces)))
            same(file["FaceData/flux"][...].ravel(), labels(faces))

    def test_each_point_is_in_its_place(self) -> None:
        for dimensions, periodic in [(3, False), (3, True), (2, False), (1, True)]:
            with self.subTest(dimensions=dimensions, periodic=periodic):
                self.check_sample(dimensions, periodic)

    def test_periodic_nodes_alone_are_not_repeated(self) -> None:
        image = read_with_vtk(self.sample(1, "--periodic", "--nodes-only") / "step_000000.vtkhdf")
        self.assertEqual(image.GetDimensions(), CELLS)
        np.testing.assert_array_equal(
            values_of(image.GetPointData(), "potential"), labels(list(CELLS))
        )

    def test_fields_are_uintahs(self) -> None:
        references = sorted((ROOT / "tests/apps/inputs").glob("*_v?.json"))
        self.assertEqual(len(references), 6)
        for number, reference in enumerate(references):
            with self.subTest(reference.stem):
                known = json.loads(reference.read_text())
                words = [f"{APPS}/{known['app']}", str(reference.with_suffix(".ups"))]
                folder = self.launch(1 + number % 3, *words, "--output-every", "1000000")
                last = json.loads((folder / "fields.vtkhdf.series").read_text())["files"][-1]
                self.assertEqual(last["time"], known["time"])
                ((name, field),) = known["fields"].items()
                values = values_of(read_with_vtk(folder / last["name"]).GetPointData(), name)
                digest = hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()
                self.assertEqual(digest, field["sha256"])

    def test_particles_are_vertices_with_their_values(self) -> None:
        beam = ["--particles", "100000", "--absorption", "3", "--scattering", "0", "--quiet"]
        folder = self.launch(3, f"{APPS}/montecarlo", *beam, "--output-every", "1")
        first, last = json.loads((folder / "particles.beam.vtkhdf.series").read_text())["files"]
        self.assertEqual(read_with_vtk(folder / last["name"]).GetNumberOfPoints(), 0)

        cloud = read_with_vtk(folder / first["name"])
        convert: Any = numpy_support.vtk_to_numpy
        points = convert(cloud.GetPoints().GetData())
        self.assertEqual(cloud.GetNumberOfCells(), len(points))
        vertex = cloud.GetCell(len(points) - 1)
        self.assertEqual((vertex.GetCellType(), vertex.GetPointId(0)), (1, len(points) - 1))
        same = np.testing.assert_array_equal
        same(values_of(cloud.GetPointData(), "number"), np.floor(points[:, 2] * 100000))

        # Each is about to be absorbed where it is, and the beam thins out as exp(-3 x).
        tally = values_of(read_with_vtk(folder / "step_000001.vtkhdf").GetCellData(), "absorptions")
        same(np.histogramdd(points[:, ::-1], bins=32, range=[(0, 1)] * 3)[0].ravel(), tally)
        expected = -100000 * np.diff(np.exp(-3 * np.linspace(0, 1, 33)))
        found = tally.reshape(-1, 32).sum(axis=0)
        self.assertLess(np.max(np.abs(found - expected) / np.sqrt(expected)), 4)

    def test_a_checkpoint_is_as_documented(self) -> None:
        folder = self.sample(3, "--checkpoint-every", "2")
        with h5py.File(folder / "checkpoints/step_000002.h5") as file:
            self.assertEqual(json.loads(file["manifest"][...].tobytes())["step"], 2)
            self.assertEqual(len(file["grid0"]), 6)
            for dataset in [file["manifest"], *file["grid0"].values()]:
                self.assertEqual(zlib.crc32(dataset[...].tobytes()), dataset.attrs["crc32"])

    def test_plot_draws_a_slice_and_the_history(self) -> None:
        folder = self.sample(1)
        command = [sys.executable, str(ROOT / "scripts/plot"), str(folder), "-o", f"{folder}/a.png"]
        subprocess.run([*command, "--field", "flow", "--normal", "y"], check=True)
        picture = imread(folder / "a.png")
        for half in np.array_split(picture, 2, axis=1):
            self.assertGreater(np.count_nonzero(half[..., 0] != half[..., 2]), 500)
        refusal = subprocess.run([*command, "--field", "salt"], capture_output=True, text=True)
        self.assertIn('there is no field "salt"', refusal.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
