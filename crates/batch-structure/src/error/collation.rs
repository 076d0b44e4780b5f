//! The errors of collating and uncollating.

use super::At;
use crate::{DType, ElementType, MAX_BATCH_SIZE, MAX_PADDED_BYTES, Number, Printable};

/// Why samples could not be collated. Samples count from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum CollateError {
    #[error("there are no samples to collate")]
    NoSamples,

    #[error("there are more samples than the limit of {MAX_BATCH_SIZE} in one batch")]
    TooManySamples,

    #[error(
        "cannot collate {}: sample {} holds {}, but sample {} holds {}{}",
        At(path), samples[0].0, samples[0].1, samples[1].0, samples[1].1, difference.advice()
    )]
    Unlike {
        path: String,
        difference: Difference,
        /// The index of each of the two samples, with a description of what it holds.
        samples: Box<[(usize, String); 2]>,
    },

    #[error(
        "cannot collate {}: sample {sample} holds inner lists of unequal lengths or depths",
        At(path)
    )]
    Uneven { path: String, sample: usize },

    #[error(
        "cannot collate {}: sample {sample} holds {number}, which does not fit {dtype}",
        At(path)
    )]
    DoesNotFit { path: String, sample: usize, number: Number, dtype: DType },

    #[error("cannot pad {}: {element_type} cannot hold {value}", At(path))]
    PadValue { path: String, value: Number, element_type: ElementType },

    #[error(
        "cannot pad {}: {dtype} of shape {shape:?} exceeds the limit of {MAX_PADDED_BYTES} bytes",
        At(path)
    )]
    PaddedTooLarge { path: String, dtype: DType, shape: Vec<usize> },

    #[error("pad names {path:?}, but the samples hold no arrays of rank 1 or more there")]
    NothingToPad { path: String },

    #[error("pad_to_multiple must be at least 1, not 0")]
    ZeroMultiple,

    #[error("pad_to_multiple needs pad, the value to pad with")]
    MultipleWithoutPad,
}

impl CollateError {
    pub(crate) fn mismatch(
        path: &impl ToString,
        difference: Difference,
        mut samples: [(usize, String); 2],
    ) -> Self {
        samples.sort();
        let samples = samples.map(|(sample, holds)| (sample, Printable(holds).to_string()));
        Self::Unlike { path: path.to_string(), difference, samples: Box::new(samples) }
    }
}

/// How two samples differ at one path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// The two samples hold different kinds of thing, such as an array and a string, or a list and
    /// a map.
    Kind,
    /// The two samples' containers have different keys or lengths.
    Fields,
    /// The two samples' arrays have different element types.
    DType,
    /// The two samples' arrays have different numbers of axes.
    Rank,
    /// The two samples' arrays have different shapes, and the field is not padded.
    Shape,
}

impl Difference {
    const fn advice(self) -> &'static str {
        match self {
            Self::Rank => " (their ranks differ)",
            Self::Shape => " (set pad to pad them to the same shape)",
            Self::Kind | Self::Fields | Self::DType => "",
        }
    }
}

/// Why a batch could not be split into samples.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum UncollateError {
    #[error("cannot uncollate a batch with no array or list that gives the number of samples")]
    NoFields,

    #[error(
        "cannot uncollate {}: it holds {}, not a row or entry for each sample",
        At(path),
        Printable(holds)
    )]
    NoRows { path: String, holds: String },

    #[error("cannot uncollate {}: {count} samples exceed the limit of {MAX_BATCH_SIZE}", At(path))]
    TooManySamples { path: String, count: usize },

    #[error(
        "cannot uncollate: there are {} sample(s) {}, but {} {}",
        fields[0].1, At(&fields[0].0), fields[1].1, At(&fields[1].0)
    )]
    Counts {
        /// The two paths that disagree, each with its number of samples.
        fields: [(String, usize); 2],
    },

    #[error(
        "the padded field {} needs int64 shapes of (samples, rank) that fit its data, {data:?}",
        At(path)
    )]
    Shapes { path: String, data: Vec<usize> },
}
