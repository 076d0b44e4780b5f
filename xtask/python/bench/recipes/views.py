"""Self-supervised recipes, which make several views of each image."""

import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import kornia_rs
import numpy as np
import torch
from PIL import ImageFilter, ImageOps
from torchvision.transforms import v2

import dataprep_rs as dp

from ..pipelines import MEAN, STD
from .datasets import photos
from .job import (
    PILLOW_TO_FLOAT,
    Function,
    Job,
    Peer,
    classified_photos,
    loader,
    open_with_pillow,
    per_sample,
)

# The brightness, contrast, saturation and hue of a `ColorJitter`.
Jitter = tuple[float, float, float, float]
SOLARIZE_TABLE = np.array([*range(128), *range(127, -1, -1)], np.uint8)


class View(NamedTuple):
    size: int
    area: tuple[float, float]
    blur_probability: float
    solarize_probability: float = 0


def _pillow_view(view: View, jitter: Jitter) -> Function:
    """The same steps as in DINO's own code."""

    def blur(image: Any) -> Any:
        return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))

    def sometimes(probability: float, function: Function) -> Function:
        return lambda image: function(image) if random.random() < probability else image

    compose: Function = v2.Compose(
        [
            v2.RandomResizedCrop(view.size, view.area, interpolation=v2.InterpolationMode.BICUBIC),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.ColorJitter(*jitter)], 0.8),
            v2.RandomGrayscale(0.2),
            sometimes(view.blur_probability, blur),
            sometimes(view.solarize_probability, ImageOps.solarize),
            PILLOW_TO_FLOAT,
        ]
    )
    return compose


def _kornia_view(view: View, jitter: Jitter) -> Function:
    """Similar steps in kornia-rs, with OpenCV for those that it lacks."""
    flip = kornia_rs.augmentations.RandomHorizontalFlip()
    recolor = kornia_rs.augmentations.ColorJitter(*jitter)
    from_numpy = kornia_rs.image.Image.from_numpy
    size = (view.size, view.size)

    def augment(image: Any) -> Any:
        side = round(min(image.height, image.width) * math.sqrt(random.uniform(*view.area)))
        left, top = (random.randint(0, length - side) for length in (image.width, image.height))
        image = flip(image.crop(left, top, side, side).resize(*size, "bicubic"))
        if random.random() < 0.8:
            image = recolor(image)
        if random.random() < 0.2:
            image = from_numpy(cv2.cvtColor(image.to_grayscale().numpy(), cv2.COLOR_GRAY2RGB))
        if random.random() < view.blur_probability:
            sigma = random.uniform(0.1, 2)
            image = image.gaussian_blur(int(6 * sigma + 1) | 1, sigma)
        if random.random() < view.solarize_probability:
            image = from_numpy(cv2.LUT(image.numpy(), SOLARIZE_TABLE))
        return torch.from_numpy(image.resize_normalize_to_tensor(*size, MEAN, STD).numpy())

    return augment


def _job(folder: Path, recipe: str, views: list[View], jitter: Jitter) -> Job:
    def peer(decode: Function, build_view: Callable[[View, Jitter], Function]) -> Peer:
        augmenters = [build_view(view, jitter) for view in views]

        def load(path: Path) -> list[Any]:
            image = decode(path)
            return [augment(image) for augment in augmenters]

        return per_sample(photos(folder), load)

    peers = {
        "torchvision": peer(open_with_pillow, _pillow_view),
        "kornia-rs": peer(lambda it: kornia_rs.image.Image.decode(it.read_bytes()), _kornia_view),
    }
    return Job(loader(classified_photos(folder), dp.recipe(recipe)), peers)


def simclr(folder: Path) -> Job:
    return _job(folder, "simclr", [View(224, (0.08, 1), 0.5)] * 2, (0.8, 0.8, 0.8, 0.2))


def dino(folder: Path) -> Job:
    large = [View(224, (0.4, 1), 1), View(224, (0.4, 1), 0.1, 0.2)]
    small = [View(96, (0.05, 0.4), 0.5)] * 8
    return _job(folder, "dino", large + small, (0.4, 0.4, 0.2, 0.1))
