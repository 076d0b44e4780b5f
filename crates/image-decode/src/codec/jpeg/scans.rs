//! Checks that a JPEG with several scans is complete.
//!
//! A progressive JPEG that was truncated and then given an end marker is still well-formed.
//! `zune-jpeg` would read the missing bits as zeros, and return a blurred image.

use std::io::Cursor;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::huffman::{Band, HuffmanTable};
use super::segments::{self, Coding, Segment};
use crate::error::DecodeError::{self, CutShort};
use crate::error::Result;

/// The most scans that a file may have. Encoders write about ten, and each costs a pass over the
/// image.
pub(super) const MAX_SCANS: usize = 100;

#[derive(Default)]
struct Frame<'a> {
    coding: Coding,
    height: usize,
    width: usize,
    /// Each component's id, sampling factors and quantisation table.
    components: &'a [[u8; 3]],
}

struct Scan<'a> {
    /// Each component's id and Huffman table selectors.
    components: &'a [[u8; 2]],
    band: Band,
    /// Whether the scan codes the least significant bit of its coefficients.
    has_last_bit: bool,
    /// The Huffman table for the AC coefficients of the scan's first component.
    ac_table: &'a [u8],
    /// How many MCUs (minimum coded units) lie between restart markers, or 0 if there are none.
    interval: usize,
    data: &'a [u8],
}

/// Fails unless the scans code every bit of every coefficient, and have enough data for all blocks.
pub(super) fn check_complete(file: &[u8]) -> Result<()> {
    let (frame, scans) = parse(file)?;
    for &[id, ..] in frame.components {
        let finishing = scans.iter().filter(|it| it.has_last_bit && it.has(id));
        if finishing.fold(0, |all, scan| all | scan.band.mask()) != u64::MAX {
            return Err(CutShort);
        }
    }

    // An arithmetic decoder reads zeros past the end of its data by design, so lengths cannot be
    // checked.
    if frame.coding.is_arithmetic {
        return Ok(());
    }

    // Each block takes at least one bit of a DC scan. Checking that stops a small file from
    // claiming a huge image.
    let mut bytes = Vec::new();
    for scan in scans.iter().filter(|it| it.band.first == 0) {
        let (mcus, blocks) = frame.mcus(scan);
        scan.for_each_interval(mcus, &mut bytes, |mcus, bytes| {
            mcus.len() * blocks <= bytes.len() * 8
        })?;
    }

    // Only the last scan can be truncated. How many bits it needs depends on which coefficients the
    // earlier scans of its component made nonzero, so walk those too.
    let Some(last) = scans.last().filter(|it| it.band.first > 0) else { return Ok(()) };
    let mut nonzero =
        bytemuck::try_zeroed_vec(frame.mcus(last).0).map_err(|()| DecodeError::OUT_OF_MEMORY)?;
    for scan in scans.iter().filter(|it| it.band.first > 0 && it.has(last.components[0][0])) {
        let table = HuffmanTable::new(scan.ac_table);
        scan.for_each_interval(nonzero.len(), &mut bytes, |blocks, bytes| {
            // Run-time dispatch enables the `popcnt` instruction, which baseline x86-64 lacks.
            dispatch!(Level::new(), _ => table.covers(scan.band, &mut nonzero[blocks], bytes))
        })?;
    }
    Ok(())
}

