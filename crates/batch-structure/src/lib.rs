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
//! in it: keys and positions joined by dots.

mod collate;
mod container;
mod element_type;
mod error;
mod file;
mod limits;
mod node;
mod number;
mod path;
mod printable;
mod structure;
mod tensor;
mod tree;
mod value;
mod walk;

pub use collate::Collate;
pub use container::{Container, Key};
pub use element_type::ElementType;
pub use error::{CollateError, Difference, Error, FileError, UncollateError};
pub use file::{load, save};
pub use limits::{MAX_BATCH_SIZE, MAX_DEPTH, MAX_HEADER_BYTES, MAX_PADDED_BYTES};
pub use number::Number;
pub use structure::Structure;
pub use tensor::{DType, Element, Tensor};
pub use tree::{Padded, Tree};
pub use value::Value;
// These are not public API. They are exported for the other dataprep crates: the traits let the
// bindings run the same traversals over Python's objects.
#[doc(hidden)]
pub use {
    collate::{Sample, Scalar, Split, Stack, uncollate},
    container::{Fields, Keyed, Role},
    error::{At, Failure},
    file::{Existing, write_whole},
    printable::Printable,
    walk::{Assemble, Nested, Part, flatten},
};
