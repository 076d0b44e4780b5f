"""Draw the README's chart from the table of recipes in docs/performance.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TIMES = "\N{MULTIPLICATION SIGN}"

# Each recipe's caption, and how its row of the table starts.
RECIPES = {
    "torchvision's recipe": "`torchvision`, with",
    "DeiT's recipe": "`deit`",
    "SimCLR's two views": "`simclr`",
    "DINO's ten views": "`dino`",
    "YOLO's mosaics": "`yolo`,",
    "CIFAR's crops": "`cifar`",
    "PaddleOCR's words": "PaddleOCR's own",
}
USUAL_COLOR, FASTEST_COLOR = "#4c78b5", "#e39a3b"
# Sizes in pixels.
WIDTH, LEFT, TOP, LONGEST_BAR, ROW, GAP = 720, 150, 58, 430, 20, 10


def speedups(tables: str, job: str) -> list[tuple[str, str]]:
    """Return the (ratio, peer) pairs of a job: the usual peer's, then any faster peer's."""
    row = next(it for it in tables.splitlines() if it.startswith(f"| {job}"))
    against = row.split("|")[3]
    pairs: list[tuple[str, str]] = re.findall(rf"([\d.]+){TIMES} ([^,]*[^, ])", against)
    return sorted(pairs, key=lambda pair: -float(pair[0]))


def _bar(left: int, top: int, length: int, color: str, label: str) -> str:
    return (
        f'<rect x="{left}" y="{top}" width="{length}" height="{ROW - 3}" fill="{color}"/>'
        f'<text x="{left + length + 6}" y="{top + 13}">{escape(label)}</text>'
    )


def draw(tables: str) -> str:
    recipes = {caption: speedups(tables, job) for caption, job in RECIPES.items()}
    scale = LONGEST_BAR / max(math.log(float(pairs[0][0])) for pairs in recipes.values())
    title = f"How many times as fast dataprep is (log scale, from 1{TIMES})"
    shapes = [
        f'<text x="{LEFT}" y="20" font-weight="bold">{title}</text>',
        _bar(LEFT, 30, ROW - 3, USUAL_COLOR, "than the usual library"),
        _bar(LEFT + 190, 30, ROW - 3, FASTEST_COLOR, "than the fastest, if that is another"),
    ]
    top = TOP
    for caption, pairs in recipes.items():
        shapes.append(
            f'<text x="{LEFT - 10}" y="{top + 13}" text-anchor="end">{escape(caption)}</text>'
        )
        for (ratio, peer), color in zip(pairs, (USUAL_COLOR, FASTEST_COLOR), strict=False):
            length = max(0, round(scale * math.log(float(ratio))))
            shapes.append(_bar(LEFT, top, length, color, f"{ratio}{TIMES} {peer}"))
            top += ROW
        top += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}"'
            ' font-family="sans-serif" font-size="13" fill="#222">',
            f'<rect width="{WIDTH}" height="{top}" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    chart = draw((DOCS / "performance.md").read_text("utf-8"))
    (DOCS / "images/speed.svg").write_text(chart, "utf-8")
