//! Classifies images with an ONNX model that was trained on ImageNet, such as ResNet-50.
//!
//! Set `ORT_DYLIB_PATH` to ONNX Runtime's shared library, and run
//! `cargo run --release -- MODEL.onnx IMAGE...`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use dataprep::{Fit, IMAGENET, Transform};
use ort::session::Session;
use ort::value::TensorRef;

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = env::args_os().skip(1).map(PathBuf::from);
    let model = paths.next().ok_or("usage: MODEL.onnx IMAGE...")?;
    let environment = ort::init().build()?;
    let mut session = Session::builder(&environment)?.commit_from_file(model)?;

    // The same pixels as torchvision's Resize(256), CenterCrop(224), ToTensor and Normalize.
    let transform = Transform::new(224).fit(Fit::center_crop(256)).normalize(IMAGENET);
    let [channels, height, width] = transform.output_shape()?;
    let mut pixels = vec![0.0_f32; channels * height * width];

    for path in paths {
        let upload = fs::read(&path)?;
        transform.apply_into(&upload, &mut pixels)?;
        let input = TensorRef::from_array_view(([1, channels, height, width], &pixels[..]))?;

        let outputs = session.run(ort::inputs![input])?;
        let (_, scores) = outputs[0].try_extract_tensor::<f32>()?;
        let best = scores.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
        let (class, score) = best.ok_or("the model returned no scores")?;
        println!("{}: class {class}, score {score}", path.display());
    }
    Ok(())
}
