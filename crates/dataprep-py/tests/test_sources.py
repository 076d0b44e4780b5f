"""Data sets that are written in Python."""

import gc
import io
import threading
import weakref
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import dataprep_rs as dp

GRAY = np.arange(48, dtype=np.uint8).reshape(6, 8)


class Items:
    def __init__(self, length, get):
        self.length, self.get = length, get

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.get(index)


def load(data, batch_size=2, transform=None, **settings):
    sampler = dp.BatchSampler(dp.SequentialSampler(data), batch_size)
    return dp.Loader(data, sampler, transform or dp.Transform(4), **settings)


def test_an_image_may_come_in_any_form_and_the_other_fields_are_collated(pictures):
    file = pictures / "color/coffee.jpg"
    encoded = file.read_bytes()
    forms = [file, str(file), encoded, bytearray(encoded), memoryview(encoded), dp.read_image(file)]
    forms += [{"bytes": encoded, "path": "elsewhere.jpg"}, {"bytes": None, "path": str(file)}]
    data = [
        {"id": number, "image": image, "more": {"name": str(number), "point": [0.5, number]}}
        for number, image in enumerate(forms)
    ]
    [batch] = load(data, 8)
    assert list(batch) == ["image", "id", "more", "index"]
    assert_array_equal(batch["image"], [dp.Transform(4)(file)] * 8, strict=True)
    assert_array_equal(batch["id"], np.arange(8), strict=True)
    assert (batch["more"]["name"], batch["more"]["point"].shape) == (list("01234567"), (8, 2))
    assert "image" in data[0]


