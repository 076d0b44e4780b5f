"""Tests that each sample is seen once under Lightning, Accelerate and Hugging Face's Trainer."""

import json
import subprocess
import sys
from itertools import chain
from pathlib import Path

import accelerate
import lightning
import pytest
import torch
from torch.utils.data import DataLoader

import dataprep_rs as dp


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("framework", ["lightning", "accelerate", "trainer"])
def test_each_sample_comes_once_an_epoch(torchrun, words, tmp_path, framework, ranks):
    torchrun(ranks, Path(__file__).with_name("frameworks_job.py"), framework, words)
    results = [json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in range(ranks)]
    assert len(results[0]) == 4
    for kind in results[0]:
        runs = [result[kind] for result in results]
        for epoch in zip(*(run["unbroken"] for run in runs), strict=True):
            assert sorted(chain(*chain(*epoch))) == list(range(53)), kind
        for run in runs:
            assert run["unbroken"][0] != run["unbroken"][1] != run["unbroken"][2], kind
            steps = [(epoch, batch) for epoch, it in enumerate(run["unbroken"]) for batch in it]
            for step, resumed in run["resumed"]:
                rest = [(epoch, batch) for epoch, it in enumerate(resumed) for batch in it]
                assert rest == steps[step:], (kind, step)


LAUNCHERS = """
import sys, torch, dataprep_rs as dp

def record(*_):
    shard = dp.Shard.from_env()
    open(f"rank {shard.rank} of {shard.world_size}", "x")

def join(rank):
    store = f"file://{__file__}.store"
    torch.distributed.init_process_group("gloo", store, rank=rank, world_size=2)
    record()

if __name__ == "__main__" and sys.argv[1] == "spawn":
    torch.multiprocessing.spawn(join, nprocs=2)
elif __name__ == "__main__":
    import lightning
    lightning.Fabric(accelerator="cpu", strategy=sys.argv[1], devices=2).launch(record)
"""


@pytest.mark.parametrize("launcher", ["spawn", "ddp", "ddp_fork"])
def test_from_env_follows_the_process_group(launcher, tmp_path):
    (tmp_path / "job.py").write_text(LAUNCHERS)
    subprocess.run([sys.executable, "job.py", launcher], cwd=tmp_path, check=True, timeout=300)
    assert sorted(it.name for it in tmp_path.glob("rank*")) == ["rank 0 of 2", "rank 1 of 2"]


def prepared(batches):
    accelerate.PartialState(cpu=True)
    loader = DataLoader(range(14), batch_sampler=batches)
    return accelerate.data_loader.prepare_data_loader(loader, num_processes=2, process_index=0)


def test_accelerate_knows_how_many_rows_are_repeats():
    loader = prepared(dp.BatchSampler(dp.SequentialSampler(14), 4))
    assert [(len(batch), loader.remainder) for batch in loader] == [(4, 14 % 8)] * 2


def test_accelerate_may_not_shard_a_shard():
    with pytest.raises(RuntimeError, match="shards it again"):
        list(prepared(dp.BatchSampler(dp.SequentialSampler(14), 4, shard=dp.Shard(0, 2))))


def through_fabric(batches):
    return lightning.Fabric(accelerator="cpu").setup_dataloaders(
        DataLoader(range(14), batch_sampler=batches)
    )


@pytest.mark.parametrize("wrap", [prepared, through_fabric])
@pytest.mark.parametrize("place", [(0, 4), (3, 2)], ids=["after epoch 0", "in epoch 3"])
def test_a_wrapper_that_counts_from_0_does_not_undo_a_resume(wrap, place):
    batches = dp.BatchSampler(dp.RandomSampler(14), 4)
    batches.seek(*place)
    with pytest.raises(RuntimeError, match=r"set_epoch\(0\) would undo"):
        list(wrap(batches))


@pytest.mark.filterwarnings("ignore")
def test_lightning_predicts_with_our_batches():
    class Echo(lightning.LightningModule):
        def predict_step(self, batch):
            return batch

    order = dp.SubsetSampler(dp.SequentialSampler(3), [9, 2, 5])
    loader = DataLoader(range(14), batch_sampler=dp.BatchSampler(order, 2))
    trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
    assert torch.cat(trainer.predict(Echo(), loader)).tolist() == [9, 2, 5]
