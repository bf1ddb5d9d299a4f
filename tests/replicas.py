#!/usr/bin/env python3
"""Tests of --multidir, --windows and --exchange: tests/replicas.py PROGRAM [TEST]..."""

import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from array import array
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parents[1] / "bench/validation"))
import fluids
from dialects import DIALECTS, MPIRUN, Run, coupling, read_edr

PROGRAM = str(Path(sys.argv.pop(1)).absolute())
MOCK_PLUMED = Path(PROGRAM).parent / "tests/libmock_plumed.so"
GAS_CONSTANT = 0.00831446  # kJ/mol/K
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
INDEX = f"[ system ]\n{' '.join(map(str, range(1, 65)))}\n[ p ]\n1\n[ q ]\n2\n"
PULL = """pull = yes
pull-ngroups = 2
pull-group1-name = p
pull-group2-name = q
pull-coord1-groups = 1 2
pull-coord1-init = {}
pull-coord1-k = {}
pull-nstxout = 10
"""
DISTANCE = """colvarsTrajFrequency 10
colvar {
name d
lowerBoundary 0
upperBoundary 9
distance {
group1 { atomNumbers 1 }
group2 { atomNumbers 2 }
}
}
"""


def deepened(scale):
    atom = FLUID.molecule.atoms[0]
    return replace(FLUID, molecule=replace(FLUID.molecule, atoms=(replace(atom, epsilon=scale * atom.epsilon),)))


def ladder(run):
    """Not in order of temperature."""
    return [replace(run, temperature=each) for each in (310, 300, 320)]


