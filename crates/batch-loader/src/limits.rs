//! The limits on a loader's input.

/// The maximum size of one batch's pixels, summed over its views: 16 GiB.
pub const MAX_BATCH_BYTES: u64 = 1 << 34;

/// The maximum number of views, that is, of transforms in a loader's list.
pub const MAX_VIEWS: usize = 256;

/// The maximum length of a transform's JSON: 16 MiB.
pub const MAX_JSON_BYTES: usize = 1 << 24;

/// The maximum number of `{` and `[` characters in a transform's JSON. A parsed object takes about a
/// hundred times as much memory as its text, so the limit on length alone would allow gigabytes.
pub(crate) const MAX_JSON_BRACKETS: usize = 1 << 17;

/// This many consecutive bad samples are an error even under
/// [`OnError::Skip`](crate::OnError::Skip). The cause is then rarely the samples themselves, but a
/// missing mount or a wrong path.
pub const MAX_BAD_RUN: usize = 50;
