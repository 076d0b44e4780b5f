//! Trains a linear classifier with candle. `FOLDER` holds one folder for each class.
//!
//! Run it with `cargo run --release -- FOLDER`.

use std::env;
use std::error::Error;

use candle_core::{DType, Device, Module, Tensor};
use candle_nn::{AdamW, Optimizer, VarBuilder, VarMap, linear, loss};
use dataprep::{FixedSize, IMAGENET, ImageDataset, Loader, Random, Transform};

const SIDE: usize = 32;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: FOLDER")?;
    let data = ImageDataset::from_class_folders(folder)?;
    let classes = data.labels().names().len();
    let sampler = FixedSize::new(Random::new(data.len()), 64).build()?;
    let loader = Loader::new(data, sampler, Transform::new(SIDE).flip(0.5).normalize(IMAGENET))?;

    let device = Device::cuda_if_available(0)?;
    let weights = VarMap::new();
    let builder = VarBuilder::from_varmap(&weights, DType::F32, &device);
    let model = linear(3 * SIDE * SIDE, classes, builder)?;
    let mut optimizer = AdamW::new_lr(weights.all_vars(), 1e-4)?;

    for batch in loader.epochs(0..10) {
        let batch = batch?;
        let images = Tensor::from_slice(batch.as_slice(), &batch.shape(), &device)?;
        let labels = Tensor::new(batch.labels().as_slice(), &device)?;

        let loss = loss::cross_entropy(&model.forward(&images.flatten_from(1)?)?, &labels)?;
        optimizer.backward_step(&loss)?;
        println!("epoch {}: loss {:.4}", batch.plan().epoch(), loss.to_scalar::<f32>()?);
    }
    Ok(())
}
