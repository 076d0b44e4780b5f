//! `dataprep batches` with recipes, views and mixing.

mod support;

use std::fs;

use dataprep::augment::RECIPES;
use dataprep::ndarray::{Axis, Ix2, Ix4};
use dataprep::{FixedSize, ImageDataset, Loader, Mix, Random, Transform, Tree};
use support::{PICTURES, dataprep};
use tempfile::{TempDir, tempdir};

fn first_batch(folder: &TempDir, flags: &str) -> Tree {
    let (status, report) = dataprep(folder, &format!("batches PICTURES --out out {flags}"), &[]);
    assert_eq!(status, 0, "{report}");
    let file = "out/epoch-0000-rank-0000-step-0000000.safetensors";
    dataprep::load(folder.path().join(file)).unwrap()
}

#[test]
fn a_recipe_with_mixing_gives_the_loaders_batch() {
    let flags =
        "--recipe deit --size 24 --num-classes 2 --mixup 0.8 --cutmix 1 --label-smoothing 0.1";
    let batch = first_batch(&tempdir().unwrap(), flags);
    let shares = batch.array::<f32, Ix2>("label").unwrap().sum_axis(Axis(1));
    assert!(shares.iter().all(|sum| (sum - 1.0).abs() < 1e-6));

    let data = ImageDataset::from_class_folders(PICTURES).unwrap();
    let batches = FixedSize::new(Random::new(data.len()), 32).build().unwrap();
    let transform = Transform::<f32>::recipe("deit").unwrap().size(24);
    let mix = Mix { mixup: 0.8, cutmix: 1.0, label_smoothing: 0.1, ..Mix::new(2) };
    let loader = Loader::builder(data, batches, transform).mix(mix).build().unwrap();
    assert_eq!(batch, loader.epoch(0).next().unwrap().unwrap().into_tree());
}

#[test]
fn views_are_a_list_and_flags_override_the_recipe() {
    let batch =
        first_batch(&tempdir().unwrap(), "--recipe dino --size 28 --dtype uint8 --layout hwc");
    assert_eq!(batch.array::<u8, Ix4>("image.0").unwrap().dim(), (5, 28, 28, 3));
    assert_eq!(batch.array::<u8, Ix4>("image.9").unwrap().dim(), (5, 12, 12, 3));
}

#[test]
fn a_recipe_file_gives_the_same_batch_in_any_text_encoding() {
    let expected = first_batch(&tempdir().unwrap(), "--recipe cifar");
    assert_eq!(expected.array::<f32, Ix4>("image").unwrap().dim(), (5, 3, 32, 32));
    let json = Transform::<f32>::recipe("cifar").unwrap().to_json().unwrap();
    let marked = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [json.into_bytes(), marked.into_bytes(), utf16] {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("mine.json"), bytes).unwrap();
        assert_eq!(first_batch(&folder, "--recipe mine.json"), expected);
    }
}

#[test]
fn every_recipe_runs_on_the_built_in_images() {
    for (name, _) in RECIPES {
        let call = format!("batches --out out --size 32 --recipe {name}");
        let (status, report) = dataprep(&tempdir().unwrap(), &call, &[]);
        assert_eq!(status, 0, "{name}: {report}");
    }
}

#[test]
fn boxes_with_several_views_need_the_flag_that_the_error_names() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("images")).unwrap();
    fs::create_dir(path("labels")).unwrap();
    fs::copy(format!("{PICTURES}/gray/text.png"), path("images/a.png")).unwrap();
    fs::write(path("labels/a.txt"), "0 0.5 0.5 0.5 0.5\n").unwrap();

    let call = "batches images --yolo --recipe simclr --size 8 --out out";
    let (status, message) = dataprep(&folder, call, &[]);
    assert!(status == 2 && message.contains("--no-targets"), "{message}");
    let (status, report) = dataprep(&folder, &format!("{call} --no-targets"), &[]);
    assert_eq!(status, 0, "{report}");
    let batch = dataprep::load(path("out/epoch-0000-rank-0000-step-0000000.safetensors")).unwrap();
    assert!(batch.get("boxes").is_some());
}

#[test]
fn usage_errors_name_their_cause() {
    let folder = tempdir().unwrap();
    first_batch(&folder, "--recipe simclr --size 8");
    for (flags, expected) in [
        ("--recipe diet", "recipe must be one of"),
        ("--recipe gone.json", "\"gone.json\": cannot read the transform: No such file"),
        ("--recipe deit --flip 0.5", "flip is shorthand for steps"),
        ("--mixup 1", "--num-classes"),
        ("--recipe simclr --size 9", "holds batches of another job (with height 8, not 9)"),
    ] {
        let (status, message) =
            dataprep(&folder, &format!("batches PICTURES --out out {flags}"), &[]);
        assert!(status != 0 && message.contains(expected), "{flags}: {message}");
    }
}
