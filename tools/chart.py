"""Draws docs/performance.svg from the tables of docs/performance.md, so that the figures are written down once."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parents[1] / "docs"
# Each panel shows the first table under one heading.
PANELS = {
    "A steered crowd": "Steering and stepping 100,000 players",
    "An untouched crowd": "Stepping 100,000 players that nobody steers",
    "Poses": "Skinning 10,000 mannequins",
    "A game's frame": "A game's frame, 10,000 players",
}
OURS = ("Portable", "AVX2", "AVX-512")
WIDTH, LABELS, BARS, ROW = 720, 250, 400, 22


def speeds(page: str, heading: str) -> list[tuple[str, float]]:
    """Each row's name, and the first number in its column of speeds."""
    section = page.split(f"\n## {heading}\n")[1]
    table = re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE)[0]
    header, _, *rows = [[cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines()]
    column = header.index("Speed")
    return [(row[0], float(row[column].split()[0])) for row in rows]


def panel(title: str, rows: list[tuple[str, float]], top: int) -> list[str]:
    scale = BARS / max(speed for _, speed in rows)
    shapes = [f'<text x="12" y="{top}" font-weight="bold">{escape(title)}</text>']
    for index, (name, speed) in enumerate(rows):
        y, length = top + 10 + index * ROW, max(speed * scale, 1)
        if name.startswith("Limit"):
            paint = 'fill="none" stroke="#888"'
        else:
            paint = 'fill="#1f6fb2"' if name.startswith(OURS) else 'fill="#999"'
        shapes += [
            f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="{ROW - 6}" {paint}/>',
            f'<text x="{LABELS + length + 6:.1f}" y="{y + 13}">{speed:g}x</text>',
        ]
    return shapes


def main() -> None:
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    shapes = ['<text x="12" y="24">Speed on one thread, as a multiple of tuned per-object code. Blue is throng.</text>']
    top = 56
    for heading, title in PANELS.items():
        rows = speeds(page, heading)
        shapes += panel(title, rows, top)
        top += len(rows) * ROW + 36
    size = f'width="{WIDTH}" height="{top - 16}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        *shapes,
        "</svg>\n",
    ]
    (DOCS / "performance.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
