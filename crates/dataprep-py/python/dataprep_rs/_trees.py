"""Functions on nested batches that are built on `flatten` and `restore`."""

from collections.abc import Callable
from typing import Any

from ._native import Structure, flatten, restore


def map_arrays(function: Callable[[Any], object], batch: object) -> Any:
    """Return a copy of `batch` in which `function` has been applied to every array."""
    arrays, structure = flatten(batch)
    return restore([function(array) for array in arrays], structure)


def structure_of(batch: object) -> Structure:
    """Return a batch's structure. Pickles of a `Structure` refer to this function by name."""
    return flatten(batch)[1]
