#!/usr/bin/env python3
"""Checks a build's AMD code without an AMD GPU: tests/amd/check.py BUILD [--thorough] [TEST]...

Each architecture in the build is scanned, and run on the interpreter. --thorough adds more kernel tests, and
`anymd verify` on every example.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
import scan

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1)).resolve()
THOROUGH = "--thorough" in sys.argv
PROGRAM, INTERPRETER = BUILD / "anymd", BUILD / "tests/amd"
ARCHS = sorted({arch for arch, _ in scan.amd_images(PROGRAM)})
PRECISIONS = ["mixed", "double"]
RUNTIMES = ["libomptarget.so.19.1", "libomptarget.so.22.1"]

KERNEL_TESTS = ["forces", "pair_list", "networks"]
MORE_KERNEL_TESTS = ["dynamics", "engine", "minimise", "pitfalls_cells", "pressure", "snapshot"]
EXAMPLES = {
    "butanol": "gromacs -f npt.mdp -p topol.top -c conf.gro -r conf.gro",
    "implicit": "namd run.namd",
    "membrane": "namd step2.namd",
    "peptide": "namd run.namd",
    "protein": "namd run.namd",
    "water": "namd run.namd",
}
RESTRAINED_PEPTIDE = {
    "mdin": 'x\n &cntrl ntb=0, cut=999., nmropt=1 /\n &wt type="END" /\nDISANG=rst\n',
    "rst": " &rst iat=1,20, r1=0., r2=1., r3=2., r4=3., rk2=5., rk3=5. /\n"
    " &rst iat=2,9,19, r1=0., r2=30., r3=40., r4=180., rk2=5., rk3=5. /\n",
}


class OnInterpreter(unittest.TestCase):
    def setUp(self):
        self.assertTrue(ARCHS, f"{PROGRAM} has no AMD code")

    def example(self, name):
        return shutil.copytree(ROOT / "inputs" / name, Path(self.enterContext(tempfile.TemporaryDirectory())) / name)

    def start(self, arch, words, folder=ROOT, **settings):
        usual = {"LD_LIBRARY_PATH": INTERPRETER, "CUDA_VISIBLE_DEVICES": "", "OMP_WAIT_POLICY": "passive"}
        environment = {**os.environ, **usual, "INTERPRETER_ARCH": arch, **settings}
        environment = {name: str(value) for name, value in environment.items()}
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, f"on {arch}: {words}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done

    def side_by_side(self, check, cases):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for case, outcome in [(case, pool.submit(check, *case)) for case in cases]:
                with self.subTest(case):
                    outcome.result()

    def verify(self, arch, precision, folder, job):
        self.start(arch, [PROGRAM, "verify", *job.split(), "--device=gpu", "--precision", precision], folder)

    def test_kernels_match_their_formulas(self):
        def check(name, arch):
            self.start(arch, [BUILD / f"tests/test_{name}"], ANYMD_TEST_GPU=1)

        names = KERNEL_TESTS + (MORE_KERNEL_TESTS if THOROUGH else [])
        self.side_by_side(check, [(name, arch) for name in names for arch in ARCHS])

    def test_examples_verify(self):
        def check(name, arch, precision):
            folder = self.example(name)
            if name == "membrane":  # its atoms overlap until it is minimised
                self.start(arch, [PROGRAM, "namd", "step1.namd", "--device=host", "--seed=1"], folder, STEPS=100)
            self.verify(arch, precision, folder, EXAMPLES[name])

        names = EXAMPLES if THOROUGH else ["water"]
        self.side_by_side(check, [(name, arch, each) for name in names for arch in ARCHS for each in PRECISIONS])

    def test_restraints_in_two_branches_verify(self):
        def check(arch, precision):
            folder = self.example("peptide")
            for name, text in RESTRAINED_PEPTIDE.items():
                (folder / name).write_text(text)
            self.verify(arch, precision, folder, "amber -p ala3.prmtop -c ala3.rst7")

        self.side_by_side(check, [(arch, precision) for arch in ARCHS for precision in PRECISIONS])

    def steps(self, arch, *options, **settings):
        """The log and the last positions of a few steps that take the plain kernel."""
        folder = self.example("protein")
        words = [PROGRAM, "namd", "run.namd", "--device=gpu", "--steps=4", "--seed=1", *options]
        log = self.start(arch, [*words, "--check-device=off"], folder, **settings).stdout
        (positions,) = folder.glob("*-out.coor")
        return log, positions.read_bytes()

    def test_runs_repeat_in_any_order_of_waves_and_when_staged(self):
        def check(arch):
            log, positions = self.steps(arch)
            self.assertNotIn("cannot hold", log)
            self.assertEqual(self.steps(arch, INTERPRETER_SEED=2)[1], positions)
            log, staged = self.steps(arch, INTERPRETER_RESIDENT=1)
            self.assertIn("going on with the staged schedule", log)
            self.assertEqual(staged, positions)

        self.side_by_side(check, [(arch,) for arch in ARCHS])

    def test_fewer_teams_are_tried_before_the_staged_schedule(self):
        log, _ = self.steps(ARCHS[0], INTERPRETER_RESIDENT=3)
        self.assertIn("cannot hold all 4 teams at once; going on with 3", log)
        self.assertNotIn("going on with the staged", log)

    def test_replicas_share_the_gpu_and_give_the_bits_of_a_job_alone(self):
        def check(runtime):
            folders = [self.example("peptide") for _ in range(3)]
            script = folders[1] / "run.namd"  # so that one replica's constants would be wrong for the other
            script.write_text("dielectric 2\n" + script.read_text())
            shutil.copy(script, folders[2])
            words = [PROGRAM, "namd", "run.namd", "--device=gpu", "--steps=2"]
            self.start(ARCHS[0], [*words, "--seed=1", "--multidir", *folders[:2]], ANYMD_OFFLOAD_RUNTIME=runtime)
            log = (folders[1] / "replica.log").read_text()
            self.assertIn("Using 2 of the GPU's 4 units", log)
            seed = re.search(r"(?i)seed\D*(\d+)", log)[1]
            self.start(ARCHS[0], [*words, f"--seed={seed}", "--units=2"], folders[2], ANYMD_OFFLOAD_RUNTIME=runtime)
            first, second, alone = (next(folder.glob("*-out.coor")).read_bytes() for folder in folders)
            self.assertEqual(second, alone)
            self.assertNotEqual(second, first)

        self.side_by_side(check, [(runtime,) for runtime in RUNTIMES])

    def test_a_job_first_checks_the_gpu_under_either_runtime(self):
        for runtime in RUNTIMES:
            words = [PROGRAM, "namd", "run.namd", "--device=gpu", "--steps=2"]
            done = self.start(ARCHS[0], words, self.example("peptide"), ANYMD_OFFLOAD_RUNTIME=runtime)
            self.assertIn("Device check: the forces on 42 atoms match", done.stdout)

    def test_the_gpu_is_found_with_its_true_size(self):
        for arch in ARCHS:
            devices = self.start(arch, [PROGRAM, "devices"], INTERPRETER_UNITS=120).stdout
            self.assertIn(f"AMD interpreter ({arch}), 120 compute units", devices)

    def test_the_runtime_is_found_under_rocm_path(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (root / "lib").symlink_to(INTERPRETER)
        devices = self.start(ARCHS[0], [PROGRAM, "devices"], LD_LIBRARY_PATH="", ROCM_PATH=root).stdout
        self.assertIn("compute units", devices)

    def test_an_unusable_gpu_is_explained_and_the_host_runs(self):
        for arch, settings, advice in [
            ("gfx1201", {}, "this build has code only for"),
            (ARCHS[0], {"OMP_TARGET_OFFLOAD": "disabled"}, "OMP_TARGET_OFFLOAD turns GPUs off"),
        ]:
            done = self.start(arch, [PROGRAM, "namd", "run.namd", "--steps=2"], self.example("peptide"), **settings)
            self.assertIn(f"Running on the host: AMD interpreter ({arch}) cannot be used: {advice}", done.stderr)
            self.assertIn("Device: host", done.stdout)


class Scan(unittest.TestCase):
    def test_the_build_is_free_of_known_defects(self):
        objects = list(BUILD.glob("CMakeFiles/*_offload.dir/src/engine/kernels.c.o"))
        self.assertTrue(objects)
        objects += BUILD.glob("CMakeFiles/small_regions.dir/**/*.o")
        self.assertEqual([fault for path in [PROGRAM, *objects] for fault in scan.faults_of_file(path)], [])

    def test_an_early_arrival_is_seen(self):
        code = ["buffer_wbl2 sc1", "s_waitcnt vmcnt(0)", "global_atomic_add_x2 v2, v[0:1], s[0:1]"]
        self.assertFalse(list(scan.early_arrivals(code)))
        self.assertTrue(list(scan.early_arrivals(code[::2])))

    def test_a_trampled_register_is_seen(self):
        reload = ["s_or_saveexec_b64 s[0:1], -1", "v_accvgpr_read_b32 v5, a9", "s_mov_b64 exec, s[0:1]"]
        self.assertFalse(list(scan.trampled_registers([*reload, "v_readlane_b32 s4, v5, 0"])))
        self.assertTrue(list(scan.trampled_registers([*reload, "v_add_f64 v[0:1], v[4:5], 1.0"])))

    def test_a_misplaced_argument_is_seen(self):
        self.assertFalse(list(scan.misplaced_arguments("%2 = addrspacecast ptr addrspace(5) %1 to ptr")))
        self.assertTrue(list(scan.misplaced_arguments("%2 = addrspacecast ptr %1 to ptr addrspace(5)")))


unittest.main(argv=[word for word in sys.argv if word != "--thorough"])
