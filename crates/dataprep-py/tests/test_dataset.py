import os
import pickle
import sys

import numpy as np
import pytest

import dataprep_rs as dp


@pytest.fixture
def lists(tmp_path):
    (tmp_path / "train.txt").write_text("a.jpg dog\nb.jpg cat\n")
    (tmp_path / "valid.csv").write_text("label;path\ndog;c.jpg\n")
    (tmp_path / "ids.txt").write_text("a.jpg 007\nb.jpg 3\n")
    return tmp_path


def test_a_validation_set_takes_its_classes_from_the_training_set(lists):
    train = dp.ImageDataset(lists / "train.txt", labels="class")
    valid = dp.ImageDataset(lists / "valid.csv", classes=train.classes)
    assert (train.classes, train.labels.tolist()) == (["cat", "dog"], [1, 0])
    assert (valid.classes, valid.labels.tolist()) == (["cat", "dog"], [1])
    assert valid.labels.dtype == np.int64
    with pytest.raises(ValueError, match=r'train\.txt", line 2: the label "cat" is not among'):
        dp.ImageDataset(lists / "train.txt", classes=("dog",))


def test_integer_labels_are_text_or_ids(lists):
    assert dp.ImageDataset(lists / "ids.txt").labels == ["007", "3"]
    ids = dp.ImageDataset(lists / "ids.txt", labels="class")
    assert (ids.labels.tolist(), ids.classes) == ([7, 3], None)
    assert dp.ImageDataset(lists / "ids.txt", classes=[3, "007"]).labels.tolist() == [1, 0]


def test_several_lists_pickle_with_their_settings(lists):
    data = dp.ImageDataset([lists / "valid.csv", str(lists / "train.txt")], labels="class")
    copy = pickle.loads(pickle.dumps(data))
    assert copy.paths == [str(lists / name) for name in ("c.jpg", "a.jpg", "b.jpg")]
    assert copy.labels.tolist() == [1, 1, 0]


def test_columns_are_chosen_and_a_title_warns(tmp_path):
    (tmp_path / "list.csv").write_text("Scans\nimage,side,age,kind\na.jpg,b.jpg,45,mole\n")
    with pytest.raises(ValueError, match="label_column"):
        dp.ImageDataset(tmp_path / "list.csv")
    with pytest.warns(UserWarning, match='line 1: "Scans"') as caught:
        data = dp.ImageDataset(tmp_path / "list.csv", path_column="side", label_column="kind")
    assert [warning.filename for warning in caught] == [__file__]
    copy = pickle.loads(pickle.dumps(data))
    assert (copy.paths, copy.labels) == ([str(tmp_path / "b.jpg")], ["mole"])


def test_relative_paths_and_their_pickle_survive_a_change_of_directory(lists, monkeypatch):
    (lists / "images").mkdir()
    monkeypatch.chdir(lists)
    data = dp.ImageDataset("valid.csv", root="images")
    monkeypatch.chdir(lists / "images")
    copy = pickle.loads(pickle.dumps(data))
    assert data.paths == copy.paths == [str(lists / "images/c.jpg")]


def test_aspect_ratios_are_those_of_the_images(pictures, lists):
    data = dp.ImageDataset(pictures)
    shapes = [dp.read_image(path).shape for path in data.paths]
    assert data.aspect_ratios().tolist() == [width / height for height, width, _ in shapes]
    with pytest.raises(FileNotFoundError, match=r"a\.jpg"):
        dp.ImageDataset(lists / "train.txt").aspect_ratios()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_leads_back_to_its_file(pictures, tmp_path):
    original = pictures / "gray/text.png"
    (tmp_path / os.fsdecode(b"\xff.png")).symlink_to(original)
    [path] = dp.ImageDataset(tmp_path).paths
    assert np.array_equal(dp.read_image(path), dp.read_image(original))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"source": []}, ValueError, "source must be a path, or a list of one or more paths"),
        ({"source": [3]}, TypeError, r"source must be .* not \[3\]"),
        ({"labels": "name"}, ValueError, r'labels must be one of \["class", "text", "float", '),
        ({"labels": ["cat"]}, TypeError, "labels must be a string"),
        ({"classes": "dog"}, TypeError, "classes must be a list of strings or integers"),
        ({"classes": {"cat", "dog"}}, TypeError, "classes must be a list"),
    ],
)
def test_bad_arguments_are_reported(lists, arguments, error, message):
    with pytest.raises(error, match=message):
        dp.ImageDataset(**{"source": lists / "train.txt"} | arguments)
