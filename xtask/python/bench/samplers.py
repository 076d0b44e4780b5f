"""Samplers. Each time covers building the sampler and iterating over one epoch."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils import data

import dataprep_rs as dp
from fixtures.originals import load_file

from .stopwatch import Benchmark, Jobs, Options, drain

Lengths = NDArray[np.int64]
Ratios = NDArray[np.float64]


def _shuffle(n: int) -> Benchmark:
    peers = {
        "NumPy": lambda: np.random.default_rng(0).permutation(n),
        "PyTorch": lambda: torch.randperm(n),
    }
    return Benchmark(lambda: dp.RandomSampler(n).indices(), peers)


def _torch_batches(n: int, ranks: int = 1, size: int = 256) -> Any:
    return data.BatchSampler(data.DistributedSampler(range(n), ranks, 0), size, False)


def _our_batches(n: int, ranks: int = 1, size: int = 256) -> dp.BatchSampler:
    return dp.BatchSampler(dp.RandomSampler(n), size, shard=dp.Shard(0, ranks))


def _batches(*settings: int) -> Benchmark:
    peers = {"PyTorch": lambda: drain(_torch_batches(*settings))}
    return Benchmark(lambda: drain(_our_batches(*settings)), peers)


def _one_by_one(n: int) -> Benchmark:
    peers = {
        "`DistributedSampler`": lambda: drain(data.DistributedSampler(range(n), 1, 0)),
        "PyTorch's `RandomSampler`": lambda: drain(data.RandomSampler(range(n))),
    }
    return Benchmark(lambda: drain(dp.RandomSampler(n)), peers)


def _resume(n: int) -> Benchmark:
    first, steps = _our_batches(n), n // 512
    drain(islice(first, steps))
    state = first.checkpoint(steps)

    def resume() -> object:
        second = _our_batches(n)
        second.resume(state)
        return next(iter(second))

    return Benchmark(
        resume,
        {"PyTorch, which skips batches": lambda: next(islice(_torch_batches(n), steps, None))},
    )


def _weighted(weights: NDArray[np.float64]) -> Benchmark:
    n = len(weights)
    peers = {
        "NumPy": lambda: np.random.default_rng(0).choice(n, n, p=weights / weights.sum()),
        "PyTorch": lambda: torch.multinomial(torch.from_numpy(weights), n, True),
    }
    return Benchmark(lambda: dp.WeightedSampler(weights).indices(), peers)


def _sort_pools(lengths: Lengths, size: int) -> Lengths:
    order = np.random.default_rng(0).permutation(len(lengths))
    pools = np.split(order, range(size, len(order), size))
    return np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])


def _pools(lengths: Lengths) -> Benchmark:
    original = load_file("modelscope", "preprocessors/nlp/space/sampler.py")
    corpus = [{"src": range(length)} for length in lengths.tolist()]
    peers = {
        "NumPy": lambda: _sort_pools(lengths, 1600),
        "ModelScope": lambda: drain(original.SortedSampler(original.RandomSampler(corpus), 1600)),
    }
    return Benchmark(
        lambda: dp.SortedSampler(dp.RandomSampler(len(lengths)), 1600, lengths).indices(), peers
    )


def _tokens(lengths: Lengths) -> Benchmark:
    def by_hand() -> Iterator[list[int]]:
        order = _sort_pools(lengths, 50_000)
        batch: list[int] = []
        longest = 0
        for index, length in zip(order.tolist(), lengths[order].tolist(), strict=True):
            if (len(batch) + 1) * max(longest, length) > 4096:
                yield batch
                batch, longest = [], 0
            batch.append(index)
            longest = max(longest, length)
        yield batch

    ours = partial(dp.TokenBatchSampler, dp.RandomSampler(len(lengths)), lengths, 4096)
    return Benchmark(lambda: drain(ours()), {"NumPy and a loop": lambda: drain(by_hand())})


@dataclass
class _Crops:
    """A stand-in for PaddleOCR's data set, with the attributes that its sampler reads."""

    data_idx_order_list: range
    seed: int = 0
    ds_width: bool = False
    wh_ratio: Ratios | None = None
    wh_ratio_sort: NDArray[np.intp] | None = None

    def __len__(self) -> int:
        return len(self.data_idx_order_list)


def _paddleocr(n: int) -> Benchmark:
    original = load_file("paddleocr", "ppocr/data/multi_scale_sampler.py")
    crops = _Crops(range(n))
    settings: dict[str, Any] = {
        "scales": [[320, 32], [320, 48], [320, 64]],
        "first_bs": 192,
        "fix_bs": False,
    }
    return Benchmark(
        lambda: drain(dp.paddleocr.MultiScaleSampler(crops, **settings)),
        {"PaddleOCR": lambda: drain(original.MultiScaleSampler(crops, **settings))},
    )


def _aspect_groups(ratios: Ratios) -> Benchmark:
    original, n = load_file("paddleocr", "ppocr/data/multi_scale_sampler.py"), len(ratios)
    heights = (32, 48, 64)

    def ours() -> None:
        sizes = [(height, 320) for height in heights]
        drain(dp.MultiScaleSampler(dp.RandomSampler(n), sizes, 128, aspect_ratios=ratios))

    def by_hand() -> Iterator[tuple[list[int], float]]:
        order = np.random.default_rng(0).permutation(n)
        for pool in np.split(order, range(2**15, n, 2**15)):
            for batch in np.split(pool[np.argsort(ratios[pool])], range(128, len(pool), 128)):
                yield batch.tolist(), ratios[batch[-1]]

    crops = _Crops(range(n), 0, True, ratios, np.argsort(ratios))
    theirs = partial(original.MultiScaleSampler, crops, [[320, height] for height in heights])
    peers = {"NumPy and a loop": lambda: drain(by_hand()), "PaddleOCR": lambda: drain(theirs())}
    return Benchmark(ours, peers)


def jobs(options: Options) -> Jobs:
    (n,) = options.vary(10**6)
    lengths = options.rng.lognormal(4, 0.8, n).clip(1, 2048).astype(np.int64)
    yield "Shuffle 50,000 indices into an array", partial(_shuffle, n // 20)
    yield "Shuffle 10 million", partial(_shuffle, 10 * n)
    yield "An epoch of batches of 256 from a million", partial(_batches, n, 1)
    yield "The same for one rank of 64, from 10 million", partial(_batches, 10 * n, 64)
    yield "An epoch of batches of one from a million", partial(_batches, n, 1, 1)
    yield "A million indices one at a time, as `sampler=` takes them", partial(_one_by_one, n)
    yield "Resume halfway through 10 million", partial(_resume, 10 * n)
    yield "A million weighted draws", partial(_weighted, options.rng.random(n))
    yield "Sort a million in pools of 1,600", partial(_pools, lengths)
    yield "Token batches from a million", partial(_tokens, lengths)
    ratios = options.rng.lognormal(1, 0.6, n)
    yield "Three sizes with aspect groups, from a million", partial(_aspect_groups, ratios)
    yield "An epoch of the PaddleOCR drop-in, from a million", partial(_paddleocr, n)
