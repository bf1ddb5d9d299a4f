"""Puts a bundle inside the wheel: the one that ANYMD_BUNDLE names, or else one that is built now."""

# mypy: disable-error-code="import-not-found, misc"
import os
import platform
import shlex
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PARTS = "bin", "lib", "libexec", "share/anymd/examples", "share/doc/anymd/licences"
FOR_COMPILERS = {"cmake", "pkgconfig"}


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it uses the library in build
            return
        tree = Path(os.environ.get("ANYMD_BUNDLE") or self.build_bundle()).resolve()
        for part in PARTS:
            for file in (tree / part).rglob("*"):
                place = file.relative_to(tree)
                if file.is_file() and not file.is_symlink() and FOR_COMPILERS.isdisjoint(place.parts):
                    build_data["force_include"][str(file)] = f"anymd/{place}"
        glibc = (tree / "share/anymd/glibc").read_text().strip().replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_{glibc}_{platform.machine()}")

    def build_bundle(self) -> Path:
        settings = shlex.split(os.environ.get("CMAKE_ARGS", ""))
        # pip's own setting would hide the packages of the Python that bootstrap installs.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([Path(self.root, "bootstrap"), "bundle", *settings], check=True, env=environment)
        return Path(self.root, "build/bundle")
