"""`Transform.from_torchvision` against the torchvision and timm transforms that it is given."""

import numpy as np
import pytest
import timm.data
import torch
from PIL import Image
from timm.data import transforms as timm_transforms
from timm.data.random_erasing import RandomErasing as TimmErasing
from torch import nn
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.models import ResNet50_Weights
from torchvision.transforms import v2

import dataprep_rs as dp
from dataprep_rs import steps

pytestmark = pytest.mark.filterwarnings("error:torchvision runs", "ignore:Anti-alias option")

convert = dp.Transform.from_torchvision
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TO_FLOATS = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
NORMALIZE = v2.Normalize(MEAN, STD)
RANDOM = np.random.default_rng(0)
IMAGES = [
    Image.fromarray(RANDOM.integers(20, 220, (height, width, 3), np.uint8))
    for height, width in [(37, 61), (70, 33), (48, 48), (19, 26)]
]


def assert_same_pixels(ours, theirs, tolerance=1e-6):
    for image in IMAGES:
        expected = np.asarray(theirs(image))
        np.testing.assert_allclose(ours(image), expected, rtol=0, atol=tolerance, strict=True)


def describe(value):
    return type(value).__name__


def without_chance(library):
    """Return each kind of transform, configured so that every random draw gives the same image."""
    return [
        library.Resize(20, Image.BICUBIC, max_size=30),
        library.Resize((21, 34), library.InterpolationMode.LANCZOS),
        library.CenterCrop((24, 30)),
        library.Pad((1, 2, 3, 4), fill=(9, 8, 7)),
        library.RandomResizedCrop(16, scale=(5, 5)),
        library.Compose([library.Resize((20, 30)), library.RandomCrop((26, 34), (1, 2, 3, 4))]),
        library.RandomHorizontalFlip(1),
        library.RandomVerticalFlip(1),
        library.RandomRotation((23, 23), expand=True, fill=7.9),
        library.RandomAffine((8, 8), scale=(1.2, 1.2), shear=(5, 5, 9, 9), center=(3, 11)),
        library.RandomPerspective(p=0),
        library.ColorJitter(contrast=(1.3, 1.3)),
        library.ColorJitter(hue=(-0.2, -0.2)),
        library.Grayscale(1),
        library.Grayscale(3),
        library.RandomGrayscale(1),
        library.RandomSolarize(100, 1),
        library.RandomPosterize(3, 1),
        library.RandomInvert(1),
        library.RandomAutocontrast(1),
        library.RandomEqualize(1),
        library.RandomAdjustSharpness(1.7, 1),
        library.RandomApply(nn.ModuleList([library.RandomInvert(1), library.Pad(2)]), 1),
        library.RandomChoice(
            [library.Pad(1), library.Compose([library.Pad(2), library.RandomInvert(1)])], [0, 1]
        ),
        nn.Sequential(library.Pad(3, padding_mode="reflect"), nn.Identity()),
    ]


@pytest.mark.parametrize("transform", without_chance(v1) + without_chance(v2), ids=describe)
def test_a_transform_keeps_its_arguments(transform):
    compose = v1.Compose([transform, v1.PILToTensor()])
    assert_same_pixels(convert(compose), compose)


@pytest.mark.parametrize("library", [v1, v2])
def test_a_random_transform_keeps_its_arguments(library):
    bilinear = library.InterpolationMode.BILINEAR
    calls = [
        ("RandomPerspective", (0.3, 0.9, bilinear, 5)),
        ("GaussianBlur", ((3, 5), (0.2, 1.5))),
        ("RandAugment", (3, 4, 11, bilinear, (1, 2, 3))),
        ("TrivialAugmentWide", (9, bilinear, 8)),
        ("RandomErasing", (0.2, (0.1, 0.2), (0.5, 1.5), "random")),
    ]
    theirs = [getattr(library, name)(*arguments) for name, arguments in calls]
    theirs.insert(-1, v1.ToTensor())
    expected = tuple(getattr(steps, name)(*arguments) for name, arguments in calls)
    assert convert(library.Compose(theirs)).steps == expected


