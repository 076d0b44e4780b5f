use std::path::PathBuf;

use ndarray::ArrayView3;

use crate::Member;

/// Where a sample's image is.
#[derive(Debug, Clone)]
pub enum Location<'a> {
    /// In a file of its own.
    File(PathBuf),
    /// In an archive.
    Member(Member<'a>),
    /// In an array, as height, width and channels.
    Pixels(ArrayView3<'a, u8>),
}
