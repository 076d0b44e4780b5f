"""What a recipe's benchmark consists of, and the helpers that build one."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch.utils.data import default_collate
from torchvision.transforms import v2

import dataprep_rs as dp

from ..pipelines import TORCHVISION_NORMALIZE
from ..stopwatch import drain

BATCH_SIZE = 32
PILLOW_TO_FLOAT = v2.Compose([v2.PILToTensor(), TORCHVISION_NORMALIZE])

Function = Callable[[Any], Any]
# Builds dataprep's loader, given `threads=`.
LoaderFactory = Callable[..., Iterable[object]]


class Peer(NamedTuple):
    """Another implementation of a recipe: `make_batch` turns each of `plans` into a batch."""

    plans: Sequence[Any]
    make_batch: Function

    def run_epoch(self) -> None:
        drain(map(self.make_batch, self.plans))


class Job(NamedTuple):
    ours: LoaderFactory
    # The other implementations by name. The first is the recipe's usual implementation.
    peers: dict[str, Peer]


def batched(items: Sequence[Any], size: int = BATCH_SIZE) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def per_sample(items: Sequence[Any], load: Function, collate: Function = default_collate) -> Peer:
    """A peer that loads one item at a time, and then collates."""
    return Peer(batched(items), lambda plan: collate([load(item) for item in plan]))


def mixing(mix: Callable[..., object]) -> Function:
    """A collate function that also applies mixup or cutmix."""
    return lambda images: mix(default_collate(images), torch.arange(len(images)))


def open_with_pillow(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def classified_photos(folder: Path) -> dp.ImageDataset:
    return dp.ImageDataset(folder / "classes.txt", labels="class")


def loader(
    data: dp.ImageDataset, transform: Any, batch_size: int = BATCH_SIZE, **settings: Any
) -> LoaderFactory:
    def build(threads: int) -> dp.Loader:
        batches = dp.BatchSampler(dp.RandomSampler(data), batch_size)
        return dp.Loader(data, batches, transform, threads=threads, **settings)

    return build
