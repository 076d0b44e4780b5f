//! The parts of a JPEG file.

use crate::DecodeError;
use crate::decode::header::Input;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Segment {
    Frame,
    HuffmanTables,
    RestartInterval,
    Scan,
    /// Or other data under the same marker.
    Exif,
    End,
    Other,
}

/// Goes past any coded pixels or stray bytes into the next segment, and gives its length.
pub(super) fn next(input: &mut impl Input) -> Result<(Segment, u16), DecodeError> {
    loop {
        input.skip_until(0xff).map_err(DecodeError::unread)?;
        let mut marker = [0xff];
        while marker == [0xff] {
            marker = input.array()?;
        }
        let segment = match marker[0] {
            0xc4 => Segment::HuffmanTables,
            0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf => Segment::Frame,
            0xd9 => return Ok((Segment::End, 0)),
            0xda => Segment::Scan,
            0xdd => Segment::RestartInterval,
            0xe1 => Segment::Exif,
            // These have no length: a byte of data, a restart, the start of the file.
            ..0xc0 | 0xd0..=0xd8 => continue,
            _ => Segment::Other,
        };
        // The length counts its own two bytes.
        return Ok((segment, u16::from_be_bytes(input.array()?).saturating_sub(2)));
    }
}
