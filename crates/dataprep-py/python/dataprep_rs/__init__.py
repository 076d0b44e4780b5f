"""Exact and fast data preparation for training and inference.

>>> import dataprep_rs as dp
>>> list(dp.BatchSampler(dp.SequentialSampler(5), 2))
[[0, 1], [2, 3], [4]]

An optional setting that is ``None`` takes its default, which each docstring gives.
"""

# The submodules are left out of `__all__`, so that `import *` does not shadow the real `torch`.
from . import modelscope as modelscope
from . import paddleocr as paddleocr
from . import steps as steps
from . import torch as torch
from ._batch_samplers import Batch, BatchSampler, MultiScaleSampler, TokenBatchSampler
from ._dataset import ImageDataset
from ._loader import Loader, Mix, Preview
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
    resize_opset10,
    restore,
    save,
    uncollate,
    warp_image,
)
from ._padded import Padded
from ._samplers import (
    MixtureSampler,
    RandomSampler,
    RepeatedSampler,
    SequentialSampler,
    SortedSampler,
    SubsetSampler,
    WeightedSampler,
)
from ._text import TextEncoder
from ._transform import Transform, recipe
from ._trees import map_arrays

__all__ = [
    "Batch",
    "BatchSampler",
    "ImageDataset",
    "ImageError",
    "Loader",
    "Mix",
    "MixtureSampler",
    "MultiScaleSampler",
    "Padded",
    "Preview",
    "RandomSampler",
    "RepeatedSampler",
    "SequentialSampler",
    "Shard",
    "SortedSampler",
    "Structure",
    "SubsetSampler",
    "TextEncoder",
    "TokenBatchSampler",
    "Transform",
    "WeightedSampler",
    "__version__",
    "affine_grid",
    "collate",
    "flatten",
    "grid_sample",
    "load",
    "map_arrays",
    "read_image",
    "recipe",
    "resize",
    "resize_image",
    "resize_opset10",
    "restore",
    "save",
    "uncollate",
    "warp_image",
]
