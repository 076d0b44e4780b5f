"""Names for the types of arguments."""

import os
from collections.abc import Sequence
from typing import Literal, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Encoded: TypeAlias = PathLike | bytes | bytearray | memoryview
Size: TypeAlias = int | Sequence[int]

Color: TypeAlias = Literal["rgb", "bgr", "gray"]
Filter: TypeAlias = Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
Fit: TypeAlias = Literal["center_crop", "random_crop", "pad_width", "stretch"]
Layout: TypeAlias = Literal["hwc", "chw"]
Like: TypeAlias = Literal["pillow", "pillow12"]
Padding: TypeAlias = Literal["zeros", "border", "reflection"]
Tail: TypeAlias = Literal["even", "drop", "pad", "uneven"]
