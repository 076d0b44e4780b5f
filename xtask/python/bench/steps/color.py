"""Steps that change pixel values. Where a step allows it, its random range is a single value."""

from functools import partial
from typing import Any

import albumentations as A
import cv2
import kornia_rs
import numpy as np
from PIL import ImageEnhance, ImageFilter, ImageOps

from dataprep_rs import steps

from .case import Case, Cases, Input

FACTOR = 1.3
HUE = 0.1
SIGMA = 1.5
VALUES = np.arange(256)


def _table(values: Any) -> Any:
    return np.clip(values, 0, 255).astype(np.uint8)


def _jitter(**ranges: tuple[float, float]) -> Any:
    """Albumentations' `ColorJitter`, with only the given ranges on."""
    factors = dict.fromkeys(("brightness_range", "contrast_range", "saturation_range"), (1, 1))
    return A.ColorJitter(**{**factors, "hue_range": (0, 0), **ranges}, p=1)


def _opencv_gray(array: Any) -> Any:
    """Convert to grey and back, as the step keeps three channels."""
    return cv2.cvtColor(cv2.cvtColor(array, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _opencv_hsv(array: Any, tables: Any) -> Any:
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(array, cv2.COLOR_RGB2HSV), tables), cv2.COLOR_HSV2RGB)


def _brightness(it: Input) -> Case:
    """kornia-rs is left out, because its brightness adds a constant instead of multiplying."""
    return it.case(
        steps.ColorJitter(brightness=(FACTOR, FACTOR)),
        pillow=lambda: ImageEnhance.Brightness(it.pillow).enhance(FACTOR),
        opencv=partial(cv2.convertScaleAbs, it.array, alpha=FACTOR),
        albumentations=_jitter(brightness_range=(FACTOR, FACTOR)),
    )


def _contrast(it: Input) -> Case:
    def with_opencv() -> object:
        gray = cv2.cvtColor(it.array, cv2.COLOR_RGB2GRAY) if it.is_color else it.array
        return cv2.addWeighted(it.array, FACTOR, it.array, 0, cv2.mean(gray)[0] * (1 - FACTOR))

    return it.case(
        steps.ColorJitter(contrast=(FACTOR, FACTOR)),
        pillow=lambda: ImageEnhance.Contrast(it.pillow).enhance(FACTOR),
        opencv=with_opencv,
        kornia=partial(it.kornia.adjust_contrast, FACTOR),
        albumentations=_jitter(contrast_range=(FACTOR, FACTOR)),
    )


def _saturation(it: Input) -> Case | None:
    if not it.is_color:
        return None
    return it.case(
        steps.ColorJitter(saturation=(FACTOR, FACTOR)),
        pillow=lambda: ImageEnhance.Color(it.pillow).enhance(FACTOR),
        opencv=lambda: cv2.addWeighted(it.array, FACTOR, _opencv_gray(it.array), 1 - FACTOR, 0),
        kornia=partial(it.kornia.adjust_saturation, FACTOR),
        albumentations=_jitter(saturation_range=(FACTOR, FACTOR)),
    )


def _hue(it: Input) -> Case | None:
    if not it.is_color:
        return None
    tables = _table(np.dstack([(VALUES + HUE * 180) % 180, VALUES, VALUES]))
    return it.case(
        steps.ColorJitter(hue=(HUE, HUE)),
        opencv=partial(_opencv_hsv, it.array, tables),
        kornia=partial(it.kornia.adjust_hue, HUE),
        albumentations=_jitter(hue_range=(HUE, HUE)),
    )


def _hsv(it: Input) -> Case | None:
    if not it.is_color:
        return None
    tables = _table(np.dstack([(VALUES + 2) % 180, VALUES * FACTOR, VALUES * FACTOR]))
    return it.case(
        steps.RandomHSV(),
        opencv=partial(_opencv_hsv, it.array, tables),
        albumentations=A.HueSaturationValue(p=1),
    )


def _grayscale(it: Input) -> Case | None:
    if not it.is_color:
        return None
    convert = kornia_rs.imgproc
    return it.case(
        steps.Grayscale(),
        pillow=lambda: it.pillow.convert("L").convert("RGB"),
        opencv=partial(_opencv_gray, it.array),
        kornia=lambda: convert.rgb_from_gray(convert.gray_from_rgb(it.array)),
        albumentations=A.ToGray(p=1),
    )


