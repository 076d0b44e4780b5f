"""COCO, YOLO and mask-folder data sets, in Python and in the command."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import dataprep_rs as dp

Image = pytest.importorskip("PIL.Image")

SAME = dp.Transform((20, 40), fit="stretch", dtype="uint8")
COCO = {
    "annotations": [
        {"image_id": "b", "category_id": 90, "bbox": [1, 2, 3.5, 4], "segmentation": [[1, 2]]},
        {"image_id": 7, "category_id": 3, "bbox": [0, 0, 9, 9], "iscrowd": 1},
        {"image_id": "b", "category_id": 3.0, "bbox": [30, 10, 20, 5], "iscrowd": False},
    ],
    "images": [
        {"id": 7, "file_name": "a.png", "width": 40, "height": 20},
        {"id": "b", "file_name": "more/b.png"},
    ],
    "categories": [{"id": 90, "name": "dog"}, {"id": 3, "name": "cat"}],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in ("images", "labels", "masks"):
        (tmp_path / kind / "more").mkdir(parents=True)
    for number, name in enumerate(["a.png", "more/b.png"], 1):
        Image.new("RGB", (40, 20)).save(f"images/{name}")
        Image.new("L", (40, 20), number).save(f"masks/{name}")
    return tmp_path


def load(data, transform=SAME, **settings):
    sampler = dp.BatchSampler(dp.SequentialSampler(len(data)), len(data))
    [batch] = dp.Loader(pickle.loads(pickle.dumps(data)), sampler, transform, **settings)
    return batch


def coco(folder, document=COCO, encoding="utf-8"):
    (folder / "coco.json").write_text(json.dumps(document, indent=1), encoding, newline="\r\n")
    return dp.ImageDataset.from_coco("coco.json", "images")


def command(*arguments):
    program = [sys.executable, "-m", "dataprep_rs", *arguments, "--json"]
    return json.loads(subprocess.run(program, capture_output=True, check=False).stdout)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_coco_file_gives_its_boxes_and_classes(folder, encoding):
    data = coco(folder, encoding=encoding)
    batch = load(data)
    assert data.classes == ["cat", "dog"]
    assert batch["boxes"].data[1].tolist() == [[1, 2, 4.5, 6], [30, 10, 40, 15]]
    assert batch["box_labels"].data.tolist() == [[-1, -1], [1, 0]]
    unmoved = load(data, dp.Transform(4, flip=1, targets=False))
    assert unmoved["boxes"].data[1].tolist() == [[1, 2, 4.5, 6], [30, 10, 50, 15]]


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("annotations", {"image_id": 8}, r"annotations\[0\]: no image has the id 8"),
        ("annotations", {"category_id": 4}, r"annotations\[0\]: no category has the id 4"),
        ("annotations", {"bbox": [5, 5, -1, 2]}, r"annotations\[0\]: its bbox must be"),
        ("annotations", {"bbox": [5, 5, 1]}, "length 3, .* at line 10 column"),
        ("images", {"id": "b"}, r"images\[1\]: an earlier image has its id"),
        ("categories", {"id": 3}, r"categories\[1\]: an earlier category"),
    ],
)
def test_an_error_in_a_coco_file_is_reported_with_its_place(folder, kind, change, message):
    with pytest.raises(ValueError, match=f'coco.json": .*{message}'):
        coco(folder, COCO | {kind: [COCO[kind][0] | change, *COCO[kind][1:]]})


def test_swapped_width_and_height_suggest_exif_orientation(folder):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (40, 20)).save("images/a.png", exif=exif)
    with pytest.raises(ValueError, match=r"a\.png.*of 20x40, but .* at 40x20.*exif=False"):
        load(coco(folder))
    with pytest.raises(ValueError, match="of 20x40, but"):
        list(coco(folder))
    assert len(load(coco(folder), dp.Transform(8, exif=False))["image"]) == 2
    reports = [command("check", "images", "--coco", "coco.json", *it) for it in ([], ["--no-exif"])]
    assert [report["good"] for report in reports] == [1, 2]


@pytest.mark.parametrize("source", ["images", "list.txt"])
def test_yolo_label_files_give_their_boxes(folder, source):
    (folder / "list.txt").write_text("./images/a.png\n./images/more/b.png\n")
    with pytest.raises(ValueError, match=r"no image has a label file, such as .*labels/a\.txt"):
        dp.ImageDataset.from_yolo(source)
    lines = "\ufeff2 0.5 0.5 0.25 0.5\r\n\r\n0.0\t0.1 0.2 0.5 0.1 0.3 0.9 \r\n1 0.74 0.5 0.54 1"
    (folder / "labels/more/b.txt").write_bytes(lines.encode())
    batch = load(dp.ImageDataset.from_yolo(source))
    expected = [[15, 5, 25, 15], [4, 2, 20, 18], [18.8, 0, 40, 20]]
    np.testing.assert_allclose(batch["boxes"].data[1], expected)
    assert batch["box_labels"].data.tolist() == [[-1, -1, -1], [2, 0, 1]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 0.75 0.5 0.54 1", "an edge at 1.02"),
        ("0 0,5 0,5 1 1", '"0,5" is not a number'),
        ("0 nan 0.5 1 1", '"nan" is not a number'),
        ("0 0.5 0.5 1 1 0.9", "it has 6 numbers"),
        ("0 0.5 0.5 -0.1 1", "negative"),
        ("-1 0.5 0.5 1 1", "the class is -1"),
        ("2 0.5 0.5 1 1", "there are 2 classes"),
    ],
)
def test_a_bad_line_makes_a_bad_sample(folder, line, message):
    (folder / "labels/a.txt").write_text(f"1 0.5 0.5 1 1\n{line}\n")
    data = dp.ImageDataset.from_yolo("images", classes=["cat", "dog"])
    with pytest.warns(UserWarning, match=rf'a\.txt", line 2: .*{message}'):
        assert load(data, on_error="skip")["index"].tolist() == [1]


def test_a_mask_folder_gives_each_image_its_mask(folder):
    data = dp.ImageDataset.from_masks("images", "masks")
    np.testing.assert_array_equal(load(data)["mask"], np.full((40, 20, 2), [1, 2]).T)
    with pytest.raises(ValueError, match="several views"):
        load(data, [SAME, SAME])
    Image.new("L", (40, 20)).save("masks/a.tif")
    with pytest.raises(ValueError, match=r"a\.png.*a\.tif.*remove one"):
        dp.ImageDataset.from_masks("images", "masks")
    (folder / "images/a.png").rename("images/c.png")
    with pytest.raises(ValueError, match=r"c\.png.*its mask is missing"):
        dp.ImageDataset.from_masks("images", "masks")


def test_items_and_subsets_have_their_annotations(folder):
    (folder / "labels/more/b.txt").write_text("2 0.5 0.5 0.25 0.5")
    sets = dp.ImageDataset.from_yolo("images"), dp.ImageDataset.from_masks("images", "masks")
    for data in (*sets, coco(folder)):
        from_items = load([data[1], data[1], data[0]])
        np.testing.assert_equal(load(data.subset([1, 1, 0])), from_items)
        assert from_items.keys() & {"boxes", "mask"}
        assert [part.classes for part in data.split(0.5)] == [data.classes] * 2


def test_check_lists_every_error_and_counts_the_classes(folder):
    for name, mask in {"c": None, "d": ("RGB", (40, 20)), "e": ("L", (9, 9))}.items():
        Image.new("RGB", (40, 20)).save(f"images/{name}.png")
        if mask:
            Image.new(*mask).save(f"masks/{name}.png")
    report = command("check", "images", "--masks", "masks", "--classes", "sky,sea")
    causes = [problem["cause"][:17] for problem in report["problems"]]
    assert causes == ["its mask is missi", "it has 3 channels", "the mask is 9x9, "]
    assert report["labels"] == {"kind": "masks", "counts": [["sky", 0], ["sea", 1], ["2", 1]]}

    (folder / "labels/a.txt").write_text("3 0.5 0.5 1 1\n" * 2)
    (folder / "labels/c.txt").write_text("\n3 0.5")
    report = command("check", "images", "--yolo")
    assert [problem["line"] for problem in report["problems"]] == [2]
    assert report["labels"] == {"kind": "boxes", "counts": [["3", 2]], "without_boxes": 3}


def test_an_export_follows_a_changed_label_file(folder):
    for label in (1, 22):
        (folder / "labels/a.txt").write_text(f"{label} 0.5 0.5 0.5 0.5\n")
        command(
            "batches", "images", "--yolo", "--recipe", "yolo-eval", "--size", "80", "--out", "o"
        )
        [file] = folder.glob("o/**/*.safetensors")
        boxes, labels = (dp.load(file)[name] for name in ("boxes", "box_labels"))
        assert boxes.data[boxes.mask].tolist() == [[20, 30, 60, 50]]
        assert labels.data[labels.mask].tolist() == [label]


@pytest.mark.parametrize("other", [[], ["--masks", "masks/more"]])
def test_an_export_of_boxes_refuses_the_same_images_without_them(folder, other):
    (folder / "labels/more/b.txt").write_text("1 0.5 0.5 0.5 0.5\n")
    job = ["batches", "images/more", "--size", "8", "--out", "o"]
    command(*job, "--yolo")
    program = [sys.executable, "-m", "dataprep_rs", *job, *other]
    done = subprocess.run(program, capture_output=True, text=True, check=False)
    assert 'another job (with annotations "boxes"' in done.stderr
