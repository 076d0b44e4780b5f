//! Takes nested batches apart, puts them together again, and keeps them in files.
//!
//! ```
//! use batch_structure::{Tree, tree};
//! use ndarray::{ArrayView1, array};
//!
//! let batch: Tree = tree! { "inputs": tree! { "ids": array![1_i64, 2, 3] }, "source": "a.txt" };
//! let ids: ArrayView1<i64> = batch.array("inputs.ids")?;
//! assert_eq!(ids[2], 3);
//!
//! let (arrays, structure) = batch.flatten()?;
//! assert_eq!(structure.paths(), ["inputs.ids"]);
//! let ranks: Tree<usize> = structure.restore(arrays.iter().map(|array| array.shape().len()))?;
//! assert_eq!(ranks.get("inputs.ids"), Some(&Tree::Array(1)));
//! # Ok::<(), batch_structure::Error>(())
//! ```
//!
//! A [`Tree`] holds arrays and plain [`Value`]s in maps, lists and tuples. A *path* names a place
//! in it: keys and positions joined by dots. Other kinds of nested data, such as Python's, get the
//! same treatment through [`Nested`].

mod container;
mod error;
mod file;
mod structure;
mod tensor;
mod tree;
mod value;
mod walk;

pub use container::{Container, Key, Keyed};
pub use error::{Error, FileError};
pub use file::{Existing, load, save, write_whole};
pub use structure::{MAX_DEPTH, Structure};
pub use tensor::{DType, Element, Tensor};
pub use tree::Tree;
pub use value::Value;
pub use walk::{Assemble, Nested, Part, flatten};
