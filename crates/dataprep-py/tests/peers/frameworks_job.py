"""Trains as the manual does under one framework, and saves the samples that this rank saw.

Each kind of loader runs once without interruption, and then from a checkpoint in the middle and at
the end of each of its first two epochs.
"""

import json
import os
import sys
from collections import defaultdict
from pathlib import Path

import torch
from torch.utils.data import DataLoader

import dataprep_rs as dp

EPOCHS = 3
data = dp.ImageDataset(sys.argv[2])
items = [{"index": index, "ids": [7] * (1 + index * 7 % 10)} for index in range(len(data))]
lengths = [len(item["ids"]) for item in items]


def collate(samples):
    return dp.torch.collate(samples, pad=0)


def build(kind):
    order, shard = dp.RandomSampler(data), dp.Shard.from_env()
    if "tokens" in kind:
        batches = dp.TokenBatchSampler(order, lengths, 40, pool_size=9, shard=shard)
    else:
        batches = dp.BatchSampler(order, 6, shard=shard)
    if "DataLoader" in kind:
        workers = int("workers" in kind)
        return DataLoader(items, batch_sampler=batches, collate_fn=collate, num_workers=workers)
    return dp.torch.Loader(data, batches, dp.Transform(4))


def with_lightning(kind, seen, step):
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.ones(1))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

        def train_dataloader(self):
            loader = build(kind)
            if isinstance(loader, DataLoader):
                loader.batch_sampler.seek(*divmod(self.global_step, len(loader)))
            return loader

        def val_dataloader(self):
            """Lightning's sanity check takes two batches from this before training starts."""
            return build("Loader")

        def training_step(self, batch):
            seen[self.current_epoch].append(batch["index"].tolist())
            return self.weight.sum()

        def validation_step(self, batch):
            pass

    # A checkpoint is written either after an epoch's last batch, or after its validation.
    when = {"every_n_train_steps": 1}, {"filename": "after-{step}"}
    saving = [
        lightning.pytorch.callbacks.ModelCheckpoint(
            kind, save_top_k=-1, **{"filename": "{step}"} | it
        )
        for it in when
    ]
    checkpoints = [Path(kind, f"{name}={step}.ckpt") for name in ("after-step", "step")]
    at_end = checkpoints[0].exists() and "tokens" in kind
    lightning.Trainer(
        accelerator="cpu",
        devices=int(os.environ["WORLD_SIZE"]),
        max_epochs=EPOCHS,
        use_distributed_sampler=False,
        callbacks=saving if step is None else [],
        enable_checkpointing=step is None,
        enable_progress_bar=False,
        logger=False,
    ).fit(Model(), ckpt_path=step and checkpoints[not at_end])


def with_accelerate(kind, seen, step):
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True)
    loader = build(kind)
    if isinstance(loader, DataLoader):
        counter = loader.batch_sampler
        counter.seek(*divmod(step or 0, len(loader)))
    else:
        accelerator.register_for_checkpointing(counter := loader)
        if step:
            accelerator.load_state(f"{kind}/{step}")
    for epoch in range(counter.epoch, EPOCHS):
        for batch in loader:
            batch = accelerate.utils.send_to_device(batch, accelerator.device)
            seen[epoch].append(batch["index"].tolist())
            if step is None:
                accelerator.save_state(f"{kind}/{sum(map(len, seen.values()))}")
    accelerator.wait_for_everyone()


def with_trainer(kind, seen, step):
    import transformers

    class Trainer(transformers.Trainer):
        def get_train_dataloader(self):
            loader = build(kind)
            if isinstance(loader, DataLoader):
                loader.set_epoch = loader.batch_sampler.set_epoch
            return loader

        def get_resumed_dataloader(self, loader, steps):
            loader.batch_sampler.seek(int(self.state.epoch), steps)
            return loader

        def compute_loss(self, model, inputs, **_):
            seen[int(self.state.epoch or 0)].append(inputs["index"].tolist())
            return model(torch.ones(1)).sum()

    arguments = transformers.TrainingArguments(
        kind,
        num_train_epochs=EPOCHS,
        use_cpu=True,
        save_strategy="no" if step else "steps",
        save_steps=1,
        disable_tqdm=True,
    )
    trainer = Trainer(torch.nn.Linear(1, 1), arguments)
    trainer.train(step and f"{kind}/checkpoint-{step}")
    trainer.accelerator.wait_for_everyone()


def run(kind, step=None):
    seen = defaultdict(list)
    globals()[f"with_{sys.argv[1]}"](kind, seen, step)
    return [seen[epoch] for epoch in range(EPOCHS)]


results = {}
for kind in ("Loader", "Loader of tokens", "DataLoader", "DataLoader of tokens with workers"):
    unbroken = run(kind)
    steps = len(unbroken[0])
    resumed = [(step, run(kind, step)) for step in (2, steps, steps + 2, 2 * steps)]
    results[kind] = {"unbroken": unbroken, "resumed": resumed}
Path(f"rank-{os.environ['RANK']}.json").write_text(json.dumps(results))
if torch.distributed.is_initialized():
    torch.distributed.destroy_process_group()
