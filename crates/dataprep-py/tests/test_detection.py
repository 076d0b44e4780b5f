"""Boxes and masks, from a sample's fields to a batch."""

import io
import pickle
import struct

import numpy as np
import pytest

import dataprep_rs as dp
from dataprep_rs import steps

Image = pytest.importorskip("PIL.Image")

BLACK = np.zeros((8, 10, 3), np.uint8)
NUMBERS = np.arange(80).reshape(8, 10) % 4
SAME = dp.Transform((8, 10), fit="stretch", dtype="uint8")


def batches(items, transform, size=None, **settings):
    sampler = dp.BatchSampler(dp.SequentialSampler(len(items)), size or len(items))
    return list(dp.Loader(items, sampler, transform, **settings))


def encoded(picture, kind="PNG", **settings):
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()


def with_palette(numbers):
    picture = Image.fromarray(numbers.astype(np.uint8)).convert("P")
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    return picture


def bmp(rows, bits, compression=0):
    """Return an 8x10 BMP with four colors. Pillow cannot write 4-bit or run-length encoded BMPs."""
    palette, pixels = bytes(range(100, 116)), b"".join(map(bytes, rows[::-1]))
    header = struct.pack("<IiiHHIIiiII", 40, 10, 8, 1, bits, compression, len(pixels), 0, 0, 4, 0)
    return struct.pack("<2sIII", b"BM", 70 + len(pixels), 0, 70) + header + palette + pixels


def test_box_coordinates_are_continuous_and_thin_boxes_are_dropped_with_their_labels():
    boxes = [[9.5, 0, 12, 8], [8.5, 1, 9.5, 2], [-5, 2, 3, 20]]
    sample = {"image": BLACK, "boxes": boxes, "box_labels": [5, 6, 7], "id": "a"}
    done = dp.Transform((8, 10), flip=1).apply(sample)
    assert done["boxes"].tolist() == [[0.5, 1, 1.5, 2], [7, 2, 10, 8]]
    assert (done["box_labels"].tolist(), done["id"]) == ([6, 7], "a")
    assert (done["boxes"].dtype, done["box_labels"].dtype) == (np.float32, np.int64)
    assert (done["matrix"] @ [9.5, 3, 1]).tolist() == [0.5, 3, 1]


def test_the_shorthand_rotates_and_pads_masks():
    image = np.kron(NUMBERS[:3, :3], np.ones((12, 12))).astype(np.uint8)
    transform = dp.Transform((36, 50), fit="pad_width", rotate=40, flip=0.5, dtype="uint8")
    for seed in range(8):
        done = transform.apply({"image": 80 * image, "mask": image}, seed)
        assert (done["mask"][:, 36:] == 255).all()
        assert (abs(done["image"][0, :, :36] / 80 - done["mask"][:, :36]) < 0.5).mean() > 0.95


@pytest.mark.parametrize(
    ("mask", "numbers", "dtype"),
    [
        *(
            (encoded(with_palette(NUMBERS), kind, optimize=False), NUMBERS, np.uint8)
            for kind in ("PNG", "GIF", "TIFF", "BMP")
        ),
        *(
            (encoded(Image.fromarray((NUMBERS * step).astype(stored)), kind), NUMBERS * step, dtype)
            for kind in ("PNG", "TIFF", "PPM")
            for step, stored, dtype in ((1, np.uint8, np.uint8), (1001, np.uint16, np.int32))
        ),
        (encoded(Image.fromarray(NUMBERS > 1)), NUMBERS > 1, np.uint8),
        (encoded(Image.fromarray(NUMBERS > 1), "BMP"), NUMBERS > 1, np.uint8),
        (bmp([[*(16 * it[::2] + it[1::2]), 0, 0, 0] for it in NUMBERS], 4), NUMBERS, np.uint8),
        (bmp([[0, 10, *it, 0, 0] for it in NUMBERS], 8, compression=1), NUMBERS, np.uint8),
        (b"P5 10 8 3 " + NUMBERS.astype(np.uint8).tobytes(), NUMBERS, np.uint8),
        (with_palette(NUMBERS), NUMBERS, np.uint8),
        (np.asfortranarray(NUMBERS > 1), NUMBERS > 1, np.uint8),
        (NUMBERS[None], NUMBERS, np.int32),
        (NUMBERS[..., None], NUMBERS, np.int32),
        (NUMBERS[::-1] - 1, NUMBERS[::-1] - 1, np.int32),
    ],
    ids=lambda _: "",
)
def test_masks_give_their_stored_numbers(mask, numbers, dtype):
    [batch] = batches([{"image": BLACK, "mask": mask}] * 2, SAME)
    assert batch["mask"].dtype == dtype
    np.testing.assert_array_equal(batch["mask"], [numbers] * 2)