@pytest.mark.parametrize(
    "compose",
    [
        v1.Compose([v1.Resize(32), v1.CenterCrop(28), v1.ToTensor(), v1.Normalize(MEAN, STD)]),
        v1.Compose([v1.Grayscale(), v1.Resize(9), v1.ToTensor(), v1.Normalize((0.13,), (0.31,))]),
        v1.Compose([v1.PILToTensor(), v1.ConvertImageDtype(torch.float32), v1.Normalize(0.5, 0.5)]),
        v2.Compose([v2.Pad(1), v2.Grayscale(), v2.RGB(), *TO_FLOATS, NORMALIZE, v2.ToPureTensor()]),
        v2.Compose([v2.Pad(2, {Image.Image: (1, 2, 3), "others": 0}), v2.Identity(), v2.ToImage()]),
        v2.Compose([v2.ToImage(), v2.ToDtype({tv_tensors.Image: torch.float32}, scale=True)]),
        v2.Compose([v2.ToImage(), v2.ToPILImage(), v2.Resize(9, antialias=False), v2.ToImage()]),
        v1.Compose([v1.CenterCrop(9), timm_transforms.ToNumpy()]),
        timm.data.create_transform(24, crop_pct=0.9, interpolation="bicubic"),
        timm.data.create_transform((24, 30), crop_mode="squash"),
        timm.data.create_transform(24, is_training=True, no_aug=True),
        timm.data.create_transform(24, normalize=False),
        ResNet50_Weights.IMAGENET1K_V2.transforms(),
    ],
    ids=describe,
)
def test_a_whole_list_gives_the_originals_values(compose):
    assert_same_pixels(convert(compose), compose)


def test_a_fill_for_masks_is_kept():
    first, second = (v2.Pad(1, {tv_tensors.Mask: fill, "others": 9}) for fill in (-1, 0))
    mask = tv_tensors.Mask(torch.ones(1, 37, 61, dtype=torch.int32))
    done = convert(first).apply({"image": IMAGES[0], "mask": mask})
    assert np.array_equal(done["mask"], first(IMAGES[0], mask)[1][0])
    with pytest.raises(ValueError, match="several fills for masks"):
        convert([first, second])
    assert convert([first, second], mask_fill=7).mask_fill == 7


def test_bgr_output_is_the_originals_with_its_channels_reversed():
    erase = v2.RandomApply([v2.RandomErasing(1, value=(1, 2, 3))], 1)
    compose = v2.Compose([v2.Pad(1, (9, 90, 200)), *TO_FLOATS, NORMALIZE, erase])
    with pytest.warns(UserWarning, match="RandomApply on tensors"):
        rgb, bgr = (convert(compose, color=color) for color in ("rgb", "bgr"))
    assert np.array_equal(bgr(IMAGES[0], 0), rgb(IMAGES[0], 0)[::-1])
    assert convert([*TO_FLOATS, NORMALIZE], color="bgr", mean=(0, 0.5, 1)).mean == (0, 0.5, 1)


def test_another_dtype_may_not_change_the_scale_of_an_erasing_value():
    with pytest.raises(ValueError, match=r"RandomErasing to float32.*for uint8 pixels"):
        convert([v2.ToImage(), v2.RandomErasing(value=128)], dtype="float32")
    with pytest.raises(ValueError, match=r"RandomErasing to uint8.*for float32 pixels"):
        convert([*TO_FLOATS, v2.RandomErasing(value=0.5)], dtype="uint8")
    assert convert([v2.ToImage(), v2.RandomErasing()], dtype="float32").dtype == "float32"


def test_half_precision_is_kept():
    compose = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float16, scale=True)])
    assert_same_pixels(convert(compose), compose, tolerance=1e-3)


