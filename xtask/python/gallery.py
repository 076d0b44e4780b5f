"""Draw the manual's picture of every step: the original, and then a few draws of each."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import dataprep_rs as dp
from dataprep_rs import steps

ROOT = Path(__file__).resolve().parents[2]
PICTURE = ROOT / "crates/dataprep-cli/pictures/color/chelsea.jpg"
SHEET = ROOT / "docs/images/steps.jpg"

CELL = 96
DRAWS = 3
COLUMNS = 3
GAP = 4
MARGIN = 16
CAPTION = 22

# The settings are stronger than in training, so that they show in a small picture.
STEPS = [
    steps.Resize((48, 80)),
    steps.CenterCrop(48),
    steps.RandomCrop(48),
    steps.RandomResizedCrop(64),
    steps.Pad(12, padding_mode="reflect"),
    steps.RandomHorizontalFlip(),
    steps.RandomVerticalFlip(),
    steps.RandomRotation(45, "bilinear"),
    steps.RandomAffine(15, (0.2, 0.2), (0.6, 1.2), 25, "bilinear"),
    steps.RandomPerspective(0.6, p=1),
    steps.ColorJitter(0.5, 0.5, 0.8, 0.3),
    steps.Grayscale(),
    steps.RandomGrayscale(0.5),
    steps.RandomSolarize(128),
    steps.RandomPosterize(2),
    steps.RandomInvert(),
    steps.RandomAutocontrast(),
    steps.RandomEqualize(),
    steps.RandomAdjustSharpness(6),
    steps.GaussianBlur(sigma=(0.3, 3)),
    steps.RandAugment(magnitude=15),
    steps.TrivialAugmentWide(),
    steps.TimmRandAugment("rand-m9-mstd0.5-inc1"),
    steps.RandomApply([steps.Grayscale(), steps.RandomVerticalFlip(1)]),
    steps.RandomChoice([steps.Grayscale(), steps.RandomInvert(1), steps.GaussianBlur(sigma=2)]),
    steps.RandomErasing(1),
    steps.ScaleJitter((96, 64), (0.3, 1)),
    steps.Letterbox((64, 64)),
    steps.ResizeLongSide(64),
    steps.RandomScaleShift(size=(64, 96)),
    steps.RandomHSV(0.1),
    steps.TextWarp(),
    steps.TrimRows(1),
    steps.PadWidth((40, 96)),
]


def draws(step: steps.Step, original: Image.Image) -> list[Image.Image]:
    """The first few results that differ from one another. An unchanged picture comes first."""
    transform = dp.Transform(steps=[step], dtype="uint8", layout="hwc")
    results = (transform(np.asarray(original), seed=seed) for seed in range(20))
    distinct = {result.tobytes(): result for result in results}
    pictures = [Image.fromarray(result) for result in distinct.values()][:DRAWS]
    return sorted(pictures, key=lambda picture: picture.tobytes() != original.tobytes())


def main() -> None:
    original = Image.open(PICTURE)
    original.thumbnail((CELL, CELL))
    groups = [("The original", [original])]
    groups += [(type(step).__name__, draws(step, original)) for step in STEPS]

    width = DRAWS * (CELL + GAP) - GAP + MARGIN
    height = CAPTION + original.height + MARGIN
    rows = -(-len(groups) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * width + MARGIN, rows * height + MARGIN), "white")
    pen = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(15)
    for number, (caption, pictures) in enumerate(groups):
        left = MARGIN + number % COLUMNS * width
        top = MARGIN + number // COLUMNS * height
        pen.text((left, top), caption, "black", font)
        for place, picture in enumerate(pictures):
            picture.thumbnail(original.size)
            sheet.paste(picture, (left + place * (CELL + GAP), top + CAPTION))
    sheet.save(SHEET, quality=82, optimize=True, subsampling=0)


if __name__ == "__main__":
    main()
