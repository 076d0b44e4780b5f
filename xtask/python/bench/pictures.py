"""Made-up pictures, for when no real ones are named, and others' in another size or format."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

QUALITY = {
    "jpg": (cv2.IMWRITE_JPEG_QUALITY, 90),
    "png": (cv2.IMWRITE_PNG_COMPRESSION, 6),
    "webp": (cv2.IMWRITE_WEBP_QUALITY, 80),
}


def photos(folder: Path, rng: np.random.Generator) -> Path:
    """JPEGs of ImageNet's usual size, with detail at every scale."""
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


def words(folder: Path, rng: np.random.Generator) -> Path:
    """Grey PNGs of one line of print each."""
    folder.mkdir()
    for number in range(256):
        text = "".join(rng.choice(list(string.ascii_lowercase + "    "), rng.integers(4, 50)))
        page = np.full((42, 18 * len(text) + 8), 255, np.uint8)
        cv2.putText(page, text, (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 2)
        cv2.imwrite(str(folder / f"{number}.png"), page)
    return folder


def converted(
    folder: Path, paths: Sequence[str], extension: str, size: tuple[int, int] | None = None
) -> list[str]:
    """Copies in another format, and perhaps of another width and height."""
    copies = [str(folder / f"{number}-{size}.{extension}") for number in range(len(paths))]
    for path, copy in zip(paths, copies, strict=True):
        image = cv2.imread(path)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA) if size else image
        cv2.imwrite(copy, image, QUALITY[extension])
    return copies
