"""Reads the files as users do: with VTK, h5py and scripts/plot.

usage: test_readers.py SAMPLE APPS_DIR MPIEXEC RANKS_FLAG [-k TEST]...

PARAVIEW_VTK may name a folder with a second VTK, of a version that ParaView ships.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

try:
    import h5py
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.image import imread
    from vtkmodules.util import numpy_support
    from vtkmodules.vtkIOHDF import vtkHDFReader

    from selvedge import plot
except ImportError as missing:
    print(f"skipped: {missing}; pip install vtk h5py matplotlib")
    sys.exit(77)

SAMPLE, APPS, *LAUNCHER = sys.argv[1:5]
CELLS = (13, 7, 5)


def read_with_vtk(path: Path) -> Any:
    reader: Any = vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def blocks_of(grid: Any, level: int) -> list[Any]:
    """VTK 9.6 renamed these methods."""
    if hasattr(grid, "GetDataSetAsImageData"):
        return [grid.GetDataSetAsImageData(level, n) for n in range(grid.GetNumberOfBlocks(level))]
    return [grid.GetDataSet(level, n) for n in range(grid.GetNumberOfDataSets(level))]


def values_of(arrays: Any, name: str) -> Any:
    convert: Any = numpy_support.vtk_to_numpy
    return convert(arrays.GetArray(name))


def labels(counts: list[int], wrapped: bool = False) -> Any:
    """What the sample starts with, x fastest."""
    k, j, i = np.indices([*counts, 1, 1][2::-1])
    if wrapped:
        i, j, k = i % CELLS[0], j % CELLS[1], k % CELLS[2]
    return (i + 100 * j + 10000 * k).ravel()


def boxes_of(level: Any, dimensions: int) -> list[tuple[slice, ...]]:
    """The cells of each, from z to x."""
    rows = level["AMRBox"][...].reshape(-1, 3, 2)[:, :dimensions]
    return [tuple(slice(first, last + 1) for first, last in row[::-1]) for row in rows]


def cells_in(boxes: list[tuple[slice, ...]], shape: Any) -> Any:
    """How many of the boxes hold each cell."""
    count = np.zeros(shape, dtype=int)
    for box in boxes:
        count[box] += 1
    return count


def average_down(values: Any, ratio: int) -> Any:
    shape = [length for count in values.shape for length in (count // ratio, ratio)]
    return values.reshape(shape).mean(axis=tuple(range(1, len(shape), 2)))


class Readers(unittest.TestCase):
    def launch(self, ranks: int, *words: str) -> Path:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        flags = ["--output", scratch.name, "--threads", "1", "--device", "cpu"]
        command = [*LAUNCHER, str(ranks), *words, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=60)
        return Path(scratch.name)

    def open(self, path: Path) -> Any:
        file = h5py.File(path)
        self.addCleanup(file.close)
        return file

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

    def check_faces(self, level: Any, name: str, axis: int, bare: Any, periodic: bool) -> None:
        """Those between bare cells. A face on a periodic wall may have either of its indices."""
        dimensions = bare.ndim
        values = level["FaceData"][name][...]
        along = dimensions - 1 - axis
        for box in boxes_of(level, dimensions):
            closed = list(box)
            closed[along] = slice(box[along].start, box[along].stop + 1)
            indices = np.mgrid[tuple(closed)]
            count = indices[0].size
            found, values = values[:count].reshape(indices[0].shape), values[count:]
            below, above = indices.copy(), indices.copy()
            below[along] -= 1
            for cells in (below, above):
                last = bare.shape[along] - 1
                cells[along] = cells[along] % (last + 1) if periodic else cells[along].clip(0, last)
            kept = bare[tuple(below)] & bare[tuple(above)]
            expected = sum(100**n * index for n, index in enumerate(indices[::-1]))
            on_wall = periodic & (indices[along] == bare.shape[along])
            wrapped = expected - 100**axis * bare.shape[along]
            self.assertTrue(np.all(((found == expected) | on_wall & (found == wrapped))[kept]))
        self.assertEqual(len(values), 0)

    def check_levels(self, dimensions: int, periodic: bool, ratio: int) -> None:
        flags = ["--dimensions", str(dimensions), "--levels", "3", "--ratio", str(ratio)]
        path = self.sample(3, *flags, *["--periodic"] * periodic) / "step_000000.vtkhdf"
        grid = read_with_vtk(path)
        self.assertEqual((grid.GetClassName(), grid.GetNumberOfLevels()), ("vtkOverlappingAMR", 3))
        lower, upper = np.array([(-1, 2, 3), (1, 5, 7)])[:, :dimensions]
        file = self.open(path)
        same = np.testing.assert_array_equal
        finer = np.full(np.array(CELLS[:dimensions][::-1]) * ratio**3, np.nan)
        for number in (2, 1, 0):
            cells = np.array(CELLS[:dimensions]) * ratio**number
            spacing = (upper - lower) / cells
            label = labels(list(cells)).reshape(cells[::-1])
            averages = average_down(finer, ratio)
            bare = np.isnan(averages)
            level = file[f"VTKHDF/Level{number}"]
            marks = {"vtkGhostType"} if dimensions < 3 else set()
            self.assertEqual(set(level["CellData"]), {"heat", "source", "flow", "age"} | marks)
            boxes = boxes_of(level, dimensions)
            present = cells_in(boxes, label.shape)
            self.assertEqual((present.min(), present.max()), (number == 0, 1))
            self.assertTrue(np.all(present[~bare]))
            finer = np.full(label.shape, np.nan)
            for block, box in zip(blocks_of(grid, number), boxes, strict=True):
                corners = np.array([(side.start, side.stop) for side in box[::-1]])
                np.testing.assert_allclose(block.GetSpacing()[:dimensions], spacing)
                np.testing.assert_allclose(
                    block.GetBounds()[: 2 * dimensions],
                    (lower[:, None] + spacing[:, None] * corners).ravel(),
                    atol=1e-12,
                )
                across = 2 * dimensions
                same(block.GetBounds()[across:], blocks_of(grid, 0)[0].GetBounds()[across:])
                arrays, seen = block.GetCellData(), bare[box].ravel()
                finer[box] = values_of(arrays, "heat").reshape(label[box].shape)
                np.testing.assert_allclose(finer[box], np.where(bare, label, averages)[box])
                own = label[box].ravel()[seen]
                same(values_of(arrays, "age")[seen], -own)
                same(values_of(arrays, "flow")[seen], own[:, None] + [0, 0.25, 0.5])
                if number < 2:
                    same(values_of(arrays, "vtkGhostType") == 0, seen)
            self.check_faces(level, "flux", 0, bare, periodic)
            self.check_faces(level, "potential", dimensions - 1, bare, periodic)

    def test_each_point_of_each_level_is_in_its_place(self) -> None:
        for case in [(3, False, 2), (3, True, 2), (2, True, 4), (1, False, 2)]:
            with self.subTest(case):
                self.check_levels(*case)

    def test_nodes_of_each_level_are_its_points(self) -> None:
        for dimensions, periodic in [(3, False), (3, True), (2, True), (1, False)]:
            flags = ["--places", "--levels", "3", "--dimensions", str(dimensions)]
            path = self.sample(3, *flags, *["--periodic"] * periodic) / "step_000000.vtkhdf"
            grid = read_with_vtk(path)
            for number in range(3):
                cells = np.array(CELLS) * 2**number
                nodes = []
                for block in blocks_of(grid, number):
                    points = np.array([block.GetPoint(n) for n in range(block.GetNumberOfPoints())])
                    indices = np.rint((points - (-1, 2, 3)) / (2, 3, 4) * cells)
                    indices[:, dimensions:] = 0
                    found = values_of(block.GetPointData(), "place")
                    np.testing.assert_array_equal(found, indices % cells / cells)
                    nodes.append(found[: len(found) >> (3 - dimensions)])
                saved = self.open(path)[f"VTKHDF/Level{number}/NodeData/place"]
                np.testing.assert_array_equal(saved, np.concatenate(nodes))

    def test_the_kept_flat_levels_show_each_place_once(self) -> None:
        grid = read_with_vtk(ROOT / "tests/files/kept_output/flat_levels.vtkhdf")
        area = 0.0
        for block in (block for level in range(3) for block in blocks_of(grid, level)):
            shown = sum(block.IsCellVisible(n) for n in range(block.GetNumberOfCells()))
            area += shown * block.GetSpacing()[0] * block.GetSpacing()[1]
        self.assertAlmostEqual(area, 2 * 3)

    @unittest.skipUnless("PARAVIEW_VTK" in os.environ, "PARAVIEW_VTK is not set")
    def test_the_vtk_of_paraview_reads_them_too(self) -> None:
        folder = Path(os.environ["PARAVIEW_VTK"])
        self.assertTrue((folder / "vtkmodules").is_dir())
        tests = ["-k", "each_level", "-k", "kept_flat", "-k", "nodes_alone", "-k", "vertices"]
        command = [sys.executable, *sys.argv[:5], *tests]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(folder)})

    def test_levels_without_patches_are_left_out(self) -> None:
        front = ["--cells", "8", "--steps", "1", "--levels", "3", "--refine-above", "2"]
        folder = self.launch(2, f"{APPS}/burgers", *front)
        grid = read_with_vtk(folder / "step_000001.vtkhdf")
        self.assertEqual(grid.GetNumberOfLevels(), 1)
        self.assertEqual(len(values_of(blocks_of(grid, 0)[0].GetCellData(), "u")), 512)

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
        cut = plot.read_particles([folder / first["name"]], "position[x]", "x")
        same(cut.points, points[np.argsort(points[:, 0]), ::-1])
        plot.draw(cut, {}, None).savefig(folder / "a.png")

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

    def test_a_checkpoint_of_levels_is_as_documented(self) -> None:
        folder = self.sample(3, "--levels", "2", "--checkpoint-every", "2")
        file = self.open(folder / "checkpoints/step_000002.h5")
        shown = self.open(folder / "step_000002.vtkhdf")["VTKHDF/Level1"]
        self.assertEqual(file.attrs["selvedge_checkpoint_version"], 2)
        level = file["grid0.level1"]
        self.assertEqual(len(level), 7)
        for dataset in level.values():
            self.assertEqual(zlib.crc32(dataset[...].tobytes()), dataset.attrs["crc32"])
        same = np.testing.assert_array_equal
        same(4 * level["patch.boxes"][:, :3], shown["AMRBox"][:, ::2])
        same(level["flux"], shown["FaceData/flux"])

    def test_plot_draws_the_levels_and_their_patches(self) -> None:
        for dimensions in (1, 2, 3):
            folder = self.sample(1, "--levels", "3", "--dimensions", str(dimensions))
            for normal in "xyz" if dimensions == 3 else "z":
                index = CELLS["xyz".index(normal)] * 4 // 5
                cut = plot.read_slice(folder / "step_000000.vtkhdf", "age", normal, index)
                self.assertEqual({block.level for block in cut.blocks}, {0, 1, 2})
                for block in (block for block in cut.blocks if block.level == 2):
                    expected = 100 ** "xyz".index(normal) * (4 * index + 2) * (dimensions == 3)
                    for name, edges in zip(cut.axes, block.edges, strict=True):
                        axis = "xyz".index(name)
                        cells = (edges[:-1] - (-1, 2, 3)[axis]) / (edges[1] - edges[0])
                        expected = np.add.outer(expected, 100**axis * np.rint(cells))
                    np.testing.assert_array_equal(-block.values, expected)
                    np.testing.assert_allclose(block.borders[0][:-1], block.edges[0][:-1:4])
            cut = plot.read_slice(folder / "step_000002.vtkhdf", "flux", "x", 10)
            plot.draw(cut, {}, None).savefig(folder / "a.png")
            red, green, blue = imread(folder / "a.png")[..., :3].T
            self.assertGreater(np.count_nonzero((red > green + 0.25) & (red > blue + 0.1)), 100)

    def test_plot_draws_a_slice_and_the_history(self) -> None:
        folder = self.sample(1)
        command = [sys.executable, str(ROOT / "scripts/plot"), str(folder), "-o", f"{folder}/a.png"]
        subprocess.run([*command, "--field", "flow", "--normal", "y"], check=True)
        picture = imread(folder / "a.png")
        for half in np.array_split(picture, 2, axis=1):
            self.assertGreater(np.count_nonzero(half[..., 0] != half[..., 2]), 500)
        refusal = subprocess.run([*command, "--field", "salt"], capture_output=True, text=True)
        self.assertIn('there is no field "salt"', refusal.stderr)

    def test_plot_draws_one_component(self) -> None:
        path = self.sample(1) / "step_000000.vtkhdf"
        for name in ("north", "flow[north]", "flow[1]"):
            cut = plot.read_slice(path, name, "z", 0)
            self.assertEqual(cut.title, "flow[north] at z = 3.4, step 0")
            np.testing.assert_array_equal(cut.blocks[0].values.ravel(), labels([13, 7]) + 0.25)

    def test_plot_replaces_only_a_plot(self) -> None:
        check = plot.check_picture
        with tempfile.TemporaryDirectory() as folder:
            for name in ("a.png", "a.pdf", "a.svgz", "a.jpg"):
                path = Path(folder, name)
                Figure((1, 1)).savefig(check(path))
                self.assertEqual(check(path), path)
                path.write_text("%PDF-1.4 of a thesis")
                self.assertRaisesRegex(ValueError, "another kind of file", check, path)
            self.assertRaisesRegex(ValueError, "a.png is another", check, Path(folder, "a"))

    def test_plot_reads_every_kept_output(self) -> None:
        for name, levels in [("image", 1), ("stacked_levels", 3), ("flat_levels", 3)]:
            cut = plot.read_slice(ROOT / f"tests/files/kept_output/{name}.vtkhdf", "age", "z", None)
            self.assertEqual({block.level for block in cut.blocks}, set(range(levels)))
            finest = cut.blocks[-1]
            ys, xs = finest.edges
            i, j = (xs[:-1] + 1) / (xs[1] - xs[0]), (ys[:-1] - 2) / (ys[1] - ys[0])
            np.testing.assert_array_equal(-finest.values, np.rint(np.add.outer(100 * j, i)))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[5:])
