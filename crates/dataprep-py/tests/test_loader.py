import errno
import json
import os
import pickle
import shutil
import signal
from functools import partial
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dataprep_rs as dp


def test_read_image_takes_paths_and_bytes(cases, tmp_path):
    for settings, arrays in cases("image-decode/images.safetensors"):
        file = tmp_path / "image"
        file.write_bytes(arrays["file"])
        for source in (file, str(file), file.read_bytes(), arrays["file"].data):
            assert_array_equal(dp.read_image(source), arrays["expected"], strict=True)
        assert_array_equal(dp.read_image(file, color="gray"), arrays["gray"])
        for alpha in ("black", "drop") if settings["has_modes"] else ():
            assert_array_equal(dp.read_image(file, alpha=alpha), arrays[alpha])
            size = arrays[alpha].shape[:2]
            transform = dp.Transform(size, alpha=alpha, dtype="uint8", layout="hwc")
            assert_array_equal(transform(file), arrays[alpha])


def test_read_image_distinguishes_a_missing_file_from_a_bad_one(pictures):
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


def test_data_sets_list_their_paths_and_labels(pictures, tmp_path):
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


def test_skipping_leaves_a_short_batch_a_warning_and_a_record(pictures, tmp_path):
    shutil.copytree(pictures / "color", tmp_path / "photos")
    data = dp.ImageDataset(tmp_path / "photos")
    (tmp_path / "photos/coffee.jpg").unlink()
    sampler = dp.BatchSampler(dp.SequentialSampler(data), 3)
    loader = dp.Loader(data, sampler, dp.Transform(8), on_error="skip")
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"skipped sample 1: .*coffee\.jpg") as warnings:
            [batch] = loader
    assert (batch["index"].tolist(), warnings[0].filename) == ([0, 2], __file__)
    assert_array_equal(batch["image"][1], dp.Transform(8)(data.paths[2]))
    [(index, reason)] = loader.skipped
    assert (index, "No such file" in reason) == (1, True)


@pytest.mark.parametrize("steps", range(6))
def test_a_state_counts_only_the_batches_yielded(pictures, steps):
    def build(**settings):
        data = dp.ImageDataset(pictures)
        sampler = dp.BatchSampler(dp.RandomSampler(data), 1)
        return dp.Loader(data, sampler, dp.Transform(8, fit="random_crop"), **settings)

    def two_passes(loader):
        return [batch["image"].tobytes() for _ in range(2) for batch in loader]

    first, second, unbroken = build(prefetch=4), build(threads=1, cache=2**24), build()
    first.set_epoch(3)
    unbroken.set_epoch(3)
    assert len(list(islice(first, steps))) == steps
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    second.load_state_dict(second.state_dict())  # Saved again before any step is taken.
    expected = two_passes(unbroken)[steps:]
    assert two_passes(second)[: len(expected)] == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cache": True}, "cache must be a number of bytes, such as 8e9, not True"),
        ({"cache": -1}, "cache must be a number of bytes"),
        ({"on_error": "ignore"}, r'on_error must be one of \["raise", "skip"\]'),
        ({"data": "photos"}, "data must be an ImageDataset, or .*, not 'photos'"),
        ({"batch_sampler": 64}, "batch_sampler must be a batch sampler, or an iterable of lists"),
    ],
)
def test_bad_settings_are_reported(settings, message):
    good = {"data": [{}], "batch_sampler": dp.BatchSampler(dp.SequentialSampler(1), 1)}
    with pytest.raises((TypeError, ValueError), match=message):
        dp.Loader(transform=dp.Transform(8), **(good | settings))


def test_torchvisions_habits_get_advice(pictures):
    data = dp.ImageDataset(pictures)
    batches = dp.BatchSampler(dp.SequentialSampler(data), 1)
    with pytest.raises(TypeError, match=r"not a function: Transform\.from_torchvision converts"):
        dp.Loader(data, batches, lambda image: image)
    data.transform = dp.Transform(8, flip=1)
    with pytest.raises(TypeError, match="transform attribute is never used"):
        dp.Loader(data, batches, dp.Transform(8))


def test_torchs_loader_yields_tensors_over_the_same_memory(pictures):
    torch = pytest.importorskip("torch")
    data = [{"image": path, "name": path.name, "id": 7} for path in pictures.glob("*/*")]
    parts = data, dp.BatchSampler(dp.SequentialSampler(data), 5), dp.Transform(8, flip=1)
    [tensors], [arrays] = dp.torch.Loader(*parts), dp.Loader(*parts)
    assert tensors.pop("name") == arrays.pop("name")
    for name, array in arrays.items():
        assert torch.equal(tensors[name], torch.from_numpy(array))
    assert not tensors["image"].untyped_storage().resizable()  # The memory is not PyTorch's own.


