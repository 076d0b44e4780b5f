"""Converts a sample's boxes and mask to the forms that the native transform accepts."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._foreign import as_numpy
from ._pillow import is_pillow_image, upright

Targets = tuple[NDArray[np.float64] | None, NDArray[np.int64] | None, object]

NO_TARGETS: Targets = (None, None, None)


def take_targets(fields: dict[str, Any], *, exif: bool) -> Targets:
    """Remove the boxes, their labels and the mask from a sample's `fields`, and return them.

    `exif` says whether a mask that is a Pillow image gets its EXIF orientation applied.
    """
    boxes = labels = mask = None
    if fields.get("mask") is not None:
        mask = _mask(fields.pop("mask"), exif=exif)
    if fields.get("boxes") is not None:
        boxes = _boxes(fields.pop("boxes"))
        if fields.get("box_labels") is not None:
            labels = _labels(fields.pop("box_labels"))
        _warn_of_rows_for_each_box(fields, len(boxes))
    return boxes, labels, mask


def encoded_file(given: Any) -> Any:
    """Return the bytes or the path in Hugging Face's {"bytes", "path"}, or else `given`."""
    if isinstance(given, dict) and given.keys() & {"bytes", "path"}:
        return given.get("path") if given.get("bytes") is None else given["bytes"]
    return given


def _warn_of_rows_for_each_box(fields: Mapping[Any, Any], box_count: int) -> None:
    """Warn of fields that seem to describe the boxes, since steps drop and add boxes but not rows.

    It is not an error, because a field may have that length by coincidence.
    """
    for name, value in fields.items():
        if isinstance(value, Mapping):
            _warn_of_rows_for_each_box(value, box_count)
            continue
        has_rows = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
        if has_rows and len(value) == box_count > 0:
            warnings.warn(
                f'the field {name!r} has as many rows as "boxes", but only "box_labels" follows '
                "boxes that a step drops or adds. If it describes the boxes, it will not line up "
                'with them: put it in "box_labels", or put an id there and look it up by that',
                stacklevel=1,
            )


def _boxes(given: Any) -> NDArray[np.float64]:
    # torchvision's `BoundingBoxes` record their coordinate format. Other arrays are taken as XYXY.
    form = getattr(getattr(given, "format", None), "name", "XYXY")
    if form != "XYXY":
        raise ValueError(f"boxes must be left, top, right and bottom (XYXY), not {form}")
    boxes = _array(given)
    if boxes.size and (boxes.shape[1:] != (4,) or boxes.dtype.kind not in "iuf"):
        raise _invalid("boxes", "numbers of shape (N, 4)", boxes)
    return boxes.astype(np.float64).reshape(-1, 4)


def _labels(given: Any) -> NDArray[np.int64]:
    labels = _array(given)
    if labels.size and (labels.ndim != 1 or not _fits(labels, np.int64)):
        raise _invalid("box_labels", "integers of shape (N,)", labels)
    return labels.astype(np.int64).reshape(-1)


def _mask(given: Any, *, exif: bool) -> object:
    given = encoded_file(given)
    if isinstance(given, str | bytes | bytearray | memoryview | os.PathLike):
        return given
    mask = _array(upright(given) if exif and is_pillow_image(given) else given)
    if mask.shape[2:] == (1,):
        mask = mask[..., 0]
    elif mask.ndim == 3 and len(mask) == 1:  # torchvision's masks are (1, height, width).
        mask = mask[0]
    if mask.ndim != 2 or not _fits(mask, np.int32):
        raise _invalid("mask", "32-bit class numbers of shape (height, width), not colours", mask)
    return mask.astype(np.uint8 if mask.dtype in (np.uint8, np.bool_) else np.int32, copy=False)


def _array(given: Any) -> NDArray[Any]:
    array: NDArray[Any] = as_numpy(given) if hasattr(given, "__dlpack__") else np.asarray(given)
    return array


def _fits(array: NDArray[Any], dtype: type[np.signedinteger[Any]]) -> bool:
    """Return whether `dtype` holds every number exactly."""
    if np.can_cast(array.dtype, dtype):
        return True
    with np.errstate(invalid="ignore"):
        return array.dtype.kind in "iuf" and np.array_equal(array.astype(dtype), array)


def _invalid(name: str, expected: str, found: NDArray[Any]) -> ValueError:
    return ValueError(
        f"{name} must be {expected}, but is {found.dtype} of shape {found.shape} "
        "(Transform(targets=False) passes it through)"
    )
