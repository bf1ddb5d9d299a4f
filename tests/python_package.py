#!/usr/bin/env python3
"""Tests of `import anymd`, on the library in build/, or the one that ANYMD_LIBRARY names."""

import contextlib
import io
import itertools
import locale
import os
import re
import shutil
import signal
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))
import anymd

OPTIONS = ("--device", "host", "--threads", 1, "--seed", 1)
CHAIN = [(0, 0, 0), (1.5, 0, 0), (1.5, 1.5, 0), (1.5, 1.5, 2)]


def chain(**terms):
    options = (*OPTIONS, "--precision", "double")
    return anymd.build([(12, 0, 0, 0)] * 4, CHAIN, cutoff=9, timestep=0.001, options=options, **terms)


def spring(call):
    arm = call.positions[1] - call.positions[0]
    length = np.linalg.norm(arm)
    call.energy = 3 * (length - 4) ** 2
    call.forces = 6 * (length - 4) * np.array([arm, -arm]) / length


class Built(unittest.TestCase):
    def test_every_function_of_the_header_is_declared(self):
        header = (ROOT / "include/anymd/anymd.h").read_text()
        self.assertEqual(set(re.findall(r"anymd_(\w+)\(", header)), {"version", *anymd._native.FUNCTIONS})

    def test_terms_have_their_formulas(self):
        terms = {"bonds": [(2, 3, 5, 1)], "angles": [(0, 1, 2, 2, 1)], "torsions": [(0, 1, 2, 3, 2, 4, 1)]}
        with chain(**terms) as simulation:
            expected = 5 + 2 * (np.pi / 2 - 1) ** 2 + 4 * (1 + np.cos(np.pi - 1))
            self.assertAlmostEqual(simulation.measure().potential, expected)
            self.assertAlmostEqual(sum(simulation.energies().values()), expected)
            np.testing.assert_allclose(simulation.measure().virial, simulation.forces().T @ CHAIN, atol=1e-5)
            simulation.minimise(largest_force=1e-3)
            self.assertAlmostEqual(simulation.measure().potential, 0, 4)

    def test_the_state_and_parameters_come_back(self):
        simulation = chain()
        simulation.positions = np.array(CHAIN).T.copy().T + 1
        simulation.velocities = np.ones((4, 3), dtype=int)
        simulation.set_parameter("lambda", 0.25)
        simulation.step(10)
        np.testing.assert_allclose(simulation.positions, np.array(CHAIN) + 1.01)
        self.assertEqual(simulation.parameters()["lambda"], 0.25)

    def test_a_function_acts_as_the_same_bond_would(self):
        bonded, pulled = chain(bonds=[(3, 1, 3, 4)]), chain()
        pulled.set_force(spring, [3, 1])
        seen = []
        bonded.step(25)
        pulled.step(25, call=lambda simulation: seen.append(simulation.step_number), every=10)
        np.testing.assert_allclose(pulled.positions, bonded.positions, atol=1e-8)
        self.assertAlmostEqual(pulled.energies()["external"], bonded.measure().potential, 6)
        self.assertEqual(seen, [10, 20])

    def test_mistakes_raise(self):
        simulation = chain()
        self.assertRaisesRegex(anymd.BadInput, "shape", simulation.set_state, np.zeros((3, 4)))
        self.assertRaises(ValueError, simulation.positions.__setitem__, 0, 1)
        self.assertRaisesRegex(anymd.BadInput, "colour", simulation.set_parameter, "colour", 1)
        self.assertRaisesRegex(anymd.BadInput, "numbers", simulation.set_force, spring, [True, False])
        self.assertRaisesRegex(anymd.BadInput, "4 numbers", chain, bonds=[(0, 1, 3)])
        self.assertRaisesRegex(anymd.BadInput, "missing.namd", anymd.load, "namd", "missing.namd")
        faults = {ZeroDivisionError: lambda _: 1 / 0, anymd.BadInput: lambda _: simulation.close()}
        for error, function in faults.items():
            simulation = chain()
            simulation.set_force(function)
            self.assertRaises(error, simulation.step, 1)
        simulation.close()
        self.assertRaisesRegex(anymd.BadInput, "closed", simulation.step, 1)

    def test_ctrl_c_stops_a_minimisation_at_its_best(self):
        interrupted, short = (chain(bonds=[(0, 1, 50, 3), (2, 3, 5, 1)]) for _ in range(2))
        calls = itertools.count()
        interrupted.set_force(lambda _: signal.raise_signal(signal.SIGINT) if next(calls) == 3 else None, [0])
        self.assertRaises(KeyboardInterrupt, interrupted.minimise, 1000, 0)
        self.assertIn(interrupted.step_number, range(1, 6))
        short.minimise(interrupted.step_number, 0)
        np.testing.assert_allclose(interrupted.positions, short.positions, atol=1e-9)
        interrupted.step(1)

    def test_progress_is_shown(self):
        with contextlib.redirect_stdout(io.StringIO()) as out, mock.patch("anymd.pacing.PROGRESS_SECONDS", 0):
            chain().step(5, progress=True)
        self.assertIn("5 of 5 steps", out.getvalue())


