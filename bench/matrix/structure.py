"""Coordinates. Each system keeps them once, as a .gro file; the other engines' files are written from that."""

import math
from dataclasses import dataclass
from pathlib import Path

Vector = tuple[float, ...]


@dataclass
class Structure:
    names: list[str]
    positions: list[Vector]  # A
    cell: list[Vector]  # three edges, or none

    @staticmethod
    def read_gro(path: Path) -> "Structure":
        _, _, *atoms, box = path.read_text().splitlines()
        ax, by, cz, ay, az, bx, bz, cx, cy = ([10 * float(word) for word in box.split()] + 6 * [0.0])[:9]
        return Structure(
            [line[10:15].strip() for line in atoms],
            [tuple(10 * float(line[i : i + 8]) for i in (20, 28, 36)) for line in atoms],
            [(ax, ay, az), (bx, by, bz), (cx, cy, cz)],
        )

    def heavy_atoms(self, among_first: int) -> list[int]:
        return [atom for atom in range(among_first) if not self.names[atom].startswith("H")]

    def rst7(self) -> str:
        def lines(values: list[float]) -> list[str]:
            return ["".join(f"{value:12.7f}" for value in values[i : i + 6]) for i in range(0, len(values), 6)]

        def angle(u: Vector, v: Vector) -> float:
            dot = sum(p * q for p, q in zip(u, v, strict=True))
            return math.degrees(math.acos(dot / (math.hypot(*u) * math.hypot(*v))))

        box = []
        if self.cell:
            a, b, c = self.cell
            box = [math.hypot(*edge) for edge in self.cell] + [angle(b, c), angle(a, c), angle(a, b)]
        coordinates = [value for position in self.positions for value in position]
        return "\n".join(["start", f"{len(self.names):6d}", *lines(coordinates), *lines(box)]) + "\n"

    def pdb(self, beta: dict[int, float]) -> str:
        return "".join(
            f"ATOM  {(atom + 1) % 100000:5d} {name:4} UNK     1    {x:8.3f}{y:8.3f}{z:8.3f}  1.00{beta.get(atom, 0):6.2f}\n"
            for atom, (name, (x, y, z)) in enumerate(zip(self.names, self.positions, strict=True))
        )
