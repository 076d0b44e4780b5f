"""What users would write instead of the loader. Each function makes the batch of one step."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import default_collate
from torchvision.io import decode_image
from torchvision.transforms import v2

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Floats = NDArray[np.float32]


class Step(NamedTuple):
    images: Sequence[str | bytes]
    height: int
    width: int


Pipeline = Callable[[Step], object]


def _read(image: str | bytes, flags: int = cv2.IMREAD_COLOR_RGB) -> Any:
    if isinstance(image, str):
        return cv2.imread(image, flags)
    return cv2.imdecode(np.frombuffer(image, np.uint8), flags)


def _turned(image: Any, degrees: float) -> Any:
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
    load = v2.Compose([*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])
    return lambda step: default_collate([load(decode_image(it, "RGB")) for it in step.images])


def opencv_photos(step: Step, *, train: bool, degrees: float = 0) -> Floats:
    """This does not antialias, so it has less to do than the others."""
    batch = np.empty((len(step.images), 3, step.height, step.width), np.float32)
    for image, sample in zip(map(_read, step.images), batch, strict=True):
        side = round(min(image.shape[:2]) * (random.uniform(0.1, 1) ** 0.5 if train else 224 / 256))
        top, left = (
            random.randint(0, it - side) if train else (it - side) // 2 for it in image.shape[:2]
        )
        crop = image[top : top + side, left : left + side]
        image = _turned(cv2.resize(crop, (step.width, step.height)), degrees)
        _normalize(cv2.flip(image, 1) if train and random.random() < 0.5 else image, sample)
    return batch


def opencv_icons(step: Step) -> Floats:
    """They have their size already, and are normalised as one tall picture."""
    images = [cv2.flip(it, 1) if random.random() < 0.5 else it for it in map(_read, step.images)]
    planes = np.empty((3, len(images) * step.height, step.width), np.float32)
    _normalize(np.concatenate(images), planes)
    return np.ascontiguousarray(planes.reshape(3, -1, step.height, step.width).swapaxes(0, 1))


def opencv_words(step: Step, *, degrees: float = 0) -> Floats:
    batch = np.zeros((len(step.images), 3, step.height, step.width), np.float32)
    for file, sample in zip(step.images, batch, strict=True):
        image = _read(file, cv2.IMREAD_COLOR)
        width = min(step.width, math.ceil(step.height * image.shape[1] / image.shape[0]))
        image = _turned(cv2.resize(image, (width, step.height)), degrees)
        for plane, out in zip(cv2.split(image), sample, strict=True):
            out[:, :width] = cv2.addWeighted(plane, 2 / 255, plane, 0, -1, dtype=cv2.CV_32F)
    return batch
