//! The token ids that each kind of text recogniser expects.

use serde::{Deserialize, Serialize};

/// The token layout for one kind of recogniser. Dictionary indices count from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Encoding {
    /// The layout for CTC: each character's dictionary index plus 1, padded with 0, which is CTC's
    /// blank.
    #[default]
    Ctc,
    /// The layout for NRTR: the start token 2, each character's dictionary index plus 4, and the
    /// end token 3, padded with 0.
    Nrtr,
    /// The layout for SAR, with a dictionary of size `D`: the start token `D + 1`, each character's
    /// dictionary index, and the end token `D + 1`, padded with `D + 2`.
    Sar,
}

/// The special token ids of an encoding, for a dictionary of a given size.
pub(super) struct Ids {
    pub(super) first_character: usize,
    /// The start token, if the encoding has one.
    pub(super) start: Option<usize>,
    pub(super) end: Option<usize>,
    pub(super) padding: usize,
    /// How many ids there are in all.
    pub(super) count: usize,
}

impl Encoding {
    /// The key under which a batch holds this encoding's rows.
    pub const fn key(self) -> &'static str {
        match self {
            Self::Ctc => "label_ctc",
            Self::Nrtr => "label_nrtr",
            Self::Sar => "label_sar",
        }
    }

    /// The number of start and end tokens in a row.
    pub(super) const fn special_tokens(self) -> usize {
        match self {
            Self::Ctc => 0,
            Self::Nrtr | Self::Sar => 2,
        }
    }

    pub(super) const fn ids(self, entries: usize) -> Ids {
        let (first_character, start, end, padding, reserved) = match self {
            Self::Ctc => (1, None, None, 0, 1),
            Self::Nrtr => (4, Some(2), Some(3), 0, 4),
            Self::Sar => (0, Some(entries + 1), Some(entries + 1), entries + 2, 3),
        };
        Ids { first_character, start, end, padding, count: entries + reserved }
    }
}
