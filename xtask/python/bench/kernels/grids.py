"""Grid sampling on float32, and warps of 8-bit images."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn.functional import grid_sample

import dataprep_rs as dp

from ..stopwatch import Benchmark, Options
from .peers import Shape, checked, runtimes


def grid(
    options: Options,
    planes: Shape,
    source: Shape,
    size: Shape,
    mode: str,
    padding: str,
    *,
    scattered: bool = False,
) -> Benchmark:
    source, size = options.vary(*source), options.vary(*size)
    x = options.rng.random(planes + source, np.float32)
    points = options.rng.uniform(-1.05, 1.05, (planes[0], *size, len(size)))
    if not scattered:  # A smooth warp with a little noise, as optical flow gives.
        axes = np.meshgrid(*(np.linspace(-1, 1, it) for it in size), indexing="ij")
        even = np.stack(axes[::-1], -1)
        points = 1.03 * even + 0.1 * np.sin(3 * np.roll(even, 1, -1)) + points / max(source)
    feeds = {"x": x, "grid": points.astype(np.float32)}

    legacy_mode = mode if mode == "nearest" else "bi" + mode
    settings: dict[str, Any] = {
        "mode": legacy_mode if len(source) == 2 else mode,
        "padding_mode": padding,
    }
    peers = runtimes(options.threads, "GridSample", feeds, **settings)
    tensors = [torch.from_numpy(it) for it in feeds.values()]
    peers["PyTorch"] = lambda: grid_sample(*tensors, legacy_mode, padding, False).numpy()
    return checked(partial(dp.grid_sample, x, feeds["grid"], **settings), peers, "PyTorch", 2e-3)


def warp(options: Options, source: Shape, size: Shape, rows: list[list[float]]) -> Benchmark:
    source, size, matrix = options.vary(*source), options.vary(*size), np.array(rows)
    x, out = options.rng.integers(0, 256, (*source, 3), np.uint8), np.empty((*size, 3), np.uint8)
    theirs = cv2.warpAffine if len(rows) == 2 else cv2.warpPerspective
    peers = {"OpenCV": partial(theirs, x, matrix, size[::-1], out)}
    return checked(partial(dp.warp_image, x, matrix, size), peers, "OpenCV", 1)
