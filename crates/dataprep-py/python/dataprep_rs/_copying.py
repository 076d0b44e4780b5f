"""Deep-copies the parts of a data set's item, for the native loader's snapshot of it."""

import copy
from collections.abc import Collection
from pathlib import PurePath
from typing import Any

import numpy as np

from ._containers import extra_attributes
from ._foreign import as_numpy


def copy_array(array: Any) -> object:
    """Copy an array. A masked array keeps its type, so that `collate` rejects it by its path."""
    array = array if isinstance(array, np.ndarray) else as_numpy(array)
    return copy_value(array) if array.dtype.hasobject else array.copy()


def copy_value(value: object) -> object:
    """Deep-copy a value that is neither an array nor a container."""
    if isinstance(value, np.number | np.bool_ | PurePath):  # Immutable, and slow to deep-copy.
        return value
    if isinstance(value, memoryview):
        return np.array(value).data
    try:
        return copy.deepcopy(value)
    except TypeError as error:
        raise TypeError(f"an item's fields must allow copy.deepcopy: {error}") from error


def copy_attributes(container: object) -> None:
    """Deep-copy the collections among a rebuilt container's attributes."""
    for name, value in extra_attributes(container).items():
        if isinstance(value, Collection) and not isinstance(value, str):
            object.__setattr__(container, name, copy_value(value))
