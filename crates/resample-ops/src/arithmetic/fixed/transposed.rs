//! The pass along the width, for outputs with many taps.
//!
//! There, fetching windows costs more than the products. So a tile of rows is transposed once, to a
//! row in each lane. Then every tap is a plain load, and every weight is the same for all lanes.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::dot::Dot;
use super::sum::{Group, Sum};
use crate::engine::{Pass, Strip};
use crate::simd::{self, LINE};
use crate::table::{Table, span};
use crate::{Error, memory};

/// Output pixels in a tile.
const TILE: usize = 64;

/// Upper bounds, which are a vector's lanes and what a pixel holds.
const MAX_ROWS: usize = 16;
const MAX_CHANNELS: usize = 4;

/// Groups of taps lie side by side from the row's start, rather than from each output's first tap.
#[derive(Debug)]
struct Transposed<D, const DIGITS: usize> {
    sum: Sum<D, DIGITS, 1>,
    channels: usize,
    /// The groups that each pixel taps. All have as many.
    runs: Vec<Range<usize>>,
    weights: Vec<Group<DIGITS>>,
    /// The most groups that a tile taps.
    most_groups: usize,
}

/// Whether it is quicker than windows, as measured.
pub(super) fn suits(table: &Table, channels: usize) -> bool {
    const MOST_BYTES: usize = 256 << 10;
    let longest = span(table.runs()).end.max(table.runs().len());
    channels <= MAX_CHANNELS
        && longest * channels <= MOST_BYTES
        && table.most_taps() * (channels + 1) > 64
}

pub(super) fn plan<D: Dot, const DIGITS: usize>(
    sum: Sum<D, DIGITS, 1>,
    table: &Table,
    channels: usize,
) -> Result<Box<dyn Pass>, Error> {
    let groups_of = |run: &Range<usize>| run.end.div_ceil(D::TAPS) - run.start / D::TAPS;
    let (pixels, groups) =
        (table.runs().len(), table.runs().iter().map(groups_of).max().unwrap_or(1));
    let (mut runs, mut weights) =
        (memory::with_capacity(&[pixels])?, memory::with_capacity(&[pixels, groups])?);
    for (first, own) in table.taps() {
        let run = first / D::TAPS..first / D::TAPS + groups;
        let weight = |input: usize| *own.get(input.wrapping_sub(first)).unwrap_or(&0.0);
        weights.extend(run.clone().map(|group| sum.digits(|tap| weight(group * D::TAPS + tap))));
        runs.push(run);
    }
    let most_groups = runs.chunks(TILE).map(|tile| span(tile).len()).max().unwrap_or(0);
    Ok(Box::new(Transposed { sum, channels, runs, weights, most_groups }))
}

impl<D: Dot, const DIGITS: usize> Pass for Transposed<D, DIGITS> {
    fn target_len(&self) -> usize {
        self.runs.len() * self.channels
    }

    fn least_batch(&self) -> usize {
        Self::ROWS
    }

    fn scratch_len(&self) -> usize {
        ((self.most_groups * self.channels + Self::SIDE) * D::Bytes::LEN).next_multiple_of(LINE)
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        for sources in sources.chunks(Self::ROWS) {
            // Spare lanes repeat a row, and go to targets of no length.
            let mut rows = [sources[0]; MAX_ROWS];
            rows[..sources.len()].copy_from_slice(sources);
            let mut own =
                targets.take(sources.len()).rows().map(|row| &mut row[..self.target_len()]);
            let targets = &mut [(); MAX_ROWS].map(|()| own.next().unwrap_or_default());
            match self.channels {
                1 => self.resize::<1>(&rows, targets, scratch),
                2 => self.resize::<2>(&rows, targets, scratch),
                3 => self.resize::<3>(&rows, targets, scratch),
                _ => self.resize::<4>(&rows, targets, scratch),
            }
        }
    }
}

impl<D: Dot, const DIGITS: usize> Transposed<D, DIGITS> {
    const ROWS: usize = D::Lanes::LEN;
    /// The side of the squares that are transposed. Each window's share of the lanes is one.
    const SIDE: usize = Self::ROWS / D::WINDOWS;

    fn resize<const CHANNELS: usize>(
        &self,
        rows: &[&[u8]; MAX_ROWS],
        targets: &mut [&mut [u8]; MAX_ROWS],
        scratch: &mut [u8],
    ) {
        let simd = self.sum.dot.simd();
        simd.vectorize(
            #[inline(always)]
            || {
                let (sum, groups) = (self.sum, self.runs[0].len());
                let (group_len, pixel_len) = (D::TAPS * CHANNELS, CHANNELS * D::Bytes::LEN);
                let mut totals = [[D::Lanes::splat(simd, 0); CHANNELS]; TILE];
                let mut weights = self.weights.as_slice();
                for (tile, runs) in self.runs.chunks(TILE).enumerate() {
                    let read = span(runs);
                    Self::load::<CHANNELS>(sum.dot, rows, read.clone(), scratch);

                    // The next tile is asked for a row at a time, while this one is summed.
                    let shares =
                        runs.chunks(TILE / Self::ROWS).zip(totals.chunks_mut(TILE / Self::ROWS));
                    for (row, (runs, totals)) in rows.iter().zip(shares) {
                        simd::prefetch(
                            simd.level(),
                            row,
                            read.end * group_len,
                            read.len() * group_len,
                        );
                        for (run, totals) in runs.iter().zip(totals) {
                            let own;
                            (own, weights) = weights.split_at(groups);
                            *totals = Self::pixel(
                                sum,
                                &scratch[(run.start - read.start) * pixel_len..],
                                own,
                            );
                        }
                    }
                    let len = (runs.len() * CHANNELS).next_multiple_of(4 * Self::SIDE);
                    Self::store(
                        sum.dot,
                        &totals.as_flattened()[..len],
                        targets,
                        tile * TILE * CHANNELS,
                    );
                }
            },
        );
    }

