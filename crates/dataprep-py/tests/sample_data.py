"""Writes the small datasets that the manual's code samples read."""

import json
import shutil
import tarfile

import numpy as np

import dataprep_rs as dp

# One object in each colour photo, as left, top, width and height.
BOXES = {"chelsea": (30, 0, 290, 250), "coffee": (108, 10, 154, 186), "rocket": (180, 74, 26, 172)}


def write(pictures, folder):
    shutil.copytree(pictures, folder / "photos")
    shutil.copytree(pictures / "gray", folder / "words")
    (folder / "words/labels.txt").write_text("brick.png\tbrick\ntext.png\ttext\n" * 3)
    write_annotated(pictures / "color", folder / "things")
    write_shards(pictures, folder / "shards")


def write_annotated(photos, folder):
    """Write the objects in `BOXES` as YOLO labels, as a COCO file and as masks."""
    shutil.copytree(photos, folder / "images")
    (folder / "labels").mkdir()
    (folder / "masks").mkdir()
    coco = {"images": [], "categories": [], "annotations": []}
    for number, (name, (left, top, width, height)) in enumerate(BOXES.items()):
        rows, columns, _ = dp.read_image(photos / f"{name}.jpg").shape
        box = np.divide([left + width / 2, top + height / 2, width, height], [columns, rows] * 2)
        (folder / f"labels/{name}.txt").write_text(" ".join(map(str, [number, *box])))

        coco["images"].append({"id": number, "file_name": f"{name}.jpg"})
        coco["categories"].append({"id": number, "name": name})
        coco["annotations"].append({"image_id": number, "category_id": number, "bbox": BOXES[name]})

        mask = np.zeros((rows, columns), np.uint8)
        mask[top : top + height, left : left + width] = number + 1
        (folder / f"masks/{name}.pgm").write_bytes(
            b"P5 %d %d 255\n" % (columns, rows) + bytes(mask)
        )
    (folder / "instances.json").write_text(json.dumps(coco))


def write_shards(pictures, folder):
    folder.mkdir()
    for number, name in enumerate(["color", "gray"]):
        label = folder / "label"
        label.write_text(str(number))
        with tarfile.open(folder / f"train-{number:03}.tar", "w") as shard:
            for image in sorted((pictures / name).iterdir()):
                shard.add(image, image.name)
                shard.add(label, f"{image.stem}.cls")


def write_parquet(folder):
    import pyarrow.parquet

    files = sorted(folder.glob("photos/*/*"))
    images = [{"bytes": file.read_bytes(), "path": file.name} for file in files]
    table = pyarrow.table({"image": images, "label": range(len(files))})
    pyarrow.parquet.write_table(table, folder / "train.parquet")


def write_lmdb(folder):
    import lmdb

    with lmdb.open(str(folder / "words.lmdb")) as database, database.begin(write=True) as writer:
        writer.put(b"num-samples", b"1")
        writer.put(b"image-000000001", (folder / "words/text.png").read_bytes())
        writer.put(b"label-000000001", b"text")


# Writers of data that needs an optional library. Each runs only for a code sample that imports its
# library.
FOR_LIBRARY = {"datasets": write_parquet, "lmdb": write_lmdb}
