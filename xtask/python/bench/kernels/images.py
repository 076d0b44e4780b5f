"""Resizes of 8-bit images."""

import ctypes
import os
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate

import dataprep_rs as dp

from ..stopwatch import Benchmark, Call, Options
from .peers import Array, Shape, checked


class _Image(ctypes.Structure):
    _fields_ = (("pixels", ctypes.c_void_p), ("shape", ctypes.c_uint32 * 3))


def _rust_peer(function: str, x: Array, out: Array, name: str) -> Call:
    folder = Path(os.environ["RUST_PEERS"])
    (library,) = (
        it for it in folder.glob("*rust_peers.*") if it.suffix in (".so", ".dylib", ".dll")
    )
    resize = getattr(ctypes.CDLL(str(library)), function)
    images = [ctypes.byref(_Image(it.ctypes.data, it.shape)) for it in (x, out)]
    number = ("bilinear", "bicubic", "lanczos").index(name)
    return lambda: (resize(*images, number), out)[1]


def image(
    options: Options, like: str, name: str, source: Shape, size: Shape, channels: int
) -> Benchmark:
    source, size = options.vary(*source), options.vary(*size)
    # Mid-range values never clip, so the order of the horizontal and vertical passes does not
    # change the result.
    x = options.rng.integers(64, 192, (*source, channels), np.uint8)
    out, first = np.empty((*size, channels), np.uint8), torch.from_numpy(x).movedim(-1, 0)[None]

    peers: dict[str, Call] = {}
    if like == "Pillow":
        resample = Image.Resampling[name.upper()]
        peers[like] = partial(Image.fromarray(x.squeeze()).resize, size[::-1], resample)
        if options.threads == 1:
            peers["fast_image_resize"] = _rust_peer("fast_image_resize", x, out, name)
            peers["pic-scale"] = _rust_peer("pic_scale", x, out, name)
    else:
        flag = getattr(cv2, f"INTER_{name.upper()}")
        peers[like] = partial(cv2.resize, x, size[::-1], out, interpolation=flag)
    if name not in ("lanczos", "area"):
        theirs = {"mode": "bi" + name.removeprefix("bi"), "antialias": like == "Pillow"}
        peers["PyTorch"] = lambda: interpolate(first, size, **theirs)[0].movedim(0, -1).numpy()
    settings: dict[str, Any] = {"like": like.lower(), "filter": name}
    return checked(partial(dp.resize_image, x, size, **settings), peers, like, 1)
