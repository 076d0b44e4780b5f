"""Shards that `webdataset` writes give the samples that it reads from them."""

import io

import numpy as np
import pytest
import webdataset as wds
from PIL import Image

import dataprep_rs as dp


@pytest.mark.parametrize(
    ("extensions", "label"),
    [(("cls", "txt", "json"), "cls"), (("txt", "json"), "txt"), (("json",), None)],
)
def test_samples_match_those_that_webdataset_reads(tmp_path, extensions, label):
    random = np.random.default_rng(0)
    with wds.ShardWriter(str(tmp_path / "train-%03d.tar"), maxcount=7, verbose=0) as writer:
        for number in random.permutation(20).tolist():
            fields = {"cls": number % 3, "txt": f" λέξη\t{number}\n", "json": {"number": number}}
            writer.write(
                {
                    "__key__": f"v1.0/{'é' * 60}/{number}",
                    "png" if number % 2 else "jpg": random.integers(0, 256, (9, 5, 3), np.uint8),
                    **{extension: fields[extension] for extension in extensions},
                }
            )
    pattern = str(tmp_path / "train-{000..002}.tar")
    samples = list(wds.WebDataset(pattern, shardshuffle=False).decode())
    images = [sample.get("png") or sample["jpg"] for sample in samples]

    data = dp.ImageDataset(pattern)
    assert [item["image"] for item in data] == images
    assert [item.get("label") for item in data] == [sample.get(label) for sample in samples]
    transform = dp.Transform((9, 5), dtype="uint8", layout="hwc")
    [batch] = dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(data), 20), transform)
    assert np.array_equal(batch["image"], [Image.open(io.BytesIO(it)) for it in images])
