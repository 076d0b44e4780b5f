import os
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dataprep_rs as dp


def test_read_image_takes_paths_and_bytes(cases, tmp_path):
    for _, arrays in cases("image-dataset/images.safetensors"):
        file = tmp_path / "image"
        file.write_bytes(arrays["file"])
        for source in (file, str(file), file.read_bytes(), arrays["file"].data):
            assert_array_equal(dp.read_image(source), arrays["expected"], strict=True)
        assert_array_equal(dp.read_image(file, color="gray"), arrays["gray"])


def test_read_image_tells_a_missing_file_from_a_bad_one(pictures):
    with pytest.raises(FileNotFoundError) as missing:
        dp.read_image(pictures / "gone.jpg")
    assert missing.value.filename == str(pictures / "gone.jpg")
    with pytest.raises(dp.ImageError, match=r"coffee\.jpg.*max_pixels \(100\)"):
        dp.read_image(pictures / "color/coffee.jpg", max_pixels=100)
    with pytest.raises(dp.ImageError, match="it is empty") as empty:
        dp.read_image(b"")
    assert isinstance(pickle.loads(pickle.dumps(empty.value)), ValueError)


def test_transforms_give_torchvisions_bits(cases):
    for settings, arrays in cases("batch-loader/transforms.safetensors"):
        size = settings.pop("size")
        transform = dp.Transform((size["height"], size["width"]), **settings)
        pixels = pickle.loads(pickle.dumps(transform))(arrays["source"].squeeze())
        assert_array_equal(pixels, arrays["expected"], strict=True)


def test_a_transform_checks_its_settings_and_prints_them():
    assert repr(dp.Transform(8, flip=0.5)) == "Transform(size=8, flip=0.5)"
    with pytest.raises(ValueError, match=r"mean must be .* not 127.5"):
        dp.Transform(8, mean=127.5)
    with pytest.raises(TypeError, match=r"rotate must be a number, not 'left'"):
        dp.Transform(8, rotate="left")


def test_an_object_that_only_converts_to_an_array_is_refused():
    class PaletteImage:
        __array_interface__ = np.zeros((4, 4), np.uint8).__array_interface__

    with pytest.raises(TypeError, match="image must be an array, not PaletteImage"):
        dp.Transform(2)(PaletteImage())


def test_a_loader_pickles(pictures):
    data = dp.ImageDataset(pictures)
    loader = dp.Loader(data, dp.BatchSampler(dp.RandomSampler(data), 5), dp.Transform(8), seed=3)
    loader.set_epoch(4)
    [copied], [original] = pickle.loads(pickle.dumps(loader)), loader
    assert_array_equal(copied["image"], original["image"])


def test_data_sets(pictures, tmp_path):
    folders = dp.ImageDataset(pictures)
    assert (folders.classes, folders.labels.tolist()) == (["color", "gray"], [0, 0, 0, 1, 1])
    assert dp.ImageDataset(pictures / "gray").labels is None

    (tmp_path / "list.txt").write_text("gray/text.png\t007\n")
    listed = dp.ImageDataset(tmp_path / "list.txt", root=pictures)
    assert (len(listed), listed.labels, listed.classes) == (1, ["007"], None)
    assert listed.paths == [str(pictures / "gray/text.png")]
    with pytest.raises(FileNotFoundError, match="nowhere"):
        dp.ImageDataset(tmp_path / "nowhere")


@pytest.mark.parametrize("dtype", ["float32", np.float16, np.dtype("uint8")])
def test_batches_hold_the_transforms_pixels_for_as_long_as_they_are_kept(pictures, dtype):
    data, transform = dp.ImageDataset(pictures), dp.Transform((8, 12), dtype=dtype)
    sampler = dp.BatchSampler(dp.RandomSampler(data), 2)
    loader = dp.Loader(data, sampler, transform, threads=3)
    kept = [(batch["index"], batch["label"], batch["image"][:, :]) for batch in loader]
    for _ in range(3):
        for batch in loader:
            batch["image"][...] = 0
    assert (len(loader), loader.epoch, sampler.epoch) == (3, 4, 4)
    del loader

    indices, labels, images = map(np.concatenate, zip(*kept, strict=True))
    assert_array_equal(indices, dp.RandomSampler(data).indices(0), strict=True)
    assert_array_equal(labels, data.labels[indices], strict=True)
    assert_array_equal(images, [transform(data.paths[index]) for index in indices], strict=True)
    assert images.dtype == dtype


def test_a_bad_file_fails_its_own_batch_only(pictures, tmp_path):
    shutil.copytree(pictures / "color", tmp_path / "photos")
    (tmp_path / "photos/coffee.jpg").write_bytes(b"junk")
    data = dp.ImageDataset(tmp_path / "photos")
    steps = iter(dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(data), 1), dp.Transform(8)))
    assert list(next(steps)) == ["image", "index"]
    with pytest.raises(dp.ImageError, match=r"sample 1: .*coffee\.jpg"):
        next(steps)
    assert [batch["index"].tolist() for batch in steps] == [[2]]


LOADER = """
    import os, signal, threading, time, dataprep_rs as dp
    data = dp.ImageDataset({source!r})
    loader = dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(data), 1), dp.Transform(8))
    steps = iter(loader)
"""


def test_a_fork_in_mid_epoch_and_an_early_exit_do_not_hang(pictures, run_python):
    program = """
    next(steps)
    if os.fork() == 0:
        print([batch["index"].item() for batch in steps], len(list(loader)), flush=True)
        os._exit(0)
    os.wait()
    print(next(steps)["index"])
    """
    assert run_python(LOADER.format(source=str(pictures)) + program) == "[1, 2, 3, 4] 5\n[1]"


@pytest.mark.parametrize("delay", [0, 0.2])
def test_ctrl_c_interrupts_the_wait_and_loses_no_batch(pictures, tmp_path, run_python, delay):
    os.mkfifo(tmp_path / "slow.png")
    (tmp_path / "list.txt").write_text("slow.png\n")
    program = f"""
    def interrupt_and_then_deliver():
        with open("slow.png", "wb") as pipe:  # This returns once a worker is reading.
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep({delay})
            pipe.write(open({str(pictures / "gray/text.png")!r}, "rb").read())

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_and_then_deliver).start()
    try:
        next(steps)
    except KeyboardInterrupt:
        print(next(steps)["image"].shape)
    """
    assert run_python(LOADER.format(source="list.txt") + program) == "(1, 3, 8, 8)"
