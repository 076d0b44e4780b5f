//! Telling what a node holds. A list must be read to the bottom for that.

use std::iter;
use std::ops::Range;

use super::{Sample, Scalar};
use crate::trail::Trail;
use crate::walk::open;
use crate::{CollateError, DType, Error, Fields, Number, Part, Role, Tensor};

/// What one node holds, as collation sees it.
pub(super) enum Held<N: Sample> {
    Array(N::Array),
    /// A number, or a list that stands for an array.
    Numbers(Block),
    /// Lists of numbers that make no array.
    Uneven,
    Value(N::Value),
    /// A list of other values.
    Values,
    /// A container that goes field by field, and where its children start in the survey.
    Fields(N::Container, usize),
}

/// Some of a survey's numbers, in row-major order.
pub(super) struct Block {
    pub(super) first: usize,
    pub(super) shape: Vec<usize>,
}

impl Block {
    /// Lists without a number in them, which suit any type and trailing shape.
    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }
}

/// What a list holds, at any depth.
enum Contents {
    Numbers { shape: Vec<usize> },
    Uneven,
    Values,
    ArraysOrRecords,
}

/// Gathers the numbers and the children of the nodes at one place.
pub(super) struct Survey<'a, N: Sample> {
    trail: &'a Trail<'a, N::Container>,
    pub(super) children: Vec<N>,
    pub(super) numbers: Vec<Number>,
    /// The type that every number so far has brought along.
    shared_dtype: Option<DType>,
}

impl<'a, N: Sample> Survey<'a, N> {
    pub(super) const fn at(trail: &'a Trail<'a, N::Container>) -> Self {
        Self { trail, children: Vec::new(), numbers: Vec::new(), shared_dtype: None }
    }

    /// The type of the array that the numbers make.
    pub(super) fn dtype(&self) -> DType {
        self.shared_dtype.unwrap_or_else(|| Number::common_dtype(&self.numbers))
    }

    /// The numbers of `samples`, which start at `first`, as an array of `dtype` and `shape`.
    pub(super) fn tensor(
        &self,
        dtype: DType,
        samples: Range<usize>,
        first: usize,
        shape: &[usize],
    ) -> Result<Tensor<'static>, Error> {
        let path = || self.trail.to_string();
        let numbers = &self.numbers[first..][..shape.iter().product()];
        let flat = Tensor::from_numbers(dtype, numbers).map_err(|position| {
            let sample = samples.start + position / (numbers.len() / samples.len());
            CollateError::DoesNotFit { path: path(), sample, number: numbers[position], dtype }
        })?;
        flat.reshaped(shape).ok_or_else(|| Error::TooLarge { path: path(), shape: shape.to_vec() })
    }

    /// The survey of `nodes` if each is one number, as labels are.
    pub(super) fn of_numbers(nodes: &[N], trail: &'a Trail<'a, N::Container>) -> Option<Self> {
        let mut survey = Self::at(trail);
        nodes.iter().try_for_each(|node| node.scalar().map(|it| survey.keep(it)))?;
        Some(survey)
    }

    #[inline(always)]
    pub(super) fn look(&mut self, node: &N) -> Result<Held<N>, N::Error> {
        let (first, first_child) = (self.numbers.len(), self.children.len());
        if let Some(scalar) = node.scalar() {
            self.keep(scalar);
            return Ok(Held::Numbers(Block { first, shape: Vec::new() }));
        }
        let container = match self.open(node.clone(), 0)? {
            Part::Array(array) => return Ok(Held::Array(array)),
            Part::Value(value) => return Ok(Held::Value(value)),
            Part::Container(container) if container.role() == Role::List => container,
            Part::Container(container) => return Ok(Held::Fields(container, first_child)),
        };
        let held = match self.contents(first_child, 1)? {
            Contents::Numbers { shape } => Held::Numbers(Block { first, shape }),
            Contents::Uneven => Held::Uneven,
            Contents::Values => Held::Values,
            Contents::ArraysOrRecords => return Ok(Held::Fields(container, first_child)),
        };
        self.children.truncate(first_child);
        Ok(held)
    }

    /// Opens a node that lies `below` levels under the survey's place.
    #[inline(always)]
    pub(super) fn open(&mut self, node: N, below: usize) -> Result<Part<N>, N::Error> {
        open(node, &mut self.children, self.trail.depth() + below, || self.trail.to_string())
    }

    #[inline]
    fn keep(&mut self, scalar: Scalar) {
        let is_shared = self.numbers.is_empty() || self.shared_dtype == scalar.dtype;
        self.shared_dtype = scalar.dtype.filter(|_| is_shared);
        self.numbers.push(scalar.number);
    }

    /// Reads the children from `first` on, which are the items of one list.
    fn contents(&mut self, first: usize, below: usize) -> Result<Contents, N::Error> {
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
                Contents::Numbers { shape } => {
                    is_uneven |= inner.as_ref().is_some_and(|before| *before != shape);
                    inner = Some(shape);
                }
                Contents::Uneven => is_uneven = true,
                Contents::Values => has_values = true,
                Contents::ArraysOrRecords => return Ok(Contents::ArraysOrRecords),
            }
        }
        Ok(if has_values {
            Contents::Values
        } else if is_uneven || (has_numbers && inner.is_some()) {
            Contents::Uneven
        } else {
            let shape = iter::once(end - first).chain(inner.unwrap_or_default()).collect();
            Contents::Numbers { shape }
        })
    }

    fn item(&mut self, item: N, below: usize) -> Result<Contents, N::Error> {
        let first = self.children.len();
        let contents = match self.open(item, below)? {
            Part::Array(_) => Contents::ArraysOrRecords,
            Part::Value(_) => Contents::Values,
            Part::Container(container) => match container.role() {
                Role::Record | Role::Padded => Contents::ArraysOrRecords,
                Role::List => self.contents(first, below + 1)?,
                Role::Tuple => match self.contents(first, below + 1)? {
                    Contents::ArraysOrRecords => Contents::ArraysOrRecords,
                    _ => Contents::Values,
                },
            },
        };
        self.children.truncate(first);
        Ok(contents)
    }
}

impl<N: Sample> Held<N> {
    /// Completes "the sample holds".
    pub(super) fn describe(&self, numbers: &[Number]) -> String {
        match self {
            Self::Array(_) => "an array".to_owned(),
            Self::Numbers(block) if block.is_empty() => "an empty list".to_owned(),
            Self::Numbers(Block { first, shape }) if shape.is_empty() => {
                numbers[*first].to_string()
            }
            Self::Numbers(_) | Self::Uneven => "a list of numbers".to_owned(),
            Self::Value(value) => format!("{:.100}", value.to_string()),
            Self::Values => "a list that is not all numbers".to_owned(),
            Self::Fields(container, _) => format!("a container of type {container}"),
        }
    }
}
