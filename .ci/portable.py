#!/usr/bin/env python3
"""Fail if the portable back end holds vendor code, assembly or atomic builtins. Takes a configured build folder."""

import re
import subprocess
import sys
from collections.abc import Iterator

FORBIDDEN = re.compile(r"\b(__nvvm_\w+|__builtin_amdgcn_\w+|_mm\d*_\w+|__(scoped_)?atomic_\w+|__sync_\w+|(__)?asm(__)?|address_space)\b")


def faults(vendor: str) -> Iterator[str]:
    """The vendor's macro is set, as it would be for a GPU, and must change nothing."""
    macros = [vendor, "_GNU_SOURCE", "ANYMD_PORTABLE", "ANYMD_STAGED_ONLY", "ANYMD_OFFLOAD", "ANYMD_LANES=32"]
    command = ["gcc", "-E", "-fopenmp", "-Isrc", f"-I{sys.argv[1]}/parts", *(f"-D{macro}" for macro in macros)]
    text = subprocess.run([*command, "src/engine/kernels.c"], check=True, stdout=subprocess.PIPE, text=True).stdout
    source = ""
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            source = marker[1]
        elif source.startswith("src/") and (found := FORBIDDEN.search(line)):
            yield f"{source} gives the portable back end {found[0]}"


sys.exit("\n".join(sorted({*faults("__NVPTX__"), *faults("__AMDGCN__")})) or 0)
