//! Between rows of bytes and vectors with a row in each lane, a square of 32-bit words at a time.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::arithmetic::fixed::dot::Dot;
use crate::simd::LINE;

/// The most lanes that a vector has.
pub(super) const MAX_ROWS: usize = 16;

/// Each window's share of the lanes is a square of its own.
pub(super) const fn side<D: Dot>() -> usize {
    D::Lanes::LEN / D::WINDOWS
}

/// Writes a vector for each channel of each of the `groups`, and perhaps a few more.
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

    // With equal lengths, one bounds check serves all the rows.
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
    let picks = D::Lanes::from_fn(dot.simd(), |lane| {
        let (group, channel) = (
            lane % side::<D>() / CHANNELS % (side::<D>() / CHANNELS),
            lane % side::<D>() % CHANNELS,
        );
        D::picks(|tap| (group * D::TAPS + tap) * CHANNELS + channel)
    });
    let mut square = [picks; MAX_ROWS];
    for (row, vector) in square[..side::<D>()].iter_mut().enumerate() {
        let window = |share: usize| &rows[share * side::<D>() + row][start..][..D::WINDOW];
        *vector = dot.gather([window(0), window(D::WINDOWS - 1)], picks).bitcast();
    }
    for (place, vector) in place.chunks_exact_mut(D::Bytes::LEN).zip(&transpose(dot, square)) {
        vector.to_bytes().store_slice(place);
    }
}

/// Writes the `totals`, each of which is one byte of every target, from byte `first` on.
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
            *words = dot.weave(four).bitcast();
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

/// Copies of the `rows` from `start` on, lengthened with zeros.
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

/// Kept apart, or the compiler would merge the usual stores into this one of unknown length.
#[cold]
#[inline(never)]
fn store_end<D: Dot>(end: &mut [u8], words: D::Lanes, first: usize) {
    end.copy_from_slice(&words.to_bytes().as_slice()[first..first + end.len()]);
}
