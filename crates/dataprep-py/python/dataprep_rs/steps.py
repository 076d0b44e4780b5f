"""The steps of a `Transform`, with the names and arguments of `torchvision.transforms.v2`.

They give the same pixels as torchvision does on Pillow images, which are always antialiased. A
setting that is None takes torchvision's default. These conventions apply to all steps:

- `p` is the probability that a step is applied, by default 0.5.
- A range is (low, high), or one number for the largest change in either direction.
- A step with no `size` uses the batch's or the transform's size, times `share` if that is given.
- A resize with no `interpolation` uses the transform's filter. "random" picks bilinear or bicubic.
- `fill` is a gray level or (red, green, blue), by default black.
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

    `max_size` limits the longer side. With no `size`, the image is stretched to the transform's
    size. With `share`, it keeps its aspect ratio and just covers that fraction of the transform's
    size.
    """

    size: Size | None = None
    interpolation: Interpolation | None = None
    max_size: int | None = None
    antialias: InitVar[bool | None] = None
    _: KW_ONLY
    share: float | None = None


@dataclass(frozen=True)
class CenterCrop(Step):
    """Crop the center of the image. An image smaller than `size` is padded with black.

    `rounding` says how half of an odd margin is rounded: to "even", as in torchvision, or "floor".
    """

    size: Size | None = None
    _: KW_ONLY
    share: float | None = None
    rounding: Literal["even", "floor"] | None = None


@dataclass(frozen=True)
class RandomCrop(Step):
    """Crop at a random position, after adding any `padding` as `Pad` does.

    An image that is smaller than `size` is an error, unless `pad_if_needed` is set.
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
    """Crop a random region and resize it to `size`.

    `scale` is the range of the region's fraction of the area, by default (0.08, 1). `ratio` is the
    range of its width / height, by default (3/4, 4/3).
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
    """Flip the image horizontally, with probability `p`."""

    p: float | None = None


@dataclass(frozen=True)
class RandomVerticalFlip(Step):
    """Flip the image vertically, with probability `p`."""

    p: float | None = None


@dataclass(frozen=True)
class RandomRotation(Step):
    """Rotate counterclockwise by a random angle from `degrees`, about `center`, which is (x, y).

    `interpolation` is "nearest" by default. `expand` enlarges the output to hold the whole image.
    """

    degrees: Range
    interpolation: Interpolation | None = None
    expand: bool | None = None
    center: Sequence[float] | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class RandomAffine(Step):
    """Apply a random clockwise rotation, translation, scale and shear.

    `translate` is the largest shift, as fractions of the width and the height. `shear` is in
    degrees, and four numbers give a horizontal and a vertical range. `interpolation` is "nearest"
    by default.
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
    """Apply a random perspective warp, with probability `p`.

    Each corner moves up to `distortion_scale` (by default 0.5) of the way to the center.
    `interpolation` is "bilinear" by default.
    """

    distortion_scale: float | None = None
    p: float | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class ColorJitter(Step):
    """Randomly change brightness, contrast, saturation and hue, in random order.

    The first three are factors around 1. `hue` is a fraction of the color wheel, at most 0.5.
    """

    brightness: Range | None = None
    contrast: Range | None = None
    saturation: Range | None = None
    hue: Range | None = None


@dataclass(frozen=True)
class Grayscale(Step):
    """Convert to grayscale. The transform's `color` sets the number of output channels."""

    num_output_channels: int | None = None


@dataclass(frozen=True)
class RandomGrayscale(Step):
    """Convert to grayscale with probability `p`, by default 0.1."""

    p: float | None = None


@dataclass(frozen=True)
class RandomSolarize(Step):
    """Invert the pixel values that are at least `threshold`, on the scale of 0 to 255."""

    threshold: float
    p: float | None = None


@dataclass(frozen=True)
class RandomPosterize(Step):
    """Keep only the highest `bits` bits of each pixel value."""

    bits: int
    p: float | None = None


@dataclass(frozen=True)
class RandomInvert(Step):
    """Invert the pixel values, with probability `p`."""

    p: float | None = None


@dataclass(frozen=True)
class RandomAutocontrast(Step):
    """Stretch each channel to the full range."""

    p: float | None = None


@dataclass(frozen=True)
class RandomEqualize(Step):
    """Equalize each channel's histogram, with probability `p`."""

    p: float | None = None


