//! The limits on a batch. Exceeding one is an error, raised before any large allocation.

/// The deepest that containers may be nested.
pub const MAX_DEPTH: usize = 128;

/// The largest number of samples that can be collated into one batch, or split out of one.
pub const MAX_BATCH_SIZE: usize = 1 << 24;

/// The largest size of one padded field, in bytes. Padding needs a limit of its own because a few
/// long samples can make the result far larger than the input.
pub const MAX_PADDED_BYTES: u64 = 1 << 34;

/// The largest size of a file's header, in bytes. The header holds the batch's values and tensor
/// names as JSON. Other safetensors readers have the same limit.
pub const MAX_HEADER_BYTES: usize = 100_000_000;