fn parse(file: &[u8]) -> Result<(Frame<'_>, Vec<Scan<'_>>)> {
    let (mut frame, mut scans) = (Frame::default(), Vec::new());
    let (mut ac_tables, mut interval) = ([&file[..0]; 4], 0);
    let mut input = Cursor::new(file);
    let number = |high, low| usize::from(u16::from_be_bytes([high, low]));
    while scans.len() <= MAX_SCANS {
        let (segment, len) = segments::next(&mut input)?;
        let start = input.position() as usize;
        let (body, after) = file[start..].split_at_checked(len.into()).ok_or(CutShort)?;
        input.set_position((start + body.len()) as u64);
        match (segment, body) {
            (Segment::End, _) => return Ok((frame, scans)),
            (Segment::Frame(coding), &[_, h0, h1, w0, w1, _, ref components @ ..])
                if frame.width == 0 =>
            {
                frame = Frame {
                    coding,
                    height: number(h0, h1),
                    width: number(w0, w1),
                    components: components.as_chunks().0,
                };
            }
            (Segment::RestartInterval, &[high, low]) => interval = number(high, low),
            (Segment::HuffmanTables, mut tables) => {
                while let [selector, rest @ ..] = tables {
                    let symbols: usize = rest.iter().take(16).map(|&it| usize::from(it)).sum();
                    let table;
                    (table, tables) = rest.split_at_checked(16 + symbols).ok_or(CutShort)?;
                    if let 0x10..=0x13 = selector {
                        ac_tables[usize::from(selector & 3)] = table;
                    }
                }
            }
            (Segment::Scan, &[_, ref components @ .., first, last, bits])
                if components.len() >= 2 =>
            {
                let (first, last, bits) =
                    if frame.coding.is_progressive { (first, last, bits) } else { (0, 63, 0) };
                if first > last || last > 63 {
                    return Err(DecodeError::damaged("a scan has no coefficients"));
                }
                let data = &after[..data_len(after)];
                input.set_position(input.position() + data.len() as u64);
                scans.push(Scan {
                    components: components.as_chunks().0,
                    band: Band { first: first.into(), last: last.into(), refines: bits >> 4 != 0 },
                    has_last_bit: bits.trailing_zeros() >= 4,
                    ac_table: ac_tables[usize::from(components[1] & 3)],
                    interval,
                    data,
                });
            }
            _ => {}
        }
    }
    Err(DecodeError::damaged(format_args!("it has more than {MAX_SCANS} scans")))
}

/// A scan's data ends at the first marker that is not a restart marker.
fn data_len(bytes: &[u8]) -> usize {
    let is_end = |&at: &usize| !matches!(bytes.get(at + 1), Some(0 | 0xd0..=0xd7 | 0xff));
    memchr::memchr_iter(0xff, bytes).find(is_end).unwrap_or(bytes.len())
}

impl Frame<'_> {
    /// How many MCUs a `scan` codes, and how many blocks are in each.
    fn mcus(&self, scan: &Scan<'_>) -> (usize, usize) {
        let factors = |&[_, both, _]: &[u8; 3]| (usize::from(both >> 4), usize::from(both & 15));
        let max =
            self.components.iter().map(factors).fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let mut own = self.components.iter().filter(|it| scan.has(it[0])).map(factors);
        let ((horizontal, vertical), blocks) = match scan.components {
            [_] => (own.next().unwrap_or_default(), 1),
            _ => ((1, 1), own.map(|(horizontal, vertical)| horizontal * vertical).sum()),
        };
        (
            (self.width * horizontal).div_ceil(max.0 * 8)
                * (self.height * vertical).div_ceil(max.1 * 8),
            blocks,
        )
    }
}

impl Scan<'_> {
    fn has(&self, component: u8) -> bool {
        self.components.iter().any(|&[id, _]| id == component)
    }

    /// Calls `are_enough` with the MCUs of each restart interval, and its data without byte
    /// stuffing. Fails if that returns false. `bytes` is scratch space.
    fn for_each_interval(
        &self,
        mcus: usize,
        bytes: &mut Vec<u8>,
        mut are_enough: impl FnMut(Range<usize>, &[u8]) -> bool,
    ) -> Result<()> {
        bytes.clear();
        bytes.try_reserve(self.data.len()).map_err(|_| DecodeError::OUT_OF_MEMORY)?;
        let interval = if self.interval == 0 { mcus.max(1) } else { self.interval };
        let mut rest = self.data;
        for start in (0..mcus).step_by(interval) {
            bytes.clear();
            loop {
                let (plain, marked) =
                    rest.split_at(memchr::memchr(0xff, rest).unwrap_or(rest.len()));
                bytes.extend_from_slice(plain);
                let mut marked = marked.iter();
                // After 0xff, a zero is byte stuffing, and anything else is a restart marker.
                let is_data = marked.find(|&&it| it != 0xff) == Some(&0);
                rest = marked.as_slice();
                if !is_data {
                    break;
                }
                bytes.push(0xff);
            }
            if !are_enough(start..mcus.min(start + interval), bytes) {
                return Err(CutShort);
            }
        }
        Ok(())
    }
}
