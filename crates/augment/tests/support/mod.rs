//! Example steps that several tests share.

use serde_json::{Value, json};

/// Returns each step as JSON, with every numeric setting given, under the name of its snapshot. Add
/// a line for a new step. Existing lines must not change, because the snapshots are frozen.
pub(crate) fn examples() -> Vec<(String, Value)> {
    let examples = json!({
        "resize": {"Resize": {"size": [12, 18], "interpolation": "random"}},
        "resize_to_a_share": {"Resize": {"share": 1.5}},
        "center_crop": {"CenterCrop": {"size": [9, 40]}},
        "random_crop": {"RandomCrop": {
            "size": [26, 12], "padding": [1, 2, 3, 0], "pad_if_needed": true, "fill": 7,
        }},
        "random_resized_crop": {"RandomResizedCrop": {
            "size": [8, 12], "scale": [0.1, 1], "ratio": [0.5, 2], "interpolation": "random",
        }},
        "pad": {"Pad": {"padding": [2, -1, 0, 3], "fill": [1, 2, 3]}},
        "random_horizontal_flip": {"RandomHorizontalFlip": {"p": 0.5}},
        "random_vertical_flip": {"RandomVerticalFlip": {"p": 0.5}},
        "random_rotation": {"RandomRotation": {
            "degrees": [-30, 50], "interpolation": "random", "expand": true, "center": [3, 4],
        }},
        "random_affine": {"RandomAffine": {
            "degrees": 20, "translate": [0.2, 0.3], "scale": [0.5, 2], "shear": [-5, 9, 0, 12],
            "center": [3, 4],
        }},
        "random_perspective": {"RandomPerspective": {"distortion_scale": 0.6, "p": 0.7}},
        "color_jitter": {"ColorJitter": {
            "brightness": 0.4, "contrast": [0.5, 2], "saturation": 1.5, "hue": 0.1,
        }},
        "grayscale": {"Grayscale": {"num_output_channels": 3}},
        "random_grayscale": {"RandomGrayscale": {"p": 0.5}},
        "random_solarize": {"RandomSolarize": {"threshold": 100, "p": 0.5}},
        "random_posterize": {"RandomPosterize": {"bits": 3, "p": 0.5}},
        "random_invert": {"RandomInvert": {"p": 0.5}},
        "random_autocontrast": {"RandomAutocontrast": {"p": 0.5}},
        "random_equalize": {"RandomEqualize": {"p": 0.5}},
        "random_adjust_sharpness": {"RandomAdjustSharpness": {"sharpness_factor": 3, "p": 0.5}},
        "gaussian_blur": {"GaussianBlur": {"kernel_size": [3, 5], "sigma": [0.1, 2]}},
        "pillow_gaussian_blur": {"GaussianBlur": {"sigma": [0.1, 2]}},
        "rand_augment": {"RandAugment": {"num_ops": 6, "magnitude": 9, "num_magnitude_bins": 31}},
        "trivial_augment_wide": {"TrivialAugmentWide": {"num_magnitude_bins": 31}},
        "timm_rand_augment": {"TimmRandAugment": {"config": "rand-m9-mstd0.5-n8-p0.8-inc1"}},
        "timm_rand_augment_uniform": {"TimmRandAugment": {"config": "rand-m15-mmax20-mstd101"}},
        "random_apply": {"RandomApply": {
            "transforms": [{"RandomInvert": {}}, {"RandomInvert": {}}], "p": 0.6,
        }},
        "random_choice": {"RandomChoice": {
            "transforms": [{"Grayscale": {}}, {"GaussianBlur": {}}], "p": [1, 2],
        }},
        "random_erasing": {"RandomErasing": {
            "p": 0.8, "scale": [0.02, 0.33], "ratio": [0.3, 3.3], "value": [1, 2, 3],
        }},
    });
    let for_detection = json!({
        "scale_jitter": {"ScaleJitter": {"target_size": [12, 18], "scale_range": [0.1, 2]}},
        "letterbox": {"Letterbox": {"size": [12, 18], "fill": 7}},
        "resize_long_side": {"ResizeLongSide": {"size": 12}},
        "random_scale_shift": {"RandomScaleShift": {
            "size": [12, 18], "scale": [0.3, 2], "translate": 0.4, "fill": 7,
        }},
        "random_hsv": {"RandomHSV": {"hgain": 0.1, "sgain": 0.7, "vgain": 0.4}},
    });
    let for_text = json!({
        "text_distort": {"TextWarp": {"kind": "distort"}},
        "text_stretch": {"TextWarp": {"kind": "stretch"}},
        "text_perspective": {"TextWarp": {"kind": "perspective"}},
        "trim_rows": {"TrimRows": {"p": 0.8}},
        "faint_noise": {"FaintNoise": {"p": 0.5}},
        "pad_width": {"PadWidth": {"size": [8, 20]}},
    });
    [examples, for_detection, for_text]
        .iter()
        .flat_map(|it| it.as_object().unwrap().clone())
        .collect()
}
