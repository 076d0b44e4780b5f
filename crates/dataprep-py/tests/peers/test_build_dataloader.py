"""The drop-in for PaddleOCR's `build_dataloader`."""

import json
import logging
import subprocess
import sys
from collections import Counter
from pathlib import Path

import lmdb
import numpy as np
import paddle
import pytest
from ocr_config import configure

import dataprep_rs as dp


def build(config, mode="Train"):
    return dp.paddleocr.build_dataloader(config, mode, paddle.CPUPlace(), logging.getLogger(), 7)


def arrays(batches):
    return [[tensor.numpy().tolist() for tensor in batch] for batch in batches]


def labels(batches):
    rows = (row for batch in batches for row in batch[1].tolist())
    return ["".join(str(number - 1) for number in row if number) for row in rows]


def without_augmentation(config):
    del config["Train"]["dataset"]["transforms"][1:3]
    return config


def test_a_network_learns_on_two_ranks(words, free_port, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(configure(words)))
    command = [sys.executable, "-m", "paddle.distributed.launch", "--nproc_per_node=2"]
    command += ["--host=127.0.0.1", f"--master=127.0.0.1:{free_port}"]
    command += [Path(__file__).with_name("ocr_training_job.py"), "config.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr

    first, second = (json.loads((tmp_path / f"rank-{it}.json").read_text()) for it in range(2))
    assert first["bias"] == second["bias"]
    losses = []
    for ours, theirs in zip(first["epochs"], second["epochs"], strict=True):
        assert len(ours) == len(theirs) == first["len"] == second["len"]
        assert [step["shape"][1:] for step in ours] == [step["shape"][1:] for step in theirs]
        assert {step["shape"][2] for step in ours} == {32, 48, 64}
        assert sum(step["shape"][0] for step in ours + theirs) == 53
        losses.append(np.mean([step["loss"] for step in ours + theirs]))
    assert losses[-1] < losses[0] / 4


def test_a_state_resumes_to_the_sample(words):
    config = configure(words, 20)
    config["Train"]["dataset"]["ratio_list"] = 0.9
    loader, resumed = build(config), build(config)
    loader.set_epoch(2)
    batches = iter(loader)
    next(batches)
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    assert arrays(resumed) == arrays(batches)
    assert labels(resumed) == labels(loader)


def test_a_tensor_keeps_its_pixels_while_later_batches_are_made(words):
    loader = build(configure(words, 2), "Eval")
    kept = next(iter(loader))[0]
    copy = kept.numpy().copy()
    assert labels(loader) == list(map(str, range(53)))
    assert np.array_equal(kept.numpy(), copy)


def test_what_is_left_out_is_logged_and_nothing_takes_its_place(words, caplog):
    lines = ["0.png\t1", "1.png\t1234567", "2.png\txx", "", "3.png", "4.png\t4x", "gone.png\t5"]
    words.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    with pytest.warns(UserWarning, match="skipped sample 2"):
        assert labels(build(configure(words), "Eval")) == ["1", "4"]
    for expected in "3 of 6 samples", "1 labels are too long", "2 are missing", "'x' (3)", "gone":
        assert expected in caplog.text
    with (
        pytest.warns(UserWarning, match="skipped"),
        pytest.raises(ValueError, match="no image of a batch"),
    ):
        list(build(configure(words, 2), "Eval"))


def test_ds_width_gives_whole_ratios_up_to_max_w(words):
    config = without_augmentation(configure(words))
    config["Train"]["dataset"]["ds_width"] = True
    config["Train"]["sampler"]["max_w"] = 400
    shapes = {tuple(batch[0].shape[2:]) for batch in build(config)}
    assert len(shapes) > 3
    assert all(width % height == 0 and width <= 400 for height, width in shapes)
    assert max(width for _, width in shapes) > 320


@pytest.mark.parametrize("pictures", ['["0.png", "1.png"]', '[ "0.png","1.png" ]'])
def test_a_line_with_several_images_draws_one_in_each_epoch(words, pictures):
    words.write_text(f"{pictures}\t7\n")
    loader = build(configure(words), "Eval")
    assert len({next(iter(loader))[4].item() for _ in range(12)}) == 2


def test_plain_batches_drop_the_last_and_evaluation_keeps_its_share(words):
    config = configure(words)
    config["Train"] = config["Eval"] | {"loader": config["Train"]["loader"]}
    assert Counter(Counter(labels(build(config))).values()) == {1: 48}
    config["Eval"]["dataset"]["ratio_list"] = [0.5]
    loader = build(config, "Eval")
    assert labels(loader) == labels(loader) == sorted(set(labels(loader)), key=int)
    assert len(labels(loader)) == 26


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_list_may_have_any_encoding_and_line_ending(words, encoding, ending):
    words.write_bytes(f"0.png\t12{ending}{ending}1.png\t3\tignored".encode(encoding))
    assert labels(build(configure(words), "Eval")) == ["12", "3"]


@pytest.mark.parametrize(
    ("size", "message"), [("\t80", "height is missing"), ("\t0\t8", 'width is "0"')]
)
def test_a_bad_size_is_reported_with_its_line(words, size, message):
    words.write_text(f"0.png\t1\t80\t20\n1.png\t2{size}\n")
    config = configure(words)
    config["Train"]["dataset"]["ds_width"] = True
    with pytest.raises(ValueError, match=f"line 2.*{message}"):
        build(config)


def test_a_null_ratio_list_takes_every_line(words):
    config = configure(words)
    config["Eval"]["dataset"]["ratio_list"] = None
    assert len(labels(build(config, "Eval"))) == 53


def test_two_loaders_share_nested_databases(words, tmp_path):
    (tmp_path / "stores").mkdir()
    for name, numbers in ("a", range(50)), ("b", range(50, 53)):
        with lmdb.open(str(tmp_path / "stores" / name)) as store, store.begin(write=True) as writer:
            writer.put(b"num-samples", b"%d" % len(numbers))
            for key, number in enumerate(numbers, 1):
                writer.put(b"image-%09d" % key, (tmp_path / f"{number}.png").read_bytes())
                writer.put(b"label-%09d" % key, b"%d" % number)
    config = configure(words)
    expected = arrays(build(config, "Eval"))
    config["Eval"]["dataset"] |= {"name": "LMDBDataSet", "data_dir": str(tmp_path / "stores")}
    assert list(map(arrays, [build(config, "Eval"), build(config, "Eval")])) == [expected] * 2


@pytest.mark.parametrize(
    ("place", "value", "kind", "message"),
    [
        ("Global/character_dict_path", "none.txt", FileNotFoundError, "none.txt"),
        ("Global/infer_mode", True, ValueError, "RecResizeImg.*infer_mode"),
        ("Global/padding", False, ValueError, "RecResizeImg.*padding"),
        ("Global/channel_first", True, ValueError, "DecodeImage.*channel_first"),
        ("Global/gtc_encode", "ABINetLabelEncode", ValueError, "ABINetLabelEncode"),
        ("Global/keep_keys", ["label_ace"], ValueError, "label_ace"),
        ("Eval/dataset/label_file_list", ["none.txt"], FileNotFoundError, "none.txt"),
        ("Eval/dataset/name", "PGDataSet", ValueError, "PGDataSet"),
        ("Eval/dataset/name", "MultiScaleDataSet", ValueError, "sampler section"),
        ("Eval/dataset/ratio_list", [1, 1], ValueError, "2 numbers for 1 lists"),
        ("Eval/dataset/delimiter", ",", ValueError, "Check the delimiter"),
        ("Eval/dataset/transforms", [{"SVTRRecAug": None}], ValueError, "SVTRRecAug"),
    ],
)
def test_errors_are_reported_when_the_loader_is_built(words, place, value, kind, message):
    settings = config = configure(words)
    *sections, key = place.split("/")
    for section in sections:
        settings = settings[section]
    settings[key] = value
    with pytest.raises(kind, match=message):
        build(config, "Eval")