class Jobs(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        for name in "ab":
            folder = shutil.copytree(ROOT / "inputs/peptide", self.root / name)
            (folder / "run.namd").write_text(
                "amber on; parmfile ala3.prmtop; ambercoor ala3.rst7; exclude scaled1-4; cutoff 12; switching off\n"
                "temperature 300; outputName out; dcdfreq 20; outputEnergies 100; run 200\n"
            )

    def words(self, name, *more):
        return ("namd", self.root / name / "run.namd", *OPTIONS, *more)

    def test_an_interrupted_job_resumes_to_the_bits_of_the_command_line(self):
        before = os.getcwd(), locale.setlocale(locale.LC_ALL), signal.getsignal(signal.SIGINT)
        anymd.run(*self.words("a"))
        with anymd.open(*self.words("b")) as job:
            job.set_force(lambda call: signal.raise_signal(signal.SIGINT) if call.step == 3 else None, [0])
            self.assertRaises(KeyboardInterrupt, job.finish)
            stopped = job.step_number
        with anymd.open(*self.words("b", "--resume")) as job:
            self.assertEqual(job.steps_ahead(), 200 - stopped)
            job.finish()
        self.assertEqual((self.root / "a/out.coor").read_bytes(), (self.root / "b/out.coor").read_bytes())
        self.assertEqual(before, (os.getcwd(), locale.setlocale(locale.LC_ALL), signal.getsignal(signal.SIGINT)))

    def test_jobs_on_two_threads_keep_to_their_folders(self):
        def run(name):
            with anymd.open(*self.words(name)) as job:
                job.set_force(lambda _: folders[name].add(os.getcwd()), [0])
                job.finish()

        folders, before = {"a": set(), "b": set()}, os.getcwd()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, folders))
        self.assertEqual(os.getcwd(), before)
        for name, seen in folders.items():
            self.assertEqual(seen - {before}, {str(self.root.resolve() / name)})
        self.assertEqual((self.root / "a/out.coor").read_bytes(), (self.root / "b/out.coor").read_bytes())

    def test_a_batch_runs(self):
        anymd.run("namd", "run.namd", *OPTIONS, "--multidir", "a", "b", folder=self.root)
        self.assertTrue((self.root / "b/out.coor").exists())
        self.assertRaisesRegex(anymd.BadInput, "missing.namd", anymd.run, "namd", "missing.namd")

    def test_replicas_exchange(self):
        for name, temperature in ("a", 300), ("b", 301):
            script = self.root / name / "run.namd"
            script.write_text(f"langevin on; langevinDamping 1; langevinTemp {temperature}\n{script.read_text()}")
        anymd.run("namd", "run.namd", *OPTIONS, "--multidir", "a", "b", folder=self.root)
        alone = (self.root / "a/out.coor").read_bytes()
        anymd.run("namd", "run.namd", *OPTIONS, "--multidir", "a", "b", "--exchange", 50, folder=self.root)
        self.assertNotEqual((self.root / "a/out.coor").read_bytes(), alone)

    def test_scripts_have_the_library_of_tcl(self):
        script = self.root / "a/run.namd"
        script.write_text(f"puts [clock format 0 -gmt 1 -format year%Y]\n{script.read_text()}")
        self.assertIn("year1970", anymd.load(*self.words("a")).log)