    #[inline(always)]
    fn pixel<const CHANNELS: usize>(
        sum: Sum<D, DIGITS, 1>,
        mut taps: &[u8],
        weights: &[Group<DIGITS>],
    ) -> [D::Lanes; CHANNELS] {
        let mut sums = [sum.bias(); CHANNELS];
        for weights in weights {
            let (group, digits);
            ((group, taps), digits) = (taps.split_at(CHANNELS * D::Bytes::LEN), sum.splat(weights));
            for (sums, taps) in sums.iter_mut().zip(group.chunks_exact(D::Bytes::LEN)) {
                *sums = sum.multiply_add(*sums, D::Bytes::from_slice(sum.dot.simd(), taps), digits);
            }
        }
        let mut totals = [sums[0][0]; CHANNELS];
        totals.iter_mut().zip(sums).for_each(|(total, sums)| *total = sum.total(sums));
        totals
    }

    /// Writes a vector for each channel of each of the `groups`, and perhaps a few more.
    #[inline(always)]
    fn load<const CHANNELS: usize>(
        dot: D,
        rows: &[&[u8]; MAX_ROWS],
        groups: Range<usize>,
        scratch: &mut [u8],
    ) {
        let together = Self::SIDE / CHANNELS;
        let (step, place_len) =
            (together * D::TAPS * CHANNELS, together * CHANNELS * D::Bytes::LEN);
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
            Self::load_square::<CHANNELS>(dot, &trimmed, start, place);
            start += step;
        }
        for (place, start) in places.zip((start..).step_by(step)) {
            Self::load_square::<CHANNELS>(
                dot,
                &pad(rows, start, &mut [[0; LINE]; MAX_ROWS]),
                0,
                place,
            );
        }
    }

    #[inline(always)]
    fn load_square<const CHANNELS: usize>(
        dot: D,
        rows: &[&[u8]; MAX_ROWS],
        start: usize,
        place: &mut [u8],
    ) {
        let picks = D::Lanes::from_fn(dot.simd(), |lane| {
            let (group, channel) = (
                lane % Self::SIDE / CHANNELS % (Self::SIDE / CHANNELS),
                lane % Self::SIDE % CHANNELS,
            );
            D::picks(|tap| (group * D::TAPS + tap) * CHANNELS + channel)
        });
        let mut square = [picks; MAX_ROWS];
        for (row, vector) in square[..Self::SIDE].iter_mut().enumerate() {
            let window = |share: usize| &rows[share * Self::SIDE + row][start..][..D::WINDOW];
            *vector = dot.gather([window(0), window(D::WINDOWS - 1)], picks).bitcast();
        }
        for (place, vector) in
            place.chunks_exact_mut(D::Bytes::LEN).zip(&Self::transpose(dot, square))
        {
            vector.to_bytes().store_slice(place);
        }
    }

    /// Writes the `totals`, each of which is one byte of every target, from byte `first` on.
    #[inline(always)]
    fn store(dot: D, totals: &[D::Lanes], targets: &mut [&mut [u8]; MAX_ROWS], first: usize) {
        let len = 4 * Self::SIDE;
        for (totals, start) in totals.chunks_exact(len).zip((first..).step_by(len)) {
            let mut square = [totals[0]; MAX_ROWS];
            for (words, &four) in square.iter_mut().zip(totals.as_chunks().0) {
                *words = dot.weave(four).bitcast();
            }
            for (row, words) in Self::transpose(dot, square)[..Self::SIDE].iter().enumerate() {
                let bytes = words.to_bytes();
                for (share, bytes) in bytes.as_slice().chunks_exact(len).enumerate() {
                    match targets[share * Self::SIDE + row].get_mut(start..).unwrap_or_default() {
                        room if room.len() >= len => room[..len].copy_from_slice(bytes),
                        end => store_end::<D>(end, *words, share * len),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn transpose(dot: D, mut square: [D::Lanes; MAX_ROWS]) -> [D::Lanes; MAX_ROWS] {
        for _ in 0..Self::SIDE.ilog2() {
            let before = square;
            for pair in 0..Self::SIDE / 2 {
                (square[2 * pair], square[2 * pair + 1]) =
                    dot.zip(before[pair], before[pair + Self::SIDE / 2]);
            }
        }
        square
    }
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
