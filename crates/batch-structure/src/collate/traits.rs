//! What collation asks of a kind of nested data.

use std::fmt;

use crate::{Assemble, DType, Fields, Nested, Number, Tensor};

/// Nested data that can be collated, or uncollated. A clone is another handle on the same node.
pub trait Sample: Nested<Value: fmt::Display, Container: Fields> + Clone {
    /// The number that this node is, if it is one.
    fn scalar(&self) -> Option<Scalar>;

    /// The batch has one container for all the `nodes`, which is their `model`'s unless this gives
    /// another: a plainer one, where they differ in something other than their children.
    ///
    /// # Errors
    /// Up to the implementation.
    fn stand_in(
        _model: &Self::Container,
        _nodes: &[Self],
    ) -> Result<Option<Self::Container>, Self::Error> {
        Ok(None)
    }
}

/// A number in a sample.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scalar {
    /// Its value.
    pub number: Number,
    /// Its own type, if it has one as NumPy's scalars do. A field keeps a type that all share.
    pub dtype: Option<DType>,
}

/// The type of the elements of any library's array.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ElementType {
    /// One that a [`Tensor`] can hold.
    Known(DType),
    /// The name of any other. Such arrays can be stacked, but not padded.
    Other(String),
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(dtype) => dtype.fmt(f),
            Self::Other(name) => name.fmt(f),
        }
    }
}

/// Builds a batch from samples `N`, for [`Collate::run_with`](crate::Collate::run_with).
#[expect(clippy::missing_errors_doc, reason = "they are up to the implementation")]
pub trait Stack<N: Sample>: Assemble<N::Value, N::Container, Error = N::Error> {
    /// One sample's array, ready to be read.
    type Row;

    /// Readies a sample's array.
    fn read(&mut self, array: N::Array) -> Result<Self::Row, N::Error>;

    /// Makes a row of one sample's numbers, where the others hold arrays.
    fn adopt(&mut self, numbers: Tensor<'static>) -> Result<Self::Row, N::Error>;

    /// The type of a row's elements.
    fn element_type(row: &Self::Row) -> ElementType;

    /// The length of each of a row's axes.
    fn shape(row: &Self::Row) -> &[usize];

    /// Copies `rows`, which share their type and rank, into a new array of `shape`. Where they fall
    /// short it holds the one element of `fill`, which has their type.
    fn stack(
        &mut self,
        rows: &[Self::Row],
        shape: &[usize],
        fill: Option<Tensor<'static>>,
    ) -> Result<Self::Node, N::Error>;

    /// A short cut for `nodes` that are all arrays of one type and shape, where it is faster than
    /// reading each. With `None` they go the usual way, which names any fault.
    fn stack_alike(&mut self, _nodes: &[N]) -> Result<Option<Self::Node>, N::Error> {
        Ok(None)
    }

    /// Makes a leaf of an array that is complete.
    fn array(&mut self, tensor: Tensor<'static>) -> Result<Self::Node, N::Error>;

    /// Makes a plain list.
    fn list(&mut self, entries: Vec<Self::Node>) -> Result<Self::Node, N::Error>;

    /// Makes a padded field.
    fn padded(&mut self, data: Self::Node, shapes: Self::Node) -> Result<Self::Node, N::Error>;
}

/// Builds samples from a batch `N`, for [`uncollate`](crate::uncollate).
#[expect(clippy::missing_errors_doc, reason = "they are up to the implementation")]
pub trait Split<N: Sample>: Assemble<N::Value, N::Container, Error = N::Error> {
    /// The length of each of an array's axes.
    fn shape(&mut self, array: &N::Array) -> Result<Vec<usize>, N::Error>;

    /// An array's elements in row-major order, if they are all lengths.
    fn lengths(&mut self, array: &N::Array) -> Result<Option<Vec<usize>>, N::Error>;

    /// The row at `index` as an array, with its first axes cut to `shape`.
    fn row(
        &mut self,
        array: &N::Array,
        index: usize,
        shape: &[usize],
    ) -> Result<Self::Node, N::Error>;

    /// All the `count` rows of an array, as arrays.
    fn rows(&mut self, array: &N::Array, count: usize) -> Result<Vec<Self::Node>, N::Error> {
        (0..count).map(|index| self.row(array, index, &[])).collect()
    }

    /// All the `count` elements of an array of rank 1, as numbers if those can keep their type.
    fn elements(&mut self, array: &N::Array, count: usize) -> Result<Vec<Self::Node>, N::Error> {
        self.rows(array, count)
    }
}
