"""Samples from Python's own data sets: LMDB, Parquet, Hugging Face's and the like."""

import copy
import struct
import sys
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any, Protocol

import numpy as np

from ._foreign import as_numpy
from ._native import collate

_ORIENTATION = 274
# Pillow's modes that a TIFF holds as they are, so that our decoder's rules apply to them. Each has
# its photometric interpretation, its samples, their bits and their format.
_STORED_MODES = {
    "1": (1, 1, 1, 1),
    "L": (1, 1, 8, 1),
    "LA": (1, 2, 8, 1),
    "RGB": (2, 3, 8, 1),
    "RGBA": (2, 4, 8, 1),
    "CMYK": (5, 4, 8, 1),
    **dict.fromkeys(["I;16", "I;16B", "I;16L"], (1, 1, 16, 1)),
    "I": (1, 1, 32, 2),
    "F": (1, 1, 32, 3),
}
# Past the longest header.
_PIXELS_START = 256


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
        # The native loader leaves its copy of the latest fields here.
        self.example: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._data)

    def fetch(self, index: int) -> tuple[object, dict[str, Any]]:
        """Return a sample's image, and its other fields."""
        item = self._data[index]
        if not isinstance(item, Mapping) or "image" not in item:
            found = f"one with {list(item)!r:.200}" if isinstance(item, Mapping) else type(item)
            raise TypeError(f"an item must be a dict with an 'image', not {found}")
        others = dict(item)
        return plain_image(others.pop("image")), others

    def no_rows(self) -> Any:
        """Return the fields of a batch whose samples were all skipped."""
        return _emptied(collate([self.example]), collate([self.example] * 2))

    def __repr__(self) -> str:
        return f"<{type(self._data).__name__} of {len(self)} samples>"


def copy_array(array: Any) -> object:
    """NumPy's own keep their type, so that collating still refuses a mask and names its field."""
    return (array if isinstance(array, np.ndarray) else as_numpy(array)).copy()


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
    pixels: bytes = image.tobytes()
    turn = int(orientation) if orientation in range(1, 9) else 1
    return _tiff_header(image.mode, image.size, len(pixels), turn) + pixels


@lru_cache(maxsize=64)
def _tiff_header(mode: str, size: tuple[int, int], length: int, orientation: int) -> bytes:
    """Pillow's own writer takes longer than all else that is done to a small picture."""
    colors, samples, bits, sample_format = _STORED_MODES[mode]
    # Each is one number, which takes 16 bits ("H2x") or 32 ("I").
    tags = [
        (256, "I", size[0]),
        (257, "I", size[1]),
        (258, "H2x", bits),
        (262, "H2x", colors),
        (273, "I", _PIXELS_START),
        (_ORIENTATION, "H2x", orientation),
        (277, "H2x", samples),
        (279, "I", length),
        *[(338, "H2x", 2)] * mode.endswith("A"),  # The extra sample is plain alpha.
        (339, "H2x", sample_format),
    ]
    mark, order = (b"MM", ">") if mode == "I;16B" else (b"II", "<")
    header = struct.pack(f"{order}2sHIH", mark, 42, 8, len(tags))
    for tag, kind, number in tags:
        header += struct.pack(f"{order}HHI{kind}", tag, 4 if kind == "I" else 3, 1, number)
    return header.ljust(_PIXELS_START, b"\0")
