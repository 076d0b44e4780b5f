"""One epoch on all cores, from files in the page cache to normalised float32 batches."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from torchvision.transforms import v2

import dataprep_rs as dp

from . import images
from .pipelines import (
    MEAN,
    STD,
    BatchPlan,
    Pipeline,
    in_worker_processes,
    opencv_icons,
    opencv_photos,
    opencv_words,
    torchvision,
    use_one_thread,
)
from .stopwatch import Benchmark, Call, Jobs, Options, drain

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Recipe(NamedTuple):
    ours: dp.Transform
    opencv: Pipeline
    # The pipeline that `DataLoader`'s workers run. If it is None they run the `opencv` pipeline,
    # which is the faster one for such jobs.
    torchvision: Pipeline | None = None


_CROP = (v2.RandomResizedCrop(224), v2.RandomHorizontalFlip())
TRAINING = Recipe(
    dp.Transform((224, 224), fit="random_crop", flip=0.5, mean=MEAN, std=STD),
    partial(opencv_photos, train=True),
    torchvision(*_CROP),
)
EVALUATION = Recipe(
    dp.Transform((224, 224), resize_to=256, mean=MEAN, std=STD),
    partial(opencv_photos, train=False),
    torchvision(v2.Resize(256), v2.CenterCrop(224)),
)
ROTATING = Recipe(
    replace(TRAINING.ours, rotate=15),
    partial(opencv_photos, train=True, degrees=15),
    torchvision(*_CROP, v2.RandomRotation(15, v2.InterpolationMode.BILINEAR)),
)
ICONS = Recipe(dp.Transform((32, 32), flip=0.5, mean=MEAN, std=STD), opencv_icons)
WORDS = Recipe(
    dp.Transform((48, 320), fit="pad_width", like="opencv", color="bgr", mean=0.5, std=0.5),
    opencv_words,
)
ROTATED_WORDS = Recipe(replace(WORDS.ours, rotate=2), partial(opencv_words, degrees=2))


def _benchmark(
    folder: Path,
    count: int,
    sources: Callable[[], Sequence[str]],
    recipe: Recipe,
    *,
    batch_size: int = 64,
    heights: Sequence[int] = (),
    in_memory: bool = False,
    cache: int = 0,
) -> Benchmark:
    paths = list(islice(cycle(sources()), count))
    listing = folder / "list.txt"
    listing.write_text("".join(f"{path}\tx\n" for path in paths), "utf-8")
    data: Any = dp.ImageDataset(listing)
    order = dp.RandomSampler(data)
    sampler: Any = dp.BatchSampler(order, batch_size)
    if heights:
        sizes = [(height, 320) for height in heights]
        sampler = dp.MultiScaleSampler(order, sizes, batch_size, aspect_ratios=data.aspect_ratios())
    files = [Path(path).read_bytes() if in_memory else path for path in paths]
    if in_memory:
        data = [{"image": image, "label": index} for index, image in enumerate(files)]

    size: Any = recipe.ours.size
    plans = [BatchPlan([files[at] for at in it], *(it.size or size)) for it in sampler]
    ours = dp.Loader(data, sampler, recipe.ours, cache=cache)
    theirs = in_worker_processes(plans, recipe.torchvision or recipe.opencv, CORES)
    # This fills the cache, and starts the workers.
    drain(ours)
    drain(theirs)

    pool = ThreadPoolExecutor(CORES)
    peers: dict[str, Call] = {
        "`DataLoader`": partial(drain, theirs),
        "OpenCV on threads": lambda: drain(pool.map(recipe.opencv, plans)),
    }
    return Benchmark(partial(drain, ours), peers)


def jobs(options: Options) -> Jobs:
    use_one_thread()
    with TemporaryDirectory() as name:
        folder = Path(name)
        found = images.photos(folder / "photos", options)
        listed = images.paths(options.words or images.words(folder / "words", options.rng))
        photos, words = found.copy, listed.copy
        png = partial(images.converted, folder, found[:32], "png")
        webp = partial(images.converted, folder, found[:32], "webp")
        huge = partial(images.converted, folder, found[:4], "jpg", (4000, 3000))
        icons = partial(images.converted, folder, found[:64], "png", (32, 32))

        def mixed() -> list[str]:
            return [huge()[0], *islice(cycle(found), 63)]

        job = partial(partial, _benchmark, folder)
        yield from {
            "1,024 photos, random crop to 224 and flip": job(1024, photos, TRAINING),
            "1,024 photos, resize to 256 and centre crop": job(1024, photos, EVALUATION),
            "1,024 photos, from the cache": job(1024, photos, TRAINING, cache=2**32),
            "512 photos, also rotated by up to 15 degrees": job(512, photos, ROTATING),
            "512 photos, one in 64 of 12 megapixels": job(512, mixed, TRAINING),
            "32 photos of 12 megapixels": job(32, huge, TRAINING, batch_size=4),
            "256 PNG photos": job(256, png, TRAINING),
            "256 WebP photos": job(256, webp, TRAINING),
            "16,384 PNGs of 32x32, flip": job(16384, icons, ICONS, batch_size=256),
            "16,384 PNGs of 32x32, from a Python source of bytes": job(
                16384, icons, ICONS, batch_size=256, in_memory=True
            ),
            "6,144 text lines, padded to 48x320": job(6144, words, WORDS),
            "3,072 text lines, at three heights in aspect groups, rotated": job(
                3072, words, ROTATED_WORDS, heights=(32, 48, 64)
            ),
        }.items()
