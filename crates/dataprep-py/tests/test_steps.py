"""Tests the Python API for steps, views, mixing and recipes."""

import copy
import dataclasses
import gc
import json
import pickle
import weakref

import numpy as np
import pytest

import dataprep_rs as dp
from dataprep_rs import steps

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
DATA = [{"image": np.roll(PIXELS, number, 0), "label": number % 3} for number in range(6)]


def loader(transform, data=DATA, **settings):
    return dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(data), 3), transform, **settings)


def levels(*chosen, size=None):
    return dp.Transform(size, steps=chosen, dtype="uint8", layout="hwc")


def test_a_step_holds_its_deerrors_and_takes_numpys_numbers():
    assert steps.RandomErasing() == steps.RandomErasing(0.5, [0.02, 0.33], np.array([0.3, 3.3]), 0)
    assert steps.Pad(np.int64(2)).fill == 0
    assert dataclasses.replace(steps.RandAugment(), magnitude=3).num_ops == 2


@pytest.mark.parametrize("name", ["imagenet-eval", "torchvision", "deit", "cifar", "dino"])
def test_a_recipe_survives_json_pickling_and_copying(name):
    recipe = dp.recipe(name, 14)
    for transform in recipe if isinstance(recipe, list) else [recipe]:
        assert json.loads(transform.to_json())["version"] == 1
        restored = dp.Transform.from_json(transform.to_json())
        for other in restored, pickle.loads(pickle.dumps(transform)), copy.deepcopy(transform):
            assert other == transform != dp.Transform(14)
            assert hash(other) == hash(transform)
            assert np.array_equal(other(PIXELS, seed=1), transform(PIXELS, seed=1))


def test_apply_reports_what_was_done_and_where_points_went():
    transform = levels(steps.CenterCrop((10, 20)), steps.RandomHorizontalFlip(1))
    done = transform.apply({"image": PIXELS, "name": "a"})
    assert list(done) == ["image", "name", "applied", "matrix"]
    assert done["applied"] == [
        {"name": "crop", "left": 5, "top": 5, "right": 25, "bottom": 15},
        {"name": "horizontal_flip"},
    ]
    assert np.array_equal(done["image"], PIXELS[5:15, 5:25][:, ::-1])
    assert list(done["matrix"] @ [5, 5, 1]) == [20, 0, 1]


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda: steps.ColorJitter(hue=0.7), ValueError, r"ColorJitter: hue must .*0.5.*not 0.7"),
        (lambda: steps.Pad("1"), TypeError, "Pad: padding"),
        (lambda: steps.Pad(range(10**12)), TypeError, "Pad: padding"),
        (lambda: steps.Pad(1, 300), ValueError, "Pad: fill.*300"),
        (lambda: steps.RandomInvert(float("nan")), ValueError, "RandomInvert: p"),
        (lambda: steps.Resize(8, "cubical"), ValueError, "cubical"),
        (lambda: steps.TimmRandAugment("rand-m9-tweights"), ValueError, "weighted"),
        (lambda: steps.RandomApply([len]), TypeError, "steps.Lambda"),
        (lambda: steps.Lambda(3), TypeError, "callable"),
        (lambda: dp.Transform(8, steps=steps.Resize()), TypeError, "list of steps"),
        (lambda: dp.Transform(8, steps=[], rotate=0), ValueError, "rotate is shorthand"),
        (lambda: levels(steps.Lambda(max)).to_json(), ValueError, "cannot be saved as JSON"),
        (lambda: dp.Mix(0), ValueError, "num_classes"),
        (lambda: dp.recipe("diet"), ValueError, "deit"),
        (lambda: loader(dp.Transform(8), mix=0.2), TypeError, "mix must be a Mix"),
        (lambda: type("Mine", (steps.Resize,), {}), TypeError, "Lambda"),
    ],
)
def test_a_bad_setting_fails_at_once_by_name(build, kind, message):
    with pytest.raises(kind, match=message):
        build()


@pytest.mark.parametrize(("copies", "message"), [(1, "16 deep"), (3, "1024 steps")])
def test_nesting_has_limits(copies, message):
    def nest():
        step = steps.RandomInvert()
        while True:
            step = steps.RandomApply([step] * copies)

    with pytest.raises(ValueError, match=message):
        nest()


def test_views_may_differ_in_type_and_each_keeps_its_own_memory():
    batch = next(iter(loader([dp.Transform(4), levels(steps.Resize(), size=6)])))
    assert [(it.dtype, it.shape) for it in batch["image"]] == [
        (np.float32, (3, 3, 4, 4)),
        (np.uint8, (3, 6, 6, 3)),
    ]
    assert batch["image"][0].base is not batch["image"][1].base
    assert isinstance(next(iter(loader([dp.Transform(4)])))["image"], list)