def test_a_masks_own_orientation_is_applied():
    exif, numbers = Image.Exif(), (NUMBERS * 1001).astype(np.uint16)
    exif[274] = 6
    mask = encoded(Image.fromarray(np.rot90(numbers)), exif=exif)
    np.testing.assert_array_equal(SAME.apply({"image": BLACK, "mask": mask})["mask"], numbers)


@pytest.mark.parametrize("applies", [True, False])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_pillow_mask_is_oriented_as_its_file_is(orientation, applies):
    exif = Image.Exif()
    exif[274] = orientation
    file = encoded(with_palette(np.random.default_rng(0).integers(0, 4, (8, 10))), exif=exif)
    transform = dp.Transform((6, 6), fit="stretch", exif=applies)
    expected = transform.apply({"image": file, "mask": file})["mask"]
    item = {"image": Image.open(io.BytesIO(file)), "mask": Image.open(io.BytesIO(file))}
    np.testing.assert_array_equal(transform.apply(item)["mask"], expected)
    np.testing.assert_array_equal(batches([item], transform)[0]["mask"][0], expected)


@pytest.mark.parametrize("field", [{"area": [4]}, {"area": np.ones((1, 2))}, {"a": {"area": [4]}}])
def test_another_field_with_a_row_for_each_box_gives_a_warning(field):
    item = {"image": BLACK, "boxes": [[0, 0, 2, 2]], "name": "a", "size": [8, 10], **field}
    for run in SAME.apply, lambda item: batches([item], SAME):
        with pytest.warns(UserWarning, match="'area' has as many rows") as caught:
            run(item)
        assert len(caught) == 1


def test_a_fill_that_8_bits_cannot_hold_widens_the_mask():
    transform = dp.Transform(steps=[steps.Pad(1)], mask_fill=-100)
    assert dp.Transform.from_json(transform.to_json()) == transform
    done = transform.apply({"image": BLACK, "mask": NUMBERS.astype(np.uint8)})
    np.testing.assert_array_equal(done["mask"], np.pad(NUMBERS, 1, constant_values=-100))


def test_boxes_are_padded_even_in_a_batch_with_no_sample():
    items = [
        {"image": BLACK, "boxes": [[0, 0, 2, 2], [1, 1, 4, 4]], "box_labels": [3, 4]},
        {"image": BLACK, "boxes": [], "box_labels": []},
        {"image": b"junk", "boxes": [], "box_labels": []},
    ]
    with pytest.warns(UserWarning, match="sample 2"):
        full, empty = batches(items, SAME, 2, on_error="skip")
    assert full["boxes"].shapes.tolist() == [[2, 4], [0, 4]]
    assert full["box_labels"].data.tolist() == [[3, 4], [-1, -1]]
    assert (empty["boxes"].data.shape, empty["box_labels"].shapes.shape) == ((0, 0, 4), (0, 1))


