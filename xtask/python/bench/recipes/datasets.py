"""Writes the data sets that the recipes read, in the formats that their originals expect.

images/, labels/, masks/   photos, with random YOLO boxes and matching palette masks
classes.txt                each photo with a class
words.txt, dictionary.txt  images of words with their texts, and the characters in them
"""

import shutil
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

import dataprep_rs as dp

from .. import images
from ..stopwatch import Options

PHOTOS = 256
# The number of word images: two whole cycles through PaddleOCR's three batch sizes.
WORDS = 832
MAX_TEXT_LENGTH = 25
# Larger JPEGs are not typical of training sets, and would dominate the time.
MAX_PHOTO_BYTES = 2**20


def photos(folder: Path) -> list[Path]:
    return sorted((folder / "images").iterdir())


def write_datasets(folder: Path, options: Options) -> None:
    _write_photos(folder, images.photos(folder / "photos", options), options.rng)
    _write_words(folder, options.words or images.words(folder / "words", options.rng, longest=12))


def _write_photos(folder: Path, sources: list[str], rng: np.random.Generator) -> None:
    jpegs = [Path(it) for it in sources if it.lower().endswith((".jpg", ".jpeg"))]
    jpegs = [it for it in jpegs if it.stat().st_size < MAX_PHOTO_BYTES]
    if not jpegs:
        raise SystemExit("--photos has no JPEG under 1 MiB")
    for kind in ("images", "labels", "masks"):
        (folder / kind).mkdir()
    for number, source in enumerate(islice(cycle(jpegs), PHOTOS)):
        shutil.copyfile(source, folder / f"images/{number:03}.jpg")
        shape = (number % 13 + 1, 2)
        boxes = np.hstack([rng.uniform(0.3, 0.7, shape), rng.uniform(0.1, 0.5, shape)])
        lines = ("1 {:.5f} {:.5f} {:.5f} {:.5f}\n".format(*box) for box in boxes)
        (folder / f"labels/{number:03}.txt").write_text("".join(lines))
        size = ImageOps.exif_transpose(Image.open(source)).size
        _mask(size, boxes).save(folder / f"masks/{number:03}.png")
    lines = (f"{path}\t{number}\n" for number, path in enumerate(photos(folder)))
    (folder / "classes.txt").write_text("".join(lines), "utf-8")


def _mask(size: tuple[int, int], boxes: NDArray[np.float64]) -> Image.Image:
    """Draw an ellipse in each YOLO box, outlined with the ignore index as in Pascal VOC."""
    mask = Image.new("P", size)
    mask.putpalette(bytes(range(256)) * 3)
    for class_id, (x, y, width, height) in enumerate(boxes * np.tile(size, 2), 1):
        edges = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        ImageDraw.Draw(mask).ellipse(edges, class_id, 255)
    return mask


def _write_words(folder: Path, label_list: Path) -> None:
    data = dp.ImageDataset(label_list)
    labelled = zip(data.paths, map(str, data.labels or ()), strict=True)
    words = [(path, text) for path, text in labelled if 0 < len(text) <= MAX_TEXT_LENGTH]
    if not words:
        raise SystemExit(f"--words has no label of 1 to {MAX_TEXT_LENGTH} characters")
    lines = (f"{Path(path).resolve()}\t{text}\n" for path, text in islice(cycle(words), WORDS))
    (folder / "words.txt").write_text("".join(lines), "utf-8")
    characters = sorted({character for _, text in words for character in text} - {" "})
    (folder / "dictionary.txt").write_text("\n".join(characters) + "\n", "utf-8")
