"""Resizes, grid sampling and warps. Every contender may reuse its output."""

import os
from functools import partial

import cv2
import torch

from ..stopwatch import Jobs, Options
from .grids import grid, warp
from .images import image
from .tensors import tensor

ROTATION = [[0.94, 0.26, -40.0], [-0.26, 0.94, 95.0]]
PERSPECTIVE = [[1.1, 0.1, -260.0], [-0.08, 1.05, -290.0], [1e-4, 5e-5, 1.0]]


def jobs(options: Options) -> Jobs:
    os.environ["RAYON_NUM_THREADS"] = str(options.threads)
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    job = partial(partial, tensor, options)
    yield "Nearest, 256 planes of 40x40, doubled", job((1, 256), (40, 40), 2, "nearest")
    yield "Linear, 64 planes of 128x128, doubled", job((1, 64), (128, 128), 2, "linear")
    yield (
        "Linear with corners, 21x65x65 to 513x513",
        job((1, 21), (65, 65), (513, 513), "linear", corners=True),
    )
    yield "Linear, 3x720x1280 to 378x672", job((1, 3), (720, 1280), (378, 672), "linear")
    yield (
        "Linear antialiased, 24x375x500 to 224x224",
        job((8, 3), (375, 500), (224, 224), "linear", antialias=True),
    )
    yield "Cubic, 3x256x256 to 700x700", job((1, 3), (256, 256), (700, 700), "cubic")
    yield (
        "Cubic antialiased, 3x1080x1920 to 224x398",
        job((1, 3), (1080, 1920), (224, 398), "cubic", antialias=True),
    )
    yield "Cubic, 384x37x37 to 16x24", job((1, 384), (37, 37), (16, 24), "cubic")
    yield (
        "Linear, 56x56 to 96x96, 96 channels last",
        job((1,), (56, 56), (96, 96), "linear", channels=(96,)),
    )
    yield "Linear, 2 volumes of side 64 to 96", job((1, 2), (64, 64, 64), (96, 96, 96), "linear")
    yield "Linear, 640 signals of 1,000 to 1,600", job((8, 80), (1000,), (1600,), "linear")
    yield "Linear, 3x32x32 to 48x48", job((1, 3), (32, 32), (48, 48), "linear")

    for like, name, source, size, channels in [
        ("Pillow", "bilinear", (375, 500), (224, 224), 3),
        ("Pillow", "bicubic", (1080, 1920), (336, 597), 3),
        ("Pillow", "bicubic", (150, 200), (384, 512), 3),
        ("Pillow", "lanczos", (3000, 4000), (600, 800), 3),
        ("Pillow", "bilinear", (2200, 1700), (960, 742), 1),
        ("OpenCV", "linear", (37, 171), (48, 222), 3),
        ("OpenCV", "linear", (720, 1280), (378, 672), 3),
        ("OpenCV", "cubic", (300, 400), (640, 853), 3),
        ("OpenCV", "area", (1080, 1920), (378, 672), 3),
    ]:
        title = "{}'s {}, {}x{}x{} to {}x{}".format(like, name, *source, channels, *size)
        yield title, partial(image, options, like, name, source, size, channels)

    job = partial(partial, grid, options)
    yield "Linear grid, 3x512x512", job((1, 3), (512, 512), (512, 512), "linear", "zeros")
    yield "Linear grid, 64x96x160", job((1, 64), (96, 160), (96, 160), "linear", "border")
    yield (
        "Linear grid, 1,200 scattered points in 256x40x40",
        job((8, 32), (40, 40), (300, 4), "linear", "zeros", scattered=True),
    )
    yield "Linear grid, 96x64x256 to 32x100", job((32, 3), (64, 256), (32, 100), "linear", "border")
    yield "Cubic grid, 3x384x384", job((1, 3), (384, 384), (384, 384), "cubic", "reflection")
    yield "Nearest grid, 4x512x512", job((4, 1), (512, 512), (512, 512), "nearest", "zeros")
    yield (
        "Linear grid, 2 volumes of side 64",
        job((1, 2), (64, 64, 64), (64, 64, 64), "linear", "zeros"),
    )
    yield "Rotation, 480x640x3", partial(warp, options, (480, 640), (480, 640), ROTATION)
    yield (
        "Perspective, 720x1280x3 to 48x480",
        partial(warp, options, (720, 1280), (48, 480), PERSPECTIVE),
    )
