"""Steps that move pixels. Where a step allows it, its random range is a single value."""

from functools import partial

import albumentations as A
import cv2
import kornia_rs
import numpy as np
from PIL import Image, ImageOps

from dataprep_rs import steps

from .case import Case, Cases, Input

BILINEAR = Image.Resampling.BILINEAR
DEGREES = 20


def _resize(it: Input) -> Case:
    size = (it.side * 7 // 10,) * 2
    return it.case(
        steps.Resize(size),
        pillow=partial(it.pillow.resize, size, BILINEAR),
        opencv=partial(cv2.resize, it.array, size),
        kornia=partial(it.kornia.resize, *size),
        albumentations=A.Resize(*size),
    )


def _resized_crop(it: Input) -> Case:
    size, crop = (it.side, it.side), round(it.side * 0.5**0.5)
    return it.case(
        steps.RandomResizedCrop(size, (0.5, 0.5), (1, 1)),
        pillow=lambda: it.pillow.crop((0, 0, crop, crop)).resize(size, BILINEAR),
        opencv=lambda: cv2.resize(it.array[:crop, :crop], size),
        kornia=lambda: it.kornia.crop(0, 0, crop, crop).resize(*size),
        albumentations=A.RandomResizedCrop(size, (0.5, 0.5), (1, 1)),
    )


def _center_crop(it: Input) -> Case:
    start = it.side // 8
    end = it.side - start
    return it.case(
        steps.CenterCrop(end - start),
        pillow=partial(it.pillow.crop, (start, start, end, end)),
        opencv=lambda: it.array[start:end, start:end].copy(),
        kornia=partial(it.kornia.crop, start, start, end - start, end - start),
        albumentations=A.CenterCrop(end - start, end - start),
    )


def _pad(it: Input) -> Case:
    margin = it.side // 8
    return it.case(
        steps.Pad(margin),
        pillow=partial(ImageOps.expand, it.pillow, margin),
        opencv=partial(cv2.copyMakeBorder, it.array, *[margin] * 4, cv2.BORDER_CONSTANT),
        albumentations=A.Pad(margin),
    )


def _letterbox(it: Input) -> Case:
    side, margin = it.side * 5 // 4, it.side // 8

    def with_opencv() -> object:
        resized = cv2.resize(it.array, (side, side))
        return cv2.copyMakeBorder(
            resized, 0, 0, margin, margin, cv2.BORDER_CONSTANT, value=[114] * 3
        )

    return it.case(steps.Letterbox((side, side + 2 * margin)), opencv=with_opencv)


def _horizontal_flip(it: Input) -> Case:
    return it.case(
        steps.RandomHorizontalFlip(1),
        pillow=partial(it.pillow.transpose, Image.Transpose.FLIP_LEFT_RIGHT),
        opencv=partial(cv2.flip, it.array, 1),
        kornia=it.kornia.flip_horizontal,
        albumentations=A.HorizontalFlip(p=1),
    )


def _vertical_flip(it: Input) -> Case:
    return it.case(
        steps.RandomVerticalFlip(1),
        pillow=partial(it.pillow.transpose, Image.Transpose.FLIP_TOP_BOTTOM),
        opencv=partial(cv2.flip, it.array, 0),
        kornia=it.kornia.flip_vertical,
        albumentations=A.VerticalFlip(p=1),
    )


def _rotation(it: Input) -> Case:
    matrix = cv2.getRotationMatrix2D((it.side / 2,) * 2, DEGREES, 1)
    return it.case(
        steps.RandomRotation((DEGREES, DEGREES)),
        pillow=partial(it.pillow.rotate, DEGREES),
        opencv=partial(cv2.warpAffine, it.array, matrix, it.pillow.size, flags=cv2.INTER_NEAREST),
        albumentations=A.Rotate((DEGREES, DEGREES), cv2.INTER_NEAREST, p=1),
    )


def _affine(it: Input) -> Case:
    matrix = cv2.getRotationMatrix2D((it.side / 2,) * 2, DEGREES, 1)
    return it.case(
        steps.RandomAffine((-DEGREES, -DEGREES), interpolation="bilinear"),
        pillow=partial(it.pillow.rotate, DEGREES, BILINEAR),
        opencv=partial(cv2.warpAffine, it.array, matrix, it.pillow.size),
        kornia=partial(it.kornia.rotate, DEGREES),
        albumentations=A.Rotate((DEGREES, DEGREES), p=1),
    )


def _perspective(it: Input) -> Case:
    """Benchmark `RandomPerspective`. The peers get one typical warp of the kind that it draws.

    Such a warp moves each corner by up to a quarter of the image's side.
    """
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    moved = np.array([[0.1, 0.15], [0.85, 0.1], [0.9, 0.8], [0.15, 0.95]], np.float32)
    matrix = cv2.getPerspectiveTransform(corners * it.side, moved * it.side)
    inverse = cv2.getPerspectiveTransform(moved * it.side, corners * it.side).flatten()[:8].tolist()
    size, entries = it.pillow.size, matrix.flatten().tolist()
    kornia = partial(kornia_rs.imgproc.warp_perspective, it.array, entries, size, "bilinear")
    return it.case(
        steps.RandomPerspective(p=1),
        pillow=partial(it.pillow.transform, size, Image.Transform.PERSPECTIVE, inverse, BILINEAR),
        opencv=partial(cv2.warpPerspective, it.array, matrix, size),
        # The next two peers fail on a one-channel image.
        kornia=kornia if it.is_color else None,
        albumentations=A.Perspective(p=1) if it.is_color else None,
    )


def _scale_shift(it: Input) -> Case:
    matrix = cv2.getRotationMatrix2D((it.side / 2,) * 2, 0, 0.8)
    return it.case(
        steps.RandomScaleShift(it.side, (0.8, 0.8), translate=0),
        opencv=partial(cv2.warpAffine, it.array, matrix, it.pillow.size, borderValue=[114] * 3),
        albumentations=A.Affine(scale=(0.8, 0.8), rotate=(0, 0), p=1),
    )


CASES: Cases = {
    "`Resize` to 70%": _resize,
    "`RandomResizedCrop` of half the area": _resized_crop,
    "`CenterCrop`": _center_crop,
    "`Pad`": _pad,
    "`Letterbox`": _letterbox,
    "`RandomHorizontalFlip`": _horizontal_flip,
    "`RandomVerticalFlip`": _vertical_flip,
    "`RandomRotation`, nearest": _rotation,
    "`RandomAffine`, bilinear": _affine,
    "`RandomPerspective`": _perspective,
    "`RandomScaleShift`": _scale_shift,
}
