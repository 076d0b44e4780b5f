"""Recipes whose images have masks or boxes."""

from pathlib import Path
from typing import Any

import albumentations as A
import numpy as np
import torch
from PIL import Image
from ultralytics.cfg import get_cfg
from ultralytics.data.dataset import YOLODataset

import dataprep_rs as dp

from ..pipelines import MEAN, STD, read_with_opencv
from .datasets import photos
from .job import Job, loader, per_sample


def segmentation(folder: Path) -> Job:
    compose = A.Compose(
        [A.RandomResizedCrop((512, 512), (0.5, 1)), A.HorizontalFlip(p=0.5), A.Normalize(MEAN, STD)]
    )

    def load(path: Path) -> Any:
        mask = np.asarray(Image.open(folder / f"masks/{path.stem}.png"))
        result = compose(image=read_with_opencv(str(path)), mask=mask)
        image = torch.from_numpy(result["image"]).permute(2, 0, 1)
        return image, torch.from_numpy(result["mask"].copy())

    steps = [dp.steps.RandomResizedCrop(scale=(0.5, 1)), dp.steps.RandomHorizontalFlip()]
    data = dp.ImageDataset.from_masks(folder / "images", folder / "masks")
    ours = loader(data, dp.Transform(512, steps=steps, mean=MEAN, std=STD))
    return Job(ours, {"albumentations": per_sample(photos(folder), load)})


def yolo(folder: Path, *, train: bool) -> Job:
    original = YOLODataset(
        img_path=str(folder / "images"),
        data={"names": dict.fromkeys(range(80), ""), "channels": 3},
        imgsz=640,
        augment=train,
        hyp=get_cfg(),
        batch_size=16,
    )
    # Ultralytics adds more steps if albumentations is installed. They are not part of its recipe.
    steps = original.transforms.transforms
    steps[:] = [step for step in steps if type(step).__name__ != "Albumentations"]
    peer = per_sample(range(len(original)), original.__getitem__, original.collate_fn)
    data = dp.ImageDataset.from_yolo(folder / "images")
    return Job(loader(data, dp.recipe("yolo" if train else "yolo-eval")), {"ultralytics": peer})
