"""Exact and fast data preparation for training and inference.

>>> import dataprep_rs as dp
>>> list(dp.BatchSampler(dp.SequentialSampler(5), 2))
[[0, 1], [2, 3], [4]]

An optional setting that is ``None`` takes its default, which each docstring gives.
"""

from ._loader import ImageDataset, Loader, Transform
from ._native import (
    ImageError,
    Shard,
    Structure,
    __version__,
    affine_grid,
    collate,
    flatten,
    grid_sample,
    load,
    read_image,
    resize,
    resize_image,
    restore,
    save,
    uncollate,
    warp_image,
)
from ._padded import Padded
from ._samplers import Batch, BatchSampler, MultiScaleSampler, RandomSampler, SequentialSampler
from ._trees import map_arrays

__all__ = [
    "Batch",
    "BatchSampler",
    "ImageDataset",
    "ImageError",
    "Loader",
    "MultiScaleSampler",
    "Padded",
    "RandomSampler",
    "SequentialSampler",
    "Shard",
    "Structure",
    "Transform",
    "__version__",
    "affine_grid",
    "collate",
    "flatten",
    "grid_sample",
    "load",
    "map_arrays",
    "read_image",
    "resize",
    "resize_image",
    "restore",
    "save",
    "uncollate",
    "warp_image",
]