class Alchemy(unittest.TestCase):
    """Each of the first four gives the words of a job that starts at some lambda."""

    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)

    def file(self, name, text):
        (self.root / name).write_text(text)
        return self.root / name

    def namd(self, value):
        peptide = ROOT / "inputs/peptide/ala3"
        count = int(peptide.with_suffix(".rst7").read_text().splitlines()[1].split()[0])
        rows = (f"ATOM  {i + 1:5d}  C   ALA     1    {0:8.3f}{0:8.3f}{0:8.3f}  0.00{-(i < 6):6.2f}\n" for i in range(count))
        return "namd", self.file(
            "run.namd",
            f"amber on; parmfile {peptide}.prmtop; ambercoor {peptide}.rst7; exclude scaled1-4; cutoff 12\n"
            f"switching off; temperature 0; outputName out; alch on; alchType ti; alchLambda {value}\n"
            f"alchFile {self.file('flags.pdb', ''.join(rows))}; alchCol B; alchElecLambdaStart 0.1; run 0\n",
        )

    def amber(self, value):
        settings = f"icfe=1, ifsc=1, timask1=':1', scmask1=':1', gti_lam_sch=1, clambda={value}"
        mdin, peptide = self.file("mdin", f"ti\n&cntrl ntb=0, cut=12, {settings} /\n"), ROOT / "inputs/peptide/ala3"
        return "amber", "-i", mdin, "-p", f"{peptide}.prmtop", "-c", f"{peptide}.rst7"

    def gromacs(self, value, key="init-lambda"):
        settings = f"coulombtype = pme\nfree-energy = yes\nsc-alpha = 0.5\ncontinuation = yes\n{key} = {value}\n"
        data = ROOT / "tests/data/gromacs"
        files = "-f", self.file("run.mdp", settings), "-c", data / "chains.gro", "-p", data / "changing.top"
        return "gromacs", *files, "-deffnm", self.root / "out"

    def gromacs_states(self, value):
        arrays = "fep-lambdas = 0 0.1 0.3 0.9 1\ncoul-lambdas = 0 0.5 1 1 1\n"
        return self.gromacs(round(4 * value), arrays + "init-lambda-state")

    def test_a_lambda_that_is_set_acts_as_that_of_the_files(self):
        for job in self.namd, self.amber, self.gromacs, self.gromacs_states:
            with self.subTest(job.__name__):
                moved, given = (anymd.load(*job(value), *OPTIONS, "--precision", "double") for value in (0.25, 0.75))
                self.assertEqual(moved.parameters()["lambda"], 0.25)
                self.assertGreater(abs(moved.measure().potential - given.measure().potential), 0.1)
                moved.set_parameter("lambda", 0.75)
                self.assertEqual(moved.parameters(), given.parameters())
                moved.set_state(given.positions, given.velocities)
                given.set_state(given.positions, given.velocities)
                self.assertAlmostEqual(moved.measure().potential, given.measure().potential, 6)
                moved.step(10)
                given.step(10)
                np.testing.assert_allclose(moved.positions, given.positions, atol=1e-7, rtol=0)
                self.assertRaisesRegex(anymd.BadInput, "from 0 to 1", moved.set_parameter, "lambda", 1.5)

    def test_a_lambda_that_the_job_needs_is_refused(self):
        with anymd.open(*self.gromacs(0), *OPTIONS) as job:
            self.assertRaisesRegex(anymd.BadInput, "outputs", job.set_parameter, "lambda", 1)
        moving = anymd.load(*self.gromacs(0, "delta-lambda = 1e-4\ninit-lambda"), *OPTIONS)
        self.assertRaisesRegex(anymd.BadInput, "its own lambda", moving.set_parameter, "lambda", 1)


signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell ignores it for a command in the background
unittest.main()
