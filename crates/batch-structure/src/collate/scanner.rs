//! Classifies nodes for collation. A list has to be scanned to its full depth for that, since it
//! may be an array of numbers, a single opaque value, or a container of arrays.

use std::iter;
use std::ops::Range;

use super::{Sample, Scalar};
use crate::path::NodePath;
use crate::walk::open;
use crate::{CollateError, DType, Error, Fields, Number, Part, Role, Tensor};

/// The kind of thing that one node holds, which decides how it is collated.
pub(super) enum Content<N: Sample> {
    Array(N::Array),
    /// A number, or a (nested) list of numbers that is collated as an array.
    Numbers(NumberRange),
    /// Nested lists of numbers that are ragged, and so do not form an array.
    Uneven,
    Value(N::Value),
    /// A list that holds non-numeric values, such as strings.
    Values,
    /// A container that is collated field by field, and the index of its first child in
    /// [`Scanner::children`].
    Fields(N::Container, usize),
}

/// A range of [`Scanner::numbers`] that forms an array of `shape`, in row-major order.
pub(super) struct NumberRange {
    pub(super) first: usize,
    pub(super) shape: Vec<usize>,
}

impl NumberRange {
    /// Whether this is a list with no numbers in it, which fits any element type and trailing
    /// shape.
    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }
}

/// The kind of thing that a list holds, looking at every depth.
enum ListContent {
    Numbers { shape: Vec<usize> },
    Uneven,
    Values,
    ArraysOrRecords,
}

/// Classifies the nodes at one path, and collects their numbers and children in shared buffers.
pub(super) struct Scanner<'a, N: Sample> {
    node_path: &'a NodePath<'a, N::Container>,
    pub(super) children: Vec<N>,
    pub(super) numbers: Vec<Number>,
    /// The element type that every number so far has declared, as NumPy's scalars do, if they
    /// agree.
    shared_dtype: Option<DType>,
}

impl<'a, N: Sample> Scanner<'a, N> {
    pub(super) const fn at(node_path: &'a NodePath<'a, N::Container>) -> Self {
        Self { node_path, children: Vec::new(), numbers: Vec::new(), shared_dtype: None }
    }

    /// Returns the element type of an array made from the collected numbers.
    pub(super) fn dtype(&self) -> DType {
        self.shared_dtype.unwrap_or_else(|| common_dtype(&self.numbers))
    }

