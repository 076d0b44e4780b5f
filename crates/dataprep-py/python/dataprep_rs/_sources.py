"""Adapts data sets that are written in Python, such as Hugging Face's, for the native loader."""

import sys
import weakref
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Protocol

import numpy as np

from ._fetchers import Fetchers
from ._native import Ticket, check_padding, collate
from ._pillow import is_pillow_image, native_pixels
from ._targets import NO_TARGETS, Targets, encoded_file, take_targets

# Without a transform, an item that is not a dict is wrapped in a dict under this key.
_ITEM_KEY = "<item>"
# The commonest types of image, which need no conversion.
_PLAIN_TYPES = frozenset([np.ndarray, str, bytes])


class Indexed(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


class Items:
    """A Python data set, with the methods that the native loader calls."""

    def __init__(
        self,
        data: Indexed,
        *,
        has_images: bool,
        moves_targets: bool,
        exif: bool,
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
        self._exif = exif
        # The native loader stores the most recent item's fields here. `no_rows` uses them as a
        # template.
        self.example: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fetchers": None}

    def __len__(self) -> int:
        return len(self._data)

    def fetch(self, index: int) -> tuple[object, Targets, dict[str, Any]]:
        """Return a sample's image, its boxes and mask, and its other fields."""
        item = self._data[index]
        if not self._has_images:
            return None, NO_TARGETS, dict(item) if isinstance(item, Mapping) else {_ITEM_KEY: item}
        image, others = split_sample(item)
        targets = take_targets(others, exif=self._exif) if self._moves_targets else NO_TARGETS
        return image, targets, others

    def fetchers(self) -> Fetchers:
        """Return the pool of fetching threads, which stops once no running epoch refers to it."""
        fetchers = self._fetchers() if self._fetchers else None
        if fetchers is None:
            fetchers = Fetchers(self._fetch_threads or 0)
            self._fetchers = weakref.ref(fetchers)
        return fetchers

    def submit(self, ticket: Ticket) -> None:
        self.fetchers().submit(self.fetch, ticket)

    def collate(self, samples: list[dict[str, Any]]) -> Any:
        if all(_ITEM_KEY in fields for fields in samples):
            return {_ITEM_KEY: collate([fields[_ITEM_KEY] for fields in samples], **self._padding)}
        return collate(samples, **self._padding)

    def no_rows(self) -> Any:
        """Return the fields of a batch whose samples were all skipped."""
        if not self.example:
            return {}
        return _without_rows(self.collate([self.example]), self.collate([self.example] * 2))

    def __repr__(self) -> str:
        return f"<{type(self._data).__name__} of {len(self)} samples>"


def split_sample(item: object) -> tuple[object, dict[str, Any]]:
    """Return a sample's image, and its other fields."""
    if isinstance(item, (tuple, list)) and len(item) == 2:
        return plain_image(item[0]), {"label": item[1]}
    # Checking for a dict first is several times as fast as checking for any `Mapping`.
    if not isinstance(item, (dict, Mapping)) or "image" not in item:
        found = f"one with {list(item)!r:.200}" if isinstance(item, Mapping) else type(item)
        raise TypeError(f"an item must be a pair or a dict with an 'image', not {found}")
    others = dict(item)
    return plain_image(others.pop("image")), others


def unwrap(batch: dict[str, Any]) -> Any:
    """Undo the wrapping of items that are not dicts, and return any other batch unchanged."""
    return batch.get(_ITEM_KEY, batch)


def _without_rows(one: Any, two: Any) -> Any:
    """Return a batch of no samples, given batches of `one` sample and of `two`.

    A list that is longer in `two` has an entry for each sample. Any other list is a container.
    """
    if isinstance(one, np.ndarray) or (isinstance(one, list) and len(one) < len(two)):
        return one[:0]
    if isinstance(one, Mapping):
        return {key: _without_rows(one[key], two[key]) for key in one}
    if isinstance(one, list | tuple):
        return getattr(one, "_make", type(one))(map(_without_rows, one, two))
    parts = {
        it.name: _without_rows(getattr(one, it.name), getattr(two, it.name)) for it in fields(one)
    }
    return replace(one, **parts)


def plain_image(image: Any) -> object:
    """Convert a Hugging Face, PyTorch or Pillow image to a form that the native code accepts."""
    if type(image) in _PLAIN_TYPES:
        return image
    torch = sys.modules.get("torch")
    if torch and isinstance(image, torch.Tensor) and image.ndim == 3:
        return image if image.shape[-1] in (1, 3) else image.permute(1, 2, 0)
    return native_pixels(image) if is_pillow_image(image) else encoded_file(image)