def test_steps_on_floats_get_levels_and_one_warning():
    on_floats = [v2.RandomSolarize(100 / 255, 1), v2.Pad(2, fill=(0, 0.2, 1))]
    compose = v2.Compose([*TO_FLOATS, *on_floats, NORMALIZE, v2.RandomHorizontalFlip(1)])
    with pytest.warns(UserWarning, match="RandomSolarize, Pad, RandomHorizontalFlip") as caught:
        ours = convert(compose)
    assert [warning.filename for warning in caught] == [__file__]
    assert ours.steps[0].threshold == 100
    on_floats[0].threshold -= 1e-6  # In float32, level / 255 may round below the threshold.
    assert_same_pixels(ours, compose)


def test_a_compose_without_to_tensor_is_assumed_to_receive_tensors():
    with pytest.warns(UserWarning, match="Resize on tensors"):
        convert(v2.Compose([v2.Resize(8), TO_FLOATS[1]]))
    assert convert(v1.Compose([v1.ToPILImage(), v1.Resize(8)])).steps == (
        steps.Resize(8, "bilinear"),
    )


def test_timms_training_transform_is_the_deit_recipe():
    policy = {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.25, "re_mode": "pixel"}
    ours = convert(timm.data.create_transform(32, True, interpolation="bicubic", **policy))
    for seed in range(40):
        assert np.array_equal(ours(IMAGES[0], seed), dp.recipe("deit", 32)(IMAGES[0], seed))


@pytest.mark.parametrize("config", ["rand-m10", "rand-m7-n3-p0.00001-mstd101-mmax30"])
def test_timms_policy_keeps_its_config(config):
    ours = convert(timm.data.rand_augment_transform(config))
    assert ours.steps == (steps.TimmRandAugment(config, "random", (128, 128, 128)),)


