"""`Transform.from_huggingface` against the Pillow back end of each processor."""

import json

import numpy as np
import pytest
import transformers
from PIL import Image

import dataprep_rs as dp

convert = dp.Transform.from_huggingface
KINDS = ["Bit", "CLIP", "ConvNext", "DeiT", "Siglip", "ViT"]
RANDOM = np.random.default_rng(0)
IMAGES = [
    Image.fromarray(RANDOM.integers(0, 256, (height, width, 3), np.uint8))
    for height, width in [(37, 61), (70, 33), (51, 48), (19, 26)]
]


def processor(kind, **settings):
    return getattr(transformers, f"{kind}ImageProcessorPil")(**settings)


def assert_same_pixels(ours, theirs):
    for image in IMAGES:
        np.testing.assert_allclose(ours(image), theirs(image)["pixel_values"][0], 1e-6, 1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"size": 30},
        {"size": 30, "do_center_crop": True, "crop_size": 27, "resample": 1},
        {"do_resize": False, "do_center_crop": True, "crop_size": {"height": 40, "width": 29}},
        {"size": 30, "do_rescale": False},
        {"size": 30, "do_normalize": False, "rescale_factor": 1 / 127.5},
        {"size": 30, "image_mean": [0.1, 0.2, 0.3], "image_std": [0.4, 0.5, 0.6]},
    ],
    ids=str,
)
def test_a_processor_and_an_older_file_give_the_originals_values(kind, settings):
    theirs = processor(kind, **settings)
    assert_same_pixels(convert(theirs), theirs)
    older = settings | {"feature_extractor_type": f"{kind}FeatureExtractor"}
    assert_same_pixels(convert(older), theirs)


def test_a_saved_processor_is_read_from_its_file_or_its_folder(tmp_path):
    theirs = transformers.ConvNextImageProcessor(size=40, crop_pct=0.95)
    theirs.save_pretrained(tmp_path)
    assert convert(tmp_path) == convert(str(tmp_path / "preprocessor_config.json"))
    assert_same_pixels(convert(tmp_path), processor("ConvNext", size=40, crop_pct=0.95))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_vits_file_names_no_processor(encoding, tmp_path):
    config = {"do_normalize": True, "do_resize": True, "size": 32}
    config |= {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (tmp_path / "config.json").write_text(json.dumps(config), encoding)
    assert_same_pixels(convert(tmp_path / "config.json"), processor("ViT", **config))


def test_the_steps_follow_another_size():
    ours = convert(processor("Bit", size=32, crop_size=28), size=14)
    assert_same_pixels(ours, processor("Bit", size=16, crop_size=14))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image_processor_type": "DetrImageProcessor"}, "DetrImageProcessor"),
        ({"image_processor_type": None}, "names no processor"),
        ({"image_processor_type": "ConvNextImageProcessor", "size": [8, 8]}, "shortest_edge"),
        ({"image_processor_type": "ConvNextImageProcessor", "size": 8, "crop_pct": 0}, "crop_pct"),
        ({"size": {"shortest_edge": 8, "longest_edge": 9}}, "longest_edge"),
        ({"do_center_crop": True}, "crop_size"),
        ({"do_pad": True}, "do_pad"),
        ({"rescale_factor": 0}, "rescale_factor"),
    ],
)
def test_what_has_no_equivalent_is_reported(settings, message):
    with pytest.raises(ValueError, match=message):
        convert({"image_processor_type": "ViTImageProcessor"} | settings)


def test_a_broken_file_is_reported(tmp_path):
    (tmp_path / "preprocessor_config.json").write_text("{")
    with pytest.raises(ValueError, match=r"preprocessor_config\.json is not valid JSON"):
        convert(tmp_path)
