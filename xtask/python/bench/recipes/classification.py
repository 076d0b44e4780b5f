"""Recipes for image classification."""

from functools import partial
from pathlib import Path
from typing import Any

import albumentations as A
import cv2
import numpy as np
import timm.data
import torch
from PIL import Image
from torchvision.transforms import v2

import dataprep_rs as dp

from ..pipelines import MEAN, STD, BatchPlan, opencv_photos, read_with_opencv
from .datasets import photos
from .job import (
    PILLOW_TO_FLOAT,
    Function,
    Job,
    Peer,
    batched,
    classified_photos,
    loader,
    mixing,
    open_with_pillow,
    per_sample,
)

CLASSES = 1000


def _albumentations(*steps: Any) -> Function:
    compose = A.Compose([*steps, A.Normalize(MEAN, STD)])

    def load(path: Path) -> Any:
        image = compose(image=read_with_opencv(str(path)))["image"]
        return torch.from_numpy(image).permute(2, 0, 1)

    return load


def _random_operation(
    *, shear: float, shift: float, degrees: float, color: float, interpolation: int, p: float
) -> Any:
    """Albumentations has no TrivialAugment or RandAugment, so choose among similar operations."""
    affine = partial(A.Affine, scale=(1, 1), rotate=(0, 0), interpolation=interpolation, p=1)
    steps = [affine(rotate=(-degrees, degrees))]
    for axis, other in (("x", "y"), ("y", "x")):
        steps.append(affine(shear={axis: (-shear, shear), other: (0, 0)}))
        steps.append(affine(translate_percent={axis: (-shift, shift), other: (0, 0)}))
    factors = dict.fromkeys(("brightness_range", "contrast_range", "saturation_range"), (1.0, 1.0))
    for name in factors:
        ranges = factors | {name: (1 - color, 1 + color)}
        steps.append(A.ColorJitter(**ranges, hue_range=(0, 0), p=1))
    steps.append(A.Posterize(num_bits=(2, 7), p=1))
    steps += [step(p=1) for step in (A.Sharpen, A.Solarize, A.AutoContrast, A.Equalize, A.NoOp)]
    return A.OneOf(steps, p=p)


def torchvision(folder: Path, cache: int = 0) -> Job:
    original = v2.Compose(
        [
            open_with_pillow,
            v2.RandomResizedCrop(224),
            v2.RandomHorizontalFlip(),
            v2.TrivialAugmentWide(interpolation=v2.InterpolationMode.BILINEAR),
            PILLOW_TO_FLOAT,
            v2.RandomErasing(0.1),
        ]
    )
    look_alike = _albumentations(
        A.RandomResizedCrop((224, 224)),
        A.HorizontalFlip(p=0.5),
        _random_operation(
            shear=45, shift=1 / 7, degrees=135, color=0.99, interpolation=cv2.INTER_LINEAR, p=1
        ),
        A.Erasing(p=0.1),
    )
    mixers = [v2.MixUp(alpha=0.2, num_classes=CLASSES), v2.CutMix(num_classes=CLASSES)]
    peer = partial(per_sample, photos(folder), collate=mixing(v2.RandomChoice(mixers)))
    mix = dp.Mix(CLASSES, mixup=0.2, cutmix=1)
    ours = loader(classified_photos(folder), dp.recipe("torchvision"), mix=mix, cache=cache)
    return Job(ours, {"torchvision": peer(original), "albumentations": peer(look_alike)})


def deit(folder: Path) -> Job:
    transform = timm.data.create_transform(
        224,
        is_training=True,
        auto_augment="rand-m9-mstd0.5-inc1",
        interpolation="bicubic",
        re_prob=0.25,
        re_mode="pixel",
    )
    original = v2.Compose([open_with_pillow, transform])
    operation = _random_operation(
        shear=15, shift=0.405, degrees=27, color=0.81, interpolation=cv2.INTER_CUBIC, p=0.5
    )
    look_alike = _albumentations(
        A.RandomResizedCrop((224, 224), interpolation=cv2.INTER_CUBIC),
        A.HorizontalFlip(p=0.5),
        operation,
        operation,
        A.Erasing(p=0.25, fill="random"),
    )
    peer = partial(per_sample, photos(folder), collate=mixing(timm.data.Mixup(0.8, 1.0)))
    mix = dp.Mix(CLASSES, mixup=0.8, cutmix=1, label_smoothing=0.1)
    ours = loader(classified_photos(folder), dp.recipe("deit"), mix=mix)
    return Job(ours, {"timm": peer(original), "albumentations": peer(look_alike)})


def cifar(folder: Path) -> Job:
    batch_size = 128
    thumbnails = [np.asarray(open_with_pillow(it).resize((32, 32))) for it in photos(folder)]
    pixels = np.stack(thumbnails * 16)
    tensor = torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()
    mean, std = (255 * torch.tensor(it)[:, None, None] for it in (MEAN, STD))

    def whole_batch(rows: Any) -> Any:
        """Augment all the rows at once with tensor operations, as fast CIFAR scripts do."""
        windows = torch.nn.functional.pad(tensor[rows], (4,) * 4).unfold(2, 32, 1).unfold(3, 32, 1)
        tops, lefts = torch.randint(9, (2, batch_size))
        crops = windows[torch.arange(batch_size), :, tops, lefts]
        is_flipped = torch.rand(batch_size, 1, 1, 1) < 0.5
        return torch.where(is_flipped, crops.flip(3), crops).float().sub_(mean).div_(std)

    original = v2.Compose(
        [Image.fromarray, v2.RandomCrop(32, 4), v2.RandomHorizontalFlip(), PILLOW_TO_FLOAT]
    )
    shuffled = torch.randperm(len(pixels)).split(batch_size)
    peers = {
        "torchvision": per_sample(list(pixels), original),
        "PyTorch on whole batches": Peer(shuffled, whole_batch),
    }
    data = dp.ImageDataset.from_arrays(pixels, np.arange(len(pixels)) % 10)
    return Job(loader(data, dp.recipe("cifar"), batch_size), peers)


def disk_cache(folder: Path) -> Job:
    transform = dp.Transform(224, fit="random_crop", flip=0.5, mean=MEAN, std=STD)
    ours = loader(classified_photos(folder), transform, cache_dir=folder / "cache")
    plans = [BatchPlan(list(map(str, paths)), 224, 224) for paths in batched(photos(folder))]
    return Job(ours, {"OpenCV by hand": Peer(plans, partial(opencv_photos, train=True))})