def test_a_transform_draws_anew_in_a_fork_unless_it_is_seeded(run_python):
    program = """
        import os, numpy as np, dataprep_rs as dp
        transform = dp.Transform(4, fit="random_crop", dtype="uint8")
        image = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
        transform(image)
        is_parent = os.fork()
        crops = [transform(image, seed).tobytes().hex() for seed in (None, 7)]
        os.write(1, " ".join([*crops, ""]).encode())
        is_parent and os.wait()
    """
    fresh, seeded, other_fresh, other_seeded = run_python(program).split()
    assert (fresh != other_fresh, seeded) == (True, other_seeded)


def plain_loader(data, **sampling):
    return dp.Loader(data, dp.BatchSampler(dp.RandomSampler(data), 1, **sampling), dp.Transform(4))


def test_a_loader_among_ranks_must_be_told_its_shard(pictures, monkeypatch):
    data = dp.ImageDataset(pictures)
    built_before = plain_loader(data)
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert len(list(plain_loader(data, shard=dp.Shard(0, 1)))) == 5
    for call in (lambda: plain_loader(data), lambda: iter(built_before)):
        with pytest.raises(ValueError, match=r"Shard\.from_env\(\).*Shard\(0, 1\)"):
            call()


@pytest.mark.parametrize("samples", [4, 6])
def test_a_sampler_for_other_data_is_refused(pictures, samples):
    batches = dp.BatchSampler(dp.RandomSampler(samples), 2)
    with pytest.raises(ValueError, match=f"for {samples} samples.*has 5.*SubsetSampler"):
        dp.Loader(dp.ImageDataset(pictures), batches, dp.Transform(4))


def test_a_state_is_accepted_for_moved_files_but_not_for_other_data(pictures, tmp_path):
    stopped = plain_loader(dp.ImageDataset(pictures))
    list(islice(stopped, 2))
    moved = shutil.copytree(pictures, tmp_path / "moved")
    resumed = plain_loader(dp.ImageDataset(moved))
    resumed.load_state_dict(stopped.state_dict())
    assert len(list(resumed)) == 3
    (moved / "gray/text.png").rename(moved / "gray/a.png")
    with pytest.raises(ValueError, match="other samples"):
        plain_loader(dp.ImageDataset(moved)).load_state_dict(stopped.state_dict())


def test_a_batch_that_raised_counts_once_the_caller_goes_on(pictures):
    data = [{"image": b"junk"}, *[{"image": pictures / "gray/text.png"}] * 2]
    loader = dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(3), 1), dp.Transform(4))
    steps = iter(loader)
    with pytest.raises(dp.ImageError):
        next(steps)
    assert loader.state_dict()["legs"] == []
    next(steps)
    assert loader.state_dict()["legs"] == [[1, 1, "even", 2]]


def test_an_override_is_honoured_or_refused(pictures):
    class Doubled(dp.ImageDataset):
        def __getitem__(self, index):
            return {"image": self.paths[index], "label": 2 * self.labels[index]}

    class Shorter(dp.ImageDataset):
        def __len__(self):
            return 2

    class Nothing(dp.BatchSampler):
        def __len__(self):
            return 0

    assert sorted(it["label"][0] for it in plain_loader(Doubled(pictures))) == [0, 0, 0, 2, 2]
    with pytest.raises(TypeError, match="Shorter overrides __len__"):
        plain_loader(Shorter(pictures))
    with pytest.raises(TypeError, match="Nothing overrides __len__"):
        dp.Loader([{}], Nothing(dp.SequentialSampler(1), 1), dp.Transform(4))


def raise_in_a_handler():
    def handler(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGINT, handler)
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


def raise_errno(number):
    raise OSError(number, os.strerror(number))


@pytest.mark.parametrize(
    "fail",
    [raise_in_a_handler, partial(raise_errno, errno.EIO), partial(raise_errno, errno.EMFILE)],
)
def test_only_a_samples_own_errors_are_skipped(fail):
    class Failing(list):
        def __getitem__(self, index):
            fail()

    batches = dp.BatchSampler(dp.SequentialSampler(1), 1)
    with pytest.raises(OSError):  # noqa: PT011 (each has a message of its own)
        list(dp.Loader(Failing([0]), batches, dp.Transform(4), on_error="skip"))
