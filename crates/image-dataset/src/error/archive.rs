//! Errors in tar and zip archives.

use std::fmt::Display;

use super::abbreviate;

/// What is wrong with an archive, or with one of its members.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ArchiveError {
    #[error("it is cut short")]
    CutShort,

    #[error("it is damaged, cut short or of another format ({0})")]
    Damaged(String),

    #[error(
        "it is compressed, so it cannot be read in place: unpack it to a plain .tar, as with \
         `{program} -d < ARCHIVE > plain.tar`"
    )]
    Compressed { program: &'static str },

    #[error("it has 2^32 members or more")]
    TooManyMembers,

    #[error(
        "its directory does not end after the {stated} members that it states: it is damaged, or \
         has over 65,535 members and must be packed again by a program that supports Zip64"
    )]
    Miscounted { stated: usize },

    #[error("its labels unpack to {found} bytes in all, but its size allows at most {limit}")]
    LabelsTooLarge { found: u64, limit: u64 },

    #[error(
        "it has images in several folders and also .txt files beside them, and either may be the \
         labels: choose the folders with labels=\"class\", or the files with labels=\"text\" (the \
         command's --labels)"
    )]
    FoldersOrTexts,

    #[error("a member's name is longer than {limit} bytes")]
    LongName { limit: usize },

    #[error("it is larger than {limit} bytes")]
    TooLarge { limit: u32 },

    #[error("it is a link: pack the file that it points to instead, as `tar -h` does")]
    Link,

    #[error("it is encrypted")]
    Encrypted,

    #[error("it is not a regular file, or is compressed with a method other than Deflate")]
    Unsupported,

    #[error("it has the same key as {other:?}, and a sample has only one {what}")]
    RepeatedKey { other: String, what: &'static str },

    #[error("there is no {what} with the same key")]
    Missing { what: &'static str },

    #[error("it is not UTF-8 text")]
    Encoding,
}

impl ArchiveError {
    /// Wraps a parser's message. It may quote the file, so control characters are escaped.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(abbreviate(&cause.to_string()).escape_debug().to_string())
    }
}
