"""A field that collation has padded."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np


class _Fields(NamedTuple):
    data: Any
    shapes: Any


class Padded(_Fields):
    """Arrays of differing shapes in one.

    `data` has a row for each sample, padded at the end of every axis. `shapes` has each sample's
    own shape, as `int64` of `(samples, rank)`. Both may be tensors, as after `map_arrays`.
    """

    __slots__ = ()

    def __new__(cls, data: Any, shapes: Any = None) -> "Padded":
        """Also take both as one iterable, which is how Hugging Face's Trainer rebuilds a tuple."""
        if shapes is None and isinstance(data, Iterator):
            data, shapes = data
        return super().__new__(cls, data, shapes)

    @property
    def lengths(self) -> Any:
        """Each sample's own length along its first axis."""
        return self.shapes[:, 0]

    @property
    def mask(self) -> Any:
        """For each sample, which places on its first axis are real."""
        places = np.arange(self.data.shape[1])
        if hasattr(self.shapes, "new_tensor"):  # PyTorch wants both sides on one device.
            places = self.shapes.new_tensor(places)
        return self.shapes[:, :1] > places
