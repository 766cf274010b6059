"""The tuner, and --trial. Usage: test_tune.py TUNER APPS_FOLDER LAUNCHER"""

import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TUNER, APPS, LAUNCHER = sys.argv[1:4]

# With these two in place of MPI and a program, the times are known, and runs take none.
FAKE_LAUNCHER = 'export RANKS=$2; shift 4; exec "$@"'
FAKE_PROGRAM = """
case "$*" in *--help*) echo "  --patch N  cells per patch"; exit ;; esac
[ "$2" = 8 ] && { echo "fake: error: the patch is too small"; exit 1; }
cost=$(( RANKS == 2 ? 1 : 2 )); [ "$2" = 32 ] || cost=$(( cost + 2 ))
# Later passes are dearer, and only the best run lives to see them.
more=$( [ $cost = 1 ] && echo ,8:404 )
echo "trial: ranks=$RANKS threads=$SLV_THREADS seconds_after_pass=2:2,4:$(( 2 + 2 * cost ))$more"
"""


class Tuner(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)
        return f"./{name}"

    def run_here(self, *command):
        environment = dict(os.environ, SLV_DEVICE="cpu")
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )

    def tune(self, *words):
        return self.run_here(sys.executable, TUNER, *words)

    def tune_fake(self, text, *flags, arguments=()):
        launcher, program = self.script("launch", FAKE_LAUNCHER), self.script("my app", text)
        return self.tune("--launcher", launcher, *flags, program, *arguments)

    def test_ranks_every_split_and_patch_size(self):
        done = self.tune_fake(FAKE_PROGRAM, "--cores", "6", arguments=["$(x) y"])
        lines = done.stdout.splitlines()
        self.assertEqual(lines[1].split(), ["2", "3", "32", "1e+05", "1.00", "3"])
        self.assertEqual(lines[2].split()[2:5], ["32", "2e+05", "2.00"])
        self.assertEqual(len(lines), 1 + 4 * 4 + 3)
        self.assertIn("6 x 1, patch 8): exit status 1: fake: error: the patch is", lines[-3])
        expected = "./launch -n 2 --bind-to none env SLV_THREADS=3 './my app' --patch 32 '$(x) y'"
        self.assertEqual(lines[-1], expected)

    def test_cheap_last_passes_do_not_decide(self):
        times = "$( [ $RANKS = 1 ] && echo 2:2,4:9,8:10,16:10.1 || echo 2:2,4:5,8:6,16:6.5 )"
        text = f'echo "trial: ranks=$RANKS threads=$SLV_THREADS seconds_after_pass={times}"'
        done = self.tune_fake(text, "--cores", "2", "--patch", "4")
        self.assertEqual(done.stdout.splitlines()[1].split()[:2], ["2", "1"])

    def test_says_why_nothing_could_be_timed(self):
        report = "echo trial: ranks={} threads={} seconds_after_pass=1:1"
        for text, words in (
            ("true", "it ran no Selvedge graph"),
            (report.format(7, 1), "is --launcher of the program's MPI?"),
            (report.format(1, 7), "sets its threads to 7"),
            ("exec sleep 60", "no result within 0.2 s"),
        ):
            timeout = "0.2" if "sleep" in text else "60"
            done = self.tune_fake(text, "--cores", "1", "--patch", "4", "--timeout", timeout)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(words, done.stderr)

    def test_refuses_bad_command_lines(self):
        for words, message in (
            (["mpirun", "-n", "2", "true"], "without mpirun"),
            (["no-such-program"], "is not a program"),
            (["true", "--threads=2"], "leave --threads out"),
            (["--seconds", "nan", "true"], "--seconds must be above 0"),
        ):
            done = self.tune("--launcher", "true", *words)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)

    def test_tunes_an_app_and_leaves_no_files(self):
        app = [f"{APPS}/burgers", "--cells", "16", "--patch", "8", "--steps", "1000000000"]
        files = ["--checkpoint-every", "1", "--trace", "t", "--graph", "g", "--summary", "s"]
        flags = ["--launcher", shlex.quote(LAUNCHER), "--cores", "2", "--rounds", "1"]
        done = self.tune(*flags, "--seconds", "0.02", *app, *files)
        splits = sorted(line.split()[:2] for line in done.stdout.splitlines()[1:3])
        self.assertEqual(splits, [["1", "2"], ["2", "1"]], done.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_trial_may_outlast_its_program(self):
        done = self.run_here(f"{APPS}/burgers", "--cells", "8", "--steps", "9", "--trial", "1000")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"trial: \S+ ms per pass, over passes \d+ to \d+\n")
        self.assertEqual(list(self.folder.iterdir()), [])


unittest.main(argv=sys.argv[:1])
