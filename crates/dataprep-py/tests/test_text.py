import dataclasses
import pickle

import numpy as np
import pytest

import dataprep_rs as dp
from dataprep_rs import steps

ENCODER = dp.TextEncoder(list("abc"), encodings=["ctc", "nrtr", "sar"], max_length=6)


def picture(height, width):
    return np.random.default_rng(width).integers(1, 256, (height, width, 3), np.uint8)


def test_rows_of_each_encoding_decode_again():
    rows = ENCODER.encode("c aa")
    assert {key: np.array(row).tolist() for key, row in rows.items()} == {
        "label_ctc": [3, 4, 1, 1, 0, 0],
        "label_nrtr": [2, 6, 7, 4, 4, 3],
        "label_sar": [5, 2, 3, 0, 0, 5],
        "length": 4,
    }
    assert {ENCODER.decode(rows[f"label_{it}"], it) for it in ENCODER.encodings} == {"c aa"}
    assert [ENCODER.num_classes(it) for it in (None, "nrtr", "sar")] == [5, 8, 7]


def test_an_encoder_outlives_its_file(tmp_path):
    (tmp_path / "dictionary").write_bytes(b"\xef\xbb\xbfa\r\nb\r\nc\r\n")
    encoder = dp.TextEncoder(tmp_path / "dictionary", encodings=ENCODER.encodings, max_length=6)
    (tmp_path / "dictionary").unlink()
    assert pickle.loads(pickle.dumps(encoder)) == ENCODER
    transform = dataclasses.replace(dp.recipe("ppocr-rec"), encoder=encoder)
    assert dp.Transform.from_json(transform.to_json()) == transform != dp.recipe("ppocr-rec")


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: dp.TextEncoder("nowhere.txt"), FileNotFoundError, "nowhere.txt"),
        (lambda: dp.TextEncoder(["abc"]), ValueError, "one character a line"),
        (lambda: dp.TextEncoder(3), TypeError, "dictionary must be a file's path or a list"),
        (lambda: dp.TextEncoder(encodings=["ace"]), ValueError, "ace"),
        (lambda: dp.TextEncoder(encodings=[]), ValueError, "encodings must be one or more"),
        (lambda: dp.TextEncoder(encodings=["sar"], max_length=2), ValueError, "from 3 to"),
        (lambda: ENCODER.encode("aé"), ValueError, r"'é' \(U\+00E9\)"),
        (lambda: ENCODER.encode("aaaaa"), ValueError, "5 characters.* room for 4"),
        (lambda: ENCODER.decode([1, 5]), ValueError, "id 5 is out of range"),
        (lambda: ENCODER.decode([[1]]), TypeError, "one row of whole numbers"),
        (lambda: dp.Transform(8, encoder="dictionary.txt"), TypeError, "must be a TextEncoder"),
        (lambda: dp.recipe("ppocr-rec")(picture(9, 9)), ValueError, "only in a loader"),
        (lambda: dp.Transform(8, steps=[steps.PadWidth()] * 2), ValueError, "the last step"),
    ],
)
def test_errors_are_reported(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def load(labels, transform, **settings):
    data = [{"image": picture(30, 40 + at), "label": label} for at, label in enumerate(labels)]
    batches = dp.BatchSampler(dp.SequentialSampler(data), len(data))
    return next(iter(dp.Loader(data, batches, transform, **settings)))


def test_a_batch_has_the_joined_labels_and_their_rows():
    batch = load(["a", "b", "c"] * 9, dataclasses.replace(dp.recipe("ppocr-rec"), encoder=ENCODER))
    assert set(batch["length"]) == {1, 3}
    for row, label in enumerate(batch["label"]):
        assert label[0] == "abc"[row % 3]
        for key, expected in ENCODER.encode(label).items():
            assert np.array_equal(batch[key][row], expected)
        assert not batch["image"][row, :, :, batch["valid_width"][row] :].any()


def test_labels_that_are_no_texts_are_never_skipped():
    with pytest.raises(ValueError, match="not a text"):
        load([1, 2], dp.Transform(8, encoder=ENCODER), on_error="skip")


def test_one_sample_is_encoded_and_a_lone_image_needs_no_label():
    transform = dp.Transform(8, encoder=ENCODER)
    done = transform.apply({"image": picture(9, 9), "label": "ab"})
    assert done["length"] == 2
    assert np.array_equal(done["image"], transform(picture(9, 9)))


def alone(step):
    return dp.Transform(steps=[step], dtype="uint8", layout="hwc")


def moves(kind, height, width):
    """Return how far the corner control points move over many draws, and how far the others do."""
    transform, sample = alone(steps.TextWarp(kind)), {"image": picture(height, width)}
    drawn = [transform.apply(sample, seed)["applied"][0]["points"] for seed in range(400)]
    shifts = [[np.subtract(it["to"], it["from"]) for it in points] for points in drawn]
    return np.array([it[:4] for it in shifts]), np.array([one for it in shifts for one in it[4:]])


def test_control_points_have_paddleocrs_ranges():
    inwards = [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    corners, cuts = moves("perspective", 21, 90)
    assert not cuts.size
    assert set((corners * inwards)[..., 1].flat) == set(range(10))
    assert not corners[..., 0].any()
    corners, cuts = moves("stretch", 21, 90)
    assert not corners.any()
    assert [cuts.min(0).tolist(), cuts.max(0).tolist()] == [[-12, 0], [11, 0]]
    # Control points move by up to 40 pixels here (a third of their spacing), but vertical moves are
    # limited to the image height.
    corners, cuts = moves("distort", 20, 360)
    assert (corners * inwards).min() == 0
    assert (corners * inwards).max((0, 1)).tolist() == [39, 19]
    assert [cuts[:, 1].min(), cuts[:, 1].max()] == [-10, 9]


def test_boxes_are_refused_where_they_cannot_follow():
    with pytest.raises(ValueError, match="cannot follow TextWarp"):
        alone(steps.TextWarp()).apply({"image": picture(30, 30), "boxes": [[1, 1, 9, 9]]})


def test_rows_are_trimmed_from_either_side_unless_the_image_is_small():
    transform, word = alone(steps.TrimRows(1)), picture(20, 20)
    cuts = [part for rows in range(1, 9) for part in (word[rows:], word[:-rows])]
    assert {transform(word, seed).tobytes() for seed in range(200)} == {it.tobytes() for it in cuts}
    for step in steps.TrimRows(1), steps.TextWarp():
        assert np.array_equal(alone(step)(word[1:]), word[1:])


def test_noise_subtracts_1_from_half_of_each_channel():
    gray = np.full((100, 101), 7, np.uint8)
    gray[0] = 0
    noisy = alone(steps.FaintNoise(1))(gray, 0)
    assert not noisy[0].any()
    assert set(noisy[1:].flat) == {6, 7}
    assert np.allclose(noisy[1:].mean((0, 1)), 6.5, atol=0.02)
    assert np.mean(noisy[1:, :, 0] == noisy[1:, :, 1]) == pytest.approx(0.5, abs=0.02)


def test_a_nested_pad_width_gives_valid_widths():
    data = [{"image": np.full((8, 8, 3), 255, np.uint8)}] * 32
    sometimes = dp.steps.RandomApply([dp.steps.Resize((8, 4)), dp.steps.PadWidth()])
    transform = dp.Transform((8, 16), steps=[dp.steps.Resize(), sometimes])
    (batch,) = dp.Loader(data, dp.BatchSampler(dp.SequentialSampler(data), 32), transform)
    assert set(batch["valid_width"]) == {4, 16}
    assert batch["valid_width"].tolist() == np.count_nonzero(batch["image"][:, 0, 0], 1).tolist()
