"""The steps of a `Transform`, with the names, arguments and choices of `torchvision.transforms.v2`.

Their pixels are those that it gives on Pillow images, which are always antialiased. A setting that
is None takes torchvision's default.

- `p` is the chance that a step is applied, by default 0.5.
- A range is (low, high), or one number for how far it may go either way.
- A step with no `size` takes the batch's or the transform's, or a `share` of that.
- A resize with no `interpolation` takes the transform's filter. "random" is bilinear or bicubic.
- `fill` is a grey level or (red, green, blue), by default black.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._step import Step
from ._types import Fill, Interpolation, PaddingMode, Range, Size

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "FaintNoise",
    "GaussianBlur",
    "Grayscale",
    "JoinWords",
    "Lambda",
    "Letterbox",
    "Mosaic",
    "Pad",
    "PadWidth",
    "RandAugment",
    "RandomAdjustSharpness",
    "RandomAffine",
    "RandomApply",
    "RandomAutocontrast",
    "RandomChoice",
    "RandomCrop",
    "RandomEqualize",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHSV",
    "RandomHorizontalFlip",
    "RandomInvert",
    "RandomPerspective",
    "RandomPosterize",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomScaleShift",
    "RandomSolarize",
    "RandomVerticalFlip",
    "Resize",
    "ResizeLongSide",
    "ScaleJitter",
    "Step",
    "TextWarp",
    "TimmRandAugment",
    "TrimRows",
    "TrivialAugmentWide",
]


@dataclass(frozen=True)
class Resize(Step):
    """Resize to `size`: (height, width), or one number for the shorter side.

    `max_size` bounds the longer side. With no setting, the picture is stretched to the size that is
    asked for. With `share`, it keeps its proportions and just covers that share of the size.
    """

    size: Size | None = None
    interpolation: Interpolation | None = None
    max_size: int | None = None
    antialias: InitVar[bool | None] = None
    _: KW_ONLY
    share: float | None = None


@dataclass(frozen=True)
class CenterCrop(Step):
    """Keep the middle. A smaller picture is padded with black.

    `rounding` halves an odd margin to the "even" number, as torchvision does, or is "floor".
    """

    size: Size | None = None
    _: KW_ONLY
    share: float | None = None
    rounding: Literal["even", "floor"] | None = None


@dataclass(frozen=True)
class RandomCrop(Step):
    """Keep a part at a random place, after any `padding` as `Pad` adds it.

    A picture that is too small is an error, unless `pad_if_needed` is set.
    """

    size: Size | None = None
    padding: int | Sequence[int] | None = None
    pad_if_needed: bool | None = None
    fill: Fill | None = None
    padding_mode: PaddingMode | None = None
    _: KW_ONLY
    share: float | None = None


@dataclass(frozen=True)
class RandomResizedCrop(Step):
    """Resize a random part.

    `scale` is its share of the area, by default (0.08, 1). `ratio` is its width over its height, by
    default (3/4, 4/3).
    """

    size: Size | None = None
    scale: Sequence[float] | None = None
    ratio: Sequence[float] | None = None
    interpolation: Interpolation | None = None
    antialias: InitVar[bool | None] = None
    _: KW_ONLY
    share: float | None = None


@dataclass(frozen=True)
class Pad(Step):
    """Add margins: one number, (horizontal, vertical), or (left, top, right, bottom).

    A negative one crops. `padding_mode` is "constant" by default.
    """

    padding: int | Sequence[int]
    fill: Fill | None = None
    padding_mode: PaddingMode | None = None


@dataclass(frozen=True)
class RandomHorizontalFlip(Step):
    """Mirror left and right."""

    p: float | None = None


@dataclass(frozen=True)
class RandomVerticalFlip(Step):
    """Mirror top and bottom."""

    p: float | None = None


@dataclass(frozen=True)
class RandomRotation(Step):
    """Rotate anticlockwise about `center`, which is (x, y). By default with "nearest".

    `expand` enlarges the picture to hold its corners.
    """

    degrees: Range
    interpolation: Interpolation | None = None
    expand: bool | None = None
    center: Sequence[float] | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class RandomAffine(Step):
    """Rotate clockwise, shift, scale and shear. By default with "nearest".

    `translate` is the largest shift, as shares of the width and the height. `shear` is in degrees,
    and four numbers give a horizontal and a vertical range.
    """

    degrees: Range
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Range | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None
    center: Sequence[float] | None = None


@dataclass(frozen=True)
class RandomPerspective(Step):
    """Move each corner up to `distortion_scale` (0.5) of the way in. By default with "bilinear"."""

    distortion_scale: float | None = None
    p: float | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class ColorJitter(Step):
    """Change brightness, contrast, saturation and hue, in random order.

    The first three are factors around 1. `hue` is a share of a full turn, at most 0.5.
    """

    brightness: Range | None = None
    contrast: Range | None = None
    saturation: Range | None = None
    hue: Range | None = None


@dataclass(frozen=True)
class Grayscale(Step):
    """Make the picture grey. It keeps the transform's channels, whatever `num_output_channels`."""

    num_output_channels: int | None = None


