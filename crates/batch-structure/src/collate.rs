//! Collation: combining a list of samples into one batch. The rules are written once, over the
//! [`Sample`] trait, so that Rust's trees and Python's objects follow the same ones.

mod arrays;
mod column;
mod fields;
mod scanner;
mod split;
mod traits;

use indexmap::IndexMap;

pub use split::uncollate;
pub use traits::{Sample, Scalar, Split, Stack};

use crate::path::NodePath;
use crate::{Assemble, CollateError, Error, MAX_BATCH_SIZE, Number, Part, flatten};

/// Combines samples of the same structure into one batch, with a row for each sample.
///
/// | In each sample | In the batch |
/// |---|---|
/// | An array | Stacked along a new first axis |
/// | A number | An array of `bool`; else of `int64`; or of `float64` if any is a float |
/// | A list of numbers, or of equally long such lists | As an array |
/// | A map, a tuple, or a list that holds arrays or maps | The same, collated field by field |
/// | Anything else | A list with an entry for each sample |
///
/// ```
/// use batch_structure::{Collate, tree};
/// use ndarray::array;
///
/// let samples = [tree! { "ids": vec![1, 2, 3], "y": 7 }, tree! { "y": 8, "ids": vec![4] }];
/// let batch = Collate::new().pad("ids", -1).run(&samples)?;
/// assert_eq!(batch.array::<i64, _>("y")?, array![7, 8]);
/// assert_eq!(batch.array::<i64, _>("ids.data")?, array![[1, 2, 3], [4, -1, -1]]);
/// assert_eq!(batch.lengths("ids")?, array![3, 1]);
/// assert_eq!(batch.uncollate()?[1].array::<i64, _>("ids")?, array![4]);
/// # Ok::<(), batch_structure::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Collate {
    pad_all: Option<Number>,
    pad: IndexMap<String, Number>,
    multiple: Option<usize>,
}

impl Collate {
    /// Creates a collator that pads nothing, so that arrays of differing shapes are an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// Pads the arrays at `path` with `value`, at the end of every axis. The field is then always
    /// [`Padded`](crate::Padded), even when its shapes happen to agree.
    pub fn pad(mut self, path: impl Into<String>, value: impl Into<Number>) -> Self {
        self.pad.insert(path.into(), value.into());
        self
    }

    /// Pads every array that has at least one axis with `value`, except at the paths that were
    /// given their own value with [`pad`](Self::pad).
    pub fn pad_all(self, value: impl Into<Number>) -> Self {
        Self { pad_all: Some(value.into()), ..self }
    }

    /// Rounds the length of each sample's first axis up to a multiple of `multiple`, in padded
    /// fields. The default is 1.
    pub fn pad_to_multiple(self, multiple: usize) -> Self {
        Self { multiple: Some(multiple), ..self }
    }

    /// Does what [`run`](Self::run) does for any kind of nested data, such as Python's objects.
    ///
    /// # Errors
    /// The errors of `run`, and any that `builder` returns.
    #[doc(hidden)]
    pub fn run_with<N: Sample, B: Stack<N>>(
        &self,
        builder: &mut B,
        samples: &[N],
    ) -> Result<B::Node, N::Error> {
        self.check(samples.len()).map_err(Error::from)?;
        let unused = self.pad.keys().map(String::as_str).collect();
        let mut run = column::Collator { settings: self, builder, unused, needs_pad: None };
        let batch = run.column(samples, &NodePath::root())?;
        // A misspelled path leaves its field unpadded, which also causes a shape mismatch. The
        // misspelling is the real cause, so it is reported first.
        let unknown =
            run.unused.first().map(|&path| CollateError::NothingToPad { path: path.into() });
        unknown.or(run.needs_pad).map_or(Ok(batch), |error| Err(Error::from(error).into()))
    }

    fn check(&self, sample_count: usize) -> Result<(), CollateError> {
        let pads = self.pad_all.is_some() || !self.pad.is_empty();
        match self.multiple {
            Some(0) => Err(CollateError::ZeroMultiple),
            Some(2..) if !pads => Err(CollateError::MultipleWithoutPad),
            _ if sample_count == 0 => Err(CollateError::NoSamples),
            _ if sample_count > MAX_BATCH_SIZE => Err(CollateError::TooManySamples),
            _ => Ok(()),
        }
    }
}

/// Copies a node that holds no arrays into new containers, so that a batch and its samples never
/// share a container.
fn copy<N: Sample, B>(builder: &mut B, node: &N) -> Result<B::Node, N::Error>
where
    B: Assemble<N::Value, N::Container, Error = N::Error>,
{
    match node.clone().open(&mut Vec::new())? {
        Part::Value(value) => builder.value(&value),
        _ => flatten(node.clone())?.1.assemble(builder, Vec::new()),
    }
}
