"""Draw the README's chart from the tables of docs/performance.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TIMES = "\N{MULTIPLICATION SIGN}"

# Each bar's caption, the start of its row, and the peer. Without one, it is the fastest.
BARS = [
    ("torchvision's recipe", "torchvision, with", "torchvision"),
    ("torchvision's recipe", "torchvision, with", ""),
    ("DeiT's recipe", "deit, with", "timm"),
    ("DeiT's recipe", "deit, with", ""),
    ("DINO's ten views", "dino", "torchvision"),
    ("DINO's ten views", "dino", ""),
    ("YOLO's mosaics", "yolo, with", ""),
    ("PaddleOCR's words", "PaddleOCR's own", ""),
    ("Resize a photo as Pillow does", "Pillow's bilinear, 375", ""),
    ("Shuffle and batch a million", "An epoch of batches of 256", ""),
]
WIDTH, LEFT, LONGEST, ROW = 720, 230, 310, 26


def lead(tables: str, job: str, peer: str) -> tuple[str, str]:
    """Return how many times as fast dataprep is at `job`, and than which peer."""
    rows = tables.replace(TIMES, "x").replace("`", "").splitlines()
    [row] = (it for it in rows if it.startswith(f"| {job}"))
    leads: list[tuple[str, str]] = re.findall(r"([\d.]+)x ([^,|]*[^,| ])", row.split("|")[3])
    return next(it for it in leads if it[1].startswith(peer))


def draw(tables: str) -> str:
    bars = [(caption, *lead(tables, job, peer)) for caption, job, peer in BARS]
    unit = LONGEST / max(float(ratio) for _, ratio, _ in bars)
    height, even = ROW * (len(bars) + 2), f"{LEFT + unit:.0f}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">How many times as fast dataprep is</text>',
    ]
    for number, (caption, ratio, peer) in enumerate(bars, 1):
        top, length = ROW * number + 6, round(unit * float(ratio))
        lines += [
            f'<text x="{LEFT - 10}" y="{top + 14}" text-anchor="end">{escape(caption)}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length}" height="19" fill="#4c78b5"/>',
            f'<text x="{LEFT + length + 6}" y="{top + 14}">{ratio}{TIMES} {escape(peer)}</text>',
        ]
    lines += [
        f'<path d="M{even} {ROW + 2}V{height - 22}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{height - 8}" text-anchor="middle">1{TIMES}</text>',
        "</svg>\n",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    chart = draw((DOCS / "performance.md").read_text("utf-8"))
    (DOCS / "images/speed.svg").write_text(chart, "utf-8")
