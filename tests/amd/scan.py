"""Looks in AMD code for the marks of known compiler defects, which a test finds only if it happens to hit them."""

import re
import struct
import subprocess
from pathlib import Path

MOST_PLAIN_SCRATCH = 255  # bytes for each lane


def amd_images(path):
    """(architecture, contents) of each AMD image in a program or an object: machine code, or LLVM's bitcode."""
    data = Path(path).read_bytes()
    for found in re.finditer(re.escape(b"\x10\xff\x10\xad\x01\0\0\0"), data):
        package = data[found.start() :]
        (entry,) = struct.unpack_from("<Q", package, 16)
        start, size = struct.unpack_from("<QQ", package, entry + 24)
        if arch := re.search(rb"gfx[0-9a-f]+", package[:start]):
            yield arch[0].decode(), package[start : start + size]


def tool(contents, name, *arguments):
    return subprocess.run([f"{name}-19", *arguments, "-"], input=contents, capture_output=True, check=True).stdout.decode()


def functions(listing):
    for name, body in re.findall(r"^\w+ <(.+)>:\n((?:\t.*\n)*)", listing, re.MULTILINE):
        yield name, [line.split("//")[0].strip() for line in body.splitlines()]


def early_arrivals(code):
    """An atomic that follows the start of a write-back, with no wait for its end."""
    writing_back = False
    for line in code:
        if line.startswith("buffer_wbl2"):
            writing_back = True
        elif line.startswith("s_waitcnt") and "vmcnt(0)" in line:
            writing_back = False
        elif writing_back and "_atomic_" in line:
            yield f"does not wait for its write-back before {line}"


def vector_registers(text):
    for kind, first, last in re.findall(r"\b([va])\[?(\d+)(?::(\d+))?", text):
        yield from (f"{kind}{number}" for number in range(int(first), int(last or first) + 1))


def trampled_registers(code):
    """Spilled scalars are moved with every lane switched on. That is safe only in registers with no other use."""
    written_by_all, ordinary, all_on = set(), set(), False
    for line in code:
        name, _, operands = line.partition(" ")
        if re.match(r"s_x?or_saveexec_b\d+ .*, -1$|s_mov_b\d+ exec(_lo)?, -1$", line):
            all_on = True
        elif re.match(r"s_mov_b\d+ exec", line):
            all_on = False
        elif all_on and "store" not in name:
            written_by_all.update(vector_registers(operands.split(",")[0]))
        elif not all_on and name not in ("v_readlane_b32", "v_writelane_b32"):
            ordinary.update(vector_registers(operands))
    for register in sorted(written_by_all & ordinary):
        yield f"overwrites {register} in idle lanes, and also keeps values there"


def misplaced_arguments(assembly):
    """A pointer to some other memory that is taken for one to the thread's own; see VEC_COPY in model/vec.h."""
    for line in assembly.splitlines():
        if re.search(r"addrspacecast .* to ptr addrspace\(5\)", line):
            yield f"a struct must be copied to a variable before it is passed by value: {line.strip()}"


def scratch_of_kernels(image):
    notes = tool(image, "llvm-readelf", "--notes")
    return re.findall(r"\.name: +(__omp_offloading\S+)\s+\.private_segment_fixed_size: (\d+)", notes)


def faults_of_machine_code(image):
    found = list(functions(tool(image, "llvm-objdump", "--disassemble")))
    if not any("s_endpgm" in code for _, code in found):
        yield "no kernel could be read"
    for name, code in found:
        if "_test_device_" not in name:  # the CPU device's regions have GPU images that never run
            yield from (f"{name} {fault}" for fault in [*early_arrivals(code), *trampled_registers(code)])
    for name, scratch in scratch_of_kernels(image):
        if "_plain_" in name and int(scratch) > MOST_PLAIN_SCRATCH:
            yield f"{name} needs {scratch} bytes of scratch for each lane"


def faults_of_file(path):
    for arch, image in amd_images(path):
        is_linked = image.startswith(b"\x7fELF")
        faults = faults_of_machine_code(image) if is_linked else misplaced_arguments(tool(image, "llvm-dis", "-o", "-"))
        yield from (f"{path}, {arch}: {fault}" for fault in faults)
