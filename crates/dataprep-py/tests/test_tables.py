"""Float and multi-class labels, arrays, items, subsets and splits."""

import gc
import pickle
from collections import Counter

import numpy as np
import pytest

import dataprep_rs as dp

TABLE = """\
id,age,width,height,tags
gray/text,0.1,0,-2.5,snow rain
gray/brick,7,1e3,4,
color/coffee,-3, 2 ,8,sun  rain sun
"""
IMAGES = np.random.default_rng(0).integers(0, 256, (60, 8, 6, 3), np.uint8)


@pytest.fixture
def table(pictures, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE)
    return lambda **settings: dp.ImageDataset(tmp_path / "table.csv", root=pictures, **settings)


def loader_of(data, **settings):
    batches = dp.BatchSampler(dp.SequentialSampler(len(data)), len(data))
    return dp.Loader(data, batches, dp.Transform((8, 6), dtype="uint8", layout="hwc"), **settings)


def load(data):
    [batch] = loader_of(data)
    return batch


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("age", [0.1, 7, -3]),
        (["age"], [[0.1], [7], [-3]]),
        (("height", "width"), [[-2.5, 0], [4, 1000], [8, 2]]),
    ],
)
def test_floats_are_numbers_or_rows(pictures, tmp_path, column, expected):
    # With another label column present, columns named width and height would be read as the image
    # size.
    text = TABLE if "width" in column else TABLE.replace("width,height", "w,h")
    (tmp_path / "table.csv").write_text(text)
    data = dp.ImageDataset(
        tmp_path / "table.csv", root=pictures, label_column=column, labels="float"
    )
    expected = np.float32(expected)
    for labels in (data.labels, load(data)["label"], np.stack([it["label"] for it in data])):
        np.testing.assert_array_equal(labels, expected, strict=True)
    assert data.classes is None


def test_names_become_rows_of_zeros_and_ones(pictures, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE.replace("width,height", "w,h"))
    data = dp.ImageDataset(
        tmp_path / "table.csv", root=pictures, label_column="tags", labels="multi"
    )
    assert data.classes == ["rain", "snow", "sun"]
    expected = np.float32([[1, 1, 0], [0, 0, 0], [1, 0, 1]])
    for labels in (data.labels, load(data)["label"], np.stack([it["label"] for it in data])):
        np.testing.assert_array_equal(labels, expected, strict=True)
    last = data.subset([2])
    assert (last.classes, last.labels.tolist()) == (data.classes, [[1, 0, 1]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label_column": ["width", "height"]}, 'labels of the kind "float"'),
        ({"label_column": [], "labels": "float"}, "one or more names"),
        ({"label_column": ["width", "height", "tags"], "labels": "float"}, 'line 2: .*"snow rain"'),
        ({"label_column": "age", "labels": "float", "classes": ["a"]}, "cannot be floats"),
    ],
)
def test_bad_tables_are_reported(table, settings, message):
    with pytest.raises(ValueError, match=message):
        table(**settings)


def test_an_item_has_a_path_and_a_label(pictures):
    data = dp.ImageDataset(pictures)
    assert data[np.int64(0)] == {"image": data.paths[0], "label": 0}
    assert data[-1] == {"image": data.paths[4], "label": 1}
    assert type(data[0]["label"]) is int
    assert list(dp.ImageDataset(pictures / "gray")) == [{"image": it} for it in data.paths[3:]]
    with pytest.raises(IndexError, match="index -6 is out of range for 5 samples"):
        data[-6]


@pytest.mark.parametrize(
    "images",
    [IMAGES, IMAGES[::-1], IMAGES.transpose(0, 3, 1, 2).copy().transpose(0, 2, 3, 1)],
    ids=["plain", "reversed", "planes"],
)
def test_arrays_give_their_own_pixels(images):
    data = dp.ImageDataset.from_arrays(images, np.arange(60) % 10)
    batch = load(pickle.loads(pickle.dumps(data)))
    assert np.array_equal(batch["image"], images)
    assert batch["label"].tolist() == data.labels.tolist() == [it % 10 for it in range(60)]
    assert np.array_equal(data[7]["image"], images[7])
    assert data.aspect_ratios().tolist() == [6 / 8] * 60


