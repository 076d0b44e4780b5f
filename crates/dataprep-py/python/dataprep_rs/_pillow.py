"""Converts Pillow images for the native code, so that they give the same pixels as their files."""

import struct
import sys
from importlib import import_module
from typing import Any

import numpy as np

from ._native import ImageError, PillowPixels

_ORIENTATION = 274
_UNKNOWN_RANGE = {"I": "signed integers", "F": "floating-point numbers"}


def is_pillow_image(value: object) -> bool:
    """Return whether `value` is a Pillow image, without importing Pillow."""
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def upright(image: Any) -> Any:
    """Return the image with its EXIF orientation applied, and its stored values unchanged."""
    image.load()  # Loading may apply the EXIF orientation, so read the tag afterwards.
    if _orientation(image) == 1:
        return image
    return import_module("PIL.ImageOps").exif_transpose(image)


def native_pixels(image: Any) -> PillowPixels:
    """Return the image as 8-bit grey or RGB, with any alpha, and with its EXIF orientation."""
    image.load()  # Loading may apply the EXIF orientation, so read the tag afterwards.
    if kind := _UNKNOWN_RANGE.get(image.mode):
        cause = f"its samples are {kind}, which have no known range"
        raise ImageError(f"cannot decode the image: {cause}")
    transparent = image.info.get("transparency")
    if image.mode.startswith("I;16"):  # Pillow's `convert` would clip these, not scale them.
        wide = np.asarray(image)
        alpha = [] if transparent is None else [(wide != transparent) * 255]
        pixels = np.dstack([wide >> 8, *alpha]).astype(np.uint8)
    elif image.mode in ("L", "LA", "RGB", "RGBA") and transparent is None:
        pixels = np.asarray(image)
    elif image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
    else:
        pixels = np.asarray(image.convert("L" if image.mode == "1" else "RGB"))
    return PillowPixels(pixels, _orientation(image))


def _orientation(image: Any) -> int:
    """Return the EXIF orientation, or 1 if it is missing or unreadable.

    Pillow's `getexif` is avoided because it also reads XMP, which our decoders ignore.
    """
    if not (stored := image.info.get("exif")):
        return 1
    exif = sys.modules["PIL.Image"].Exif()
    try:
        exif.load(stored)
    except (SyntaxError, struct.error):
        return 1
    orientation = exif.get(_ORIENTATION)
    return int(orientation) if orientation in range(1, 9) else 1
