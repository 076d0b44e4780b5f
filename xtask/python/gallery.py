"""Draw the manual's contact sheet, which shows a few random results of every step."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import dataprep_rs as dp
from dataprep_rs import steps

ROOT = Path(__file__).resolve().parents[2]
PHOTOS = ROOT / "crates/dataprep-cli/pictures/color"
SHEET = ROOT / "docs/images/steps.jpg"

RESULTS = 3
COLUMNS = 3
# Sizes in pixels.
CELL = 96
GAP = 4
MARGIN = 16
CAPTION = 22

# The settings are stronger than in training, so that they show in a small image.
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
    steps.FaintNoise(1),
    steps.PadWidth((40, 96)),
    steps.Lambda(lambda pixels, rng: pixels[:, :, rng.permutation(3)]),
]
# These steps use other samples, so they run in a loader, among the steps that usually go with them.
WITH_PARTNERS = {
    "Mosaic": [steps.ResizeLongSide(48), steps.Mosaic((32, 48))],
    "JoinWords": [steps.JoinWords(1, size=(20, 96)), steps.PadWidth((20, 96))],
}


def thumbnail(path: Path) -> Image.Image:
    image = Image.open(path).convert("RGB")
    image.thumbnail((CELL, CELL))
    return image


def results(step: steps.Step, original: Image.Image) -> list[Image.Image]:
    """Return the first few distinct results of a step. An unchanged image is sorted first."""
    transform = dp.Transform(steps=[step], dtype="uint8", layout="hwc")
    arrays = (transform(np.asarray(original), seed=seed) for seed in range(20))
    distinct = {array.tobytes(): array for array in arrays}
    images = [Image.fromarray(array) for array in distinct.values()][:RESULTS]
    return sorted(images, key=lambda image: image.tobytes() != original.tobytes())


def results_in_a_batch(pipeline: Sequence[steps.Step]) -> list[Image.Image]:
    data = [{"image": thumbnail(path), "label": "a"} for path in sorted(PHOTOS.glob("*.jpg"))]
    transform = dp.Transform(steps=pipeline, dtype="uint8", layout="hwc")
    (batch,) = dp.Loader(data, dp.BatchSampler(dp.RandomSampler(data), len(data)), transform)
    return [Image.fromarray(array) for array in batch["image"][:RESULTS]]


def main() -> None:
    original = thumbnail(PHOTOS / "chelsea.jpg")
    groups = [("The original", [original])]
    groups += [(type(step).__name__, results(step, original)) for step in STEPS]
    groups += [(name, results_in_a_batch(pipeline)) for name, pipeline in WITH_PARTNERS.items()]

    width = RESULTS * (CELL + GAP) - GAP + MARGIN
    height = CAPTION + original.height + MARGIN
    rows = -(-len(groups) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * width + MARGIN, rows * height + MARGIN), "white")
    pen = ImageDraw.Draw(sheet)
    font = ImageFont.load_default(15)
    for number, (caption, images) in enumerate(groups):
        left = MARGIN + number % COLUMNS * width
        top = MARGIN + number // COLUMNS * height
        pen.text((left, top), caption, "black", font)
        for column, image in enumerate(images):
            image.thumbnail(original.size)
            sheet.paste(image, (left + column * (CELL + GAP), top + CAPTION))
    sheet.save(SHEET, quality=82, optimize=True, subsampling=0)


if __name__ == "__main__":
    main()
