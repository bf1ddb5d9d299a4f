"""Check the sources against docs/architecture.md: its table of layers, and the code that it quotes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = Path("docs/architecture.md").read_text()
TABLE = PAGE.split("## Layers")[1].split("\n## ")[0]
LAYERS = [name for row in re.findall(r"^\| (`.*?) \|", TABLE, re.MULTILINE) for name in re.findall(r"`(\w+)`", row)]
DIALECTS = [folder.name for folder in Path("src/dialect").iterdir() if folder.is_dir()]
DIALECT_WORD = re.compile("|".join([*DIALECTS, "gmx", "sander", "pmemd"]), re.IGNORECASE)


def faults_of_line(layer: str, folder: str, line: str) -> Iterator[str]:
    included = re.match(r'\s*#\s*include "(.*)/', line)
    path = included[1].split("/") if included else []
    if ".." in path:
        yield "includes by a relative path"
    elif path and path[0] in LAYERS[: LAYERS.index(layer)]:
        yield f"{layer} includes {path[0]}, which is above it"
    elif layer == "dialect" and path[:1] == ["dialect"] and path[-1] in DIALECTS and path[-1] != folder:
        yield "one dialect includes another"
    if LAYERS.index(layer) >= LAYERS.index("engine") and DIALECT_WORD.search(line):
        yield f"{layer} names a dialect"


def faults_of_layers() -> Iterator[str]:
    for source in sorted(Path("src").rglob("*.[ch]")):
        if source.parts[1] not in LAYERS:
            yield f"{source}: its folder is not in the table of layers"
            continue
        for number, line in enumerate(source.read_text().splitlines(), 1):
            for fault in faults_of_line(source.parts[1], source.parent.name, line):
                yield f"{source}:{number}: {fault}"


def faults_of_quotations() -> Iterator[str]:
    """A block of C opens with its file's name. Blanks, and whatever /* ... */ stands for, are not compared."""
    for name, code in re.findall(r"```c\n/\* (\S+) \*/\n(.*?)```", PAGE, re.DOTALL):
        source = "".join(Path(name).read_text().split())
        if not all("".join(piece.split()) in source for piece in code.split("/* ... */")):
            yield f"docs/architecture.md quotes code that is not in {name}"


sys.exit("\n".join([*faults_of_layers(), *faults_of_quotations()]) or 0)