def test_our_steps_can_be_mixed_in_and_settings_override():
    halve = steps.Lambda(lambda pixels, _: pixels // 2)
    ours = convert(v2.Compose([halve, v2.CenterCrop(8), *TO_FLOATS]), dtype="uint8", layout="hwc")
    assert np.array_equal(ours(IMAGES[0]), np.asarray(v2.CenterCrop(8)(IMAGES[0])) // 2)


def test_late_grayscale_is_accepted_with_color_gray():
    ours = convert(v2.Compose([v2.Resize((8, 8)), v2.Grayscale()]), color="gray")
    assert_same_pixels(ours, v2.Compose([v2.Grayscale(), v2.Resize((8, 8)), v2.ToImage()]))


@pytest.mark.parametrize(
    "at_scale",
    [
        lambda k: [v2.Resize(8 * k), v2.RandomInvert(1), v2.CenterCrop(7 * k)],
        lambda k: [v2.Resize(9 * k), v2.CenterCrop(8 * k), v2.CenterCrop(7 * k)],
        lambda k: [v2.Resize((7 * k, 7 * k)), v2.CenterCrop(7 * k)],
        lambda k: [v2.Resize(40), v2.RandomResizedCrop(7 * k, scale=(5, 5))],
        lambda k: [v2.ScaleJitter((7 * k, 7 * k), (1.3, 1.3)), v2.CenterCrop(7 * k)],
    ],
)
def test_the_steps_follow_another_size(at_scale):
    compose, larger = (v2.Compose([*at_scale(k), v2.ToImage()]) for k in (2, 3))
    assert convert(compose).size == (14, 14)
    assert_same_pixels(convert(compose), compose)
    assert_same_pixels(convert(compose, size=21), larger)
    batches = dp.MultiScaleSampler(dp.SequentialSampler(4), [21], 4)
    [batch] = dp.Loader([{"image": image} for image in IMAGES], batches, convert(compose))
    assert np.array_equal(batch["image"], [larger(image) for image in IMAGES])


@pytest.mark.parametrize(
    "transforms",
    [
        [v2.Resize((16, 16)), v2.CenterCrop(14)],
        [v2.Resize(16), v2.CenterCrop((14, 10))],
        [v2.Resize((14, 14)), v2.Pad(1)],
        [v2.RandomChoice([v2.Resize(16)]), v2.CenterCrop(14)],
        [v2.ScaleJitter((16, 16), (1.3, 1.3)), v2.CenterCrop(14)],
    ],
)
def test_steps_that_cannot_follow_keep_their_sizes(transforms):
    compose = v2.Compose([*transforms, v2.ToImage()])
    batches = dp.BatchSampler(dp.SequentialSampler(4), 4)
    [batch] = dp.Loader([{"image": image} for image in IMAGES], batches, convert(compose))
    assert np.array_equal(batch["image"], [compose(image) for image in IMAGES])
    with pytest.raises(ValueError, match="size=21 would have no effect"):
        convert(compose, size=21)


class Resize(v2.Resize):
    """A user's subclass, which cannot be converted because it may override any behavior."""


def add_noise(image):
    return image


@pytest.mark.parametrize(
    ("transforms", "message"),
    [
        ([v2.ElasticTransform()], "ElasticTransform.*Lambda"),
        ([Resize(8)], "test_from_torchvision.Resize.*Lambda"),
        ([add_noise], "add_noise.*Lambda"),
        ([v2.CutMix(num_classes=2)], "torchvision.CutMix.*dataprep_rs.Mix"),
        ([v2.JPEG(50)], "torchvision.JPEG.*steps.Lambda.*Image.fromarray"),
        ([v1.Lambda(add_noise)], "torchvision.Lambda.*steps.Lambda"),
        ([v2.RandomApply([v2.RandomOrder([v2.Pad(1)])])], "RandomOrder"),
        ([v2.RandomApply([v2.Grayscale()])], "Grayscale.*random"),
        ([v2.Resize(8), v2.Grayscale()], 'Grayscale.*color="gray"'),
        ([v2.Pad(1, {tv_tensors.Mask: 255})], "Pad.*fill"),
        ([v1.RandomCrop(8, 2, True, padding_mode="reflect")], "RandomCrop.*pad_if_needed"),
        ([v1.ToTensor(), v1.Resize(8, antialias=False)], "Resize.*antialias=False"),
        ([v2.RandomResizedCrop(8, antialias=None), TO_FLOATS[1]], "antialias=None"),
        ([v2.ToImage(), v2.ToDtype(torch.float32)], "ToDtype.*scale=True"),
        ([v2.ToImage(), v2.ToDtype(torch.bfloat16, scale=True)], "ToDtype.*bfloat16"),
        ([*TO_FLOATS, v2.ToDtype(torch.uint8, scale=True)], "ToDtype.*uint8"),
        ([*TO_FLOATS, v2.ToPILImage()], "ToPILImage"),
        ([v2.ToImage(), timm_transforms.MaybeToTensor()], "MaybeToTensor.*scale"),
        ([timm_transforms.ToTensor()], "timm.ToTensor"),
        ([v2.ToImage(), NORMALIZE], "Normalize.*floats"),
        ([*TO_FLOATS, NORMALIZE, NORMALIZE], "Normalize.*twice"),
        ([*TO_FLOATS, v2.Normalize([124], [58])], "mean.*255"),
        ([*TO_FLOATS, NORMALIZE, v2.Pad(4)], "Pad.*before Normalize"),
        ([*TO_FLOATS, v2.RandomErasing(), NORMALIZE], "Normalize.*RandomErasing"),
        ([v2.RandomErasing(value=9), *TO_FLOATS], "ToDtype.*RandomErasing"),
        ([TimmErasing(max_count=2)], "RandomErasing.*count"),
        ([TimmErasing(mode="rand")], "RandomErasing.*mode"),
        ([timm.data.rand_augment_transform("rand-t3aw")], "RandAugment.*weighted"),
        ([timm.data.rand_augment_transform("rand-t3a")], "RandAugment.*operations"),
        ([timm.data.rand_augment_transform("rand", {"translate_pct": 0.3})], "translate_pct"),
        ([timm.data.create_transform(8, True, auto_augment="original")], "AutoAugment"),
    ],
)
def test_what_has_no_equivalent_is_reported(transforms, message):
    with pytest.raises(ValueError, match=message):
        convert(v2.Compose(transforms))
