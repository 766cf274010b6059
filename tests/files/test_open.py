"""selvedge.open, with xarray and yt.

usage: test_open.py SAMPLE APPS_DIR MPIEXEC RANKS_FLAG [-k TEST]...
"""

import itertools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import unittest
from functools import cache
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

try:
    import h5py
    import numpy as np
    import xarray as xr
    import yt

    import selvedge
    from selvedge.reading import fields
except ImportError as missing:
    print(f"skipped: {missing}; pip install h5py xarray yt")
    sys.exit(77)

SAMPLE, APPS = sys.argv[1:3]
KEPT = ROOT / "tests/files/kept_output"
CELLS, LOWER, LENGTH = np.array([(13, 7, 5), (-1, 2, 3), (2, 3, 4)])
SCRATCH = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(SCRATCH.cleanup)
yt.set_log_level("error")
same, close = np.testing.assert_array_equal, np.testing.assert_allclose


@cache
def run(program, flags):
    """The tests share its folder, so they change only copies."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    command = [*sys.argv[3:5], "1", program, *flags.split(), "--threads", "1", "--device", "cpu"]
    subprocess.run(
        [*command, "--output", folder], check=True, stdout=subprocess.DEVNULL, timeout=60
    )
    return folder


def sample(flags=""):
    return run(SAMPLE, f"--steps 4 --output-every 2 {flags}")


def explosion():
    flags = "--problem sedov --dims 2 --cells 32 --levels 2 --tracers 6"
    return run(f"{APPS}/euler", f"{flags} --steps 4 --output-every 2")


def copy_of(folder):
    return Path(shutil.copytree(folder, Path(tempfile.mkdtemp(dir=SCRATCH.name), "copy")))


def labels(field, scale=1):
    """What the sample starts with, from the coordinates alone: i + 100 j + 10000 k."""
    total = xr.zeros_like(field, float)
    for name in field.dims:
        if name[0] in "xyz":
            axis = "xyz".index(name[0])
            place = (field[name] - LOWER[axis]) / LENGTH[axis] * CELLS[axis] * scale
            total = total + 100**axis * (place - 0.5 * (name in "xyz"))
    return total


class Fields(unittest.TestCase):
    def test_each_point_has_its_coordinates(self):
        for flags in ("", "--periodic --compress 1", "--dimensions 2", "--dimensions 1 --periodic"):
            start = selvedge.open(sample(flags)).fields.sel(step=0)
            self.assertEqual(start.sizes["x_node"], 13 if "periodic" in flags else 14)
            self.assertEqual((start.flux.dims[-1], start.flux.centering), ("x_node", "face x"))
            self.assertEqual((start.age.dtype, start.flow.dtype), (np.int32, np.float32))
            for field in (start.heat, start.potential, start.flux, -start.age):
                close(field, labels(field), atol=1e-9)
            close(start.flow.sel(flow_component="up"), labels(start.heat) + 0.5)

    def test_components_are_found_by_name(self):
        output = selvedge.open(sample("--places"))
        for name in ("north", "flow[north]", "flow[1]"):
            same(output.field(name), output.fields.flow[..., 1])
        same(output.field("place[2]"), output.field("place").sel(component=2))
        self.assertRaisesRegex(ValueError, r"only .*flow\[east, north, up\]", output.field, "salt")

    def test_times_and_steps_agree_with_the_history(self):
        output = selvedge.open(sample())
        self.assertEqual(output.steps, [0, 2, 4])
        same(output.fields.time[1:], output.history.time.sel(step=[2, 4]))
        same(output.history.peak.sel(step=4), output.fields.flux[-1].max())
        self.assertEqual(output.fields.heat.diff("time").sizes["time"], 2)
        same(selvedge.open(sample(), steps=range(1, 4)).fields.step, [2])
        self.assertIn("3 files of steps 0 to 4, 13 x 7 x 5 cells", repr(output))

    def test_any_selection_reads_only_its_part(self):
        picks = [3, -1, slice(None), slice(1, None, 3), slice(None, None, -2), [4, 0, 0], slice(0)]
        random = np.random.default_rng(1)
        for flags, level in (("", 0), ("--levels 3 --places", 1)):
            output = selvedge.open(sample(flags))
            for name, _ in itertools.product(("flow", "flux"), range(12)):
                lazy = output.level(level)[name].isel(time=[2, 0])
                where = {axis: picks[random.integers(len(picks))] for axis in lazy.dims[1:4]}
                with mock.patch.object(fields, "BYTES_PER_READ", 2000):
                    found = pickle.loads(pickle.dumps(lazy.isel(where))).load()
                xr.testing.assert_identical(found, lazy.load().isel(where))
        folder = copy_of(sample())
        heat = selvedge.open(folder).fields.heat
        (folder / "step_000002.vtkhdf").unlink()
        self.assertEqual(heat.sel(step=0)[1, 2, 3], 10203)
        self.assertRaisesRegex(OSError, "step_000002", heat.load)

    def test_a_level_is_filled_from_coarser_ones(self):
        for flags, scale in (("--levels 3", 4), ("--levels 2 --ratio 4 --dimensions 2", 4)):
            output = selvedge.open(sample(f"{flags} --places"))
            bare, filled = (output.level(-1, fill=it).sel(step=0) for it in (False, True))
            there = bare.age.notnull()
            self.assertTrue(0 < there.mean() < 1)
            close(-bare.age, labels(bare.age, scale).where(there), atol=1e-9)
            same(filled.heat.where(there), bare.heat)
            blocks = dict.fromkeys(filled.heat.dims, scale)
            close(filled.heat.coarsen(blocks).mean(), output.fields.heat[0])
            place = filled.place.isel(x_node=slice(-scale), place_component=0)
            close(place, ((place.x_node + 1) / 2).broadcast_like(place), atol=1e-12)
        self.assertRaisesRegex(ValueError, "the finest is 1", output.level, 2)

    def test_names_come_back_and_keep_clear_of_coordinates(self):
        folder = copy_of(sample())
        for step in (2, 4):
            with h5py.File(folder / f"step_00000{step}.vtkhdf", "r+") as file:
                file["VTKHDF/CellData"].move("age", "a%2Fb%2E%25")
                file["VTKHDF/CellData"].move("source", "x")
        found = selvedge.open(folder).fields
        same(found["a/b.%"].isnull().all(("x", "y", "z")), [True, False, False])
        same(found.x_[1], found.source[0])
        same(selvedge.open(folder).field("x")[1], found.source[0])

    def test_each_grid_has_its_own_dataset(self):
        folder, flat = copy_of(sample()), sample("--dimensions 2")
        for step in (0, 2, 4):
            shutil.copy(
                flat / f"step_00000{step}.vtkhdf", folder / f"step_00000{step}.grid1.vtkhdf"
            )
        index = (flat / "fields.vtkhdf.series").read_text().replace(".vtkhdf", ".grid1.vtkhdf")
        (folder / "grid1.vtkhdf.series").write_text(index)
        grids = selvedge.open(folder).grids
        self.assertEqual(
            {name: it.heat.ndim for name, it in grids.items()}, {"fields": 4, "grid1": 3}
        )
        shutil.copy(flat / "step_000000.vtkhdf", folder)
        self.assertRaisesRegex(ValueError, "of another grid", selvedge.open(folder).level, 0)


class Folders(unittest.TestCase):
    def test_a_run_may_have_stopped_anywhere(self):
        folder = copy_of(sample())
        shutil.copy(
            folder / "step_000004.vtkhdf", folder / "step_000006.vtkhdf"
        )  # not in the index
        (folder / "step_000008.vtkhdf.partial").write_bytes(b"\x89HDF")
        (folder / "step_000002.vtkhdf").unlink()
        whole, text = selvedge.open(folder).history, (folder / "history.csv").read_bytes()
        same(selvedge.open(folder).fields.step, [0, 4])
        for length in range(0, len(text), 37):
            (folder / "history.csv").write_bytes(text[:length] + b"\0" * (length % 2))
            found = selvedge.open(folder).history
            rows = max(text[:length].count(b"\n") - 1, 0)
            self.assertEqual(found.sizes["time"], rows)
            if rows:
                xr.testing.assert_identical(found, whole.isel(time=slice(rows)))

    def test_the_history_has_the_programs_own_names(self):
        folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        (folder / "history.csv").write_text("step,time,dt,'-a%2Cb,'q,é,é\n7,0,0,1,2,3,-nan\n")
        history = selvedge.open(folder).history
        self.assertEqual(list(history), ["dt", "-a,b", "'q", "é", "é_"])
        same(history.time, [7])

    def test_a_run_may_have_written_nothing_yet(self):
        folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        self.assertRaisesRegex(FileNotFoundError, "has no run's output", selvedge.open, folder)
        (folder / ".lock").touch()
        output = selvedge.open(folder)
        self.assertEqual((output.steps, len(output.fields), len(output.particles)), ([], 0, 0))
        self.assertIn("history: 0 rows", repr(output))
        self.assertRaisesRegex(ValueError, "no files of fields", output.to_yt)

    def test_a_damaged_file_is_named(self):
        folder = copy_of(sample())
        os.truncate(folder / "step_000002.vtkhdf", 1000)
        self.assertRaisesRegex(OSError, "step_000002.vtkhdf", selvedge.open(folder).level, 0)
        same(selvedge.open(folder, steps=(0, 4)).fields.step, [0, 4])

    def test_the_first_release_opens(self):
        for name, scale in (("image", 1), ("stacked_levels", 4), ("flat_levels", 4)):
            output = selvedge.open(KEPT / f"{name}.vtkhdf")
            age = output.level(-1, fill=False).age[0]
            close(-age, labels(age, scale).where(age.notnull()), atol=1e-9)
            self.assertEqual(output.to_yt().all_data().min(("stream", "age")), age.min())
        output = selvedge.open(KEPT / "beam")
        beam = output.particles["beam"].isel(time=0).dropna("row")
        self.assertEqual(beam.sizes["row"], beam.population)
        same(np.sort(beam.number), np.floor(np.sort(beam.position.sel(component="z")) * 20))
        self.assertEqual(output.fields.absorptions[-1].sum(), beam.population)
        same(output.history.time, [1])

    def test_reading_loads_neither_mpi_nor_the_library(self):
        code = "import selvedge, sys; selvedge.open(sys.argv[1]).fields.load()\n"
        code += "print(open('/proc/self/maps').read())"
        command = [sys.executable, "-B", "-c", code, sample()]
        maps = subprocess.run(command, cwd=ROOT / "python", capture_output=True, check=True).stdout
        self.assertIn(b"h5py", maps)
        self.assertNotIn(b"libselvedge", maps)
        if not h5py.get_config().mpi:
            self.assertNotIn(b"libmpi", maps)


class Diagnostics(unittest.TestCase):
    def test_slices_and_coarsened_fields_are_grids(self):
        output = selvedge.open(KEPT / "diagnostics")
        coarse = output.field("density", grid="coarse.4")
        same(coarse.step, [0, 2, 4])
        same(coarse.x, [0.25, 0.75])
        close(coarse.mean(("x", "y", "z")), 1)
        cut = output.grids["slice.z=0"]
        self.assertEqual(cut.u.shape, (3, 1, 16, 16, 5))
        same(cut.z, [1 / 32])

    def test_probes_lie_along_points(self):
        output = selvedge.open(sample("--dimensions 2 --probe=-1e-5,3 --probe 0,2:0,5:4"))
        same(output.probes.x, [-1e-5, 0, 0, 0, 0])
        same(output.probes.y, [3, 2, 3, 4, 5])
        same(output.probes["flow[up]"][:, 3], output.history["flow[up] at (0 4)"])

    def test_bins_keep_their_whole_steps(self):
        folder = copy_of(KEPT / "diagnostics")
        bins = selvedge.open(folder).bins["radial"]
        same(bins.bin, (np.arange(16) + 0.5) / 16)
        close(bins.weight.sum("bin") + bins.weight_above, 1)
        same(bins["u[density]"].sel(step=0).dropna("bin"), 1)
        path = folder / "bins.radial.csv"
        os.truncate(path, path.stat().st_size - 300)
        xr.testing.assert_identical(selvedge.open(folder).bins["radial"], bins.isel(time=[0, 1]))
        same(selvedge.open(folder, steps=[2]).bins["radial"].weight, bins.weight[[1]])


class Particles(unittest.TestCase):
    def test_trajectories_follow_particles_that_move_and_die(self):
        folder = copy_of(explosion())
        with h5py.File(folder / "step_000002.particles.tracers.vtkhdf", "r+") as file:
            for path in ["Points", *(f"PointData/{name}" for name in file["VTKHDF/PointData"])]:
                old = file["VTKHDF"].pop(path)
                file["VTKHDF"][path] = old[...][:4:-1]
                file["VTKHDF"][path].attrs.update(old.attrs)
        output = selvedge.open(folder)
        rows, paths = output.particles["tracers"], output.trajectories("tracers")
        same(rows.population, [36, 31, 36])
        same(rows.number.count("row"), rows.population)
        same(paths.particle, range(36))
        same(paths.number.count("particle"), rows.population)
        self.assertEqual((paths.position - paths.start).dims, ("time", "particle", "component"))
        alive = paths.number.notnull()
        same(
            paths.start,
            paths.position[0].drop_vars(["time", "step"]).where(alive).transpose("time", ...),
        )
        self.assertRaisesRegex(
            ValueError, '"start" of one', output.trajectories, "tracers", by="start"
        )
        with h5py.File(folder / "step_000004.particles.tracers.vtkhdf", "r+") as file:
            file["VTKHDF/PointData/number"][:2] = 7
        self.assertRaisesRegex(ValueError, 'share a "number"', output.trajectories, "tracers")


class Yt(unittest.TestCase):
    def test_each_place_is_there_once(self):
        for flags in (
            "--levels 3",
            "--levels 2 --ratio 4 --dimensions 2",
            "--levels 3 --dimensions 1",
            "--levels 2 --axis-ratios 4,1,2",
            "--periodic",
            "--levels 2 --cells 13,7,1 --patch 4,3,1",
        ):
            output = selvedge.open(sample(f"{flags} --places"))
            dataset, finest = output.to_yt(0), output.level(-1).sel(step=0)
            axes = "xyz"[: dataset.dimensionality]
            self.assertEqual(dataset.periodicity[0], "periodic" in flags)
            cells = dataset.all_data()
            volumes = cells["index", "cell_volume"].d
            close(volumes.sum(), LENGTH[: len(axes)].prod())
            places = {axis: xr.DataArray(cells["index", axis].d) for axis in axes}
            expected = finest.flow.sel(flow_component="north").load().sel(places, method="nearest")
            same(cells["stream", "flow_north"], expected)
            inner = places["x"].values < 0.8
            close(cells["stream", "place_0"].d[inner], (places["x"][inner] + 1) / 2)

    def test_an_app_keeps_its_mass_and_its_tracers(self):
        output = selvedge.open(explosion())
        dataset = output.to_yt()
        cells = dataset.all_data()
        close(cells["gas", "mass"].sum().d, output.history["total of u[density]"][-1])
        tracers = output.trajectories("tracers").isel(time=-1)
        order = np.argsort(cells["tracers", "particle_number"].d)
        same(cells["tracers", "particle_position_y"].d[order], tracers.position[:, 1])
        deposit = cells["deposit", "tracers_count"]
        self.assertEqual(deposit.sum(), 36)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[5:])
