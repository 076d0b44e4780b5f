"""Synthetic test images, and copies of images in other sizes and formats."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

import dataprep_rs as dp

from .stopwatch import Options

QUALITY = {
    "jpg": (cv2.IMWRITE_JPEG_QUALITY, 90),
    "png": (cv2.IMWRITE_PNG_COMPRESSION, 6),
    "webp": (cv2.IMWRITE_WEBP_QUALITY, 80),
}


def paths(source: Path) -> list[str]:
    """Return the absolute paths of the images in a folder or a label list."""
    return [str(Path(path).resolve()) for path in dp.ImageDataset(source).paths]


def photos(folder: Path, options: Options) -> list[str]:
    """Return the paths of the `--photos`, or else of synthetic ones written to `folder`."""
    return paths(options.photos or _synthetic_photos(folder, options.rng))


def _synthetic_photos(folder: Path, rng: np.random.Generator) -> Path:
    """Write JPEGs of ImageNet's usual size, with detail at every scale."""
    folder.mkdir()
    for number in range(64):
        size = (500, 375) if number % 4 else (375, 500)
        layers = (
            cv2.resize(
                rng.normal(0, 60 / side**0.35, (side, side, 3)), size, interpolation=cv2.INTER_CUBIC
            )
            for side in (3, 9, 27, 81, 243)
        )
        pixels = (128 + np.sum(list(layers), 0)).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(folder / f"{number}.jpg"), pixels, QUALITY["jpg"])
    return folder


def words(folder: Path, rng: np.random.Generator, longest: int = 49) -> Path:
    """Write grey PNGs with one line of printed text each, and return their label list."""
    folder.mkdir()
    lines = []
    for number in range(256):
        length = rng.integers(4, longest + 1)
        text = "".join(rng.choice(list(string.ascii_lowercase + "    "), length))
        page = np.full((42, 18 * len(text) + 8), 255, np.uint8)
        cv2.putText(page, text, (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)
        cv2.imwrite(str(folder / f"{number}.png"), page)
        lines.append(f"{number}.png\t{text.strip()}\n")
    (folder / "labels.txt").write_text("".join(lines), "utf-8")
    return folder / "labels.txt"


def converted(
    folder: Path, sources: Sequence[str], extension: str, size: tuple[int, int] | None = None
) -> list[str]:
    """Write copies in another format, resized if a `size` of (width, height) is given."""
    copies = [str(folder / f"{number}-{size}.{extension}") for number in range(len(sources))]
    for path, copy in zip(sources, copies, strict=True):
        image = cv2.imread(path)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA) if size else image
        cv2.imwrite(copy, image, QUALITY[extension])
    return copies
