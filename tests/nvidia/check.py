#!/usr/bin/env python3
"""Check which code a program hands to each NVIDIA GPU, under both offload runtimes, and what it says if it has none.

Usage: check.py PROGRAM. A stand-in takes the place of the driver, so no kernel runs.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = Path(sys.argv.pop(1)).resolve()
OLDER, NEWER = "/usr/lib/llvm-19/lib/libomptarget.so.19.1", "/usr/lib/llvm-22/lib/libomptarget.so.22.1"
DEVICES = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=True).stdout
ARCHS = [int(number) for number in re.findall(r"sm_(\d+)", DEVICES.split("GPU code in this build")[1])]


class Images(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        names = set()
        for path in (OLDER, NEWER, PROGRAM):
            names |= set(re.findall(rb"\bcu[A-Z]\w+", Path(path).read_bytes()))
        rest = "".join(f"__attribute__((weak)) int {name.decode()}(void) {{ return 0; }}\n" for name in names)
        (cls.folder / "rest.c").write_text(rest)
        sources = [HERE / "driver.c", "rest.c"]
        subprocess.run(["clang-19", "-shared", "-fPIC", *sources, "-o", "libcuda.so.1"], cwd=cls.folder, check=True)
        (cls.folder / "libcuda.so").symlink_to("libcuda.so.1")
        shutil.copytree(HERE.parent.parent / "inputs/peptide", cls.folder / "job")

    def start(self, arch, *options, runtime="", cuda=13, refuses=0):
        settings = {
            "LD_LIBRARY_PATH": self.folder,
            "ANYMD_OFFLOAD_RUNTIME": runtime,
            "STAND_IN_ARCH": arch,
            "STAND_IN_CUDA": cuda,
            "STAND_IN_REFUSES": refuses,
        }
        environment = os.environ | {name: str(value) for name, value in settings.items()}
        command = [PROGRAM, "namd", "run.namd", "--steps=2", *options]
        return subprocess.run(
            command, cwd=self.folder / "job", env=environment, capture_output=True, text=True, check=True
        )

    def test_each_gpu_and_its_later_kin_get_their_image(self):
        for arch in ARCHS:
            for runtime in ["", OLDER] if arch <= 90 else [""]:
                for gpu in (arch, arch + 3) if arch != 90 else (arch,):
                    self.assertIn(f"loads sm_{arch}\n", self.start(gpu, runtime=runtime).stdout, (gpu, runtime))

    def test_a_later_gpu_gets_ptx(self):
        self.assertIn("compiles sm_", self.start(130).stdout)

    def test_a_job_on_the_host_leaves_the_gpu_alone(self):
        done = self.start(130, "--device=host")
        self.assertIn("End of program", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_an_unusable_gpu_is_explained_and_the_host_runs(self):
        cases = [
            (90, {"runtime": "libnothing.so"}, "LLVM's offload runtime is missing"),
            (130, {"runtime": OLDER}, "its code needs version 22"),
            (130, {"refuses": 1}, "the driver could not compile this build's PTX (bad PTX)"),
            (ARCHS[0], {"cuda": 11}, "its driver is older"),
            (61, {}, "anymd needs sm_70"),
        ]
        if ARCHS[0] > 70:
            cases.append((70, {}, "this build has code only for"))
        for arch, settings, advice in cases:
            done = self.start(arch, **settings)
            self.assertIn(f"Running on the host: Stand-in (sm_{arch}) cannot be used: {advice}", done.stderr)
            self.assertIn("End of program", done.stdout)


unittest.main()
