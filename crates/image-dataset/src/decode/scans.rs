//! Whether a progressive JPEG has all its scans.
//!
//! One that was cut short and then given an end marker is well-formed, and decodes to a blur.

use std::collections::HashMap;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

/// Whether some scan gives the last bit of each of the 64 coefficients of all `components`.
pub(super) fn are_complete(mut bytes: &[u8], components: usize) -> bool {
    let mut finished = HashMap::<u8, u64>::new();
    while let Some(start) = memchr::memchr(0xff, bytes) {
        bytes = &bytes[start + 1..];
        match *bytes {
            [END_OF_IMAGE, ..] => break,
            // The markers that have a length, which counts its own two bytes.
            [marker @ (0xc0..=0xcf | 0xda..=0xfe), high, low, ref rest @ ..] => {
                let len = usize::from(u16::from_be_bytes([high, low])).saturating_sub(2);
                let Some((segment, after)) = rest.split_at_checked(len) else { break };
                if let (START_OF_SCAN, &[_, ref selectors @ .., first @ ..64, last @ ..64, bits]) =
                    (marker, segment)
                    && bits.trailing_zeros() >= 4
                {
                    for &component in selectors.iter().step_by(2) {
                        *finished.entry(component).or_default() |=
                            u64::MAX << first & u64::MAX >> (63 - last);
                    }
                }
                bytes = after;
            }
            _ => {}
        }
    }
    finished.values().filter(|&&coefficients| coefficients == u64::MAX).count() >= components
}