def test_targets_can_pass_through():
    item = {"image": BLACK, "boxes": np.array([[0, 0, 2, 2]]), "mask": np.array([1, 0])}
    transform = dp.Transform(4, flip=1, targets=False)
    [batch] = batches([item] * 2, [transform] * 2)
    assert (batch["boxes"].tolist(), batch["mask"].tolist()) == ([[[0, 0, 2, 2]]] * 2, [[1, 0]] * 2)
    assert transform.apply(item)["mask"] is item["mask"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"boxes": [[4, 4, 2, 2]]}, "box 0 is .* left, top, right and bottom"),
        ({"boxes": [[0, 0, np.nan, 2]]}, "box 0 is"),
        ({"boxes": [0, 0, 2, 2]}, r"shape \(N, 4\)"),
        ({"boxes": [[0, 0, 2, 2]], "box_labels": [1, 2]}, "1 boxes, but 2 box_labels"),
        ({"boxes": [[0, 0, 2, 2]], "box_labels": ["cat"]}, "box_labels must be integers"),
        ({"mask": NUMBERS.T}, "the mask is 10x8, but its image is displayed at 8x10"),
        ({"mask": NUMBERS / 3}, "class numbers"),
        ({"mask": BLACK}, "not colours"),
        ({"mask": encoded(Image.fromarray(BLACK))}, "cannot decode the mask: it has 3 channels"),
    ],
)
def test_bad_targets_make_a_bad_sample(fields, message):
    item = {"image": BLACK, **fields}
    with pytest.raises(ValueError, match=message):
        SAME.apply(item)
    with pytest.warns(UserWarning, match=message):
        [batch] = batches([item], SAME, on_error="skip")
    assert len(batch["image"]) == 0


def test_what_targets_cannot_follow_is_refused():
    item = {"image": BLACK, "boxes": [[0, 0, 2, 2]], "label": 0}
    shrinking = dp.Transform(4, steps=[steps.Lambda(lambda it, _: it[1:]), steps.Resize()])
    for items, transform, mix, message in [
        ([item], [SAME, SAME], None, "several views"),
        ([item], dp.Transform(4), dp.Mix(2, mixup=1), "through mix"),
        ([item], shrinking, None, "must keep the size"),
        ([item, {"image": BLACK, "label": 0}], SAME, None, "all have, or all lack"),
    ]:
        with pytest.raises(ValueError, match=message):
            batches(items, transform, mix=mix, on_error="skip")
    with pytest.raises(ValueError, match="only in a loader"):
        dp.recipe("yolo").apply(item)


def test_mosaics_of_grey_and_colour_are_the_same_on_any_number_of_threads():
    def items(channels):
        return [
            {
                "image": np.full(
                    (30 + number, 40, 3 if number % 2 else channels), 20 * number, "u1"
                ),
                "boxes": [[0, 0, 40, 30]],
                "box_labels": [number],
            }
            for number in range(6)
        ]

    transform = pickle.loads(pickle.dumps(dp.recipe("yolo", 64)))
    [one], [other] = (
        batches(items(1), transform, threads=1),
        batches(items(3), transform, threads=3),
    )
    np.testing.assert_equal(one, other)
    assert one["boxes"].lengths.max() == 4


@pytest.mark.parametrize("name", ["yolo", "yolo-eval"])
def test_neither_a_cache_nor_fetching_threads_change_a_batch(name, pictures, tmp_path):
    files, transform = sorted(pictures.glob("*/*.*g")), dp.recipe(name, 32)
    for fields in ({}, {"boxes": [[20, 30, 200, 100]]}):
        items = [{"image": file, **fields} for file in files]
        plain = batches(items, transform)
        for settings in [{"cache_dir": tmp_path / "cache"}] * 2 + [{"fetch_threads": 2}]:
            np.testing.assert_equal(batches(items, transform, **settings), plain)


def test_previews_draw_boxes_and_tint_masks(tmp_path):
    mask = np.zeros((40, 40), np.uint8)
    mask[30:] = 1
    item = {"image": np.zeros((40, 40), np.uint8), "boxes": [[5, 5, 20, 20]], "mask": mask}
    loader = dp.Loader([item], dp.BatchSampler(dp.SequentialSampler(1), 1), dp.Transform(40))
    loader.preview().save(tmp_path / "sheet.png")
    expected = mask > 0
    expected[5:20, 5:20] = True
    expected[7:18, 7:18] = False
    is_drawn = dp.read_image(tmp_path / "sheet.png")[8:48, 8:48].any(axis=2)
    np.testing.assert_array_equal(is_drawn, expected)
