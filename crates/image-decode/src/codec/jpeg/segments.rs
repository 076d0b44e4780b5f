//! Parses the marker segments of a JPEG file (ITU-T T.81, annex B).

use crate::error::{DecodeError, Result};
use crate::input::Input;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Segment {
    Frame(Coding),
    HuffmanTables,
    RestartInterval,
    Scan,
    /// An application segment that holds EXIF or XMP metadata.
    App1,
    End,
    Other,
}

/// How a frame is coded, as the low bits of its marker say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Coding {
    pub(super) is_progressive: bool,
    pub(super) is_arithmetic: bool,
}

/// Skips any entropy-coded data or stray bytes, and reads the next segment's marker and length.
pub(super) fn next(input: &mut impl Input) -> Result<(Segment, u16)> {
    loop {
        input.skip_until(0xff).map_err(DecodeError::from_io)?;
        let mut marker = 0xff;
        while marker == 0xff {
            [marker] = input.read_bytes()?;
        }
        let segment = match marker {
            0xc4 => Segment::HuffmanTables,
            0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf => Segment::Frame(Coding {
                is_progressive: marker & 3 == 2,
                is_arithmetic: marker & 8 != 0,
            }),
            0xd9 => return Ok((Segment::End, 0)),
            0xda => Segment::Scan,
            0xdd => Segment::RestartInterval,
            0xe1 => Segment::App1,
            // Stuffed bytes, restart markers and the start marker have no length.
            ..0xc0 | 0xd0..=0xd8 => continue,
            _ => Segment::Other,
        };
        // The length counts its own two bytes.
        return Ok((segment, u16::from_be_bytes(input.read_bytes()?).saturating_sub(2)));
    }
}
