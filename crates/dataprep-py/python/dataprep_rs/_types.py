"""Type aliases for the package's arguments."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

PathLike: TypeAlias = str | os.PathLike[str]
Encoded: TypeAlias = PathLike | bytes | bytearray | memoryview
Fill: TypeAlias = int | Sequence[int]
Range: TypeAlias = float | Sequence[float]
Size: TypeAlias = int | Sequence[int]
State: TypeAlias = dict[str, Any]

Alpha: TypeAlias = Literal["white", "black", "drop"]
Color: TypeAlias = Literal["rgb", "bgr", "gray"]
Coordinates: TypeAlias = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "asymmetric",
    "align_corners",
    "tf_crop_and_resize",
    "tf_half_pixel_for_nn",
]
Filter: TypeAlias = (
    Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
    | Literal["nearest_exact", "linear", "linear_exact", "cubic", "area", "lanczos4"]
    | Literal["nearest-exact"]
)
Fit: TypeAlias = Literal["center_crop", "random_crop", "pad_width", "stretch"]
Interpolation: TypeAlias = Literal[
    "nearest", "nearest-exact", "bilinear", "bicubic", "box", "hamming", "lanczos", "random"
]
LabelKind: TypeAlias = Literal["class", "text", "float", "multi"]
Layout: TypeAlias = Literal["hwc", "chw"]
Like: TypeAlias = Literal["pillow", "pillow12", "opencv", "torch"]
Mode: TypeAlias = Literal["nearest", "linear", "bilinear", "cubic", "bicubic"]
NearestMode: TypeAlias = Literal[
    "round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "simple"
]
OnError: TypeAlias = Literal["raise", "skip"]
Oversize: TypeAlias = Literal["raise", "alone", "skip"]
Padding: TypeAlias = Literal["zeros", "border", "reflection"]
PaddingMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric"]
Stream: TypeAlias = Literal["pcg", "numpy", "python", "torch"]
Tail: TypeAlias = Literal["even", "drop", "pad", "uneven"]

T_co = TypeVar("T_co", covariant=True)


class Steps(Protocol[T_co]):
    """An iterator whose length is the number of items that remain."""

    def __len__(self) -> int: ...
    def __iter__(self) -> "Steps[T_co]": ...
    def __next__(self) -> T_co: ...
