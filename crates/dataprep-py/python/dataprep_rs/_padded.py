"""`Padded`, the result of collating a field with padding."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class _Fields(NamedTuple):
    data: Any
    shapes: Any


class Padded(_Fields):
    """Arrays of differing shapes, padded and stacked into one array, with their original shapes.

    `data` has a row for each sample, padded at the end of every axis. `shapes` has each sample's
    own shape, as `int64` of `(samples, rank)`. Both may be tensors, as after `map_arrays`.
    """

    __slots__ = ()

    def __new__(cls, data: Any, shapes: Any = None) -> "Padded":
        """Also accept one iterator of both parts, as Hugging Face's Trainer passes them."""
        if shapes is None and isinstance(data, Iterator):
            data, shapes = data
        return super().__new__(cls, data, shapes)

    @property
    def lengths(self) -> Any:
        """Each sample's unpadded length along its first axis."""
        return self.shapes[:, 0]

    @property
    def mask(self) -> Any:
        """A (samples, padded length) array that is True for data and False for padding."""
        places = np.arange(self.data.shape[1])
        if hasattr(self.shapes, "new_tensor"):  # PyTorch wants both sides on one device.
            places = self.shapes.new_tensor(places)
        return self.shapes[:, :1] > places