def test_grey_arrays_need_no_axis_for_their_channel():
    batch = load(dp.ImageDataset.from_arrays(IMAGES[..., 0]))
    assert np.array_equal(batch["image"], IMAGES[..., [0, 0, 0]])
    assert "label" not in batch


def test_a_mapped_array_is_read_in_place_and_kept_alive(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES)
    images = np.load(tmp_path / "images.npy", mmap_mode="r+")
    loader = loader_of(dp.ImageDataset.from_arrays(images).subset([3]))
    images[3] = 9
    del images
    gc.collect()
    assert [np.unique(batch["image"]).tolist() for batch in loader] == [[9]]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([3, 1], np.int64([3, 1])),
        (np.uint8([[3], [1]]), np.int64([3, 1])),
        ([0.5, 1], np.float32([0.5, 1])),
        (np.eye(2, dtype=bool), np.float32([[1, 0], [0, 1]])),
        (["a", ""], ["a", ""]),
        (np.array(["a", "bc"]), ["a", "bc"]),
    ],
)
def test_the_labels_of_arrays_keep_their_kind(labels, expected):
    data = dp.ImageDataset.from_arrays(IMAGES[:2], labels)
    np.testing.assert_array_equal(load(data)["label"], expected, strict=True)


@pytest.mark.parametrize(
    ("images", "labels", "error", "message"),
    [
        (IMAGES / 255, None, TypeError, "images must hold uint8, not float64"),
        (IMAGES[0, 0], None, ValueError, r"not \[6, 3\]"),
        (IMAGES.transpose(0, 3, 1, 2), None, ValueError, r"shape is \[60, 3, 8, 6\]"),
        (IMAGES[:0], None, ValueError, "not empty"),
        (IMAGES, [1, 2], ValueError, "60 images, but 2 labels"),
        (IMAGES[:2], np.ma.array([1, 2], mask=[0, 1]), TypeError, "labels: its mask would be lost"),
        (IMAGES[:2], np.uint64([1, 2**63]), ValueError, r"labels\[1\] must be below 2\*\*63"),
        (IMAGES[:1], [None], TypeError, "labels must have"),
        (IMAGES[:1], ["a\0b"], ValueError, "NUL"),
    ],
)
def test_bad_arrays_are_reported(images, labels, error, message):
    with pytest.raises(error, match=message):
        dp.ImageDataset.from_arrays(images, labels)


def test_a_subset_has_its_samples_and_all_the_classes(pictures):
    data = dp.ImageDataset(pictures)
    subset = pickle.loads(pickle.dumps(data.subset([4, 0, 3, 4]).subset(range(2, 4))))
    assert (subset.classes, subset.paths) == (["color", "gray"], data.paths[3:])
    assert subset.aspect_ratios().tolist() == data.aspect_ratios()[3:].tolist()
    assert np.array_equal(load(subset)["image"], load(data)["image"][3:])
    for indices, error in [
        ([5], IndexError),
        ([-1], IndexError),
        ([], ValueError),
        ([True] * 5, TypeError),
    ]:
        with pytest.raises(error):
            data.subset(indices)


def test_a_state_is_refused_by_another_subset():
    data = dp.ImageDataset.from_arrays(IMAGES)
    state = loader_of(data.subset([0, 1])).state_dict()
    loader_of(data.subset([0, 1])).load_state_dict(state)
    with pytest.raises(ValueError, match="data"):
        loader_of(data.subset([0, 2])).load_state_dict(state)


def test_a_split_takes_its_share_of_each_class():
    data = dp.ImageDataset.from_arrays(IMAGES, [0] * 40 + [1] * 15 + [2] * 5)
    drawn = set()
    for seed in range(5):
        rest, share = data.split(0.2, seed=seed)
        assert Counter(share.labels.tolist()) == {0: 8, 1: 3, 2: 1}
        pixels = [it["image"].tobytes() for it in (*rest, *share)]
        assert sorted(pixels) == sorted(it.tobytes() for it in IMAGES)
        drawn.add(tuple(pixels))
    assert len(drawn) == 5
    for share in (0, 1, 0.001, -0.2, 20, float("nan")):
        with pytest.raises(ValueError, match="share must be between 0 and 1"):
            data.split(share)
