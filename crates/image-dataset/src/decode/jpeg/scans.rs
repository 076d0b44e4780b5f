//! Whether a JPEG of many scans is all there.
//!
//! One that was cut short and then given an end marker is well-formed. The codec takes the bits
//! that are missing for zeros, and gives a blur.

use std::io::Cursor;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::codes::{Band, Codes};
use super::segments::{self, Segment};
use crate::DecodeError::{self, CutShort};
use crate::decode::picture::Outcome;

/// Encoders write about ten, and each costs a pass over the picture.
pub(super) const MAX_SCANS: usize = 100;

const PROGRESSIVE: u8 = 0xc2;

#[derive(Default)]
struct Frame<'a> {
    is_progressive: bool,
    height: usize,
    width: usize,
    /// For each: its name, its sampling factors and its table.
    components: &'a [[u8; 3]],
}

struct Scan<'a> {
    /// For each: its name and its tables.
    components: &'a [[u8; 2]],
    band: Band,
    has_last_bit: bool,
    ac_table: &'a [u8],
    /// How many units lie between restart markers, or 0 if there are none.
    interval: usize,
    data: &'a [u8],
}

pub(super) fn check(file: &[u8]) -> Outcome {
    let (frame, scans) = parse(file)?;
    for &[name, ..] in frame.components {
        let finishing = scans.iter().filter(|it| it.has_last_bit && it.has(name));
        if finishing.fold(0, |all, scan| all | scan.band.mask()) != u64::MAX {
            return Err(CutShort);
        }
    }

    // Each block takes a bit or more here, so a small file cannot claim much memory.
    let mut bytes = Vec::new();
    for scan in scans.iter().filter(|it| it.band.first == 0) {
        let (units, blocks) = frame.units(scan);
        scan.for_each_interval(units, &mut bytes, |units, bytes| {
            units.len() * blocks <= bytes.len() * 8
        })?;
    }

    // How many bits the last scan needs depends on which coefficients the earlier ones set.
    let Some(last) = scans.last().filter(|it| it.band.first > 0) else { return Ok(()) };
    let mut nonzero = vec![0; frame.units(last).0];
    for scan in scans.iter().filter(|it| it.band.first > 0 && it.has(last.components[0][0])) {
        let codes = Codes::new(scan.ac_table);
        scan.for_each_interval(nonzero.len(), &mut bytes, |blocks, bytes| {
            // The baseline processor has no instruction that counts bits.
            dispatch!(Level::new(), _ => codes.cover(scan.band, &mut nonzero[blocks], bytes))
        })?;
    }
    Ok(())
}

fn parse(file: &[u8]) -> Result<(Frame<'_>, Vec<Scan<'_>>), DecodeError> {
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
            (Segment::Frame, &[_, h0, h1, w0, w1, _, ref components @ ..]) if frame.width == 0 => {
                frame = Frame {
                    is_progressive: file[start - 3] == PROGRESSIVE,
                    height: number(h0, h1),
                    width: number(w0, w1),
                    components: components.as_chunks().0,
                };
            }
            (Segment::RestartInterval, &[high, low]) => interval = number(high, low),
            (Segment::HuffmanTables, mut tables) => {
                while let [name, rest @ ..] = tables {
                    let symbols: usize = rest.iter().take(16).map(|&it| usize::from(it)).sum();
                    let table;
                    (table, tables) = rest.split_at_checked(16 + symbols).ok_or(CutShort)?;
                    if let 0x10..=0x13 = name {
                        ac_tables[usize::from(name & 3)] = table;
                    }
                }
            }
            (Segment::Scan, &[_, ref components @ .., first, last, bits])
                if components.len() >= 2 =>
            {
                let (first, last, bits) =
                    if frame.is_progressive { (first, last, bits) } else { (0, 63, 0) };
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

/// A scan's data ends at the first marker that is no restart.
fn data_len(bytes: &[u8]) -> usize {
    let is_end = |&at: &usize| !matches!(bytes.get(at + 1), Some(0 | 0xd0..=0xd7 | 0xff));
    memchr::memchr_iter(0xff, bytes).find(is_end).unwrap_or(bytes.len())
}

impl Frame<'_> {
    /// How many units a `scan` codes, and how many blocks are in each.
    fn units(&self, scan: &Scan<'_>) -> (usize, usize) {
        let factors = |&[_, both, _]: &[u8; 3]| (usize::from(both >> 4), usize::from(both & 15));
        let most =
            self.components.iter().map(factors).fold((1, 1), |a, b| (a.0.max(b.0), a.1.max(b.1)));
        let mut own = self.components.iter().filter(|it| scan.has(it[0])).map(factors);
        let ((across, down), blocks) = match scan.components {
            [_] => (own.next().unwrap_or_default(), 1),
            _ => ((1, 1), own.map(|(across, down)| across * down).sum()),
        };
        (
            (self.width * across).div_ceil(most.0 * 8) * (self.height * down).div_ceil(most.1 * 8),
            blocks,
        )
    }
}

impl Scan<'_> {
    fn has(&self, component: u8) -> bool {
        self.components.iter().any(|&[name, _]| name == component)
    }

    /// Asks of the units between each two restarts whether their `bytes` are enough for them.
    fn for_each_interval(
        &self,
        units: usize,
        bytes: &mut Vec<u8>,
        mut are_enough: impl FnMut(Range<usize>, &[u8]) -> bool,
    ) -> Outcome {
        let interval = if self.interval == 0 { units.max(1) } else { self.interval };
        let mut rest = self.data;
        for start in (0..units).step_by(interval) {
            bytes.clear();
            loop {
                let (plain, marked) =
                    rest.split_at(memchr::memchr(0xff, rest).unwrap_or(rest.len()));
                bytes.extend_from_slice(plain);
                let mut marked = marked.iter();
                // A zero says that the 0xff is data, and anything else is a restart.
                let is_data = marked.find(|&&it| it != 0xff) == Some(&0);
                rest = marked.as_slice();
                if !is_data {
                    break;
                }
                bytes.push(0xff);
            }
            if !are_enough(start..units.min(start + interval), bytes) {
                return Err(CutShort);
            }
        }
        Ok(())
    }
}
