"""One epoch on all cores, from warm files to normalised float32 batches."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import torch
from torch.utils.data import DataLoader
from torchvision.transforms import v2

import dataprep_rs as dp

from . import pictures
from .pipelines import (
    MEAN,
    STD,
    Pipeline,
    Step,
    opencv_icons,
    opencv_photos,
    opencv_words,
    torchvision,
)
from .stopwatch import Call, Jobs, Options, Race, drain

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Recipe(NamedTuple):
    ours: dp.Transform
    opencv: Pipeline
    # `DataLoader` runs OpenCV where that is the faster.
    torchvision: Pipeline | None = None


_CROP = (v2.RandomResizedCrop(224), v2.RandomHorizontalFlip())
TRAINING = Recipe(
    dp.Transform((224, 224), fit="random_crop", flip=0.5, mean=MEAN, std=STD),
    partial(opencv_photos, train=True),
    torchvision(*_CROP),
)
SCORING = Recipe(
    dp.Transform((224, 224), resize_to=256, mean=MEAN, std=STD),
    partial(opencv_photos, train=False),
    torchvision(v2.Resize(256), v2.CenterCrop(224)),
)
TURNING = Recipe(
    replace(TRAINING.ours, rotate=15),
    partial(opencv_photos, train=True, degrees=15),
    torchvision(*_CROP, v2.RandomRotation(15, v2.InterpolationMode.BILINEAR)),
)
ICONS = Recipe(dp.Transform((32, 32), flip=0.5, mean=MEAN, std=STD), opencv_icons)
WORDS = Recipe(
    dp.Transform((48, 320), fit="pad_width", like="opencv", color="bgr", mean=0.5, std=0.5),
    opencv_words,
)
TURNED_WORDS = Recipe(replace(WORDS.ours, rotate=2), partial(opencv_words, degrees=2))


def _race(
    folder: Path,
    count: int,
    files: Callable[[], Sequence[str]],
    recipe: Recipe,
    *,
    batch_size: int = 64,
    heights: Sequence[int] = (),
    in_memory: bool = False,
    cache: int = 0,
) -> Race:
    paths = list(islice(cycle(files()), count))
    listing = folder / "list.txt"
    listing.write_text("".join(f"{path}\tx\n" for path in paths), "utf-8")
    data: Any = dp.ImageDataset(listing)
    order = dp.RandomSampler(data)
    sampler: Any = dp.BatchSampler(order, batch_size)
    if heights:
        sizes = [(height, 320) for height in heights]
        sampler = dp.MultiScaleSampler(order, sizes, batch_size, aspect_ratios=data.aspect_ratios())
    images = [Path(path).read_bytes() if in_memory else path for path in paths]
    if in_memory:
        data = [{"image": image, "label": index} for index, image in enumerate(images)]

    size: Any = recipe.ours.size
    steps = [Step([images[at] for at in it], *(it.size or size)) for it in sampler]
    ours = dp.Loader(data, sampler, recipe.ours, cache=cache)
    theirs = DataLoader(
        steps,
        batch_size=None,
        collate_fn=recipe.torchvision or recipe.opencv,
        num_workers=CORES,
        persistent_workers=True,
    )
    # This fills the cache, and starts the workers.
    drain(ours)
    drain(theirs)

    pool = ThreadPoolExecutor(CORES)
    peers: dict[str, Call] = {
        "`DataLoader`": partial(drain, theirs),
        "OpenCV on threads": lambda: drain(pool.map(recipe.opencv, steps)),
    }
    return Race(partial(drain, ours), peers)


def _paths(source: Path) -> list[str]:
    return [str(Path(path).resolve()) for path in dp.ImageDataset(source).paths]


def jobs(options: Options) -> Jobs:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    with TemporaryDirectory() as name:
        folder = Path(name)
        found = _paths(options.photos or pictures.photos(folder / "photos", options.rng))
        listed = _paths(options.words or pictures.words(folder / "words", options.rng))
        photos, words = found.copy, listed.copy
        png = partial(pictures.converted, folder, found[:32], "png")
        webp = partial(pictures.converted, folder, found[:32], "webp")
        huge = partial(pictures.converted, folder, found[:4], "jpg", (4000, 3000))
        icons = partial(pictures.converted, folder, found[:64], "png", (32, 32))

        def mixed() -> list[str]:
            return [huge()[0], *islice(cycle(found), 63)]

        race = partial(partial, _race, folder)
        yield from {
            "1,024 photos, random crop to 224 and flip": race(1024, photos, TRAINING),
            "1,024 photos, resize to 256 and centre crop": race(1024, photos, SCORING),
            "1,024 photos, from the cache": race(1024, photos, TRAINING, cache=2**32),
            "512 photos, also turned by up to 15 degrees": race(512, photos, TURNING),
            "512 photos, one in 64 of 12 megapixels": race(512, mixed, TRAINING),
            "32 photos of 12 megapixels": race(32, huge, TRAINING, batch_size=4),
            "256 PNG photos": race(256, png, TRAINING),
            "256 WebP photos": race(256, webp, TRAINING),
            "16,384 PNGs of 32x32, flip": race(16384, icons, ICONS, batch_size=256),
            "16,384 PNGs of 32x32, from a Python source of bytes": race(
                16384, icons, ICONS, batch_size=256, in_memory=True
            ),
            "6,144 text lines, padded to 48x320": race(6144, words, WORDS),
            "3,072 text lines, at three heights in aspect groups, turned": race(
                3072, words, TURNED_WORDS, heights=(32, 48, 64)
            ),
        }.items()
