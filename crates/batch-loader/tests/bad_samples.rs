//! Samples that cannot be loaded, and what happens to their batches.

mod support;

use std::fs;

use batch_loader::{Error, Fit, Loader, OnError, Source, Transform};
use image_dataset::{ImageDataset, ImageReader};
use ndarray::{Axis, Ix1, array};
use sampling::{Batches, FixedSize, Sequential, Size, Tail};
use support::{Patterns, augmenting, in_order, photos};

fn skipping<S: Source>(source: S, batches: Batches, transform: Transform) -> Loader<S> {
    Loader::builder(source, batches, transform).on_error(OnError::Skip).build().unwrap()
}

fn outcomes(loader: &Loader<Patterns>, plans: &Batches) -> Vec<String> {
    let outcomes = loader.load(plans.epoch(0)).map(|batch| match batch {
        Ok(batch) => format!("{:?}", batch.indices()),
        Err(error) => error.to_string(),
    });
    outcomes.collect()
}

#[test]
fn a_bad_sample_fails_only_its_own_batch_or_is_skipped() {
    let source =
        || Patterns { damaged: Some(3), panicking: Some(4), missing: Some(8), ..Patterns::new(11) };
    let loaders = [
        Loader::new(source(), in_order(11, 2), augmenting()).unwrap(),
        skipping(source(), in_order(11, 2), augmenting()),
    ];
    insta::assert_snapshot!(
        loaders.map(|it| outcomes(&it, &in_order(12, 2)).join("\n")).join("\n\n")
    );
}

#[test]
fn the_other_samples_keep_their_pixels_and_fields() {
    let padded = || FixedSize::new(Sequential::new(4), 7).tail(Tail::Pad).build().unwrap();
    let batch = |source| skipping(source, padded(), augmenting()).epoch(0).next().unwrap().unwrap();
    let whole = batch(Patterns::new(4));
    let short = batch(Patterns { missing: Some(0), damaged: Some(2), ..Patterns::new(4) });

    assert_eq!(whole.indices(), [0, 1, 2, 3, 0, 1, 2]);
    assert_eq!(short.skipped().iter().map(|it| it.index).collect::<Vec<_>>(), [0, 2, 0, 2]);
    assert_eq!((short.indices(), &short.labels()[..]), (&[1, 3, 1][..], &[1, 3, 1][..]));
    assert_eq!(short.images(), whole.images().select(Axis(0), &[1, 3, 5]));
    assert_eq!(short.boxes().unwrap(), [1, 3, 5].map(|row| whole.boxes().unwrap()[row]));
    let tree = short.into_tree();
    assert_eq!(tree.array::<bool, Ix1>("repeated").unwrap(), array![false, false, true]);
}

#[test]
fn an_empty_batch_has_the_usual_fields() {
    let source = Patterns { damaged: Some(0), ..Patterns::new(1) };
    let batch = skipping(source, in_order(1, 1), augmenting()).epoch(0).next().unwrap().unwrap();
    insta::assert_snapshot!(batch.into_tree(), @"
    map
      image: float32 [0, 3, 8, 12]
      label: int64 [0]
      index: int64 [0]
      box: int64 [0, 4]
      flipped: bool [0]
    ");
}

#[test]
fn an_interrupted_fetch_loses_no_sample() {
    for interrupted in (0..8).map(Some) {
        let source = Patterns { interrupted, ..Patterns::new(8) };
        let loader = Loader::builder(source, in_order(8, 2), augmenting()).prefetch(2);
        let loader = loader.on_error(OnError::Skip).build().unwrap();
        let mut outcomes = outcomes(&loader, loader.batches());
        outcomes.remove(outcomes.iter().position(|it| it == "Ctrl-C").unwrap());
        assert_eq!(outcomes, ["[0, 1]", "[2, 3]", "[4, 5]", "[6, 7]"]);
    }
}

#[cfg(unix)]
#[test]
fn the_error_names_a_file_that_becomes_unreadable_during_an_epoch() {
    let folder = photos(6);
    let data = ImageDataset::open(folder.path()).unwrap();
    let loader = Loader::builder(data, in_order(6, 1), augmenting()).prefetch(1).build().unwrap();
    let mut epoch = loader.epoch(0);
    epoch.next().unwrap().unwrap();
    for name in ["03.png", "04.png"] {
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    // A directory makes the read fail even for root, which ignores file permissions.
    fs::create_dir(folder.path().join("04.png")).unwrap();

    let errors: Vec<_> = epoch.filter_map(Result::err).map(|it: Error| it.to_string()).collect();
    insta::assert_snapshot!(errors.join("\n").replace(folder.path().to_str().unwrap(), ""), @r#"
    sample 3: cannot read "/03.png": No such file or directory (os error 2)
    sample 4: cannot read "/04.png": Is a directory (os error 21)
    "#);
}

#[test]
fn damage_outside_the_crop_is_still_an_error() {
    let photo = include_bytes!("../../dataprep-cli/pictures/color/coffee.jpg");
    let transform = Transform::new(Size::square(8)).fit(Fit::center_crop(64));
    let mut refused = 0;
    for start in (1024..photo.len() - 1024).step_by(photo.len() / 16) {
        let mut file = photo.to_vec();
        file[start..start + 512].fill(0);
        let is_refused = ImageReader::default().decode(&file).is_err();
        assert_eq!(transform.apply(&file[..]).is_err(), is_refused, "zeros at {start}");
        refused += usize::from(is_refused);
    }
    assert!(refused > 0);
}

#[test]
fn a_long_run_of_bad_samples_is_an_error_even_when_skipping() {
    let folder = photos(61);
    let data = ImageDataset::open(folder.path()).unwrap();
    (1..61).for_each(|it| fs::remove_file(folder.path().join(format!("{it:02}.png"))).unwrap());
    let batches: Vec<_> = skipping(data, in_order(61, 25), augmenting()).epoch(0).collect();
    let rows = batches.iter().map(|batch| batch.as_ref().ok().map(|it| it.indices().len()));
    assert_eq!(rows.collect::<Vec<_>>(), [Some(1), Some(0), None]);
    assert!(matches!(batches[2], Err(Error::BadRun { count: 50, .. })));
}

#[cfg(target_os = "linux")]
#[test]
fn an_error_of_the_disk_is_never_skipped() {
    let folder = photos(2);
    let data = ImageDataset::open(folder.path()).unwrap();
    fs::remove_file(folder.path().join("01.png")).unwrap();
    // Address 0 is never mapped, so reading this file from its start is an I/O error.
    std::os::unix::fs::symlink("/proc/self/mem", folder.path().join("01.png")).unwrap();
    let error = skipping(data, in_order(2, 2), augmenting()).epoch(0).next().unwrap().unwrap_err();
    assert!(error.to_string().contains("Input/output error"), "{error}");
}

#[test]
fn a_failed_batch_is_retried_after_resuming_unless_the_caller_continued() {
    let source = Patterns { damaged: Some(2), ..Patterns::new(8) };
    let mut epoch = Loader::new(source, in_order(8, 2), augmenting()).unwrap().epoch(0);
    let repaired = Loader::new(Patterns::new(8), in_order(8, 2), augmenting()).unwrap();
    let steps_left = [true, false, true].map(|is_good| {
        assert_eq!(epoch.next().unwrap().is_ok(), is_good);
        repaired.resume(&epoch.checkpoint()).unwrap().len()
    });
    assert_eq!(steps_left, [3, 3, 1]);
}
