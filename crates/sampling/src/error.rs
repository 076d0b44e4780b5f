use crate::{MAX_BATCH_SIZE, Size};

/// Why a sampler or a shard could not be built.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("rank {rank} is out of range for world_size {world_size} (ranks count from 0)")]
    RankOutOfRange { rank: usize, world_size: usize },

    #[error("the environment variable {name} is {value:?}, which is not a whole number")]
    BadVariable { name: &'static str, value: String },

    #[error("the environment variable {set} is set, but {missing} is not")]
    MissingVariable { set: &'static str, missing: &'static str },

    #[error("batch_size must be from 1 to {MAX_BATCH_SIZE}, not {batch_size}")]
    BatchSize { batch_size: usize },

    #[error("constant_pixels makes batches of size {size} longer than {MAX_BATCH_SIZE} samples")]
    ScaledBatchSize { size: Size },

    #[error("sizes is empty: give at least one")]
    NoSizes,

    #[error("multiple_of must be at least 1 on each side, not {multiple_of}")]
    ZeroMultiple { multiple_of: Size },

    #[error("sizes[{index}] is {size}, which has a side of 0 as a multiple of {multiple_of}")]
    EmptySize { index: usize, size: Size, multiple_of: Size },

    #[error(
        "{text:?} is not a size: expected a number such as 224, or HEIGHTxWIDTH such as 48x320"
    )]
    SizeSyntax { text: String },

    #[error("{samples} samples on {world_size} ranks are too many to count")]
    TooMany { samples: usize, world_size: usize },

    #[error(
        "{samples} samples cannot give each of {world_size} ranks the same number of batches \
         without a repeat; choose the tail \"drop\", \"pad\" or \"uneven\""
    )]
    NoEvenTail { samples: usize, world_size: usize },
}
