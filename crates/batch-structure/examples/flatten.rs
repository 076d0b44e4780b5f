//! Collates samples into a padded batch, and moves its arrays to a device.

use batch_structure::{Collate, Error, Tensor, Tree, tree};
use ndarray::{ArrayView2, array};

/// Stands for a framework's tensor.
#[derive(Debug)]
struct DeviceTensor {
    shape: Vec<usize>,
}

fn upload(tensor: &Tensor<'_>) -> DeviceTensor {
    DeviceTensor { shape: tensor.shape().to_vec() }
}

fn main() -> Result<(), Error> {
    let samples = [
        tree! { "ids": array![1_i64, 2, 3], "label": 7, "source": "a.txt" },
        tree! { "ids": array![4_i64], "label": 8, "source": "b.txt" },
    ];
    let batch = Collate::new().pad("ids", 0).run(&samples)?;
    let ids: ArrayView2<i64> = batch.array("ids.data")?;
    println!("{batch}\n{ids}\n{}", batch.mask("ids")?);

    let (arrays, structure) = batch.flatten()?;
    let on_device: Tree<DeviceTensor> = structure.restore(arrays.iter().map(upload))?;
    if let Some(Tree::Array(labels)) = on_device.get("label") {
        println!("label is on the device, with shape {:?}", labels.shape);
    }
    Ok(())
}
