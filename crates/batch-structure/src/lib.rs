//! Collates samples into nested batches, flattens and restores batches, and saves and loads them.
//!
//! ```
//! use batch_structure::{Collate, Tree, tree};
//! use ndarray::{ArrayView2, array};
//!
//! let samples = [
//!     tree! { "ids": array![1_i64, 2, 3], "source": "a.txt" },
//!     tree! { "ids": array![4_i64], "source": "b.txt" },
//! ];
//! let batch = Collate::new().pad("ids", 0).run(&samples)?;
//! let ids: ArrayView2<i64> = batch.array("ids.data")?;
//! assert_eq!(ids, array![[1, 2, 3], [4, 0, 0]]);
//!
//! let (arrays, structure) = batch.flatten()?;
//! assert_eq!(structure.paths(), ["ids.data", "ids.shapes"]);
//! let ranks: Tree<usize> = structure.restore(arrays.iter().map(|array| array.shape().len()))?;
//! assert_eq!(ranks.get("ids.data"), Some(&Tree::Array(2)));
//! # Ok::<(), batch_structure::Error>(())
//! ```
//!
//! A [`Tree`] holds arrays and plain [`Value`]s in maps, lists and tuples. A *path* names a place
//! in it: keys and positions joined by dots. Other kinds of nested data, such as Python's, get the
//! same treatment through [`Nested`] and [`Sample`].

mod collate;
mod container;
mod error;
mod file;
mod number;
mod path;
mod printable;
mod structure;
mod tensor;
mod tree;
mod value;
mod walk;

pub use collate::{
    Collate, ElementType, MAX_BATCH_SIZE, MAX_PADDED_BYTES, Sample, Scalar, Split, Stack, uncollate,
};
pub use container::{Container, Fields, Key, Keyed, Role};
pub use error::{At, CollateError, Difference, Error, Failure, FileError, UncollateError};
pub use file::{Existing, MAX_HEADER_BYTES, load, save, write_whole};
pub use number::Number;
pub use printable::Printable;
pub use structure::{MAX_DEPTH, Structure};
pub use tensor::{DType, Element, Tensor};
pub use tree::{Padded, Tree};
pub use value::Value;
pub use walk::{Assemble, Nested, Part, flatten};
