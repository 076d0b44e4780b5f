"""The pipelines that users would write instead of the loader. Each call makes one batch."""

import math
import os
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, default_collate
from torchvision.io import decode_image
from torchvision.transforms import v2

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# Decoded images are channels-last in memory, and normalising them in that layout is much slower.
TORCHVISION_NORMALIZE = v2.Compose(
    [torch.Tensor.contiguous, v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
)

Floats = NDArray[np.float32]


class BatchPlan(NamedTuple):
    """The paths or encoded bytes of a batch's images, and the size to give them."""

    images: Sequence[str | bytes]
    height: int
    width: int


Pipeline = Callable[[BatchPlan], object]


def use_one_thread() -> None:
    os.environ["RAYON_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)
    torch.set_num_threads(1)


def in_worker_processes(
    plans: Sequence[Any], make_batch: Callable[[Any], Any], workers: int, start: str | None = None
) -> Iterable[object]:
    """A PyTorch `DataLoader` whose workers make each plan's batch. `start` is a start method."""
    loader: Iterable[object] = DataLoader(
        plans,
        batch_size=None,
        collate_fn=make_batch,
        num_workers=workers,
        persistent_workers=True,
        multiprocessing_context=start,
    )
    return loader


def read_with_opencv(image: str | bytes, flags: int = cv2.IMREAD_COLOR_RGB) -> Any:
    if isinstance(image, str):
        return cv2.imread(image, flags)
    return cv2.imdecode(np.frombuffer(image, np.uint8), flags)


def _rotated(image: Any, degrees: float) -> Any:
    if not degrees:
        return image
    height, width = image.shape[:2]
    centre = ((width - 1) / 2, (height - 1) / 2)
    matrix = cv2.getRotationMatrix2D(centre, random.uniform(-degrees, degrees), 1)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _normalize(image: Any, planes: Any) -> None:
    for plane, out, mean, std in zip(cv2.split(image), planes, MEAN, STD, strict=True):
        cv2.addWeighted(plane, 1 / 255 / std, plane, 0, -mean / std, out, cv2.CV_32F)


def torchvision(*steps: Callable[[Any], Any]) -> Pipeline:
    load = v2.Compose([*steps, TORCHVISION_NORMALIZE])
    return lambda plan: default_collate([load(decode_image(it, "RGB")) for it in plan.images])


def opencv_photos(plan: BatchPlan, *, train: bool, degrees: float = 0) -> Floats:
    """Crop, resize and normalise. This does not antialias, so it does less work than the others."""
    batch = np.empty((len(plan.images), 3, plan.height, plan.width), np.float32)
    for image, sample in zip(map(read_with_opencv, plan.images), batch, strict=True):
        side = round(min(image.shape[:2]) * (random.uniform(0.1, 1) ** 0.5 if train else 224 / 256))
        top, left = (
            random.randint(0, it - side) if train else (it - side) // 2 for it in image.shape[:2]
        )
        crop = image[top : top + side, left : left + side]
        image = _rotated(cv2.resize(crop, (plan.width, plan.height)), degrees)
        _normalize(cv2.flip(image, 1) if train and random.random() < 0.5 else image, sample)
    return batch


def opencv_icons(plan: BatchPlan) -> Floats:
    """Flip and normalise images that need no resizing. They are normalised as one tall image."""
    images = [
        cv2.flip(it, 1) if random.random() < 0.5 else it
        for it in map(read_with_opencv, plan.images)
    ]
    planes = np.empty((3, len(images) * plan.height, plan.width), np.float32)
    _normalize(np.concatenate(images), planes)
    return np.ascontiguousarray(planes.reshape(3, -1, plan.height, plan.width).swapaxes(0, 1))


def opencv_words(plan: BatchPlan, *, degrees: float = 0) -> Floats:
    batch = np.zeros((len(plan.images), 3, plan.height, plan.width), np.float32)
    for file, sample in zip(plan.images, batch, strict=True):
        image = read_with_opencv(file, cv2.IMREAD_COLOR)
        width = min(plan.width, math.ceil(plan.height * image.shape[1] / image.shape[0]))
        image = _rotated(cv2.resize(image, (width, plan.height)), degrees)
        for plane, out in zip(cv2.split(image), sample, strict=True):
            out[:, :width] = cv2.addWeighted(plane, 2 / 255, plane, 0, -1, dtype=cv2.CV_32F)
    return batch
