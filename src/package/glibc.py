"""Finds which glibc a library needs, and lets one that was linked on Debian 12 load with an older one."""

import re
import struct
from collections.abc import Callable
from pathlib import Path

OLDEST_MINOR = 28
# glibc has this flag from 2.32 on. The bundle defines it as zero, which is always safe.
ONE_THREAD = "__libc_single_threaded"
# glibc 2.34 moved these from libpthread and libdl to libc, and gave them a new version for that alone.
MOVED = re.compile(r"pthread_(once|mutex_trylock|rwlock_(rd|wr|un)lock)|dlsym")
ANY_VERSION = struct.pack("H", 1)

Tool = Callable[..., str]


def needed_minor(files: list[Path], tool: Tool) -> int:
    minors = re.findall(r"Name: GLIBC_2\.(\d+)", tool("llvm-readelf", "--version-info", *files))
    return max(OLDEST_MINOR, *map(int, minors))


def for_oldest(library: Path, tool: Tool) -> bytes:
    """The file without its demands for a newer glibc, at the same length; or unchanged, if it really needs one."""
    data = bytearray(library.read_bytes())
    symbols = re.findall(r"(\d+):.* (\w+)@GLIBC_2\.(\d+)", tool("llvm-readelf", "--dyn-syms", library))
    newer = {int(number): name for number, name, minor in symbols if int(minor) > OLDEST_MINOR}
    if not newer or not all(name == ONE_THREAD or MOVED.fullmatch(name) for name in newer.values()):
        return bytes(data)
    tables = tool("llvm-readelf", "--version-info", library)
    versions, needs = (
        int(re.findall(rf"Version {title} section.*\n.*Offset: (\w+)", tables)[0], 16) for title in ("symbols", "needs")
    )
    for number in newer:
        data[versions + 2 * number : versions + 2 * number + 2] = ANY_VERSION
    # The loader checks even the versions that no symbol uses, so their entries become copies of the oldest's.
    entries = sorted((int(minor), needs + int(at, 16)) for at, minor in re.findall(r"(\w+): +Name: GLIBC_2\.(\d+)", tables))
    oldest = entries[0][1]
    for entry in (at for minor, at in entries if minor > OLDEST_MINOR):
        for field in 0, 8:  # vna_hash and vna_name
            data[entry + field : entry + field + 4] = data[oldest + field : oldest + field + 4]
    return bytes(data)
