//! The places where a sample's image can be stored.

use std::path::PathBuf;

use ndarray::ArrayView3;

use crate::Member;

/// Where a sample's image is.
#[derive(Debug, Clone)]
pub enum Location<'a> {
    /// The image is a file at this path.
    File(PathBuf),
    /// The image is a member of an archive.
    Member(Member<'a>),
    /// The image is already decoded, as an array of (height, width, channels).
    Pixels(ArrayView3<'a, u8>),
}