    /// Converts the numbers from index `first` on to an array of `dtype` and `shape`. `samples` are
    /// the samples that they came from, so that an error can name the one at fault.
    pub(super) fn tensor(
        &self,
        dtype: DType,
        samples: Range<usize>,
        first: usize,
        shape: &[usize],
    ) -> Result<Tensor<'static>, Error> {
        let path = || self.node_path.to_string();
        let numbers = &self.numbers[first..][..shape.iter().product()];
        let flat = Tensor::from_numbers(dtype, numbers).map_err(|position| {
            let sample = samples.start + position / (numbers.len() / samples.len());
            CollateError::DoesNotFit { path: path(), sample, number: numbers[position], dtype }
        })?;
        flat.reshaped(shape).ok_or_else(|| Error::TooLarge { path: path(), shape: shape.to_vec() })
    }

    /// The fast path for labels: returns a scanner over `nodes` if every one is a single number.
    pub(super) fn of_numbers(
        nodes: &[N],
        node_path: &'a NodePath<'a, N::Container>,
    ) -> Option<Self> {
        let mut scanner = Self::at(node_path);
        nodes.iter().try_for_each(|node| node.scalar().map(|it| scanner.keep(it)))?;
        Some(scanner)
    }

    /// Classifies `node`, and appends its numbers or its children to this scanner's buffers.
    #[inline(always)]
    pub(super) fn classify(&mut self, node: &N) -> Result<Content<N>, N::Error> {
        let (first, first_child) = (self.numbers.len(), self.children.len());
        if let Some(scalar) = node.scalar() {
            self.keep(scalar);
            return Ok(Content::Numbers(NumberRange { first, shape: Vec::new() }));
        }
        let container = match self.open(node.clone(), 0)? {
            Part::Array(array) => return Ok(Content::Array(array)),
            Part::Value(value) => return Ok(Content::Value(value)),
            Part::Container(container) if container.role() == Role::List => container,
            Part::Container(container) => return Ok(Content::Fields(container, first_child)),
        };
        let content = match self.contents(first_child, 1)? {
            ListContent::Numbers { shape } => Content::Numbers(NumberRange { first, shape }),
            ListContent::Uneven => Content::Uneven,
            ListContent::Values => Content::Values,
            ListContent::ArraysOrRecords => return Ok(Content::Fields(container, first_child)),
        };
        self.children.truncate(first_child);
        Ok(content)
    }

    /// Opens a node that is nested `below` levels deeper than this scanner's path.
    #[inline(always)]
    pub(super) fn open(&mut self, node: N, below: usize) -> Result<Part<N>, N::Error> {
        open(node, &mut self.children, self.node_path.depth() + below, || {
            self.node_path.to_string()
        })
    }

    #[inline]
    fn keep(&mut self, scalar: Scalar) {
        let is_shared = self.numbers.is_empty() || self.shared_dtype == scalar.dtype;
        self.shared_dtype = scalar.dtype.filter(|_| is_shared);
        self.numbers.push(scalar.number);
    }

    /// Classifies one list, whose items are `self.children[first..]`.
    fn contents(&mut self, first: usize, below: usize) -> Result<ListContent, N::Error> {
        let end = self.children.len();
        let (mut has_numbers, mut has_values, mut is_uneven) = (false, false, false);
        let mut inner: Option<Vec<usize>> = None;
        for position in first..end {
            if let Some(scalar) = self.children[position].scalar() {
                self.keep(scalar);
                has_numbers = true;
                continue;
            }
            match self.item(self.children[position].clone(), below)? {
                ListContent::Numbers { shape } => {
                    is_uneven |= inner.as_ref().is_some_and(|before| *before != shape);
                    inner = Some(shape);
                }
                ListContent::Uneven => is_uneven = true,
                ListContent::Values => has_values = true,
                ListContent::ArraysOrRecords => return Ok(ListContent::ArraysOrRecords),
            }
        }
        Ok(if has_values {
            ListContent::Values
        } else if is_uneven || (has_numbers && inner.is_some()) {
            ListContent::Uneven
        } else {
            let shape = iter::once(end - first).chain(inner.unwrap_or_default()).collect();
            ListContent::Numbers { shape }
        })
    }

    fn item(&mut self, item: N, below: usize) -> Result<ListContent, N::Error> {
        let first = self.children.len();
        let contents = match self.open(item, below)? {
            Part::Array(_) => ListContent::ArraysOrRecords,
            Part::Value(_) => ListContent::Values,
            Part::Container(container) => match container.role() {
                Role::Record | Role::Padded => ListContent::ArraysOrRecords,
                Role::List => self.contents(first, below + 1)?,
                Role::Tuple => match self.contents(first, below + 1)? {
                    ListContent::ArraysOrRecords => ListContent::ArraysOrRecords,
                    _ => ListContent::Values,
                },
            },
        };
        self.children.truncate(first);
        Ok(contents)
    }
}

impl<N: Sample> Content<N> {
    /// Describes the content for an error message, to follow the words "sample 3 holds".
    pub(super) fn describe(&self, numbers: &[Number]) -> String {
        match self {
            Self::Array(_) => "an array".to_owned(),
            Self::Numbers(block) if block.is_empty() => "an empty list".to_owned(),
            Self::Numbers(NumberRange { first, shape }) if shape.is_empty() => {
                numbers[*first].to_string()
            }
            Self::Numbers(_) | Self::Uneven => "a list of numbers".to_owned(),
            Self::Value(value) => format!("{:.100}", value.to_string()),
            Self::Values => "a list that is not all numbers".to_owned(),
            Self::Fields(container, _) => format!("a container of type {container}"),
        }
    }
}

/// Returns the narrowest of `bool`, `int64`, `float64` and `complex128` whose kind covers all
/// of `numbers`.
fn common_dtype(numbers: &[Number]) -> DType {
    let width = |number: &Number| match number {
        Number::Bool(_) => 0,
        Number::Int(_) | Number::Uint(_) | Number::Huge => 1,
        Number::Float(_) => 2,
        Number::Complex(_) => 3,
    };
    let widest = numbers.iter().map(width).max().unwrap_or(1);
    [DType::Bool, DType::I64, DType::F64, DType::C128][widest]
}
