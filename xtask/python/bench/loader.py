"""One epoch on all cores, from warm files to normalised float32 batches."""

import math
import os
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader
from torchvision.io import decode_image
from torchvision.transforms import v2

import dataprep_rs as dp

from . import pictures
from .stopwatch import Call, Jobs, Options, Race, drain

BATCH = 64
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Floats = NDArray[np.float32]


class _Files:
    def __init__(self, paths: Sequence[str], load: Callable[[str], object]) -> None:
        self._paths, self._load = paths, load

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, index: int) -> tuple[object, int]:
        return self._load(self._paths[index]), index


def _opencv_photos(paths: Sequence[str], *, train: bool) -> Floats:
    """This does not antialias, so it has less to do than the others."""
    batch = np.empty((len(paths), 3, 224, 224), np.float32)
    for path, sample in zip(paths, batch, strict=True):
        image = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        side = round(min(image.shape[:2]) * (random.uniform(0.1, 1) ** 0.5 if train else 224 / 256))
        top, left = (
            random.randint(0, it - side) if train else (it - side) // 2 for it in image.shape[:2]
        )
        image = cv2.resize(image[top : top + side, left : left + side], (224, 224))
        if train and random.random() < 0.5:
            image = cv2.flip(image, 1)
        for plane, out, mean, std in zip(cv2.split(image), sample, MEAN, STD, strict=True):
            cv2.addWeighted(plane, 1 / 255 / std, plane, 0, -mean / std, out, cv2.CV_32F)
    return batch


def _opencv_words(paths: Sequence[str]) -> Floats:
    batch = np.zeros((len(paths), 3, 48, 320), np.float32)
    for path, sample in zip(paths, batch, strict=True):
        image = cv2.imread(path)
        width = min(320, math.ceil(48 * image.shape[1] / image.shape[0]))
        for plane, out in zip(cv2.split(cv2.resize(image, (width, 48))), sample, strict=True):
            out[:, :width] = cv2.addWeighted(plane, 2 / 255, plane, 0, -1, dtype=cv2.CV_32F)
    return batch


def _opencv_word(path: str) -> object:
    return _opencv_words([path])[0]


def _race(
    folder: Path,
    paths: Sequence[str],
    transform: dp.Transform,
    load_one: Callable[[str], object],
    load_batch: Callable[[Sequence[str]], object],
    cache: int = 0,
) -> Race:
    listing = folder / "list.txt"
    listing.write_text("".join(f"{path}\tx\n" for path in paths), "utf-8")
    data = dp.ImageDataset(listing)
    ours = dp.Loader(data, dp.BatchSampler(dp.RandomSampler(data), BATCH), transform, cache=cache)
    theirs = DataLoader(
        _Files(paths, load_one), BATCH, shuffle=True, num_workers=CORES, persistent_workers=True
    )
    # This fills the cache, and starts the workers.
    drain(ours)
    drain(theirs)

    pool = ThreadPoolExecutor(CORES)
    batches = [paths[start : start + BATCH] for start in range(0, len(paths), BATCH)]
    peers: dict[str, Call] = {
        "`DataLoader`": partial(drain, theirs),
        "OpenCV on threads": lambda: drain(pool.map(load_batch, batches)),
    }
    return Race(partial(drain, ours), peers)


def _paths(source: Path, count: int) -> list[str]:
    paths = dp.ImageDataset(source).paths
    return [str(Path(path).resolve()) for path in islice(cycle(paths), count)]


def jobs(options: Options) -> Jobs:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    read = partial(decode_image, mode="RGB")
    finish = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    imagenet: dict[str, Any] = {"size": 224, "mean": MEAN, "std": STD}
    training = (
        dp.Transform(**imagenet, fit="random_crop", flip=0.5),
        v2.Compose([read, v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), *finish]),
        partial(_opencv_photos, train=True),
    )
    scoring = (
        dp.Transform(**imagenet, resize_to=256),
        v2.Compose([read, v2.Resize(256), v2.CenterCrop(224), *finish]),
        partial(_opencv_photos, train=False),
    )
    ocr = dp.Transform((48, 320), fit="pad_width", like="opencv", color="bgr", mean=0.5, std=0.5)

    with TemporaryDirectory() as name:
        folder = Path(name)
        photos = _paths(
            options.photos or pictures.photos(folder / "photos", options.rng), 16 * BATCH
        )
        words = _paths(options.words or pictures.words(folder / "words", options.rng), 96 * BATCH)
        race = partial(partial, _race, folder)
        yield "1,024 photos, random crop to 224 and flip", race(photos, *training)
        yield "1,024 photos, resize to 256 and centre crop", race(photos, *scoring)
        yield "1,024 photos, random crop, from the cache", race(photos, *training, cache=2**32)
        yield "6,144 text lines, padded to 48x320", race(words, ocr, _opencv_word, _opencv_words)
