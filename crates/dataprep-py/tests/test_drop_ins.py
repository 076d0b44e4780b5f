import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import dataprep_rs as dp

FIXTURES = Path(__file__).resolve().parents[3] / "fixtures/sampling"
SCALES = [[320, 32], [320, 48]]


def json_cases(name):
    cases = json.loads((FIXTURES / name).read_text())["cases"]
    assert cases, f"{name} has no cases"
    return cases


class Lines:
    """Stands in for PaddleOCR's MultiScaleDataSet."""

    def __init__(self, samples, seed=None, **attributes):
        self.samples, self.seed, self.ds_width = samples, seed, "wh_ratio" in attributes
        vars(self).update(attributes)

    def __len__(self):
        return self.samples


def test_modelscope_gives_the_originals_orders():
    before = pickle.dumps(np.random.get_state())
    for case in json_cases("modelscope.json"):
        dataset = [{"text": "x" * length} for length in case["lengths"]]
        kind = dp.modelscope.RandomSampler if case["shuffle"] else dp.modelscope.SequentialSampler
        sampler = inner = kind(dataset)
        if case["pool_size"]:
            sampler = dp.modelscope.SortedSampler(inner, case["pool_size"], key="text")
        assert [list(sampler) for _ in range(3)] == case["epochs"]
        inner.epoch = 1
        assert list(pickle.loads(pickle.dumps(sampler))) == case["epochs"][1]
        assert inner.dataset is dataset
    assert pickle.dumps(np.random.get_state()) == before


def test_paddleocr_replays_the_originals_batches():
    for case in json_cases("paddleocr.json"):
        random.seed(case.pop("global_seed"))
        before, ranks = random.getstate(), case.pop("ranks")
        if "wh_ratio" in case:
            case["wh_ratio"] = list(map(float, case["wh_ratio"]))
        own = {"samples", "seed", "wh_ratio", "wh_ratio_sort"} & set(case)
        data = Lines(**{name: case.pop(name) for name in own})
        for rank, epochs in enumerate(ranks):
            shard = dp.Shard(rank, len(ranks))
            sampler = dp.paddleocr.MultiScaleSampler(data, **case, seed=9, shard=shard, replay=True)
            for batches in epochs:
                expected = [[(w, h, i, r and float(r)) for i in it] for w, h, it, r in batches]
                sampler = pickle.loads(pickle.dumps(sampler))
                assert (len(sampler), list(sampler)) == (len(expected), expected)
            assert sampler.epoch == (3 if data.seed is None else 0)
        assert random.getstate() == before


def test_paddleocr_takes_the_launchers_shard_and_resumes(monkeypatch):
    data = Lines(8, wh_ratio=np.arange(8, 0, -1) - 0.9, wh_ratio_sort=np.arange(8)[::-1])
    monkeypatch.setenv("PADDLE_TRAINER_ID", "1")
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "2")
    sampler = dp.paddleocr.MultiScaleSampler(data, SCALES, 2, is_training=False, max_w=200)
    expected = [[(320, 32, 1, 4.0), (320, 32, 3, 4.0)], [(320, 32, 5, 6.0), (320, 32, 7, 6.0)]]
    assert list(sampler) == expected
    sampler.resume(sampler.checkpoint(1))
    assert list(pickle.loads(pickle.dumps(sampler))) == expected[1:]


def ocr(data, scales=SCALES, **settings):
    return dp.paddleocr.MultiScaleSampler(data, scales, shard=dp.Shard(0, 2), **settings)


EMPTY = dp.modelscope.SequentialSampler([])
CORPUS = dp.modelscope.SequentialSampler([{"src": "a"}, {"src": 1}])


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: ocr([1, 2]), TypeError, "data_source must be a MultiScaleDataSet"),
        (lambda: ocr(Lines(9, do_shuffle=True)), ValueError, "give the data set a seed"),
        (lambda: ocr(Lines(9, mode="train"), seed=1), ValueError, "give the data set a seed"),
        (lambda: ocr(Lines(9), [[320, 8]]), ValueError, r"scales\[0\] is \[320, 8\]"),
        (lambda: ocr(Lines(9), [[320]]), ValueError, r"scales\[0\] must be \[width, height\]"),
        (lambda: ocr(Lines(9), replay=True).checkpoint(0), ValueError, "replay=True"),
        (lambda: dp.modelscope.SortedSampler(range(2), 2), TypeError, "sampler must be"),
        (lambda: dp.modelscope.SortedSampler(EMPTY, 0), ValueError, "^sort_pool_size must"),
        (lambda: dp.modelscope.SortedSampler(EMPTY, "2"), TypeError, "^sort_pool_size must"),
        (lambda: dp.modelscope.SortedSampler(CORPUS, 2), ValueError, r"dataset\[1\] .* 'src'"),
    ],
)
def test_bad_arguments_are_reported(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
