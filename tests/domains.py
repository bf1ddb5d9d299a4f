#!/usr/bin/env python3
"""Tests of one system over several ranks: tests/domains.py PROGRAM [TEST]...

DEVICE (host) is passed to --device, and MPIRUN replaces the launcher."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "bench/validation"))
from dialects import MPIRUN, read_edr

PROGRAM = str(Path(sys.argv.pop(1)).absolute())
DEVICE = os.environ.get("DEVICE", "host")
MPICH = ("mpirun.mpich",) if shutil.which("mpirun.mpich") else ()
# MPICH starts much sooner.
LAUNCHER = tuple(shlex.split(os.environ.get("MPIRUN", ""))) or MPICH or MPIRUN
BUTANOL = ROOT / "inputs/butanol"  # has virtual sites and coupled constraints
PME = "coulombtype=PME rcoulomb=0.9 rvdw=0.9 "
STEPS = "dt=0.002 nsteps=12 nstcalcenergy=4 nstenergy=4 gen-vel=yes gen-temp=300 gen-seed=1 "
BATH = "tc-grps=System tau-t=1 ref-t=300 "
PRESSURE = "pcoupl=C-rescale nstpcouple=4 tau-p=1 ref-p=1 compressibility=4.5e-5 "
PULL = (
    "pull=yes pull-ngroups=2 pull-group1-name=one pull-group2-name=two pull-coord1-groups=1,2 "
    "pull-coord1-geometry=distance pull-coord1-start=yes pull-coord1-rate=0.1 pull-coord1-k=1000 "
)
LONG = ("--replicate", "3", "1", "1")  # so that a rank lacks some atoms


class Domains(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.parent = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.start = BUTANOL / "conf.gro"
        folder = cls.prepare(PME + "integrator=steep nsteps=30")
        subprocess.run(cls.command(1), cwd=folder, capture_output=True, check=True)
        cls.start = folder / "confout.gro"

    @classmethod
    def prepare(cls, settings, start=None):
        folder = Path(tempfile.mkdtemp(dir=cls.parent))
        lines = dict(word.split("=", 1) for word in settings.split())
        text = "".join(f"{key} = {value}\n" for key, value in lines.items())
        (folder / "grompp.mdp").write_text(text.replace(",", " "))
        (folder / "index.ndx").write_text(
            "[ one ]\n1 2 3\n[ two ]\n8 9 49\n[ System ]\n"
            + "".join(f"{atom + 1}\n" for atom in range(1840))
        )
        shutil.copy(start or cls.start, folder / "conf.gro")
        shutil.copy(BUTANOL / "topol.top", folder)
        return folder

    @staticmethod
    def command(ranks, *options, launcher=LAUNCHER):
        words = [*launcher, "-n", str(ranks)] if ranks > 1 else []
        words += [PROGRAM, "gromacs", "-f", "grompp.mdp", "-r", "conf.gro", "--seed=1"]
        return [*words, f"--device={DEVICE}", "--threads=1", *options]

    def launch(self, folder, ranks, *options, status=0, message="", launcher=LAUNCHER):
        done = subprocess.run(
            self.command(ranks, *options, launcher=launcher),
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        if status:
            self.assertEqual(done.stderr.count("anymd: "), 1, done.stderr)
            self.assertRegex(done.stderr, message)
        return folder

    def compare(self, settings, ranks, *options, start=None):
        """In double precision, rounding has no time to grow into the seven digits of an energy file."""
        options += ("--precision=double", "--report=report.json")
        one, many = (
            self.launch(self.prepare(settings, start), n, *options) for n in (1, ranks)
        )
        expected, found = (read_edr((f / "ener.edr").read_bytes()) for f in (one, many))
        self.assertGreater(len(expected["Potential"]), 1)
        for name, series in expected.items():
            for want, got in zip(series, found[name], strict=True):
                self.assertAlmostEqual(want, got, delta=1e-3 + 1e-6 * abs(want), msg=name)
        report = json.loads((many / "report.json").read_text())
        self.assertEqual(len(report["ranks"]), ranks)
        self.assertEqual(sum(r["atoms"] for r in report["ranks"]), report["atoms"])
        return one, many, report

    def test_forces_equal_those_of_one_rank(self):
        def forces(ranks, launcher=LAUNCHER):
            folder = self.prepare(PME + STEPS)
            self.launch(folder, ranks, *LONG, "--single-point=f.json", launcher=launcher)
            return json.loads((folder / "f.json").read_text())

        expected = forces(1)
        other = LAUNCHER if "MPIRUN" in os.environ else MPIRUN
        for found in forces(2, other), forces(4):
            self.assertAlmostEqual(expected["potential"], found["potential"], delta=0.02)
            rows = zip(expected["forces"], found["forces"], strict=True)
            errors = (abs(a - b) for row in rows for a, b in zip(*row))
            self.assertLess(max(errors), 2e-3)

    def test_atoms_change_ranks(self):
        """All fly along x, by 0.4 A a step."""
        title, count, *atoms, cell = self.start.read_text().splitlines()
        flying = [f"{line[:44]}{20:8.4f}{0:8.4f}{0:8.4f}" for line in atoms]
        start = self.parent / "flying.gro"
        start.write_text("\n".join([title, count, *flying, cell, ""]))
        settings = PME + STEPS + "nsteps=40 gen-vel=no comm-mode=none"
        *_, report = self.compare(settings, 2, *LONG, start=start)
        self.assertGreater(report["deals"], 1)

    def test_noise_a_barostat_and_restraints(self):
        settings = "integrator=sd define=-DPOSRES,-DPOSRES_FC=1000 refcoord-scaling=com"
        *_, report = self.compare(PME + STEPS + BATH + PRESSURE + settings, 3, *LONG)
        for rank in report["ranks"]:
            self.assertLess(rank["atoms"] + rank["halo_atoms"], report["atoms"])
            self.assertGreater(rank["bytes_per_step"], 24 * rank["halo_atoms"])

    def test_dispersion_on_a_mesh_and_a_field_with_threads(self):
        settings = "vdwtype=PME electric-field-x=0.5,0,0,0 tcoupl=v-rescale nsttcouple=4"
        self.compare(PME + STEPS + BATH + settings, 2, "--threads=2")

    def test_minimisation(self):
        settings = PME + "integrator=steep nsteps=8 nstenergy=1"
        self.compare(settings, 3, start=BUTANOL / "conf.gro")

    def test_pulling(self):
        for kind in "umbrella", "constraint":
            with self.subTest(kind):
                settings = f"{PME}{STEPS}{PULL} pull-coord1-type={kind}"
                self.compare(settings, 2, "-n", "index.ndx")

    def test_free_energy(self):
        settings = (
            "free-energy=yes couple-moltype=BUT couple-lambda0=vdw-q couple-lambda1=none sc-alpha=0.5 "
            "coul-lambdas=0,0.5,1 vdw-lambdas=0,0.3,1 init-lambda-state=1 nstdhdl=4"
        )
        *folders, _ = self.compare(PME + STEPS + settings, 3)
        tables = (
            [
                float(word)
                for line in (folder / "dhdl.xvg").read_text().splitlines()
                for word in line.split() * (line[0] not in "#@")
            ]
            for folder in folders
        )
        for want, got in zip(*tables, strict=True):
            self.assertAlmostEqual(want, got, delta=1e-3)

    def test_a_run_repeats_bit_for_bit(self):
        first, second = (self.launch(self.prepare(PME + STEPS), 3) for _ in range(2))
        self.assertEqual(*((f / "ener.edr").read_bytes() for f in (first, second)))

    def test_a_dead_rank_ends_the_job_and_others_resume_it(self):
        folder = self.prepare(PME + STEPS + "nsteps=20000 nstenergy=100")
        words = self.command(2, "--checkpoint-minutes=0.001")
        noting = ["sh", "-c", 'echo $$ > "pid$PMI_RANK$OMPI_COMM_WORLD_RANK"; exec "$@"', "sh"]
        words[words.index(PROGRAM) : words.index(PROGRAM)] = noting
        with subprocess.Popen(
            words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as job:
            try:
                while job.poll() is None and not (folder / "state.cpt").exists():
                    time.sleep(0.02)
                os.kill(int((folder / "pid1").read_text()), signal.SIGKILL)
                self.assertNotEqual(job.wait(60), 0)
            finally:
                job.terminate()
        self.launch(folder, 3, "--resume", "--max-hours=0.00001", status=1, message="time limit")
        self.assertIn("validly but not bit for bit", (folder / "md.log").read_text())

    def test_a_blow_up_has_one_message(self):
        folder = self.prepare(PME + STEPS + "dt=0.05")
        self.launch(folder, 2, status=1, message=r"unstable at step \d+: atom \d+")

    def test_what_cannot_be_split_is_refused(self):
        folder = self.prepare(PME + STEPS + "energygrps=one,two")
        message = "energy groups cannot be split"
        self.launch(folder, 2, "-n", "index.ndx", status=2, message=message)
        self.assertFalse((folder / "ener.edr").exists())

    def test_too_many_ranks_are_refused_with_a_number_that_works(self):
        folder = self.prepare(PME + STEPS)
        title, _, *atoms, cell = self.start.read_text().splitlines()
        (folder / "conf.gro").write_text("\n".join([title, "18", *atoms[:18], cell, ""]))
        topology = (BUTANOL / "topol.top").read_text()
        (folder / "topol.top").write_text(topology[: topology.rindex("BUT")] + "BUT 3\n")
        self.launch(folder, 5, status=2, message="5 ranks are too many.* at most 4\n")
        self.launch(folder, 4)  # of which one has no atoms


if __name__ == "__main__":
    unittest.main()
