"""A Pillow image as a file that the native decoder reads."""

import struct
import sys
from functools import lru_cache
from typing import Any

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
    **dict.fromkeys(["I;16", "I;16B", "I;16L", "I;16N"], (1, 1, 16, 1)),
    "I": (1, 1, 32, 2),
    "F": (1, 1, 32, 3),
}
# Past the longest header.
_PIXELS_START = 256


def as_tiff(image: Any) -> bytes:
    """Its numbers alone could be a palette's, 16 bits wide, transparent or on their side."""
    image.load()  # This may apply the orientation, so that is read afterwards.
    turn = _orientation(image)
    is_wide = image.mode.startswith(("I", "F"))
    if image.mode not in _STORED_MODES or ("transparency" in image.info and not is_wide):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    pixels: bytes = image.tobytes()
    return _tiff_header(image.mode, image.size, len(pixels), turn) + pixels


def _orientation(image: Any) -> int:
    """As from a file, only EXIF that can be read counts. Pillow's `getexif` takes XMP's too."""
    if not (stored := image.info.get("exif")):
        return 1
    exif = sys.modules["PIL.Image"].Exif()
    try:
        exif.load(stored)
    except (SyntaxError, struct.error):
        return 1
    orientation = exif.get(_ORIENTATION)
    return int(orientation) if orientation in range(1, 9) else 1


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
