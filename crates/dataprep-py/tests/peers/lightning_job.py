"""Trains under Lightning, and saves the samples that each rank saw in each epoch."""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import dataprep_rs as dp

data = dp.ImageDataset(sys.argv[1])


class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.seen = torch.nn.Linear(1, 1), [[], []]

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())

    def train_dataloader(self):
        batches = dp.BatchSampler(dp.RandomSampler(data), 4, shard=self.shard())
        return dp.torch.Loader(data, batches, dp.Transform(4))

    def val_dataloader(self):
        """Lightning first tries two batches of this, and then starts it again."""
        batches = dp.BatchSampler(dp.SequentialSampler(data), 4, shard=self.shard())
        return torch.utils.data.DataLoader(range(len(data)), batch_sampler=batches)

    def shard(self):
        return dp.Shard(self.global_rank, self.trainer.world_size)

    def training_step(self, batch):
        self.seen[self.current_epoch] += batch["index"].tolist()
        return self.layer(torch.ones(1)).sum()

    def validation_step(self, batch):
        pass


module = Module()
lightning.Trainer(
    accelerator="cpu",
    devices=2,
    max_epochs=2,
    use_distributed_sampler=False,
    callbacks=ModelCheckpoint(".", "{step}", save_top_k=-1, every_n_train_steps=3),
    logger=False,
).fit(module, ckpt_path=sys.argv[2] if sys.argv[2:] else None)
Path(f"rank-{module.global_rank}.json").write_text(json.dumps(module.seen))
torch.distributed.destroy_process_group()
