#!/usr/bin/env python3
"""Print the registers, spills, scratch and code size of each GPU kernel in a program or library.

With --limits, fail if a kernel named in that JSON file spills more than it allows.
"""

import argparse
import json
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

NVIDIA, AMD = 190, 224  # ELF machine numbers
CUDA_13_ABI = 8  # which moved the architecture within the ELF flags
REGISTER_COUNT, FRAME_SIZE = 0x2F, 0x11  # attributes in NVIDIA's .nv.info section
LOCAL_STORE, LOCAL_LOAD = 0x387, 0x983  # the low 12 bits of an instruction, from sm_70 on


class Kernel(NamedTuple):
    name: str
    architecture: str
    registers: int
    spills: int  # NVIDIA: instructions that use a thread's stack; AMD: vector registers spilled
    scratch: int  # bytes for each thread
    code: int  # bytes


class Image:
    """A 64-bit ELF file at the start of `data`."""

    def __init__(self, data: memoryview) -> None:
        self.abi_version = data[8]
        self.machine = struct.unpack_from("<H", data, 18)[0]
        table, self.flags, size, count, names = struct.unpack_from("<QI6xHHH", data, 40)
        headers = [struct.unpack_from("<I20xQQ", data, table + size * n) for n in range(count)]
        self.bytes = bytes(data[: table + size * count])
        parts = [self.bytes[offset : offset + length] for _, offset, length in headers]
        self.sections = {text_at(parts[names], header[0]): part for header, part in zip(headers, parts, strict=True)}

    def symbols(self) -> list[tuple[str, int]]:
        """The name and size of each."""
        table = struct.iter_unpack("<I12xQ", self.sections[".symtab"])
        return [(text_at(self.sections[".strtab"], name), size) for name, size in table]


def text_at(strings: bytes, offset: int) -> str:
    return strings[offset : strings.index(0, offset)].decode()


def images_in(data: bytes) -> Iterator[Image]:
    for found in re.finditer(rb"\x7fELF\x02", data):
        if struct.unpack_from("<H", data, found.start() + 18)[0] in (NVIDIA, AMD):
            yield Image(memoryview(data)[found.start() :])


def nvidia_kernels(image: Image) -> Iterator[Kernel]:
    info, symbols = image.sections.get(".nv.info", b""), image.symbols()
    values: dict[tuple[str, int], int] = {}
    at = 0
    while at < len(info):
        form, attribute, size = struct.unpack_from("<BBH", info, at)
        if attribute in (REGISTER_COUNT, FRAME_SIZE):
            symbol, value = struct.unpack_from("<II", info, at + 4)
            values[symbols[symbol][0], attribute] = value
        at += 4 + (size if form == 4 else 0)  # only the fourth form has a payload
    for (name, attribute), registers in values.items():
        if attribute == REGISTER_COUNT:
            code = image.sections[f".text.{name}"]
            spills = sum(word & 0xFFF in (LOCAL_STORE, LOCAL_LOAD) for (word,) in struct.iter_unpack("<H14x", code))
            number = (image.flags >> 8 if image.abi_version >= CUDA_13_ABI else image.flags) & 0xFF
            yield Kernel(name, f"sm_{number}", registers, spills, values[name, FRAME_SIZE], len(code))


def amd_kernels(image: Image, readelf: str) -> Iterator[Kernel]:
    notes = subprocess.run([readelf, "--notes", "-"], input=image.bytes, capture_output=True, check=True).stdout.decode()
    architecture, sizes = re.findall(r"gfx\w+", notes)[0], dict(image.symbols())
    for entry in re.split(r"^  - ", notes, flags=re.MULTILINE):
        value = dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)$", entry, re.MULTILINE))
        if "vgpr_count" in value:
            numbers = [int(value[key]) for key in ("vgpr_count", "vgpr_spill_count", "private_segment_fixed_size")]
            yield Kernel(value["name"], architecture, numbers[0], numbers[1], numbers[2], sizes[value["name"]])


def kernels_in(program: Path, readelf: str) -> Iterator[Kernel]:
    """A kernel goes by the name of the function around its region."""
    for image in images_in(program.read_bytes()):
        for kernel in nvidia_kernels(image) if image.machine == NVIDIA else amd_kernels(image, readelf):
            function = re.fullmatch(r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(?:md_)?(\w+)_l\d+", kernel.name)
            if function and not function[1].endswith(("_on_cpu", "_shape")) and "_test_device_" not in kernel.name:
                yield kernel._replace(name=function[1].removesuffix("_offload_on_gpu"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--limits", type=Path, help="the most spills, by kernel and architecture")
    parser.add_argument("--readelf", default="llvm-readelf-19")
    arguments = parser.parse_args()
    limits = json.loads(arguments.limits.read_text()) if arguments.limits else {}
    kernels = sorted(set(kernels_in(arguments.program, arguments.readelf)))
    print("| Kernel | Architecture | Registers | Spills | Scratch, bytes | Code, bytes |\n|---|---|---|---|---|---|")
    for kernel in kernels:
        print("| " + " | ".join(str(column) for column in kernel) + " |")
    faults = [f"there is no kernel called {name}" for name in limits if all(k.name != name for k in kernels)]
    for kernel in kernels:
        most = limits.get(kernel.name, {}).get(kernel.architecture, kernel.spills)
        if kernel.spills > most:
            faults.append(f"the {kernel.name} kernel has {kernel.spills} spills on {kernel.architecture}, not {most}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