def test_mixing_gives_probabilities_and_needs_class_numbers():
    mix = dp.Mix(4, label_smoothing=0.5)
    label = next(iter(loader(dp.Transform(4), mix=mix)))["label"]
    assert label.dtype == np.float32
    assert np.array_equal(label, 0.125 + 0.5 * np.eye(3, 4))
    with pytest.raises(ValueError, match="sample 0: mixing needs a label that is a class number"):
        list(loader(dp.Transform(4), [{"image": PIXELS, "label": "cat"}], mix=mix, on_error="skip"))


def test_a_preview_is_a_png_and_changes_no_state(tmp_path):
    source = loader(dp.recipe("simclr", 8))
    batches = iter(source)
    next(batches)
    state = source.state_dict()
    source.preview().save(tmp_path / "sheet.png")
    assert dp.read_image(tmp_path / "sheet.png").shape == (8 + 8 + 24 + 8 + 8, 8 + 6 * 16, 3)
    assert source.preview()._repr_png_() == (tmp_path / "sheet.png").read_bytes()
    assert source.state_dict() == state
    assert list(next(batches)["index"]) == [3, 4, 5]


def test_a_lambda_gets_all_channels_and_the_samples_own_generator():
    def roll(pixels, rng):
        assert pixels.shape == (20, 30, 3)
        return np.roll(pixels, rng.integers(1, 30), 1)[::-1]

    transform = levels(steps.RandomGrayscale(1), steps.Lambda(roll), steps.CenterCrop(), size=20)
    data = [{"image": PIXELS}] * 6
    one, four = (list(loader(transform, data, threads=threads)) for threads in (1, 4))
    assert all(np.array_equal(a["image"], b["image"]) for a, b in zip(one, four, strict=True))
    assert len({image.tobytes() for batch in one for image in batch["image"]}) > 3


@pytest.mark.parametrize("raised", [KeyError("mine"), KeyboardInterrupt(), MemoryError()])
def test_a_lambdas_exception_arrives_as_it_was(raised):
    def fail(pixels, rng):
        raise raised

    transform = levels(steps.Lambda(fail), steps.Resize(), size=4)
    for call in lambda: transform(PIXELS), lambda: list(loader(transform, on_error="skip")):
        with pytest.raises(type(raised)) as caught:
            call()
        assert caught.value is raised


@pytest.mark.parametrize("result", [None, PIXELS / 2, PIXELS[..., :2], PIXELS[:0], PIXELS[None]])
def test_a_lambda_must_return_an_image(result):
    with pytest.raises((TypeError, ValueError), match="Lambda"):
        levels(steps.Lambda(lambda pixels, rng: result))(PIXELS)


def test_a_lambda_that_leads_back_to_its_loader_is_collected():
    class Module:
        def keep(self, pixels, rng):
            return pixels

    module = Module()
    module.loader = loader(levels(steps.Lambda(module.keep), steps.Resize(), size=4))
    assert len(list(module.loader)) == 2
    reference = weakref.ref(module)
    del module
    gc.collect()
    assert reference() is None


BUSY = """
    import os, signal, threading, time, numpy as np, dataprep_rs as dp
    began = threading.Event()
    def busy(pixels, rng):
        began.set()
        end = time.monotonic() + 0.05
        while time.monotonic() < end:
            pixels = pixels + 0
        return pixels
    data = [{"image": np.zeros((4, 4, 3), np.uint8)}] * 8
    transform = dp.Transform(4, steps=[dp.steps.Lambda(busy), dp.steps.Resize()])
    loader = dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(8), 2), transform, threads=3)
    batches = iter(loader)
"""


def test_break_fork_and_exit_are_safe_while_a_lambda_runs(run_python):
    program = """
    for _ in loader:
        break
    next(batches)
    if os.fork() == 0:
        print(len(list(batches)), flush=True)
        raise SystemExit
    assert os.wait()[1] == 0
    last = iter(loader)
    next(last)
    """
    assert run_python(BUSY + program) == "3"


def test_ctrl_c_during_a_lambda_loses_no_batch(run_python):
    program = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=lambda: began.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    gate = threading.Event()
    monotonic, time.monotonic = time.monotonic, lambda: gate.wait() and monotonic()
    try:
        next(batches)
    except KeyboardInterrupt:
        gate.set()
        print([batch["index"].tolist() for batch in batches])
    """
    assert run_python(BUSY + program) == "[[0, 1], [2, 3], [4, 5], [6, 7]]"
