//! The whole job: `cargo run --release --example train -- FOLDER`, on a folder of class folders.

use dataprep::ndarray::ArrayRef4;
use dataprep::{Fit, FixedSize, IMAGENET, ImageDataset, Loader, Random, Size, Transform};

const SAMPLE_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../dataprep-cli/pictures");

fn train(images: &ArrayRef4<f32>, labels: &[i64]) {
    println!("{:?} of classes {labels:?}", images.dim());
}

fn main() -> Result<(), dataprep::Error> {
    let folder = std::env::args_os().nth(1).unwrap_or(SAMPLE_FOLDER.into());
    let data = ImageDataset::from_class_folders(folder)?;
    let batches = FixedSize::new(Random::new(data.len()), 4).build()?;
    let transform = Transform::new(Size::square(224)).fit(Fit::random_crop()).normalize(IMAGENET);
    let loader = Loader::new(data, batches, transform)?;

    let mut epoch = loader.epoch(0);
    if let Some(batch) = epoch.next().transpose()? {
        train(&batch.images(), batch.labels());
    }
    // Stored with the model, this lets another run go on from here, with the same pixels.
    let checkpoint = epoch.checkpoint();
    for batch in loader.resume(&checkpoint)? {
        let batch = batch?;
        train(&batch.images(), batch.labels());
    }
    Ok(())
}
