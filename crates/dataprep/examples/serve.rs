//! Prepares uploaded images for a model, as a server does: one transform and one reused buffer.

use std::error::Error;
use std::fs;

use dataprep::{Fit, IMAGENET, Transform};

fn main() -> Result<(), Box<dyn Error>> {
    let transform = Transform::new(224).fit(Fit::center_crop(256)).normalize(IMAGENET);
    let shape = transform.output_shape()?;
    let mut input = vec![0.0_f32; shape.iter().product()];

    let photo = fs::read("photos/color/coffee.jpg")?;
    for upload in [photo, b"not an image".to_vec()] {
        match transform.apply_into(&upload, &mut input) {
            // Run the model on `input` here.
            Ok(()) => println!("accepted: {shape:?}, starting with {:?}", &input[..3]),
            // The upload is at fault, so a server would answer with status 400.
            Err(error) if error.kind().is_skippable() => println!("rejected: {error}"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