def _solarize(it: Input) -> Case:
    return it.case(
        steps.RandomSolarize(128, p=1),
        pillow=partial(ImageOps.solarize, it.pillow),
        opencv=partial(cv2.LUT, it.array, _table(np.minimum(VALUES, 255 - VALUES))),
        albumentations=A.Solarize(p=1),
    )


def _posterize(it: Input) -> Case:
    return it.case(
        steps.RandomPosterize(4, p=1),
        pillow=partial(ImageOps.posterize, it.pillow, 4),
        opencv=partial(cv2.LUT, it.array, _table(VALUES & 0xF0)),
        albumentations=A.Posterize(p=1),
    )


def _invert(it: Input) -> Case:
    return it.case(
        steps.RandomInvert(1),
        pillow=partial(ImageOps.invert, it.pillow),
        opencv=partial(cv2.bitwise_not, it.array),
        albumentations=A.InvertImg(p=1),
    )


def _per_channel(it: Input, function: Any) -> Any:
    if it.is_color:
        return lambda: cv2.merge([function(plane) for plane in cv2.split(it.array)])
    return partial(function, it.array)


def _autocontrast(it: Input) -> Case:
    return it.case(
        steps.RandomAutocontrast(1),
        pillow=partial(ImageOps.autocontrast, it.pillow),
        opencv=_per_channel(it, lambda plane: cv2.normalize(plane, None, 0, 255, cv2.NORM_MINMAX)),
        albumentations=A.AutoContrast(p=1),
    )


def _equalize(it: Input) -> Case:
    return it.case(
        steps.RandomEqualize(1),
        pillow=partial(ImageOps.equalize, it.pillow),
        opencv=_per_channel(it, cv2.equalizeHist),
        kornia=None if it.is_color else partial(kornia_rs.imgproc.equalize_hist, it.with_channels),
        albumentations=A.Equalize(p=1),
    )


def _sharpness(it: Input) -> Case:
    # This sharpening kernel gives twice the image minus Pillow's smoothing filter.
    kernel = np.array([[-1, -1, -1], [-1, 21, -1], [-1, -1, -1]], np.float32) / 13
    return it.case(
        steps.RandomAdjustSharpness(2, p=1),
        pillow=lambda: ImageEnhance.Sharpness(it.pillow).enhance(2),
        opencv=partial(cv2.filter2D, it.array, -1, kernel),
        albumentations=A.Sharpen(p=1),
    )


def _blur(it: Input, kernel_size: int | None) -> Case:
    """Without a `kernel_size`, the peers' kernel reaches three standard deviations."""
    side = kernel_size or int(6 * SIGMA + 1) | 1
    return it.case(
        steps.GaussianBlur(kernel_size, SIGMA),
        pillow=partial(it.pillow.filter, ImageFilter.GaussianBlur(SIGMA)),
        opencv=partial(cv2.GaussianBlur, it.array, (side, side), SIGMA),
        # On one channel, kornia-rs returns the image unchanged.
        kornia=partial(it.kornia.gaussian_blur, side, SIGMA) if it.is_color else None,
        albumentations=A.GaussianBlur((side, side), (SIGMA, SIGMA), p=1),
    )


def _erasing(it: Input) -> Case:
    corner = (it.side // 2,) * 2
    return it.case(
        steps.RandomErasing(1, (0.25, 0.25), (1, 1)),
        opencv=lambda: cv2.rectangle(it.array.copy(), (0, 0), corner, 0, cv2.FILLED),
        albumentations=A.Erasing((0.25, 0.25), (1, 1), p=1),
    )


CASES: Cases = {
    "`ColorJitter`, brightness": _brightness,
    "`ColorJitter`, contrast": _contrast,
    "`ColorJitter`, saturation": _saturation,
    "`ColorJitter`, hue": _hue,
    "`RandomHSV`": _hsv,
    "`Grayscale`": _grayscale,
    "`RandomSolarize`": _solarize,
    "`RandomPosterize`": _posterize,
    "`RandomInvert`": _invert,
    "`RandomAutocontrast`": _autocontrast,
    "`RandomEqualize`": _equalize,
    "`RandomAdjustSharpness`": _sharpness,
    "`GaussianBlur`, kernel of 7": partial(_blur, kernel_size=7),
    "`GaussianBlur`, Pillow's": partial(_blur, kernel_size=None),
    "`RandomErasing`": _erasing,
}