@dataclass(frozen=True)
class RandomAdjustSharpness(Step):
    """Adjust sharpness: a factor of 0 blurs, 1 changes nothing, and more than 1 sharpens."""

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
    """Apply `num_ops` (by default 2) random operations from torchvision's RandAugment.

    Their strength is `magnitude` (by default 9) on a scale of `num_magnitude_bins` (by default 31).
    """

    num_ops: int | None = None
    magnitude: int | None = None
    num_magnitude_bins: int | None = None
    interpolation: Interpolation | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class TrivialAugmentWide(Step):
    """Apply one random operation, at one of `num_magnitude_bins` (by default 31) strengths."""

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
    """Resize until the image just fits `target_size`, times a factor from `scale_range`.

    As in torchvision, `target_size` is (width, height), and `scale_range` is (0.1, 2) by default.
    """

    target_size: Size | None = None
    scale_range: Sequence[float] | None = None
    interpolation: Interpolation | None = None
    antialias: InitVar[bool | None] = None


@dataclass(frozen=True)
class Letterbox(Step):
    """Resize as OpenCV does to fit inside `size`, then pad to `size` with `fill` (by default 114).

    By default a small image is enlarged (`scaleup`), and the image is centered (`center`).
    """

    size: Size | None = None
    fill: Fill | None = None
    scaleup: bool | None = None
    center: bool | None = None


@dataclass(frozen=True)
class ResizeLongSide(Step):
    """Resize the longer side to that of `size`, and round the other up, as ultralytics does."""

    size: Size | None = None


@dataclass(frozen=True)
class Mosaic(Step):
    """Tile the image and three others from its batch around a random point, at twice `size`.

    `p` is 1 by default, and `fill` is 114. It works only in a loader.
    """

    size: Size | None = None
    p: float | None = None
    fill: Fill | None = None


@dataclass(frozen=True)
class RandomScaleShift(Step):
    """Scale the image at random, and place it near the center of an output of `size`.

    This is ultralytics' augmentation. `scale` is a range, or the largest distance from 1 (by
    default 0.5). `translate` is the largest shift as a fraction of the output's sides (0.1), and
    `fill` is a gray level (114). A box is kept if both sides exceed 2 pixels, its aspect ratio is
    under 100, and more than a tenth of its area remains.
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
    """Append up to `partners` (by default 2) samples of the batch, with their labels.

    This is PaddleOCR's `RecConAug`. Joined images are resized to the height of `size`, by default
    (48, 320). Joining stops before the image would exceed that width, or the label would exceed
    `max_length` characters (by default 25) or the limit of the transform's encoder.
    """

    p: float | None = None
    partners: int | None = None
    size: Size | None = None
    max_length: int | None = None


@dataclass(frozen=True)
class TextWarp(Step):
    """Warp a line of text as PaddleOCR's `RecAug` does, unless a side is under 20 pixels.

    "distort" (the default) moves control points on the top and bottom edges in any direction,
    "stretch" moves them horizontally, and "perspective" moves the corners vertically.
    """

    kind: Literal["distort", "stretch", "perspective"] | None = None


@dataclass(frozen=True)
class TrimRows(Step):
    """Take 1 to 8 rows off the top or the bottom, unless a side is under 20 pixels."""

    p: float | None = None


@dataclass(frozen=True)
class FaintNoise(Step):
    """Subtract 1 from a random half of the pixel values, as PaddleOCR's noise does in effect."""

    p: float | None = None


@dataclass(frozen=True)
class PadWidth(Step):
    """Resize to the height of `size`, and pad on the right with zeros after normalizing.

    An image that is too wide is squeezed. Batches get "valid_width". It must be the last step.
    """

    size: Size | None = None


@dataclass(frozen=True)
class RandomApply(Step):
    """Apply all of `transforms` with probability `p`, and otherwise none of them."""

    transforms: Sequence[Step]
    p: float | None = None


@dataclass(frozen=True)
class RandomChoice(Step):
    """Apply one of `transforms`. `p` has a weight for each, by default equal."""

    transforms: Sequence[Step]
    p: Sequence[float] | None = None


@dataclass(frozen=True)
class RandomErasing(Step):
    """Overwrite a random rectangle with `value`, after normalizing. It must be the last step.

    `scale` is the range of the rectangle's fraction of the area, by default (0.02, 0.33). `ratio`
    is the range of its height / width, by default (0.3, 3.3). `value` is 0 by default, and "random"
    gives standard normal noise.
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
        # NumPy imports `numpy.random` on first use. If a worker thread did that while another
        # thread forked, the child would inherit a half-finished import.
        import_module("numpy.random")

    def _run(self, pixels: NDArray[np.uint8], seed: int) -> object:
        return self.function(pixels, np.random.default_rng(seed))
