#!/usr/bin/env python3
"""Tests of --multidir and --exchange under mpirun: tests/replicas.py PROGRAM [TEST]..."""

import re
import subprocess
import sys
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "bench/validation"))
import fluids
from dialects import DIALECTS, MPIRUN, Run, coupling

PROGRAM = str(Path(sys.argv.pop(1)).absolute())
FLUID = fluids.LENNARD_JONES
JOBS = {
    "namd": Run("namd", FLUID, 390, 10, "langevin", "langevinPiston", pressure=5000),
    "amber": Run("amber", FLUID, 390, 10, "ntt=11", "barostat=2", pressure=5000),
    "gromacs": Run("gromacs", FLUID, 390, 10, "v-rescale", "C-rescale", pressure=5000),
}
CHECKPOINTS = {"namd": "out", "amber": "mdout", "gromacs": "state"}
RESULTS = {
    "namd": ("out.coor", "out.vel", "out.xsc"),
    "amber": ("restrt", "mden"),
    "gromacs": ("confout.gro", "ener.edr"),
}


def ladder(run):
    """Not in order of temperature."""
    return [replace(run, temperature=each) for each in (310, 300, 320)]


class Replicas(unittest.TestCase):
    def prepare(self, runs):
        self.parent = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dialect = DIALECTS[runs[0].dialect]
        self.names = ["a", "b", "c"][: len(runs)]
        for name, run in zip(self.names, runs):
            self.dialect.write(self.parent / name, run, fluids.lattice(FLUID))

    def launch(self, *options, status=0, message=""):
        words = [*MPIRUN, "-n", str(len(self.names)), PROGRAM, *self.dialect.arguments]
        words += ["--multidir", *self.names, "--device=host", "--seed=1", *options]
        done = subprocess.run(
            words,
            cwd=self.parent,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stderr.count("anymd: "), bool(status), done.stderr)
        self.assertIn(message, done.stderr)

    def log(self, name):
        own = self.parent / name / self.dialect.log
        return (own if own.exists() else own.with_name("replica.log")).read_text()

    def outcome(self, dialect):
        return [
            [(self.parent / name / file).read_bytes() for file in RESULTS[dialect]]
            + re.findall(
                r"Repl (?:ex|pr|.* 0\.\d+$).*|ENERGY:.*", self.log(name), re.MULTILINE
            )
            for name in self.names
        ]

    def test_a_kill_between_checkpoints_changes_no_bit(self):
        options = "--exchange=10", "--checkpoint-minutes=0", "--resume"
        for dialect, run in JOBS.items():
            with self.subTest(dialect):
                self.prepare(ladder(run))
                self.launch(*options)
                unbroken = self.outcome(dialect)
                self.assertRegex(self.log("c"), r"Repl +0 +300.000 K +b\n")
                tally = re.search(
                    r"Repl +0 1 +300.00 +310.00 +19 +(\d+)", self.log("c")
                )
                self.assertEqual(int(tally[1]), self.log("a").count("Repl ex  0 x"))
                self.assertGreater(int(tally[1]), 5)

                stem = self.parent / "b" / CHECKPOINTS[dialect]
                Path(f"{stem}_prev.cpt").rename(f"{stem}.cpt")
                self.launch(*options)
                self.assertIn("ahead of the other", self.log("a"))
                self.assertEqual(self.outcome(dialect), unbroken)

        Path(f"{stem}.cpt").unlink()
        Path(f"{stem}_prev.cpt").unlink()
        self.launch(*options, status=2, message="b/state.cpt is missing")
        self.assertEqual(self.outcome(dialect), unbroken)

    def test_a_script_that_turns_on_its_barostat_later_resumes(self):
        self.prepare(ladder(replace(JOBS["namd"], barostat="", steps=10))[:2])
        for name, temperature in zip(self.names, (310, 300)):
            piston = replace(JOBS["namd"], thermostat="", temperature=temperature)
            with (self.parent / name / "run.namd").open("a") as script:
                script.write(f"{coupling(piston)}run 100\n")
        self.launch("--exchange=10", "--steps=60")
        self.launch("--exchange=10", "--resume")
        resumed = [each[:3] for each in self.outcome("namd")]
        self.launch("--exchange=10")
        self.assertEqual([each[:3] for each in self.outcome("namd")], resumed)

    def test_a_start_that_an_output_replaces_is_saved(self):
        options = "--exchange=10", "--resume", "-c", "restrt"
        self.prepare(ladder(replace(JOBS["amber"], steps=30))[:2])
        for name in self.names:
            (self.parent / name / "inpcrd").rename(self.parent / name / "restrt")
        self.launch(*options, "-O", "--checkpoint-minutes=-1")
        unbroken = self.outcome("amber")
        for name in self.names:
            (self.parent / name / "mdout.cpt").unlink()
        self.launch(*options, "-O")
        self.assertEqual(self.outcome("amber"), unbroken)

    def test_one_replica_writes_its_missing_coordinates_again(self):
        self.prepare(ladder(replace(JOBS["gromacs"], steps=20))[:2])
        self.launch("--exchange=10")
        whole = [each[:2] for each in self.outcome("gromacs")]
        (self.parent / "b/confout.gro").unlink()
        self.launch("--exchange=10", "--resume")
        self.assertEqual([each[:2] for each in self.outcome("gromacs")], whole)
        self.assertEqual(list(self.parent.glob("*/#*")), [])

    def test_a_signal_stops_a_minimisation(self):
        self.prepare(ladder(replace(JOBS["namd"], steps=20))[:2])
        for name in self.names:
            script = self.parent / name / "run.namd"
            signal = "if {[file exists stop]} {exec sh -c {kill -USR1 $PPID}}"
            steps = f"run 0; {signal}; minimize 130; reinitvels 300; run 20"
            script.write_text(script.read_text().replace("run 20", steps))
        self.launch("--exchange=10")
        unbroken = self.outcome("namd")
        (self.parent / "b/stop").touch()
        self.launch("--exchange=10", status=1, message="at step 100;")
        (self.parent / "b/stop").unlink()
        self.launch("--exchange=10", "--resume")
        self.assertEqual(self.outcome("namd"), unbroken)

    def test_replicas_with_one_seed_do_not_share_noise(self):
        self.prepare([JOBS["gromacs"]] * 3)
        self.launch()
        self.assertEqual(len({each[0] for each in self.outcome("gromacs")}), 3)

    def test_one_failure_stops_all(self):
        endless = replace(JOBS["namd"], steps=10**9, interval=1000)
        self.prepare([endless, JOBS["namd"]])
        with (self.parent / "b/run.namd").open("a") as script:
            script.write("error {no luck}\n")
        self.launch(status=2, message="no luck")
        self.assertRegex(self.log("a"), "replica b: .*no luck")
        self.assertTrue((self.parent / "a/out.cpt").exists())

        self.prepare([endless, replace(JOBS["namd"], temperature=310)])
        self.launch(
            "--exchange=10", status=1, message="a is at step 400, but b has ended"
        )

    def test_replicas_that_cannot_exchange_are_refused_by_name(self):
        run = JOBS["gromacs"]
        warm = replace(run, temperature=310)
        atom = replace(FLUID.molecule.atoms[0], sigma=2.9)
        smaller = replace(FLUID.molecule, atoms=(atom,))
        for other, message in (
            (replace(warm, pressure=1), "a and b differ in the pressure"),
            (replace(warm, fluid=replace(FLUID, molecule=smaller)), "in the Lennard-Jones"),
            (replace(warm, barostat="Berendsen"), "replica b: replica exchange needs"),
            (run, "both at 300 K"),
        ):
            with self.subTest(message):
                self.prepare([run, other])
                self.launch("--exchange=10", status=2, message=message)
                self.assertEqual(len(list(self.parent.glob("*/*"))), 6)

    def test_only_replicas_load_mpi(self):
        self.assertNotIn("libmpi", subprocess.check_output(["ldd", PROGRAM], text=True))


unittest.main()
