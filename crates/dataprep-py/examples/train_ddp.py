"""Trains a small classifier on any number of ranks, and resumes from its checkpoint if it has one.

    torchrun --nproc-per-node 2 train_ddp.py photos --checkpoint run.pt

Stop it and start it again, and it ends with the same weights as an uninterrupted run. On another
number of ranks, it still sees each sample that the epoch had left exactly once.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

import torch
from torch import distributed, nn

import dataprep_rs as dp


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="a folder of class folders, or a label list")
    parser.add_argument("--checkpoint", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=32, help="on each rank")
    parser.add_argument("--save-every", type=int, default=100, metavar="STEPS")
    parser.add_argument("--stop-after", type=int, metavar="STEPS", help="as if the job had crashed")
    return parser.parse_args()


def network(classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 16, 5, stride=2),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(32, classes),
    )


def save(parts: dict[str, Any], path: Path) -> None:
    """Save a checkpoint on rank 0, since all ranks have the same state. The rename is atomic."""
    if distributed.get_rank() == 0:
        partial = path.with_suffix(".partial")
        torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
        partial.replace(path)


def train(arguments: argparse.Namespace) -> None:
    data = dp.ImageDataset(arguments.source, labels="class")
    shard = dp.Shard.from_env()
    batches = dp.BatchSampler(dp.RandomSampler(data), arguments.batch_size, shard=shard)
    classes = int(torch.tensor(data.labels).max()) + 1
    # Mixing turns each label into class probabilities, which `cross_entropy` accepts directly.
    mix = dp.Mix(classes, mixup=0.8, cutmix=1.0, label_smoothing=0.1)
    loader = dp.torch.Loader(data, batches, dp.recipe("deit", size=64), mix=mix)

    torch.manual_seed(0)
    model = network(classes)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    if arguments.checkpoint.exists():
        for name, state in torch.load(arguments.checkpoint).items():
            parts[name].load_state_dict(state)
    # The process group is created after the optimizer. Otherwise modules that the optimizer imports
    # would hold on to it, and its threads would outlive `destroy_process_group` and could abort the
    # process at exit.
    distributed.init_process_group("gloo")
    parallel = nn.parallel.DistributedDataParallel(model)

    steps = 0
    for epoch in range(loader.epoch, arguments.epochs):
        for batch in loader:
            loss = nn.functional.cross_entropy(parallel(batch["image"]), batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

            line = {"epoch": epoch, "loss": loss.item(), "samples": batch["index"].tolist()}
            # A single write stops the ranks' lines from interleaving.
            os.write(1, f"{json.dumps(line)}\n".encode())
            steps += 1
            if steps % arguments.save_every == 0:
                save(parts, arguments.checkpoint)
            if steps == arguments.stop_after:
                return
    save(parts, arguments.checkpoint)


if __name__ == "__main__":
    train(parse_arguments())
    distributed.destroy_process_group()
