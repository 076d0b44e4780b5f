"""Samples from Python's own data sets: LMDB, Parquet, Hugging Face's and the like."""

import copy
import sys
import weakref
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from itertools import pairwise
from pathlib import PurePath
from traceback import walk_tb
from types import TracebackType
from typing import Any, Protocol

import numpy as np

from ._containers import carried_attributes
from ._fetchers import Fetchers
from ._foreign import as_numpy
from ._native import Ticket, check_padding, collate
from ._pillow import native_pixels
from ._targets import NO_TARGETS, Targets, take_targets

# The only field of an item that is no dict, under a loader without a transform.
_WHOLE = "<item>"


class Indexed(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


class Items:
    """A data set as the native loader calls it."""

    def __init__(
        self,
        data: Indexed,
        *,
        has_images: bool,
        moves_targets: bool,
        fetch_threads: int | None,
        pad: Any,
        pad_to_multiple: int | None,
    ) -> None:
        is_indexed = hasattr(data, "__len__") and hasattr(data, "__getitem__")
        if not is_indexed or isinstance(data, str | bytes):
            raise TypeError(
                f"data must be an ImageDataset, or have a length and items, not {data!r:.100}"
            )
        check_padding(pad, pad_to_multiple)
        self._data, self._has_images, self._fetch_threads = data, has_images, fetch_threads
        self._padding = {"pad": pad, "pad_to_multiple": pad_to_multiple}
        self._fetchers: weakref.ref[Fetchers] | None = None
        self._moves_targets = moves_targets
        # The native loader leaves its copy of the latest fields here.
        self.example: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fetchers": None}

    def __len__(self) -> int:
        return len(self._data)

    def fetch(self, index: int) -> tuple[object, Targets, dict[str, Any]]:
        """Return a sample's image, the targets that follow it, and its other fields."""
        item = self._data[index]
        if not self._has_images:
            return None, NO_TARGETS, dict(item) if isinstance(item, Mapping) else {_WHOLE: item}
        image, others = split_sample(item)
        return image, take_targets(others) if self._moves_targets else NO_TARGETS, others

    def fetchers(self) -> Fetchers:
        """Return the fetching threads, which each pass holds. They end with the last of those."""
        fetchers = self._fetchers() if self._fetchers else None
        if fetchers is None:
            fetchers = Fetchers(self._fetch_threads or 0)
            self._fetchers = weakref.ref(fetchers)
        return fetchers

    def submit(self, ticket: Ticket) -> None:
        self.fetchers().submit(self.fetch, ticket)

    def collate(self, samples: list[dict[str, Any]]) -> Any:
        if all(_WHOLE in fields for fields in samples):
            return {_WHOLE: collate([fields[_WHOLE] for fields in samples], **self._padding)}
        return collate(samples, **self._padding)

    def no_rows(self) -> Any:
        """Return the fields of a batch whose samples were all skipped."""
        if not self.example:
            return {}
        return _emptied(self.collate([self.example]), self.collate([self.example] * 2))

    def __repr__(self) -> str:
        return f"<{type(self._data).__name__} of {len(self)} samples>"


def split_sample(item: object) -> tuple[object, dict[str, Any]]:
    """Return a sample's image, and its other fields."""
    if isinstance(item, tuple | list) and len(item) == 2:
        return plain_image(item[0]), {"label": item[1]}
    if not isinstance(item, Mapping) or "image" not in item:
        found = f"one with {list(item)!r:.200}" if isinstance(item, Mapping) else type(item)
        raise TypeError(f"an item must be a pair or a dict with an 'image', not {found}")
    others = dict(item)
    return plain_image(others.pop("image")), others


def unwrap(batch: dict[str, Any]) -> Any:
    """Return what a batch's items were collated to, if they are no dicts."""
    return batch.get(_WHOLE, batch)


def is_from_signal_handler(traceback: TracebackType | None) -> bool:
    """Return whether a signal handler raised. Python hands one the frame that it interrupts."""
    for (caller, _), (frame, _) in pairwise(walk_tb(traceback)):
        for value in frame.f_locals.values():
            if value is caller or (type(value) is tuple and any(it is caller for it in value)):
                return True
    return False


def copy_array(array: Any) -> object:
    """NumPy's own keep their type, so that collating still refuses a mask and names its field."""
    array = array if isinstance(array, np.ndarray) else as_numpy(array)
    return copy_value(array) if array.dtype.hasobject else array.copy()


def copy_value(value: object) -> object:
    """Copy what is neither an array nor a container."""
    if isinstance(value, np.number | np.bool_ | PurePath):  # These never change, but copy slowly.
        return value
    if isinstance(value, memoryview):
        return np.array(value).data
    try:
        return copy.deepcopy(value)
    except TypeError as error:
        raise TypeError(f"an item's fields must allow copy.deepcopy: {error}") from error


def copy_attributes(container: object) -> None:
    """Give a container's new like its own copy of all that the collections on it hold."""
    for name, value in carried_attributes(container).items():
        if isinstance(value, Collection) and not isinstance(value, str):
            object.__setattr__(container, name, copy_value(value))


def _emptied(one: Any, two: Any) -> Any:
    """Batches of one sample and of two show which lists have a row for each."""
    if isinstance(one, np.ndarray) or (isinstance(one, list) and len(one) < len(two)):
        return one[:0]
    if isinstance(one, Mapping):
        return {key: _emptied(one[key], two[key]) for key in one}
    if isinstance(one, list | tuple):
        return getattr(one, "_make", type(one))(map(_emptied, one, two))
    parts = {it.name: _emptied(getattr(one, it.name), getattr(two, it.name)) for it in fields(one)}
    return replace(one, **parts)


def plain_image(image: Any) -> object:
    """Turn Hugging Face's, PyTorch's and Pillow's images into what the native transform takes."""
    if isinstance(image, dict) and image.keys() & {"bytes", "path"}:
        return image.get("path") if image.get("bytes") is None else image["bytes"]
    torch = sys.modules.get("torch")
    if torch and isinstance(image, torch.Tensor) and image.ndim == 3:
        return image if image.shape[-1] in (1, 3) else image.permute(1, 2, 0)
    pillow = sys.modules.get("PIL.Image")
    return native_pixels(image) if pillow and isinstance(image, pillow.Image) else image
