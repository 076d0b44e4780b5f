//! A training job that can be stopped and restarted. It reads a folder of class folders called
//! `photos`.

use std::error::Error;
use std::fs;

use dataprep::{Fit, FixedSize, IMAGENET, ImageDataset, Loader, Random, Transform};

const CHECKPOINT: &str = "checkpoint.json";

fn main() -> Result<(), Box<dyn Error>> {
    let data = ImageDataset::from_class_folders("photos")?;
    let sampler = FixedSize::new(Random::new(data.len()), 4).build()?;
    let transform = Transform::new(224).fit(Fit::random_crop()).flip(0.5).normalize(IMAGENET);
    let loader = Loader::new(data, sampler, transform)?;

    let mut batches = loader.epochs(0..3);
    if fs::exists(CHECKPOINT)? {
        batches.resume(&serde_json::from_slice(&fs::read(CHECKPOINT)?)?)?;
    }
    while let Some(batch) = batches.next() {
        let batch = batch?;
        // Train here: `batch.as_slice()` holds the pixels.
        let (epoch, step) = (batch.plan().epoch(), batch.plan().step());
        println!("epoch {epoch}, step {step}: {:?}, labels {:?}", batch.shape(), batch.labels());

        // Save this whenever the model is saved. Renaming means that a kill cannot truncate it.
        fs::write("checkpoint.tmp", serde_json::to_vec(&batches.checkpoint())?)?;
        fs::rename("checkpoint.tmp", CHECKPOINT)?;
    }
    // The job is finished, so the next run starts from the beginning.
    Ok(fs::remove_file(CHECKPOINT)?)
}