def test_a_pillow_image_gives_the_pixels_of_its_file():
    pillow = pytest.importorskip("PIL.Image")
    levels = np.random.RandomState(0).randint(0, 256, (6, 8, 4), np.uint8)
    colors, turned = pillow.fromarray(levels), pillow.Exif()
    turned[274] = 6
    files = [(colors.convert(mode), "PNG", {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    files += [
        (colors.convert("RGB").convert("P"), "GIF", {"transparency": 0}),
        (pillow.fromarray(levels[..., 0] * np.uint16(257)), "PNG", {}),
        (pillow.fromarray(levels[..., 0] // 128 * np.uint16(9999)), "PNG", {"transparency": 0}),
        (pillow.merge("LA", [pillow.new("L", (8, 6), 255), colors.getchannel("A")]), "PNG", {}),
        (colors.convert("CMYK"), "TIFF", {}),
        (colors.convert("RGB"), "JPEG", {"exif": turned}),
        (colors.convert("RGB"), "TIFF", {"exif": turned}),
        (colors.convert("RGB"), "PNG", {"exif": turned}),
        (colors.convert("RGB"), "WEBP", {"exif": turned}),
        (colors.convert("RGB"), "PNG", {"exif": b"Exif\0\0no TIFF here"}),
        (colors.convert("RGB"), "JPEG", {"xmp": b'<x tiff:Orientation="6"/>'}),
    ]
    transform = dp.Transform((8, 6), fit="stretch", color="bgr")
    for image, kind, options in files:
        image.save(file := io.BytesIO(), kind, **options)
        [batch] = load([{"image": pillow.open(file)}], 1, transform)
        assert_array_equal(batch["image"][0], transform(file.getvalue()), (image.mode, kind))
        assert_array_equal(batch["image"][0], transform(pillow.open(file)))
        for settings in ({"alpha": "black"}, {"alpha": "drop", "color": "gray"}, {"exif": False}):
            if kind != "TIFF":  # Pillow applies a TIFF's orientation as it loads it.
                other = dp.Transform((8, 6), fit="stretch", **settings)
                assert_array_equal(other(pillow.open(file)), other(file.getvalue()), settings)
    wide = (levels[..., 0] * np.uint16(256)).astype(">u2").tobytes()
    assert_array_equal(
        transform(pillow.frombytes("I;16B", (8, 6), wide)), transform(levels[..., 0])
    )
    native = pillow.frombytes("I;16N", (8, 6), (levels[..., 0] * np.uint16(256)).tobytes())
    assert_array_equal(transform(native), transform(levels[..., 0]))
    for mode in ("I", "F"):
        with pytest.raises(dp.ImageError, match="no known range"):
            transform(colors.convert(mode))
    lab = pillow.new("LAB", (6, 8), (90, 140, 100))
    assert_array_equal(transform(lab), transform(lab.convert("RGB")))


def test_an_array_that_the_data_set_overwrites_is_not_mixed_up():
    shared = np.empty((4, 4), np.uint8)

    def get(index):
        shared[...] = index
        return {"image": shared}

    [batch] = load(Items(50, get), 50, dp.Transform(4, dtype="uint8"))
    assert batch["image"][:, 0, 0, 0].tolist() == list(range(50))


@pytest.mark.parametrize("batch_size", [1, 4])
def test_fields_that_the_data_set_overwrites_are_not_mixed_up(batch_size):
    array, numbers, nested = np.zeros(1, np.int64), [0], {}

    def get(index):
        array[0] = numbers[0] = nested["id"] = index
        return {"image": GRAY, "label": array, "list": numbers, "more": (nested, array[:])}

    rows = [
        [it["label"][:, 0], it["list"][:, 0], it["more"][0]["id"], it["more"][1][:, 0]]
        for it in load(Items(4, get), batch_size)
    ]
    assert np.hstack(rows).tolist() == [[0, 1, 2, 3]] * 4


def test_what_a_containers_attributes_hold_is_copied():
    class Noted(dict):
        pass

    field = Noted(id=0)
    field.notes = {"ids": [0]}

    def get(index):
        field.notes["ids"][0] = index
        return {"image": GRAY, "field": field}

    assert [it["field"].notes["ids"] for it in load(Items(3, get), 1)] == [[0], [1], [2]]


def test_any_object_that_the_data_set_overwrites_is_copied():
    tags, queue, buffer, own = set(), deque(maxlen=1), bytearray(1), SimpleNamespace(ids=[0])
    objects = np.array([tags])

    def get(index):
        tags.clear()
        tags.add(index)
        queue.append(index)
        buffer[0] = own.ids[0] = index
        built_in = (tags, queue, buffer, memoryview(buffer))
        return {"image": GRAY, "all": built_in, "own": own, "objects": objects}

    [batch] = load(Items(4, get), 4)
    columns = [*batch["all"], [it.ids for it in batch["own"]], batch["objects"][:, 0]]
    assert [[list(it) for it in column] for column in columns] == [[[0], [1], [2], [3]]] * 6
    assert [type(column[0]) for column in batch["all"]] == [set, deque, bytearray, memoryview]


def test_a_warning_has_no_control_codes():
    def get(_):
        raise ValueError("no \x1b[2J.jpg")

    with pytest.warns(UserWarning, match=r"skipped sample 0: ValueError: no \\u\{1b\}\[2J"):
        list(load(Items(1, get), on_error="skip"))


def test_the_cache_notices_another_image_at_the_same_index(pictures):
    data = [{"image": None}]
    loader = load(data, cache=1e8)
    for file in sorted(pictures.glob("color/*")):
        for data[0]["image"] in (file, file.read_bytes()):
            assert_array_equal(next(iter(loader))["image"][0], dp.Transform(4)(file))


def test_an_exception_comes_as_it_was_raised_when_its_batch_is_due():
    data = Items(6, lambda index: {"image": GRAY, "share": 1 / (index - 3)})
    steps = iter(load(data))
    assert next(steps)["index"].tolist() == [0, 1]
    with pytest.raises(ZeroDivisionError) as raised:
        next(steps)
    assert (raised.traceback[-1].name, raised.value.__notes__) == (
        "<lambda>",
        ["while loading sample 3"],
    )
    assert [batch["index"].tolist() for batch in steps] == [[4, 5]]


def test_stop_iteration_does_not_end_the_epoch_quietly():
    with pytest.raises(RuntimeError, match="the data raised StopIteration"):
        list(load(Items(4, lambda _: next(iter([])))))


def test_skipping_keeps_the_fields_in_step_with_the_images():
    images = [GRAY, b"junk", None, b"", GRAY]
    data = [{"image": it, "id": number, "name": str(number)} for number, it in enumerate(images)]
    with pytest.warns(UserWarning, match="skipped sample [123]: "):
        first, empty, last = loader = load(data, on_error="skip")
    assert (first["id"].tolist(), first["name"], last["name"]) == ([0], ["0"], ["4"])
    assert (empty["image"].shape, empty["id"].shape, empty["name"]) == ((0, 3, 4, 4), (0,), [])
    assert [index for index, _ in loader.skipped] == [1, 2, 3]


def test_an_empty_batch_keeps_the_nesting_of_its_fields():
    @dataclass
    class Target:
        name: str

    data = [{"image": b"", "pair": ("a", 1), "parts": [{"target": Target("b")}], "words": ["c"]}]
    with pytest.warns(UserWarning, match="it is empty"):
        [batch] = load(data, on_error="skip")
    assert (batch["pair"][0], batch["pair"][1].shape, batch["words"]) == ([], (0,), [])
    assert batch["parts"] == [{"target": Target([])}]


@pytest.mark.parametrize("at", range(8))
def test_ctrl_c_within_the_data_set_is_never_skipped_and_loses_no_batch(at):
    interruptions = {at: KeyboardInterrupt}

    def get(index):
        if index in interruptions:
            raise interruptions.pop(index)
        return {"image": GRAY}

    loader, seen = load(Items(8, get), on_error="skip", prefetch=1), []
    steps = iter(loader)
    with pytest.raises(KeyboardInterrupt):
        seen.extend(index for batch in steps for index in batch["index"])
    state = loader.state_dict()
    rest = [index for batch in steps for index in batch["index"]]
    loader.load_state_dict(state)
    assert [index for batch in loader for index in batch["index"]] == rest
    assert (seen + rest, loader.skipped) == (list(range(8)), [])


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        ((GRAY, 3, 4), TypeError, "a pair or a dict with an 'image', not <class 'tuple'>"),
        ({"img": GRAY}, TypeError, r"not one with \['img'\]"),
        ({"image": 3}, TypeError, "image must be a path, .*, not 3"),
        ({"image": GRAY / 2}, TypeError, "image must hold uint8, not float64"),
        ({"image": GRAY[None]}, ValueError, r"sample 0: the image has shape \[1, 6, 8\]"),
        ({"image": GRAY, "lock": threading.Lock()}, TypeError, "lock.*must allow copy.deepcopy"),
        ({"image": GRAY, "index": 3}, ValueError, 'a field "index", which the loader also adds'),
    ],
)
def test_a_wrong_item_is_explained(item, error, message):
    with pytest.raises(error, match=message):
        list(load([item]))


def test_a_huge_array_meets_the_pixel_limit_or_a_memory_error():
    huge = np.broadcast_to(np.uint8(0), (2**30, 2**30, 3))
    with pytest.raises(dp.ImageError, match="more than max_pixels"):
        list(load([{"image": huge}]))
    with pytest.raises(dp.ImageError, match="more than max_pixels"):
        dp.Transform(4, max_pixels=47)(GRAY)
    with pytest.raises(MemoryError, match="there is no memory for an image"):
        list(load([{"image": huge}], transform=dp.Transform(4, max_pixels=2**60)))


def test_a_data_set_that_holds_its_own_loader_is_collected():
    data = Items(4, lambda _: {"image": GRAY})
    data.loader = load(data)
    steps, alive = iter(data.loader), weakref.ref(data)
    del data
    gc.collect()
    assert len(list(steps)) == 2
    del steps
    gc.collect()
    assert alive() is None
