//! The traits that a kind of nested data implements in order to be collated and uncollated.

use std::fmt;

use crate::{Assemble, DType, ElementType, Fields, Nested, Number, Tensor};

/// Nested data that can be collated or uncollated. Cloning must be cheap: a clone is another
/// reference to the same node.
pub trait Sample: Nested<Value: fmt::Display, Container: Fields> + Clone {
    /// Returns this node's value if the node is a number.
    fn scalar(&self) -> Option<Scalar>;

    /// Chooses a different container for the batch than `reference`, the first sample's.
    ///
    /// A batch has one container for all of `nodes`. If they differ in something other than their
    /// children, such as a Python attribute, this returns a plain container, so that no sample's
    /// data is passed off as everyone's. `None` keeps `reference`.
    ///
    /// # Errors
    /// Defined by the implementation.
    fn fallback_container(
        _reference: &Self::Container,
        _nodes: &[Self],
    ) -> Result<Option<Self::Container>, Self::Error> {
        Ok(None)
    }
}

/// A number in a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scalar {
    /// The number itself.
    pub number: Number,
    /// The number's element type, if it has one as NumPy's scalars do. When all the numbers of a
    /// field have the same type, the batch keeps it.
    pub dtype: Option<DType>,
}

/// Builds a batch from samples `N`, for [`Collate::run_with`](crate::Collate::run_with).
#[expect(clippy::missing_errors_doc, reason = "errors are defined by the implementation")]
pub trait Stack<N: Sample>: Assemble<N::Value, N::Container, Error = N::Error> {
    /// One sample's array, ready to be read.
    type Row;

    /// Converts a sample's array to a row.
    fn read(&mut self, array: N::Array) -> Result<Self::Row, N::Error>;

    /// Converts one sample's numbers to a row, for a field in which other samples hold arrays.
    fn row_from_numbers(&mut self, numbers: Tensor<'static>) -> Result<Self::Row, N::Error>;

    /// The type of a row's elements.
    fn element_type(row: &Self::Row) -> ElementType;

    /// The length of each of a row's axes.
    fn shape(row: &Self::Row) -> &[usize];

    /// Copies `rows`, which have the same element type and rank, into a new array of `shape`. Rows
    /// that are smaller are padded with `fill`, a one-element array of the same type.
    fn stack(
        &mut self,
        rows: &[Self::Row],
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<Self::Node, N::Error>;

    /// An optional fast path that stacks `nodes` in one call if they are all arrays of one type and
    /// shape. Returning `None` selects the general path, which also reports any mismatch.
    fn stack_uniform(&mut self, _nodes: &[N]) -> Result<Option<Self::Node>, N::Error> {
        Ok(None)
    }

    /// Wraps a finished array as a leaf of the batch.
    fn array(&mut self, tensor: Tensor<'static>) -> Result<Self::Node, N::Error>;

    /// Makes a plain list.
    fn list(&mut self, entries: Vec<Self::Node>) -> Result<Self::Node, N::Error>;

    /// Makes a padded field.
    fn padded(&mut self, data: Self::Node, shapes: Self::Node) -> Result<Self::Node, N::Error>;
}

/// Builds samples from a batch `N`, for [`uncollate`](crate::uncollate).
#[expect(clippy::missing_errors_doc, reason = "errors are defined by the implementation")]
pub trait Split<N: Sample>: Assemble<N::Value, N::Container, Error = N::Error> {
    /// The length of each of an array's axes.
    fn shape(&mut self, array: &N::Array) -> Result<Vec<usize>, N::Error>;

    /// Returns an array's elements in row-major order, or `None` unless all are non-negative
    /// integers.
    fn lengths(&mut self, array: &N::Array) -> Result<Option<Vec<usize>>, N::Error>;

    /// Returns the row at `index` as an array, with its leading axes truncated to `shape`.
    fn row(
        &mut self,
        array: &N::Array,
        index: usize,
        shape: &[usize],
    ) -> Result<Self::Node, N::Error>;

    /// Returns all `count` rows of an array, each as an array.
    fn rows(&mut self, array: &N::Array, count: usize) -> Result<Vec<Self::Node>, N::Error> {
        (0..count).map(|index| self.row(array, index, &[])).collect()
    }

    /// Returns all `count` elements of a 1-d array. They are scalars if the implementation has
    /// scalars that keep their element type, and otherwise 0-d arrays.
    fn elements(&mut self, array: &N::Array, count: usize) -> Result<Vec<Self::Node>, N::Error> {
        self.rows(array, count)
    }
}
