//! Loads one epoch with a built-in recipe, from a folder of class folders called `photos`.

use dataprep::{FixedSize, ImageDataset, Loader, Random, Transform};

fn main() -> Result<(), dataprep::Error> {
    let data = ImageDataset::from_class_folders("photos")?;
    let batches = FixedSize::new(Random::new(data.len()), 64).build()?;
    let transform = Transform::recipe("deit")?;
    for batch in Loader::new(data, batches, transform)?.epoch(0) {
        let batch = batch?;
        println!("{:?} {:?}", batch.images().dim(), batch.labels());
    }
    Ok(())
}
