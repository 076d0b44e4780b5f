//! Moves every array of a nested batch to a device, and keeps the rest as it is.

use dataprep::ndarray::{ArrayView2, array};
use dataprep::structure::{Error, Tensor, Tree, tree};

/// Stands for a framework's tensor.
#[derive(Debug)]
struct DeviceTensor {
    shape: Vec<usize>,
}

fn upload(tensor: &Tensor<'_>) -> DeviceTensor {
    DeviceTensor { shape: tensor.shape().to_vec() }
}

fn main() -> Result<(), Error> {
    let batch = tree! {
        "ids": tree! { "data": array![[1_i64, 2, 3], [4, 0, 0]], "lengths": array![3_i64, 1] },
        "source": vec!["a.txt", "b.txt"],
    };
    let ids: ArrayView2<i64> = batch.array("ids.data")?;
    println!("{ids}");

    let (arrays, structure) = batch.flatten()?;
    let on_device: Tree<DeviceTensor> = structure.restore(arrays.iter().map(upload))?;
    println!("{structure}");
    if let Some(Tree::Array(lengths)) = on_device.get("ids.lengths") {
        println!("ids.lengths is on the device, with shape {:?}", lengths.shape);
    }
    Ok(())
}