class Replicas(unittest.TestCase):
    def prepare(self, runs):
        self.parent = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dialect = DIALECTS[runs[0].dialect]
        self.names = ["a", "b", "c", "d"][: len(runs)]
        for name, run in zip(self.names, runs):
            self.dialect.write(self.parent / name, run, fluids.lattice(run.fluid))

    def launch(self, *options, status=0, message="", processes=1, batch=()):
        words = [*MPIRUN, "-n", str(processes)] if processes > 1 else []
        words += [PROGRAM, *self.dialect.arguments, *(batch or ("--multidir", *self.names))]
        words += ["--device=host", "--threads=1", "--seed=1", *options]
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
                self.launch(*options, processes=2)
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

    def test_the_processes_change_no_bit(self):
        outcomes = []
        for processes in (1, 2, 3):
            self.prepare(ladder(replace(JOBS["gromacs"], steps=100)))
            self.launch("--exchange=10", processes=processes)
            outcomes.append(self.outcome("gromacs"))
        self.assertEqual(outcomes, outcomes[:1] * 3)

    def test_spare_processes_share_the_replicas(self):
        decisions = []
        for processes in (1, 5):
            self.prepare(ladder(replace(JOBS["gromacs"], steps=40)))
            self.launch("--exchange=10", "--precision=double", processes=processes)
            decisions.append(re.findall(r"Repl (?:ex|pr).*", self.log("a")))
        self.assertIn("split over 2 ranks", self.log("a"))
        self.assertTrue(decisions[0])
        self.assertEqual(*decisions)

    def test_a_replica_is_the_same_job_alone(self):
        for dialect, run in JOBS.items():
            with self.subTest(dialect):
                self.prepare([replace(run, steps=40), replace(run, steps=70, barostat="")])
                self.launch()
                together = self.outcome(dialect)
                for name in self.names:
                    seed = re.search(r"Random seed (\d+)", self.log(name))[1]
                    words = [PROGRAM, *self.dialect.arguments, *["-O"] * (dialect == "amber")]
                    words += ["--device=host", "--threads=1", f"--seed={seed}"]
                    subprocess.run(words, cwd=self.parent / name, capture_output=True, check=True)
                self.assertEqual(self.outcome(dialect), together)

    def test_a_groupfile_runs_each_line(self):
        self.prepare([replace(JOBS["amber"], steps=20), replace(JOBS["amber"], steps=30)])
        self.launch()
        lines = [f"-i {name}/mdin\t-p {name}/prmtop  -c {name}/inpcrd -e {name}/en " for name in self.names]
        (self.parent / "groups").write_text("# two jobs\r\n\r\n" + "\r\n".join(lines))
        self.launch(batch=["-ng", "3", "-groupfile", "groups"], status=2, message="a line for each job")
        self.launch(batch=["-ng", "2", "-groupfile", "groups"])
        for number, name in enumerate(self.names):
            self.assertEqual((self.parent / name / "en").read_text(), (self.parent / name / "mden").read_text())
            self.assertTrue((self.parent / f"mdout.00{number}").exists())

    def chances(self, name):
        return [float(p) for p in re.findall(r"Repl pr +(\S+)", self.log(name))]

    def check_chances(self, name, costs):
        self.assertTrue(any(0.2 < cost < 3 for cost in costs), costs)
        for chance, cost in zip(self.chances(name), costs, strict=True):
            self.assertAlmostEqual(chance, math.exp(-max(cost, 0)), delta=0.006)

    def test_other_potentials_are_tried_on_each_others_states(self):
        scale, run = 1.1, replace(JOBS["gromacs"], barostat="", steps=300)
        self.prepare([run, replace(run, fluid=deepened(scale), temperature=315)])
        self.launch("--exchange=10")
        self.assertIn("which differs in the Lennard-Jones", self.log("a"))
        energies = [self.energies(name) for name in self.names]
        costs = [((b / scale - a) / 300 + (scale * a - b) / 315) / GAS_CONSTANT for a, b in zip(*energies)]
        self.check_chances("a", costs)

    def append(self, file, *texts):
        for name, text in zip(self.names, texts, strict=True):
            with (self.parent / name / file).open("a") as opened:
                opened.write(text)

    def table(self, name, file):
        """Without the row of the first step, at which nothing is tried."""
        lines = (self.parent / name / file).read_text().splitlines()
        return [[float(word) for word in line.split()] for line in lines if line[0] not in "#@"][1:]

    def energies(self, name, term="Potential"):
        return read_edr((self.parent / name / "ener.edr").read_bytes())[term][1:]

    def prepare_windows(self, lambdas, steps=300):
        self.prepare([replace(JOBS["gromacs"], steps=steps)])
        for path in list((self.parent / "a").iterdir()):
            path.rename(self.parent / path.name)
        (self.parent / "a").rmdir()
        self.launch(batch=["--windows"], status=2, message="lists no lambda states")
        with (self.parent / "grompp.mdp").open("a") as mdp:
            mdp.write(
                "free-energy = yes\ncouple-moltype = LJ\ncouple-lambda0 = vdw\ncouple-lambda1 = none\n"
                f"vdw-lambdas = {lambdas}\ninit-lambda-state = 0\nsc-alpha = 0.5\nnstdhdl = 10\n"
                "calc-lambda-neighbors = -1\n"
            )
        self.names = [f"lambda-0{state}" for state in range(len(lambdas.split()))]

    def test_windows_exchange_by_their_foreign_energies(self):
        self.prepare_windows("0 0.03")
        self.launch(batch=["--windows"])
        apart = self.outcome("gromacs")
        self.launch(batch=["--window", "1"])
        self.assertEqual(self.outcome("gromacs"), apart)

        self.launch("--exchange=10", batch=["--windows"])
        rows = [self.table(name, "dhdl.xvg") for name in self.names]
        # The columns are the time, dH/dlambda, and the change of energy to each state.
        costs = [(a[3] + b[2]) / (GAS_CONSTANT * 300) for a, b in zip(*rows)]
        self.check_chances("lambda-00", costs)

        # Now no output has asked for the energies first.
        often = self.chances("lambda-00")
        mdp = self.parent / "grompp.mdp"
        mdp.write_text(mdp.read_text().replace("nstdhdl = 10", "nstdhdl = 100"))
        self.launch("--exchange=10", batch=["--windows"])
        self.assertEqual(self.chances("lambda-00"), often)

    def test_a_spring_that_follows_lambda_counts(self):
        self.prepare_windows("0 0.01")
        (self.parent / "index.ndx").write_text(INDEX)
        with (self.parent / "grompp.mdp").open("a") as mdp:
            mdp.write(PULL.format(0.3, 200) + "pull-coord1-kB = 3000\nrestraint-lambdas = 0.1 0.6\n")
        self.launch("--exchange=10", "-n", "index.ndx", batch=["--windows"])
        rows = [self.table(name, "dhdl.xvg") for name in self.names]
        self.check_chances("lambda-00", [(a[4] + b[3]) / (GAS_CONSTANT * 300) for a, b in zip(*rows)])

    def test_amber_windows_exchange_by_their_foreign_energies(self):
        self.prepare([replace(JOBS["amber"], steps=300, switched=False)])
        mdin = self.parent / "a/mdin"
        alchemy = "icfe=1, ifsc=1, timask1=':1-4', scmask1=':1-4', ifmbar=1, mbar_lambda=0.2, 0.3, ntpr=1,"
        mdin.write_text(mdin.read_text().replace("ntpr=300,", alchemy))
        self.names = ["lambda-00", "lambda-01"]
        self.launch("--exchange=10", "-i", "a/mdin", "-p", "a/prmtop", "-c", "a/inpcrd", batch=["--windows"])
        rises = []
        for name in self.names:
            energies = [float(word) for word in re.findall(r"Energy at \S+ = +(\S+)", self.log(name))]
            rises.append([high - low for low, high in zip(energies[::2], energies[1::2])][9::10])
        self.check_chances("lambda-00", [(a - b) * 4.184 / (GAS_CONSTANT * 300) for a, b in zip(*rises)])

    def test_many_swaps_draw_each_order_by_its_weight(self):
        self.prepare_windows("0 0.02 0.04 0.06", steps=2000)
        self.launch("-replex", "10", "-nex", "64", batch=["--windows"])
        orders = [tuple(map(int, words.split())) for words in re.findall("Accepted Exchanges:(.*)", self.log(self.names[0]))]
        surplus = variance = 0
        for order, *rows in zip(orders, *(self.table(name, "dhdl.xvg") for name in self.names), strict=True):
            costs = {
                each: sum(rows[source][2 + rung] for rung, source in enumerate(each)) / (GAS_CONSTANT * 300)
                for each in itertools.permutations(range(4))
            }
            weight, mean, square = (sum(math.exp(-c) * c**power for c in costs.values()) for power in range(3))
            surplus += costs[order] - mean / weight
            variance += square / weight - (mean / weight) ** 2
        self.assertLess(abs(surplus), 4 * math.sqrt(variance))
        self.assertGreater(len(set(orders)), 12)

        together = self.outcome("gromacs")
        self.launch("-replex", "10", "-nex", "64", batch=["--windows"], processes=2)
        self.assertEqual(self.outcome("gromacs"), together)

    def test_a_trade_keeps_the_books(self):
        run = replace(JOBS["gromacs"], barostat="", steps=300, step_scale=0.2)
        self.prepare([run, replace(run, temperature=340)])
        self.launch("--exchange=10")
        self.assertGreater(self.log("a").count("0 x  1"), 5)
        conserved, total = self.energies("a", "Conserved En."), self.energies("a", "Total Energy")
        self.assertLess(max(conserved) - min(conserved), 0.005 * (max(total) - min(total)))

    def test_a_state_goes_on_as_if_it_had_stayed(self):
        """With rigid water, a mesh at every other step, and a thermostat too weak to matter."""
        run = Run("namd", fluids.WATER, 12, 12, "stochRescale", step_scale=0.5)
        self.prepare([run, replace(run, temperature=300.000001)])
        for name in self.names:
            script = self.parent / name / "run.namd"
            script.write_text(script.read_text().replace("Period 0.1", "Period 1e12; fullElectFrequency 2"))
        ends = []
        for options in ((), ("--exchange=4",)):
            self.launch("--precision=double", *options)
            ends.append([array("d", (self.parent / name / "out.vel").read_bytes()[4:]) for name in self.names])
        self.assertEqual(self.log("a").count("0 x  1"), 3)
        # Three trades leave each with the state of the other.
        for alone, traded in zip(ends[0], reversed(ends[1])):
            self.assertLess(math.dist(alone, traded), 1e-5 * math.hypot(*alone))

    def test_umbrellas_exchange_at_any_temperatures(self):
        run = replace(JOBS["gromacs"], steps=300)
        for springs in (((0.33, 3000), (0.36, 3000)), ((0.33, 3000), (0.36, 4000))):
            self.prepare([run, replace(run, temperature=305)])
            self.append("index.ndx", INDEX, INDEX)
            self.append("grompp.mdp", *(PULL.format(*spring) for spring in springs))
            self.launch("--exchange=10", "-n", "index.ndx")
            costs = [0] * 30
            for own, name in enumerate(self.names):
                states = zip(self.table(name, "pullx.xvg"), self.energies(name), self.energies(name, "pV"), strict=True)
                for attempt, ((_, x), potential, work) in enumerate(states):
                    for rung, (centre, k) in enumerate(springs):
                        rest = potential + work - springs[own][1] / 2 * (x - springs[own][0]) ** 2
                        reduced = (rest + k / 2 * (x - centre) ** 2) / (GAS_CONSTANT * (300, 305)[rung])
                        costs[attempt] += -reduced if rung == own else reduced
            self.check_chances("a", costs)

    def test_a_scaled_solute_is_like_a_warmer_one(self):
        self.prepare([replace(JOBS["namd"], barostat="", steps=0)] * 2)
        atoms = "".join(f"ATOM  {n:5}  C   LJ  A{n:4}    {0:8.3f}{0:8.3f}{0:8.3f}  1.00  0.00\n" for n in range(1, 65))
        self.append("solute.pdb", atoms, atoms)
        for name, scale in zip(self.names, (1, 0.9)):
            script = self.parent / name / "run.namd"
            solute = f"soluteScaling on; soluteScalingFile solute.pdb; soluteScalingCol O; soluteScalingFactor {scale}"
            script.write_text(script.read_text().replace("run 0", f"{solute}; run 300"))
        self.launch("--exchange=10")
        self.assertIn("differs in the scale of the solute", self.log("a"))
        energies = [[float(row.split()[12]) for row in re.findall("ENERGY:(.*)", self.log(name))[1:]] for name in self.names]
        self.check_chances("a", [(b / 0.9 - a) * 0.1 * 4.184 / (GAS_CONSTANT * 300) for a, b in zip(*energies)])

    def test_a_bias_that_a_script_adds_counts(self):
        def prepare(*biases):
            self.prepare([replace(JOBS["namd"], barostat="", steps=0)] * 2)
            for name, bias in zip(self.names, biases):
                script = self.parent / name / "run.namd"
                added = f"colvars on; run 0; cv config {{{DISTANCE}{bias}}}; run 300"
                script.write_text(script.read_text().replace("run 0", added))

        prepare(*(f"harmonic {{\ncolvars d\nforceConstant 6\ncenters {centre}\n}}" for centre in (3.3, 3.6)))
        self.launch("--exchange=10")
        a, b = ([row[1] for row in self.table(name, "out.colvars.traj")] for name in self.names)
        self.check_chances("a", [6 * 0.3 * (y - x) * 4.184 / (GAS_CONSTANT * 300) for x, y in zip(a, b)])
        prepare("", "")
        self.launch("--exchange=10", status=2, message="both at 300 K")
        prepare("", "metadynamics {\ncolvars d\nhillWeight 1\nhillWidth 1\n}")
        self.launch("--exchange=10", status=2, message="neither move nor learn")

    def prepare_rem(self, runs):
        self.prepare(runs)
        for name in self.names:
            mdin = self.parent / name / "mdin"
            mdin.write_text(mdin.read_text().replace("nstlim=10,", "nstlim=10, numexchg=30,").replace("ntwr=10,", "ntwr=0,"))
        lines = (f"-O -i {n}/mdin -p {n}/prmtop -c {n}/inpcrd -e {n}/mden -r {n}/restrt -o {n}/mdout\n" for n in self.names)
        (self.parent / "groups").write_text("".join(lines))
        return ["-ng", str(len(runs)), "-groupfile", "groups"]

    def rem_log(self):
        blocks = (self.parent / "rem.log").read_text().split("# exchange")[1:]
        return [[line.split() for line in block.splitlines()[1:]] for block in blocks]

    def test_amber_logs_where_each_state_goes(self):
        batch = self.prepare_rem([replace(JOBS["amber"], steps=10, temperature=t) for t in (300, 340, 320, 360)])
        self.launch(batch=batch, status=2, message="numexchg")
        self.launch("-rem", "1", batch=batch)
        whole, log = self.outcome("amber"), self.rem_log()
        self.assertEqual(len(log), 30)
        self.assertEqual([row[4] for row in log[0]], ["300.00", "340.00", "320.00", "360.00"])
        for before, after in itertools.pairwise(log):
            self.assertEqual([row[5] for row in before], [row[4] for row in after])
        moves = {(float(row[4]), float(row[5]), float(row[1])) for rows in log for row in rows}
        self.assertLess({(300, 320, 1.0328), (340, 320, 0.9701), (300, 300, -1)}, moves)

        self.launch("-rem", "1", "--steps=115", batch=batch)
        self.launch("-rem", "1", "--resume", batch=batch)
        self.assertEqual((self.outcome("amber"), self.rem_log()), (whole, log))

    def test_amber_logs_the_crossed_energies(self):
        scale, run = 1.1, replace(JOBS["amber"], barostat="", steps=10)
        batch = self.prepare_rem([run, replace(run, fluid=deepened(scale))])
        self.launch("-rem", "3", batch=batch)
        for a, b in self.rem_log():
            self.assertAlmostEqual(float(a[4]), float(b[3]) / scale, delta=0.011)
            self.assertAlmostEqual(float(b[4]), float(a[3]) * scale, delta=0.011)
            self.assertTrue(a[7] == "T" or float(a[4]) + float(b[4]) > float(a[3]) + float(b[3]) - 0.02)
        self.assertEqual({rows[0][7] for rows in self.rem_log()}, {"T", "F"})

    def prepare_plumed(self, *inputs):
        self.enterContext(patch.dict(os.environ, PLUMED_KERNEL=str(MOCK_PLUMED)))
        self.prepare([replace(JOBS["gromacs"], steps=300)] * len(inputs))
        self.append("plumed.dat", *inputs)

    def test_plumed_learns_of_the_other_walkers(self):
        text = "PACE 9\r\nMETAD ...\r\n\tPACE=5 # WALKERS_MPI\r\n WALKERS_MPI SIGMA=@replicas:{{1,2} {3,4}}\r\n...\r\n"
        self.prepare_plumed(text, text)
        self.launch("-plumed")
        self.assertEqual(
            (self.parent / "b/PLUMED.IN").read_text().split(),
            f"PACE 9 METAD PACE=5 WALKERS_DIR={{{self.parent.resolve()}/a}} WALKERS_N=2 WALKERS_ID=1 "
            "WALKERS_RSTRIDE=5 SIGMA={3,4}".split(),
        )
        for line, message in (("A AT=@replicas:1,2,3", "list 2 values"), ("ENSEMBLE ARG=d", "plumed.dat:2: ENSEMBLE")):
            self.prepare_plumed("PACE 9\n", f"PACE 9\n{line}\n")
            self.launch("-plumed", status=2, message=message)

    def test_plumed_biases_count_in_an_exchange(self):
        self.prepare_plumed("PACE 1000\n", "PACE 150\n")
        self.launch("-plumed", "--exchange=10")
        a, b = ([float.fromhex(row.split()[1]) for row in (self.parent / name / "COLVAR").read_text().splitlines()] for name in self.names)
        # From step 151 on, the second spring is twice as stiff.
        costs = [(step > 150) * (a[step] - b[step] / 2) * 4.184 / (GAS_CONSTANT * 300) for step in range(10, 301, 10)]
        self.check_chances("a", costs)

    def test_the_others_finish_when_one_fails(self):
        for processes in (1, 2):
            self.prepare([replace(JOBS["namd"], steps=1000), JOBS["namd"]])
            with (self.parent / "b/run.namd").open("a") as script:
                script.write("error {no luck}\n")
            self.launch(status=2, message="replica b: ", processes=processes)
            self.assertIn("no luck", self.log("b"))
            self.assertRegex(self.log("a"), "ENERGY: +1000 ")
            self.assertTrue((self.parent / "a/out.coor").exists())

    def test_exchange_ends_when_one_does(self):
        endless = replace(JOBS["namd"], steps=10**9, interval=1000)
        self.prepare([endless, replace(JOBS["namd"], temperature=310)])
        self.launch(
            "--exchange=10", status=1, message="a is at step 400, but b has ended"
        )

    def test_replicas_that_cannot_exchange_are_refused_by_name(self):
        run = JOBS["gromacs"]
        warm = replace(run, temperature=310)
        atom = replace(FLUID.molecule.atoms[0], mass=41)
        heavier = replace(FLUID.molecule, atoms=(atom,))
        for other, message in (
            (replace(warm, pressure=1), "a and b differ in the pressure"),
            (replace(warm, fluid=replace(FLUID, molecule=heavier)), "in the number or masses"),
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