@dataclass(frozen=True)
class RandomGrayscale(Step):
    """Make the picture grey, by default with a chance of 0.1."""

    p: float | None = None


@dataclass(frozen=True)
class RandomSolarize(Step):
    """Invert the levels from `threshold` up, on the scale of 0 to 255."""

    threshold: float
    p: float | None = None


@dataclass(frozen=True)
class RandomPosterize(Step):
    """Keep the highest `bits` of each level."""

    bits: int
    p: float | None = None


@dataclass(frozen=True)
class RandomInvert(Step):
    """Invert the levels."""

    p: float | None = None


@dataclass(frozen=True)
class RandomAutocontrast(Step):
    """Stretch each channel to the full range."""

    p: float | None = None


@dataclass(frozen=True)
class RandomEqualize(Step):
    """Flatten each channel's histogram."""

    p: float | None = None


@dataclass(frozen=True)
class RandomAdjustSharpness(Step):
    """Sharpen: a factor of 0 smooths, and 1 changes nothing."""

    sharpness_factor: float
    p: float | None = None


@dataclass(frozen=True)
class GaussianBlur(Step):
    """Blur with a standard deviation of `sigma`, by default from (0.1, 2).

    `kernel_size` is odd: one number, or (width, height). With None, the blur is Pillow's
    `ImageFilter.GaussianBlur`, which DINO and MoCo use.
    """

    kernel_size: int | Sequence[int] | None = None
    sigma: Range | None = None


@dataclass(frozen=True)
class RandAugment(Step):
    """Apply `num_ops` (2) random operations at `magnitude` (9) of `num_magnitude_bins` (31)."""

    num_ops: int | None = None
    magnitude: int | None = None
    num_magnitude_bins: int | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class TrivialAugmentWide(Step):
    """Apply one random operation at one of `num_magnitude_bins` (31) strengths."""

    num_magnitude_bins: int | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class TimmRandAugment(Step):
    """Apply timm's RandAugment, with a `config` such as "rand-m9-mstd0.5-inc1".

    By default `interpolation` is "random", and `fill` is 128.
    """

    config: str
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class ScaleJitter(Step):
    """Resize until the picture just fits `target_size`, times a factor from `scale_range`.

    As in torchvision, `target_size` is (width, height), and `scale_range` is (0.1, 2) by default.
    """

    target_size: Size | None = None
    scale_range: Sequence[float] | None = None
    interpolation: Interpolation | None = None
    antialias: InitVar[bool | None] = None


@dataclass(frozen=True)
class Letterbox(Step):
    """Resize as OpenCV does until the picture just fits `size`, and pad it with `fill` (114).

    By default it enlarges a small picture (`scaleup`), and centres it (`center`).
    """

    size: Size | None = None
    fill: Fill | None = None
    scaleup: bool | None = None
    center: bool | None = None


@dataclass(frozen=True)
class ResizeLongSide(Step):
    """Resize as ultralytics does: to the longer side of `size`, with the other rounded up."""

    size: Size | None = None


