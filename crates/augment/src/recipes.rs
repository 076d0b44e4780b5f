//! The published recipes, embedded from `recipes/*.json`.

macro_rules! recipes {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../recipes/", $name, ".json")))),*]
    };
}

/// Each recipe's name and its JSON. The JSON is one transform, or a list of transforms if the
/// recipe has several views.
pub const RECIPES: &[(&str, &str)] = recipes![
    "imagenet-eval",
    "torchvision",
    "deit",
    "cifar",
    "simclr",
    "dino",
    "ppocr-rec",
    "yolo",
    "yolo-eval"
];
