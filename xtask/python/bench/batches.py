"""Benchmarks of flattening, restoring, collating, saving and loading nested batches."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jax.tree_util
import numpy as np
import optree
import torch
from paddle.io.dataloader.collate import default_collate_fn
from paddle.io.dataloader.flat import _flatten_batch, _restore_batch
from safetensors.numpy import load_file, save_file
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import default_collate

import dataprep_rs as dp

from .stopwatch import Benchmark, Call, Jobs, Options


def _round_trips(batch: object, times: int) -> Benchmark:
    def leaves_first(flatten: Any, restore: Any) -> None:
        for _ in range(times):
            leaves, structure = flatten(batch)
            restore(leaves, structure)

    def structure_first(module: Any) -> None:
        flatten, restore = module.tree_flatten, module.tree_unflatten
        for _ in range(times):
            leaves, structure = flatten(batch)
            restore(structure, leaves)

    peers: dict[str, Call] = {
        "Paddle": partial(leaves_first, _flatten_batch, _restore_batch),
        "optree": partial(structure_first, optree),
        "JAX": partial(structure_first, jax.tree_util),
    }
    return Benchmark(partial(leaves_first, dp.flatten, dp.restore), peers)


def _collate(samples: Sequence[object], *, paddle: bool = True) -> Benchmark:
    peers = {"PyTorch": default_collate} | ({"Paddle": default_collate_fn} if paddle else {})
    return Benchmark(
        partial(dp.collate, samples), {name: partial(it, samples) for name, it in peers.items()}
    )


def _pad(samples: list[dict[str, Any]]) -> Benchmark:
    def with_torch() -> object:
        ids = [it["ids"] for it in samples]
        tensors = list(map(torch.tensor, ids)) if isinstance(ids[0], list) else ids
        return pad_sequence(tensors, batch_first=True)

    return Benchmark(partial(dp.collate, samples, pad=0), {"PyTorch": with_torch})


def _uncollate(batch: dict[str, Any]) -> Benchmark:
    def by_hand() -> object:
        return [dict(zip(batch, row)) for row in zip(*batch.values())]  # noqa: B905 (it is slower)

    return Benchmark(partial(dp.uncollate, batch), {"a comprehension": by_hand})


def _save(folder: Path, batch: dict[str, Any]) -> Benchmark:
    def synced() -> None:
        save_file(batch, folder / "theirs")
        with (folder / "theirs").open("rb+") as file:
            os.fsync(file)

    return Benchmark(partial(dp.save, folder / "ours", batch), {"safetensors and a sync": synced})


def _load(folder: Path, batch: dict[str, Any]) -> Benchmark:
    dp.save(folder / "ours", batch)
    save_file(batch, folder / "theirs")
    peers: dict[str, Call] = {"safetensors": partial(load_file, folder / "theirs")}
    if len(batch) == 1:
        np.save(folder / "one.npy", next(iter(batch.values())))
        peers["`numpy.load`"] = partial(np.load, folder / "one.npy")
    return Benchmark(partial(dp.load, folder / "ours"), peers)


def jobs(options: Options) -> Jobs:
    torch.set_num_threads(1)
    rng, numbers = options.rng, range(*options.vary(256))
    floats = partial(rng.random, dtype=np.float32)

    targets = {"boxes": floats((3, 4)), "labels": floats(3)}
    small = {"image": floats((4, 4)), "targets": targets, "path": "a.jpg", "size": [48, 320]}
    yield (
        "Flatten and restore a batch of 3 arrays and 3 values, 1,000 times",
        partial(_round_trips, small, 1000),
    )
    records = [
        {"image": floats(2), "target": {"boxes": floats(4), "id": it}, "path": f"{it}.jpg"}
        for it in numbers
    ]
    yield "Flatten and restore 256 records", partial(_round_trips, records, 1)

    rows = [
        {
            "dense": floats(13),
            "sparse": rng.integers(0, 99, 26),
            "label": it % 2,
            "weight": 0.5,
            "id": str(it),
        }
        for it in numbers
    ]
    yield "Collate 256 table rows of 5 fields", partial(_collate, rows)
    images = [(floats((3, 224, 224)), it) for it in numbers[::4]]
    yield "Collate 64 images of 3x224x224 `float32`", partial(_collate, images)
    tensors = [(torch.from_numpy(floats(13)), it) for it in numbers]
    yield "Collate 256 small PyTorch tensors with labels", partial(_collate, tensors, paddle=False)
    tokens = [{"ids": rng.integers(0, 30_000, rng.integers(8, 200)).tolist()} for _ in numbers]
    yield "Pad 256 token lists", partial(_pad, tokens)
    tensor_tokens = [{"ids": torch.tensor(it["ids"])} for it in tokens]
    yield "Pad them as PyTorch tensors", partial(_pad, tensor_tokens)
    table = dp.collate(rows)
    yield "Uncollate the table rows", partial(_uncollate, table)

    batches = {
        "the 64 images": {"images": dp.collate(images)[0]},
        "the table's 4 arrays": {name: it for name, it in table.items() if name != "id"},
        "5,000 small arrays": {f"layer.{it}": floats(16) for it in range(*options.vary(5000))},
    }
    # The default temporary folder may be a RAM disk, which would hide the cost of syncing.
    with TemporaryDirectory(dir=Path.cwd()) as folder:
        for name, batch in batches.items():
            yield f"Save {name}", partial(_save, Path(folder), batch)
            yield f"Load {name} from a warm file", partial(_load, Path(folder), batch)
