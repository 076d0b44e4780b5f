macro_rules! recipes {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../recipes/", $name, ".json")))),*]
    };
}

/// The published recipes, each as its name and the JSON of a transform, or of a list of them for
/// several views.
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