@dataclass(frozen=True)
class Mosaic(Step):
    """Lay the picture and three others of its batch around a random point, at twice `size`.

    `p` is 1 by default, and `fill` is 114. It runs only in a loader.
    """

    size: Size | None = None
    p: float | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class RandomScaleShift(Step):
    """Scale the picture, and lay its centre near that of a result of `size`, as ultralytics does.

    `scale` is a range, or how far from 1 it may be (0.5). `translate` is a share of the result's
    sides (0.1), and `fill` is a grey level (114). It keeps the boxes whose sides are over 2 pixels
    and less than 100 times each other, and of whose area over a tenth is left.
    """

    size: Size | None = None
    scale: float | Sequence[float] | None = None
    translate: float | None = None
    fill: int | None = None


@dataclass(frozen=True)
class RandomHSV(Step):
    """Jitter hue, saturation and value as ultralytics does, by default by 0.015, 0.7 and 0.4."""

    hgain: float | None = None
    sgain: float | None = None
    vgain: float | None = None


@dataclass(frozen=True)
class JoinWords(Step):
    """Put up to `partners` (by default 2) samples of the batch on the right, with their labels.

    This is PaddleOCR's `RecConAug`. Joined pictures are resized to the height of `size`, by default
    (48, 320). Joining stops before they would pass its width, or the label `max_length` characters
    (by default 25) or what the transform's encoder takes.
    """

    p: float | None = None
    partners: int | None = None
    size: Size | None = None
    max_length: int | None = None


@dataclass(frozen=True)
class TextWarp(Step):
    """Bend a line of text as PaddleOCR's `RecAug` does, unless a side is under 20 pixels.

    "distort" (the default) moves points along the top and the bottom any way, "stretch" moves them
    sideways, and "perspective" moves the corners vertically.
    """

    kind: Literal["distort", "stretch", "perspective"] | None = None


@dataclass(frozen=True)
class TrimRows(Step):
    """Take 1 to 8 rows off the top or the bottom, unless a side is under 20 pixels."""

    p: float | None = None


@dataclass(frozen=True)
class FaintNoise(Step):
    """Take one level off half of the values at random, as PaddleOCR's noise does in effect."""

    p: float | None = None


@dataclass(frozen=True)
class PadWidth(Step):
    """Resize to the full height, and add zeros on the right after normalising. No step may follow.

    A picture that is too wide is squeezed. Batches get `valid_width`.
    """

    size: Size | None = None


@dataclass(frozen=True)
class RandomApply(Step):
    """Apply all of `transforms`, or none."""

    transforms: Sequence[Step]
    p: float | None = None


@dataclass(frozen=True)
class RandomChoice(Step):
    """Apply one of `transforms`. `p` has a weight for each, by default equal."""

    transforms: Sequence[Step]
    p: Sequence[float] | None = None


@dataclass(frozen=True)
class RandomErasing(Step):
    """Paint over a random box. `value` is that after normalising, so no step may follow.

    `scale` is its share of the area, by default (0.02, 0.33). `ratio` is its height over its width,
    by default (0.3, 3.3). `value` is 0 by default, and "random" gives standard normal noise.
    """

    p: float | None = None
    scale: Sequence[float] | None = None
    ratio: Sequence[float] | None = None
    value: float | Sequence[float] | Literal["random"] | None = None
    inplace: InitVar[bool | None] = None


@dataclass(frozen=True)
class Lambda(Step):
    """Call `function(pixels, rng)` on a worker thread, for anything that no other step does.

    It gets a uint8 array of (height, width, channels) and the sample's own NumPy generator. It
    returns such an array, of the same size unless a later step sets one.
    """

    function: Callable[[NDArray[np.uint8], "np.random.Generator"], Any]

    def __post_init__(self, *_ignored: object) -> None:
        if not callable(self.function):
            raise TypeError(f"Lambda: function must be callable, not {self.function!r:.100}")
        # NumPy loads it on first use. On a worker, a fork could find that import half done.
        import_module("numpy.random")

    def _run(self, pixels: NDArray[np.uint8], seed: int) -> object:
        return self.function(pixels, np.random.default_rng(seed))
