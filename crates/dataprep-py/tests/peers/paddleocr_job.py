"""Loads two epochs as PaddleOCR's training does, and saves the shape and labels of each batch."""

import json
import logging
import sys
from pathlib import Path

import paddle
from ppocr.data import build_dataloader

import dataprep_rs as dp

words, workers, ds_width = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "True"
dataset = {
    "name": "MultiScaleDataSet",
    "ds_width": ds_width,
    "data_dir": words.parent,
    "label_file_list": [words],
    "transforms": [
        {"DecodeImage": {"img_mode": "BGR", "channel_first": False}},
        {"KeepKeys": {"keep_keys": ["image", "label"]}},
    ],
}
sampler = {
    "name": "MultiScaleSampler",
    "scales": [[320, 32], [320, 48], [320, 64]],
    "first_bs": 6,
    "fix_bs": False,
    "divided_factor": [8, 16],
    "is_training": True,
}
loader = {"shuffle": True, "batch_size_per_card": 6, "drop_last": True, "num_workers": workers}
config = {"Global": {}, "Train": {"dataset": dataset, "sampler": sampler, "loader": loader}}

batches = build_dataloader(config, "Train", paddle.CPUPlace(), logging.getLogger(), seed=1024)
shard = dp.Shard.from_env()
result = {
    "shard": [shard.rank, shard.world_size],
    "paddle": [paddle.distributed.get_rank(), paddle.distributed.get_world_size()],
    "len": len(batches),
    "epochs": [[(list(images.shape), labels) for images, labels in batches] for _ in range(2)],
}
Path(f"rank-{paddle.distributed.get_rank()}.json").write_text(json.dumps(result))
