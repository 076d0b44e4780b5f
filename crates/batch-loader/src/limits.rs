//! The limits on a loader's input.

/// The most bytes that the pixels of one batch may take: 16 GiB.
pub const MAX_BATCH_BYTES: u64 = 1 << 34;

/// The most views that a loader makes of each image.
pub const MAX_VIEWS: usize = 256;

/// The longest JSON of a recipe that is read: 16 MiB.
pub const MAX_JSON_BYTES: usize = 1 << 24;

/// So many bad samples in a row are an error even under [`OnError::Skip`], since the cause is then
/// rarely theirs: a mount is gone, or a path is wrong.
pub const MAX_BAD_RUN: usize = 50;
