"""Our samplers and `dp.torch` in PyTorch's `DataLoader` and torchdata's `StatefulDataLoader`."""

import io
from itertools import islice

import pytest
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import dataprep_rs as dp

pytestmark = pytest.mark.filterwarnings("ignore:.*(worker processes|fork|set_vital)")

N = 41
LENGTHS = [1 + index * 7 % 10 for index in range(N)]
WORKERS = {
    "none": {},
    "forked": {"num_workers": 2, "multiprocessing_context": "fork"},
    "spawned": {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True},
}
ORDERS = {
    "random": lambda: dp.RandomSampler(N, seed=3),
    "weighted": lambda: dp.WeightedSampler(LENGTHS),
    "sorted": lambda: dp.SortedSampler(dp.RandomSampler(N), 10, LENGTHS),
}
BATCHES = {
    "fixed": lambda: dp.BatchSampler(dp.RandomSampler(N), 4, shard=dp.Shard(1, 2)),
    "tokens": lambda: dp.TokenBatchSampler(dp.RandomSampler(N), LENGTHS, 24, pool_size=16),
    "multi-scale": lambda: dp.MultiScaleSampler(dp.RandomSampler(N), [4, 8], 5),
}


def workers(*names):
    return pytest.mark.parametrize("workers", [pytest.param(WORKERS[it], id=it) for it in names])


def each(samplers):
    return pytest.mark.parametrize("make", samplers.values(), ids=samplers)


def rows(batches):
    return [batch.tolist() for batch in batches]


class Squares:
    def __len__(self):
        return N

    def __getitem__(self, key):
        index, size = key
        return {"image": torch.full(size, index), "ids": list(range(LENGTHS[index]))}


def padded(samples):
    return dp.torch.collate(samples, pad={"ids": -1})


@workers("none", "forked")
@each(ORDERS)
def test_an_order_is_a_sampler(make, workers):
    loader = DataLoader(range(N), 4, sampler=make(), **workers)
    for epoch in range(3):
        assert len(loader) == 11
        assert torch.cat(list(loader)).tolist() == make().indices(epoch).tolist()


@workers("spawned")
def test_spawned_workers_follow_an_order(workers):
    test_an_order_is_a_sampler(ORDERS["random"], workers)


@workers("none", "forked")
@each(BATCHES)
def test_batches_are_a_batch_sampler(make, workers):
    loader, twin = DataLoader(range(N), batch_sampler=make(), **workers), make()
    for _ in range(3):
        assert len(loader) == len(twin)
        assert rows(loader) == list(twin)


@workers(*WORKERS)
def test_the_size_reaches_the_data_set_and_padding_comes_back(workers):
    make, data = BATCHES["multi-scale"], dp.torch.WithSize(Squares())
    loader, twin = DataLoader(data, batch_sampler=make(), collate_fn=padded, **workers), make()
    for _ in range(2):
        for batch, indices in zip(loader, twin, strict=True):
            assert batch["image"].shape == (len(indices), *indices.size)
            assert batch["image"][:, 0, 0].tolist() == indices
            assert batch["ids"].lengths.tolist() == [LENGTHS[index] for index in indices]
            assert torch.equal(batch["ids"].mask, batch["ids"].data >= 0)


class Thumbnails:
    """Uses dataprep in the workers, where it arrives forked or pickled."""

    def __init__(self, folder):
        self.data, self.transform = dp.ImageDataset(folder), dp.Transform(600, fit="stretch")

    def __len__(self):
        return len(self.data)

    def __getitem__(self, index):
        return dp.resize(self.transform(self.data.paths[index]), (3, 900, 900), mode="cubic")


@workers("forked", "spawned")
def test_workers_resample_after_the_parent_has(pictures, workers):
    data = Thumbnails(pictures)
    expected = dp.torch.collate(data[index] for index in range(len(data)))
    loader = DataLoader(data, 2, collate_fn=dp.torch.collate, timeout=120, **workers)
    assert torch.equal(torch.cat(list(loader)), expected)


def check_resuming(make_loader, steps):
    unbroken = make_loader()
    expected = [rows(unbroken) for _ in range(3)]

    stopped = make_loader()
    assert rows(stopped) == expected[0]
    used = rows(islice(stopped, steps if steps > 0 else len(expected[1])))
    file = io.BytesIO()
    torch.save(stopped.state_dict(), file)
    file.seek(0)

    resumed = make_loader()
    resumed.load_state_dict(torch.load(file, weights_only=False))
    assert used + rows(resumed) == expected[1]
    assert rows(resumed) == expected[2]


@workers("none", "forked")
@pytest.mark.parametrize("steps", [2, -1], ids=["early", "at the last batch"])
@each(BATCHES)
def test_a_stateful_loader_resumes_batches(make, steps, workers):
    check_resuming(lambda: StatefulDataLoader(range(N), batch_sampler=make(), **workers), steps)


@workers("none", "forked")
@pytest.mark.parametrize("steps", [2, -1], ids=["early", "at the last batch"])
def test_a_stateful_loader_resumes_an_order(steps, workers):
    make = ORDERS["random"]
    check_resuming(lambda: StatefulDataLoader(range(N), 4, sampler=make(), **workers), steps)


@workers("none", "forked")
def test_a_stateful_loader_saved_between_epochs_starts_the_next(workers):
    make = BATCHES["fixed"]
    stopped, resumed = (
        StatefulDataLoader(range(N), batch_sampler=make(), **workers) for _ in range(2)
    )
    twin = make()
    assert rows(stopped) == list(twin)
    resumed.load_state_dict(stopped.state_dict())
    assert rows(resumed) == list(twin)
    assert rows(resumed) == list(twin)
