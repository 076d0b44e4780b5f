//! The crate's error type, and helpers that check settings.

use crate::{Checkpoint, MAX_BATCH_SIZE, Size, Stream};

const ASK_THE_FRAMEWORK: &str = "give the rank and the world size yourself, or in Python build the \
    sampler once the process group has started (with Lightning, in train_dataloader)";

/// Why a sampler or a shard could not be built, or an epoch not resumed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("rank {rank} is out of range for world_size {world_size} (ranks count from 0)")]
    RankOutOfRange { rank: usize, world_size: usize },

    #[error("the environment variable {name} is {value:?}, which is not a whole number")]
    BadVariable { name: &'static str, value: String },

    #[error("the environment variable {set} is set, but {missing} is not: {ASK_THE_FRAMEWORK}")]
    MissingVariable { set: &'static str, missing: &'static str },

    #[error(
        "the environment variable LOCAL_RANK is {local_rank}, but no variable gives this \
         process's global rank: {ASK_THE_FRAMEWORK}"
    )]
    OnlyLocalRank { local_rank: usize },

    #[error(
        "the environment variables {first} and {second} come from two launchers, which disagree: \
         {ASK_THE_FRAMEWORK}"
    )]
    TwoLaunchers { first: &'static str, second: &'static str },

    #[error(
        "this srun was started from the shell of srun --pty, so its first task cannot be \
         distinguished from that shell: unset SLURM_PTY_PORT before srun or sbatch"
    )]
    StepUnderPty,

    #[error(
        "this process is one of {world_size} ranks, but its batch sampler was given no shard, so \
         all ranks would get the same samples: give it the shard from Shard.from_env() to split \
          them among the ranks, or Shard(0, 1) to have all of them on every rank"
    )]
    NoShard { world_size: usize },

    #[error("{name} must be at least 1, not 0")]
    Zero { name: &'static str },

    #[error("{what} is limited to a length of {most}, not {len}")]
    TooLong { what: &'static str, len: usize, most: usize },

    #[error("there is no memory for a table of {bytes} bytes that the sampler needs")]
    OutOfMemory { bytes: usize },

    #[error("{name} has {len} entries, but the sampler draws from {needed} samples")]
    ShortTable { name: &'static str, len: usize, needed: usize },

    #[error("{name}[{index}] must be {expected}, not {value:?}")]
    BadEntry { name: &'static str, index: usize, expected: &'static str, value: f64 },

    #[error("stream \"{stream}\" needs seed + epoch below 2^{bits}, not {seed} + {epoch}")]
    StreamSeed { stream: Stream, bits: u32, seed: u64, epoch: u64 },

    #[error("there are {sizes} sizes, but {ratios} ratios: give one ratio for each part")]
    RatioCount { sizes: usize, ratios: usize },

    #[error("weights has no entry above 0, so there is nothing to draw")]
    NoWeight,

    #[error("num_samples is {draws}, but without replacement only {drawable} weights are above 0")]
    TooFewWeights { draws: usize, drawable: usize },

    #[error("{name} must be from 1 to {MAX_BATCH_SIZE}, not {batch_size}")]
    BatchSize { name: &'static str, batch_size: usize },

    #[error(
        "lengths[{index}] is {length}, which takes {padded} tokens where max_tokens is \
         {max_tokens}: raise max_tokens, or set oversize to \"alone\" or \"skip\""
    )]
    Oversize { index: usize, length: usize, padded: usize, max_tokens: usize },

    #[error("constant_pixels makes batches of size {size} longer than {MAX_BATCH_SIZE} samples")]
    ScaledBatchSize { size: Size },

    #[error("{name} is empty: give at least one")]
    NoSizes { name: &'static str },

    #[error("multiple_of must be at least 1 on each side, not {multiple_of}")]
    ZeroMultiple { multiple_of: Size },

    #[error(
        "sizes[{index}] is {size}, which has a side of 0 when rounded down to a multiple of \
     {multiple_of}"
    )]
    EmptySize { index: usize, size: Size, multiple_of: Size },

    #[error(transparent)]
    SizeSyntax(#[from] image_size::ParseSizeError),

    #[error("{samples} samples on {world_size} ranks are too many: their positions would overflow")]
    TooMany { samples: usize, world_size: usize },

    #[error(
        "{samples} samples cannot give each of {world_size} ranks the same number of batches \
         without repeating a sample: set tail to \"drop\", \"pad\" or \"uneven\""
    )]
    NoEvenTail { samples: usize, world_size: usize },

    #[error("only {handed_out} steps have been yielded in this pass, not {steps}")]
    StepsNotTaken { steps: usize, handed_out: usize },

    #[error(
        "the checkpoint has format version {version}, but this release reads only version {}",
        Checkpoint::VERSION
    )]
    CheckpointVersion { version: u64 },

    #[error("the checkpoint is damaged: it has changed since it was saved")]
    DamagedCheckpoint,

    #[error(
        "an epoch is limited to {} legs, and each change of world size, batch size or tail starts \
         a new one: resume with the values that were last saved, or restart the epoch",
        Checkpoint::MAX_LEGS
    )]
    TooManyLegs,

    #[error("the checkpoint was saved by a sampler with different settings: {differences}")]
    OtherSampler { differences: String },

    #[error(
        "the checkpoint was saved with other samples or labels, so the rest of its epoch would \
         lose some and repeat others: use the same data, or start a new epoch"
    )]
    OtherData,

    #[error(
        "scales[{index}] is {scale:?}, which has a side of 0 when rounded down to a multiple of \
     {factor:?}"
    )]
    EmptyScale { index: usize, scale: [usize; 2], factor: [usize; 2] },

    #[error("max_w must be above 0, not {max_width}")]
    MaxWidth { max_width: f64 },

    #[error("wh_ratio_sort[{index}] is {sample}, but wh_ratio has only {len} entries")]
    BadPlace { index: usize, sample: usize, len: usize },

    #[error(
        "the data set shuffles its lines without a seed, so each of the {world_size} ranks holds \
         them in another order: give the data set a seed"
    )]
    UnseededLines { world_size: usize },

    #[error(
        "the data set shuffles its lines without a seed, so the rest of this epoch would lose some \
         samples and repeat others: restart it with set_epoch, and give the data set a seed"
    )]
    UnseededResume,

    #[error(
        "{samples} samples cannot give each of {world_size} ranks the same number of batches \
         without repeating a sample: evaluate on fewer ranks, or with a first_bs above 1"
    )]
    NoEvenEvaluation { samples: usize, world_size: usize },
}

pub(crate) fn at_least_one(name: &'static str, value: usize) -> Result<usize, Error> {
    if value == 0 { Err(Error::Zero { name }) } else { Ok(value) }
}

/// Fails with the index of the first of `values` that `is_good` rejects. `expected` describes a
/// good value, for the message.
pub(crate) fn check_entries(
    name: &'static str,
    values: &[f64],
    expected: &'static str,
    is_good: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    // The first pass has no early exit, so it can be vectorised. The second runs only on failure.
    let all_good = values.iter().fold(true, |all, &value| all & is_good(value));
    match (!all_good).then(|| values.iter().position(|&value| !is_good(value))).flatten() {
        Some(index) => Err(Error::BadEntry { name, index, expected, value: values[index] }),
        None => Ok(()),
    }
}
