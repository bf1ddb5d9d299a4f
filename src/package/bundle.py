#!/usr/bin/env python3
"""Makes a tree of a finished build that needs only the C library and a GPU's driver.

The build's objects are linked again, against conda-forge's libraries and glibc 2.28, and those libraries are copied in.
MPI, PLUMED and ROCm's runtime stay out, since they must be the machine's own. `./bootstrap bundle` runs this.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import glibc

SOURCE = Path(__file__).resolve().parents[2]
LIBRARY = "libanymd.so.0"
# A process must have only one of each, so they keep their usual names.
SHARED_NAMES = {"libomp.so": "libomp.so.5", "libomp.so.5": "libomp.so.5", "libgcc_s.so.1": "libgcc_s.so.1"}
# The offload runtime calls these only to compile bitcode as it runs. They would bring in most of LLVM.
COMPILER_CALLS = re.compile(
    "PassBuilder|PassManager|AnalysisManager|WrapperPass|parseIR|getLazyBitcode|OptimizationRemarks|6Module5print"
    "|TargetLibraryInfoImpl|TargetLibraryAnalysis3run|InitTargetOptions"
)


def output(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


class Bundle:
    def __init__(self, tree: Path, tools: Path, scratch: Path) -> None:
        self.tree, self.lib, self.tools, self.scratch = tree, tree / "lib", tools, scratch
        self.licences = tree / "share/doc/anymd/licences"
        self.packages: set[str] = set()

    def tool(self, name: str, *words: str | Path) -> str:
        return output(self.tools / "bin" / name, *words)

    def link(self, result: Path, *words: str | Path) -> None:
        self.tool("clang-19", "-O2", f"-L{self.tools}/lib", "-Wl,-z,defs", *words, "-o", result)

    def link_anymd(self, build: Path) -> None:
        """The program is only a call of the library, so that its code is stored once."""
        for installed in self.lib.glob("libanymd.so.*"):
            installed.unlink()
            if installed.name != LIBRARY:
                installed.symlink_to(LIBRARY)
        self.link(
            self.lib / LIBRARY,
            "-shared",
            f"-Wl,-soname,{LIBRARY},--version-script={SOURCE}/src/api/exports.map",
            *("-Wl,--whole-archive", build / "libcore.a", "-Wl,--no-whole-archive"),
            *("-lomp", "-lfftw3", "-lfftw3f", "-ljansson", "-ltcl8.6", "-lm", "-ldl", "-pthread"),
        )
        self.add_needs(self.lib / LIBRARY)
        for carried in build.glob("rocm/librocm_adapter.so"):  # the library holds a copy of that file
            whole = (self.lib / LIBRARY).read_bytes()
            (self.lib / LIBRARY).write_bytes(whole.replace(carried.read_bytes(), glibc.for_oldest(carried, self.tool)))
        program = self.tree / "bin/anymd"
        self.link(program, f"-I{SOURCE}/include", SOURCE / "src/cli/main.c", self.lib / LIBRARY)
        self.tool("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program)
        # A wheel cannot hold a link.
        beside_drop_ins = self.tree / "libexec/anymd/anymd"
        beside_drop_ins.unlink()
        beside_drop_ins.write_text('#!/bin/sh\nself=$(realpath "$0")\nexec "${self%/*}/../../bin/anymd" "$@"\n')
        beside_drop_ins.chmod(0o755)

    def add_licence(self, prefix: Path, file: Path) -> None:
        """That of the conda package which holds the file."""
        records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
        record = next(record for record in records if str(file.relative_to(prefix)) in record["files"])
        about = Path(record["extracted_package_dir"]) / "info"
        texts = about / "licenses" if (about / "licenses").exists() else about.parent / "share/licenses"
        shutil.copytree(texts, self.licences / record["name"], dirs_exist_ok=True)
        self.packages.add(f"{record['name']} {record['version']} {record['build']}: {record['license']}")

    def add(self, source: Path, name: str) -> None:
        if (self.lib / name).exists():
            return
        shutil.copyfile(source, self.lib / name)
        self.tool("llvm-strip", "--strip-unneeded", self.lib / name)
        self.tool("patchelf", "--set-soname", name, self.lib / name)
        if source.is_relative_to(self.tools):
            self.add_licence(self.tools, source.resolve())
        self.add_needs(self.lib / name)

    def add_needs(self, library: Path) -> None:
        """They get names of their own, so that they never take the place of Python's or another program's."""
        changes: list[str] = []
        for needed in self.tool("patchelf", "--print-needed", library).split():
            source = self.tools / "lib" / needed
            if needed.startswith("libicudata"):
                source = self.empty_unicode_tables(source)
            if source.exists() and not (needed in SHARED_NAMES.values() and (self.lib / needed).exists()):
                name = SHARED_NAMES.get(needed, needed.replace(".so", "-anymd.so", 1))
                self.add(source, name)
                changes += ["--replace-needed", needed, name]
        if changes:
            self.tool("patchelf", *changes, library)
        self.tool("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", library)

    def empty_unicode_tables(self, real: Path) -> Path:
        """NetCDF would read these 30 MB only for files on the web."""
        source = self.scratch / "tables.c"
        source.write_text(f"const char icudt{real.suffix[1:]}_dat[256] = {{0}};\n")
        self.link(self.scratch / real.name, "-shared", source)
        return self.scratch / real.name

    def add_offload_runtime(self, runtime: Path, llvm: Path) -> None:
        """With only the part of libLLVM that it calls, which is linked from the archives in `llvm`."""
        version = runtime.name.partition(".so.")[2]
        calls = re.findall(r"(\w+)@+LLVM_", self.tool("llvm-nm", "--dynamic", "--undefined-only", runtime))
        exports = self.scratch / "exports.map"
        exports.write_text(f"LLVM_{version} {{ global: {'; '.join(calls)}; {glibc.ONE_THREAD}; local: *; }};\n")
        stop = self.scratch / "stop.c"
        stop.write_text(f"#include <stdlib.h>\nvoid not_bundled(void) {{ abort(); }}\nchar {glibc.ONE_THREAD};\n")
        part = self.scratch / "part.so"
        self.link(
            part,
            *("-shared", "-fPIC", "-fuse-ld=lld", stop, f"-Wl,--version-script={exports},--gc-sections"),
            *(f"-Wl,--defsym={c}=not_bundled" if COMPILER_CALLS.search(c) else f"-Wl,-u,{c}" for c in calls),
            *sorted(llvm.glob("lib/libLLVM*.a")),
            *("-lz", "-lzstd", "-l:libstdc++.so.6", "-lm", "-ldl", "-lrt", "-pthread"),
        )
        self.add(part, f"libLLVM-anymd.so.{version}")
        self.add(runtime, runtime.name)
        names = f"libLLVM.so.{version}", f"libLLVM-anymd.so.{version}"
        self.tool("patchelf", "--replace-needed", *names, self.lib / runtime.name)
        self.hide_other_openmp(self.lib / runtime.name)
        (self.lib / runtime.name).write_bytes(glibc.for_oldest(self.lib / runtime.name, self.tool))
        self.add_licence(llvm, llvm / "lib/libLLVMSupport.a")
        self.packages.add(f"{runtime.name}, from LLVM: under the licence in llvmdev")

    def hide_other_openmp(self, runtime: Path) -> None:
        """It opens libomp.so, for profilers. A second OpenMP on the user's path would abort, so it gets an empty one."""
        empty = self.lib / "libomp-empty.so"
        self.link(empty, "-shared", "-Wl,-soname,libomp.so", "-x", "c", os.devnull)
        self.tool("patchelf", "--add-needed", empty.name, runtime)

    def add_tcl_scripts(self) -> None:
        for folder in "tcl8", "tcl8.6":
            unused = shutil.ignore_patterns("*.c", "tcltest*")
            shutil.copytree(self.tools / "lib" / folder, self.lib / folder, ignore=unused)

    def list_packages(self) -> None:
        (self.licences / "README").write_text(
            "The libraries in lib come from these packages. Each has its licence in a folder here. conda-forge's\n"
            "recipe for each package names its source. ICU's tables and most of LLVM are left out.\n\n"
            + "".join(f"{line}\n" for line in sorted(self.packages))
        )

    def note_oldest_glibc(self) -> None:
        """The wheel's tag is made from this."""
        minor = glibc.needed_minor([self.tree / "bin/anymd", *self.lib.rglob("*.so*")], self.tool)
        (self.tree / "share/anymd/glibc").write_text(f"2.{minor}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, meaning in (("build", "the build"), ("tree", "is replaced"), ("tools", "bootstrap's conda environment")):
        parser.add_argument(name, type=lambda word: Path(word).resolve(), help=meaning)
    parser.add_argument("--offload", nargs=2, type=Path, metavar=("RUNTIME", "LLVM"), help="and llvmdev of its version")
    given = parser.parse_args()
    settings = dict(re.findall(r"^(\w+):\w+=(.*)", (given.build / "CMakeCache.txt").read_text(), re.MULTILINE))
    if (given.tree / "share/anymd").exists():
        shutil.rmtree(given.tree)
    os.environ.pop("DESTDIR", None)
    output(settings["CMAKE_COMMAND"], "--install", given.build, "--prefix", given.tree)
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Bundle(given.tree, given.tools, Path(scratch))
        bundle.link_anymd(given.build)
        bundle.add(given.tools / "lib/libnetcdf.so", settings["NETCDF_SONAME"])
        if given.offload:
            bundle.add_offload_runtime(*given.offload)
        bundle.add_tcl_scripts()
        bundle.list_packages()
        bundle.note_oldest_glibc()


if __name__ == "__main__":
    main()
