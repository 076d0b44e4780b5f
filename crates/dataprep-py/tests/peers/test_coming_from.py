"""The calls in the manual's "coming from" tables run, and give the pixels of those they replace."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from torchvision.transforms import v2

import dataprep_rs as dp

PAGE = (Path(__file__).resolve().parents[4] / "docs/reference/coming-from.md").read_text("utf-8")
GIVES_AN_ARRAY = re.compile(r"((cv2|F|v2|image|ImageOps)\.\w+|default_collate|pad_sequence)\(")
ROWS = [
    (section.split()[0], *(re.findall("`(.*?)`", cell) for cell in row))
    for section in PAGE.split("\n## ")
    for row in re.findall(r"^\| (.*) \| (.*) \|$", section, re.MULTILINE)
]
CALLS = [
    pytest.param(library, theirs[:1], call, id=call)
    for library, theirs, ours in ROWS
    for call in ours
    if call.startswith("dp.") and "(" in call and "..." not in call
]


@pytest.fixture
def names(pictures, words):
    """The variables that the calls in the manual's tables use, for each library's section."""
    path, data = str(pictures / "color/coffee.jpg"), dp.ImageDataset(pictures)
    x, theta = dp.read_image(path), np.float32([[[0.9, 0.2, 0.1], [-0.1, 1.1, 0]]])
    planes, size = np.float32(x.transpose(2, 0, 1)[None] / 255), (1, 3, 20, 30)
    shared = {"dp": dp, "cv2": cv2, "F": torch.nn.functional, "Image": Image, "ImageOps": ImageOps}
    shared |= {"path": path, "x": x, "image": Image.fromarray(x), "h": 41, "w": 67}
    tensors = {"x": planes, "theta": theta, "size": size, "grid": dp.affine_grid(theta, size)}
    sampling = {"root": pictures, "data": data, "transform": dp.Transform(8), "s": 1, "m": 0.5}
    sampling |= {"weights": [1, 2], "n": 3, "indices": [4, 2], "v2": v2}
    sampling |= {"samples": list(torch.eye(3)), "default_collate": torch.utils.data.default_collate}
    sampling |= {"rows": torch.arange(5).split(3), "pad_sequence": torch.nn.utils.rnn.pad_sequence}
    sampling |= {"lists": [words], "data_dir": words.parent, "order": dp.RandomSampler(9)}
    sampling |= {"sizes": [6, 3], "ratios": [0.5, 1], "texts": [{"ids": 1}], "b": [[0]]}
    return {
        "PyTorch": shared | tensors | sampling,
        "PaddleOCR": shared | sampling,
        "Pillow": shared | {"box": (3.5, 4, 90, 80.25)},
        "OpenCV": shared | {"m": np.array([[0.5, 0.1, 2], [-0.1, 0.5, 3]])},
        "ONNX": shared | tensors | {"sizes": size, "scales": [1, 1, 2, 2]},
    }


@pytest.mark.parametrize(("library", "theirs", "call"), CALLS)
def test_a_call(library, theirs, call, names):
    names = names[library]
    found = eval(call, names)
    for original in filter(GIVES_AN_ARRAY.match, theirs):
        if library == "PyTorch":
            names |= {it: torch.from_numpy(names[it]) for it in ("x", "grid", "theta")}
        tolerance = 1 if "warp" in call else 1e-4
        np.testing.assert_allclose(
            np.asarray(found).astype(float), eval(original, names), 0, tolerance
        )
