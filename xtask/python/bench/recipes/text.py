"""PaddleOCR's recipe for text recognition."""

import importlib
import logging
import sys
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from types import ModuleType
from typing import Any

import paddle
from torch.utils.data import default_collate

import dataprep_rs as dp

from .datasets import MAX_TEXT_LENGTH
from .job import Job, Peer


def _import_ppocr_data() -> ModuleType:
    """Import `ppocr.data`, without the unused modules that need an older albumentations."""
    sys.path.insert(0, str(distribution("paddleocr").locate_file("paddleocr")))
    for unused in ("iaa_augment", "latex_ocr_aug", "unimernet_aug"):
        stub = sys.modules[f"ppocr.data.imaug.{unused}"] = ModuleType(unused)
        vars(stub)["IaaAugment"] = None
    return importlib.import_module("ppocr.data")


def _config(folder: Path) -> dict[str, Any]:
    """The training input of PP-OCRv4's and v5's mobile recognisers, with no worker processes."""
    join = {"prob": 0.5, "ext_data_num": 2, "image_shape": [48, 320, 3]}
    keys = ["image", "label_ctc", "label_gtc", "length", "valid_ratio"]
    return {
        "Global": {
            "character_dict_path": str(folder / "dictionary.txt"),
            "max_text_length": MAX_TEXT_LENGTH,
            "use_space_char": True,
        },
        "Train": {
            "dataset": {
                "name": "MultiScaleDataSet",
                "ds_width": False,
                "data_dir": str(folder),
                "label_file_list": [str(folder / "words.txt")],
                "ext_op_transform_idx": 1,
                "transforms": [
                    {"DecodeImage": {"img_mode": "BGR", "channel_first": False}},
                    {"RecConAug": {**join, "max_text_length": MAX_TEXT_LENGTH}},
                    {"RecAug": None},
                    {"MultiLabelEncode": {"gtc_encode": "NRTRLabelEncode"}},
                    {"KeepKeys": {"keep_keys": keys}},
                ],
            },
            "sampler": {
                "name": "MultiScaleSampler",
                "scales": [[320, 32], [320, 48], [320, 64]],
                "first_bs": 192,
                "fix_bs": False,
                "divided_factor": [8, 16],
                "is_training": True,
            },
            "loader": {
                "shuffle": True,
                "batch_size_per_card": 192,
                "drop_last": True,
                "num_workers": 0,
            },
        },
    }


def paddleocr(folder: Path) -> Job:
    arguments = (_config(folder), "Train", paddle.CPUPlace(), logging.getLogger(__name__), 0)
    original = _import_ppocr_data().build_dataloader(*arguments)
    peer = Peer(
        list(original.batch_sampler),
        lambda plan: default_collate([original.dataset[item] for item in plan]),
    )
    return Job(partial(dp.paddleocr.build_dataloader, *arguments), {"PaddleOCR": peer})
