"""Check the sources against docs/architecture.md: layers, circles of calls, tables of fields, quoted code."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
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


def code_of(source: Path) -> str:
    return re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', " ", source.read_text(), flags=re.DOTALL)


def faults_of_calls(folder: str) -> Iterator[str]:
    """No file may call, however indirectly, a file of its folder that calls it."""
    code = {source.name: code_of(source) for source in sorted(Path(folder).glob("*.c"))}
    home = {
        name: file
        for file, text in code.items()
        for name in re.findall(r"^(?!static)(?:\w[^;{}()=\n]*[ *])?(md_\w+)\([^;{}]*\)\n\{", text, re.MULTILINE)
    }
    calls = {file: {home.get(name, file) for name in re.findall(r"\w+", text)} - {file} for file, text in code.items()}
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as circle:
        yield f"{folder}: a circle of calls: {' <- '.join(circle.args[1])}"


def members_of(body: str) -> Iterator[str]:
    while (flat := re.sub(r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]", " ", body)) != body:
        body = flat
    return (name for name in re.findall(r"(\w+)\s*[,;]", body))


def faults_of_fields() -> Iterator[str]:
    """Every member of a struct that has a table in model/fields.c needs a row there."""
    tables = code_of(Path("src/model/fields.c"))
    rows = set(re.findall(r"MD_(?:PLAIN|STRUCT|LIST_OF|IGNORED)\(\s*(\w+),\s*(\w+)", tables))
    headers = "".join(code_of(header) for header in sorted(Path("src/model").glob("*.h")))
    structs = {name: body for body, name in re.findall(r"^typedef struct \{(.*?)^\} (\w+);", headers, re.DOTALL | re.MULTILINE)}
    for name in re.findall(r"MD_SCHEMA\(\s*(\w+)", tables):
        for member in members_of(structs[name]):
            if (name, member) not in rows:
                yield f"src/model/fields.c has no row for {name}.{member}"


def faults_of_quotations() -> Iterator[str]:
    """A block of C opens with its file's name. Blanks, and whatever /* ... */ stands for, are not compared."""
    for name, code in re.findall(r"```c\n/\* (\S+) \*/\n(.*?)```", PAGE, re.DOTALL):
        source = "".join(Path(name).read_text().split())
        if not all("".join(piece.split()) in source for piece in code.split("/* ... */")):
            yield f"docs/architecture.md quotes code that is not in {name}"


circles = [fault for folder in ("src/engine", "src/run") for fault in faults_of_calls(folder)]
sys.exit("\n".join([*faults_of_layers(), *circles, *faults_of_fields(), *faults_of_quotations()]) or 0)
