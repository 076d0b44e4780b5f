"""Samples from Python's own data sets: LMDB, Parquet, Hugging Face's and the like."""

import io
import sys
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Protocol

import numpy as np

from ._foreign import as_numpy
from ._native import collate
from ._trees import map_arrays

_ORIENTATION = 274
# Modes that a TIFF holds as they are, so that our decoder's rules apply to them.
_STORED_MODES = {"1", "L", "LA", "RGB", "RGBA", "CMYK", "I", "I;16", "I;16B", "I;16L", "F"}


class Indexed(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Mapping[str, Any]: ...


class Items:
    """A data set as the native loader calls it, on the thread that iterates."""

    def __init__(self, data: Indexed) -> None:
        is_indexed = hasattr(data, "__len__") and hasattr(data, "__getitem__")
        if not is_indexed or isinstance(data, str | bytes):
            raise TypeError(
                "data must be an ImageDataset, or have a length and dicts with an 'image' as its "
                f"items, not {data!r:.100}"
            )
        self._data = data
        self._example: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._data)

    def fetch(self, index: int) -> tuple[object, dict[str, Any]]:
        """Return a sample's image, and its other fields."""
        item = self._data[index]
        if not isinstance(item, Mapping) or "image" not in item:
            found = f"one with {list(item)!r:.200}" if isinstance(item, Mapping) else type(item)
            raise TypeError(f"an item must be a dict with an 'image', not {found}")
        others = dict(item)
        image = others.pop("image")
        # They are collated batches later, by when the data set may have filled them again.
        self._example = others = map_arrays(_copied, others)
        return plain_image(image), others

    def no_rows(self) -> Any:
        """Return the fields of a batch whose samples were all skipped."""
        return _emptied(collate([self._example]), collate([self._example] * 2))

    def __repr__(self) -> str:
        return f"<{type(self._data).__name__} of {len(self)} samples>"


def _copied(array: Any) -> object:
    """NumPy's own keep their type, so that collating still refuses a mask and names its field."""
    return (array if isinstance(array, np.ndarray) else as_numpy(array)).copy()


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
    """Turn Hugging Face's and Pillow's images into a path or a file's bytes."""
    if isinstance(image, dict) and image.keys() & {"bytes", "path"}:
        return image.get("path") if image.get("bytes") is None else image["bytes"]
    pillow = sys.modules.get("PIL.Image")
    return _as_tiff(image) if pillow and isinstance(image, pillow.Image) else image


def _as_tiff(image: Any) -> bytes:
    """Its numbers alone could be a palette's, 16 bits wide, transparent or on their side."""
    image.load()  # This may apply the orientation, so that is read afterwards.
    orientation = image.getexif().get(_ORIENTATION)
    is_wide = image.mode.startswith(("I", "F"))
    if image.mode not in _STORED_MODES or ("transparency" in image.info and not is_wide):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    file, tags = io.BytesIO(), {_ORIENTATION: orientation} if orientation in range(1, 9) else {}
    # A copy has none of its file's tags.
    image.copy().save(file, "TIFF", compression="raw", tiffinfo=tags)
    return file.getvalue()
