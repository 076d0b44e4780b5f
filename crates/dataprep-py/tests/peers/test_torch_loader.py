"""`dp.torch.Loader` over PyTorch's own data sets and samplers, and with pinned memory."""

import threading

import numpy as np
import pytest
import torch
from torch.utils.data import BatchSampler, DataLoader, DistributedSampler, TensorDataset
from torchvision.datasets import ImageFolder
from torchvision.transforms import PILToTensor

import dataprep_rs as dp


def in_order(data, batch_size=2):
    return dp.BatchSampler(dp.SequentialSampler(data), batch_size)


def test_torchvisions_data_sets_give_pillow_images_or_tensors_with_channels_first(pictures):
    folders = ImageFolder(pictures), ImageFolder(pictures, PILToTensor())
    [plain], [tensors] = (dp.torch.Loader(it, in_order(it, 5), dp.Transform(8)) for it in folders)
    assert plain["label"].tolist() == folders[0].targets
    assert torch.equal(plain["image"], tensors["image"])
    last = torch.arange(3 * 5 * 3, dtype=torch.uint8).reshape(3, 5, 3)
    assert np.array_equal(dp.Transform(3)(last), dp.Transform(3)(last.numpy()))


def test_pytorchs_samplers_and_items_give_its_batches():
    data = TensorDataset(torch.rand(11, 3), torch.arange(11))
    sampler = BatchSampler(DistributedSampler(data, 2, 1), 4, drop_last=False)
    ours = dp.torch.Loader(data, sampler)
    ours.set_epoch(3)
    assert sampler.sampler.epoch == 3
    torch.testing.assert_close(list(ours), list(DataLoader(data, batch_sampler=sampler)))


@pytest.fixture
def pins(monkeypatch):
    """Stands in for an accelerator, and lists each pinned tensor with its thread's device."""
    pinned, local = [], threading.local()

    def pin_memory(tensor):
        pinned.append((tensor.clone(), getattr(local, "device", None)))
        return pinned[-1][0]

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 5)
    monkeypatch.setattr(torch.cuda, "set_device", lambda it: setattr(local, "device", it))
    monkeypatch.setattr(torch.Tensor, "pin_memory", pin_memory)
    return pinned


def test_tensors_are_pinned_on_another_thread_for_the_callers_device(pictures, pins):
    data = dp.ImageDataset(pictures)
    pinned, plain = (
        list(dp.torch.Loader(data, in_order(data), dp.Transform(8), pin_memory=it))
        for it in (True, False)
    )
    torch.testing.assert_close(pinned, plain)
    assert [id(it) for batch in pinned for it in batch.values()] == [id(it) for it, _ in pins]
    assert {device for _, device in pins} == {5}


@pytest.mark.usefixtures("pins")
def test_pinning_ahead_changes_neither_the_state_nor_when_errors_arrive():
    image = np.zeros((4, 4), np.uint8)
    data = [{"image": b"" if index == 1 else image} for index in range(4)]
    states = []
    for pin_memory in (True, False):
        loader = dp.torch.Loader(data, in_order(data, 1), dp.Transform(4), pin_memory=pin_memory)
        steps = iter(loader)
        states.append([next(steps)["index"].item(), loader.state_dict()])
        with pytest.raises(dp.ImageError):
            next(steps)
        states[-1] += [loader.state_dict(), [it["index"].item() for it in steps]]
        states[-1].append(loader.state_dict())
    assert states[0] == states[1]


def test_without_an_accelerator_pin_memory_does_nothing(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    [batch] = dp.torch.Loader([1, 2], in_order(2), pin_memory=True)
    assert (batch.tolist(), batch.is_pinned()) == ([1, 2], False)
