"""Trains a small CTC network with our `build_dataloader`, and saves each step's shape and loss."""

import json
import logging
import sys
from pathlib import Path

import paddle
from paddle import nn

from dataprep_rs.paddleocr import build_dataloader

CLASSES, EPOCHS = 11, 8


class Recogniser(nn.Layer):
    """A tiny CTC network: it pools any scale to 8 rows, then convolves along the 80 columns."""

    def __init__(self):
        super().__init__()
        self.read = nn.Sequential(
            nn.Conv1D(8, 32, 5, padding=2), nn.ReLU(), nn.Conv1D(32, CLASSES, 3, padding=1)
        )

    def forward(self, images):
        columns = nn.functional.adaptive_avg_pool2d(images[:, :1], (8, 80)).squeeze(1)
        return self.read(columns).transpose([2, 0, 1])


paddle.distributed.init_parallel_env()
paddle.seed(0)
config = json.loads(Path(sys.argv[1]).read_text())
loader = build_dataloader(config, "Train", paddle.set_device("cpu"), logging.getLogger(), 1024)
model = paddle.DataParallel(Recogniser())
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())


def train(images, labels, _gtc, lengths, _valid_ratio):
    scores = model(images)
    columns = paddle.full([len(images)], len(scores), "int64")
    loss = nn.functional.ctc_loss(scores, labels.astype("int32"), columns, lengths)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    return {"shape": list(images.shape), "loss": loss.item()}


epochs = [[train(*batch) for batch in loader] for _ in range(EPOCHS)]
result = {"len": len(loader), "epochs": epochs, "bias": model.parameters()[-1].tolist()}
Path(f"rank-{paddle.distributed.get_rank()}.json").write_text(json.dumps(result))
