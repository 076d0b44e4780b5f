//! Converts between rows of bytes and vectors with one row in each lane, by transposing square
//! matrices of 32-bit words in registers.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::arithmetic::fixed::dot::Dot;
use crate::simd::LINE;

/// The maximum number of lanes in a vector, and so of rows in a batch.
pub(super) const MAX_ROWS: usize = 16;

/// Returns the side, in 32-bit words, of the square matrices that are transposed. Each window's
/// share of the lanes is transposed separately.
pub(super) const fn side<D: Dot>() -> usize {
    D::Lanes::LEN / D::WINDOWS
}

/// Transposes `groups` of `rows` into `scratch`, as one vector for each channel of each group. It
/// may write a few vectors past the last group.
#[inline(always)]
pub(super) fn load<D: Dot, const CHANNELS: usize>(
    dot: D,
    rows: &[&[u8]; MAX_ROWS],
    groups: Range<usize>,
    scratch: &mut [u8],
) {
    let together = side::<D>() / CHANNELS;
    let (step, place_len) = (together * D::TAPS * CHANNELS, together * CHANNELS * D::Bytes::LEN);
    let mut places = scratch.chunks_exact_mut(place_len).take(groups.len().div_ceil(together));

    // Trimming the rows to equal length lets the compiler use one bounds check for all of them.
    let (mut trimmed, mut start) = (*rows, groups.start * D::TAPS * CHANNELS);
    let len = rows.iter().fold(usize::MAX, |least, row| least.min(row.len()));
    for row in &mut trimmed {
        *row = &row[..len];
    }
    while start <= len
        && len - start >= D::WINDOW
        && let Some(place) = places.next()
    {
        load_square::<D, CHANNELS>(dot, &trimmed, start, place);
        start += step;
    }
    for (place, start) in places.zip((start..).step_by(step)) {
        load_square::<D, CHANNELS>(dot, &pad(rows, start, &mut [[0; LINE]; MAX_ROWS]), 0, place);
    }
}

#[inline(always)]
fn load_square<D: Dot, const CHANNELS: usize>(
    dot: D,
    rows: &[&[u8]; MAX_ROWS],
    start: usize,
    place: &mut [u8],
) {
    let indices = D::Lanes::from_fn(dot.simd(), |lane| {
        let (group, channel) = (
            lane % side::<D>() / CHANNELS % (side::<D>() / CHANNELS),
            lane % side::<D>() % CHANNELS,
        );
        D::indices(|tap| ((group * D::TAPS + tap) * CHANNELS + channel) as u32)
    });
    let mut square = [indices; MAX_ROWS];
    for (row, vector) in square[..side::<D>()].iter_mut().enumerate() {
        let window = |share: usize| &rows[share * side::<D>() + row][start..][..D::WINDOW];
        *vector = dot.gather([window(0), window(D::WINDOWS - 1)], indices).bitcast();
    }
    for (place, vector) in place.chunks_exact_mut(D::Bytes::LEN).zip(&transpose(dot, square)) {
        vector.to_bytes().store_slice(place);
    }
}

/// Transposes `totals` back and writes them to `targets` from byte `first`. Each vector holds one
/// output byte for every row.
#[inline(always)]
pub(super) fn store<D: Dot>(
    dot: D,
    totals: &[D::Lanes],
    targets: &mut [&mut [u8]; MAX_ROWS],
    first: usize,
) {
    let len = 4 * side::<D>();
    for (totals, start) in totals.chunks_exact(len).zip((first..).step_by(len)) {
        let mut square = [totals[0]; MAX_ROWS];
        for (words, &four) in square.iter_mut().zip(totals.as_chunks().0) {
            *words = dot.narrow_interleaved(four).bitcast();
        }
        for (row, words) in transpose(dot, square)[..side::<D>()].iter().enumerate() {
            let bytes = words.to_bytes();
            for (share, bytes) in bytes.as_slice().chunks_exact(len).enumerate() {
                match targets[share * side::<D>() + row].get_mut(start..).unwrap_or_default() {
                    room if room.len() >= len => room[..len].copy_from_slice(bytes),
                    end => store_end::<D>(end, *words, share * len),
                }
            }
        }
    }
}

#[inline(always)]
fn transpose<D: Dot>(dot: D, mut square: [D::Lanes; MAX_ROWS]) -> [D::Lanes; MAX_ROWS] {
    for _ in 0..side::<D>().ilog2() {
        let before = square;
        for pair in 0..side::<D>() / 2 {
            (square[2 * pair], square[2 * pair + 1]) =
                dot.zip(before[pair], before[pair + side::<D>() / 2]);
        }
    }
    square
}

/// Returns copies of the `rows` from byte `start` on, padded with zeros.
#[cold]
fn pad<'a>(
    rows: &[&[u8]; MAX_ROWS],
    start: usize,
    copies: &'a mut [[u8; LINE]; MAX_ROWS],
) -> [&'a [u8]; MAX_ROWS] {
    for (copy, row) in copies.iter_mut().zip(rows) {
        let rest = row.get(start..).unwrap_or_default();
        let len = rest.len().min(LINE);
        copy[..len].copy_from_slice(&rest[..len]);
    }
    copies.each_ref().map(<[u8; LINE]>::as_slice)
}

/// Stores the last bytes of a row. It is not inlined, because the compiler would then merge the
/// fixed-length stores into this variable-length one.
#[cold]
#[inline(never)]
fn store_end<D: Dot>(end: &mut [u8], words: D::Lanes, first: usize) {
    end.copy_from_slice(&words.to_bytes().as_slice()[first..first + end.len()]);
}
