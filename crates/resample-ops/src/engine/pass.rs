//! The steps that a resize is put together from.
//!
//! A row that a step is given may run on past its end, into padding or the next row. That spares
//! the kernels a slow path for short rows.

use std::array;
use std::fmt::Debug;
use std::mem;
use std::ops::Range;
use std::slice::ChunksExactMut;

use fearless_simd::Level;
use smallvec::SmallVec;

use crate::simd::LINE;

/// The most rows that pass from one step to the next at a time.
pub(super) const MAX_BATCH: usize = 32;

/// Rows that can be listed without allocating.
pub(super) const LISTED: usize = 128;

pub(super) type List<'a> = SmallVec<[&'a [u8]; LISTED]>;

/// Makes one row from each row.
pub(crate) trait Pass: Debug + Send + Sync {
    /// The bytes in a row that it makes.
    fn target_len(&self) -> usize;

    /// It is quickest on a multiple of this many rows.
    fn least_batch(&self) -> usize {
        1
    }

    fn scratch_len(&self) -> usize {
        0
    }

    /// The bytes that its tables take.
    fn footprint(&self) -> usize {
        0
    }

    /// Has it make each row twice over, as one of twice the length, if it is quicker so. Says
    /// whether it will. Its targets must then have no padding.
    fn double(&mut self) -> bool {
        false
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, scratch: &mut [u8]);
}

/// Makes each row from the several that it taps.
pub(crate) trait Down: Debug + Send + Sync {
    /// The bytes in a row that it makes.
    fn target_len(&self) -> usize;

    /// The bytes that its tables take.
    fn footprint(&self) -> usize;

    /// Makes the outputs from number `first`, which tap `runs`. `rows` start at input `first_row`.
    fn run(
        &self,
        first: usize,
        runs: &[Range<usize>],
        first_row: usize,
        rows: &[&[u8]],
        targets: Strip<'_>,
    );

    /// The most taps that [`run`](Self::run) takes. Longer runs are [added](Self::add) in pieces.
    fn most_taps(&self) -> usize;

    /// The bytes that hold a row's sums from one piece to the next.
    fn sums_len(&self) -> usize;

    /// Adds `rows` to the `sums` of an `output`, as its taps from number `first` on. That is a
    /// multiple of 4, and no multiple of [`SETTLED_TAPS`](super::SETTLED_TAPS) lies within.
    fn add(&self, output: usize, first: usize, rows: &[&[u8]], sums: &mut [u8]);

    fn finish(&self, sums: &[u8], target: &mut [u8]);
}

/// Rows to be written, one after another.
#[derive(Debug)]
pub(crate) struct Strip<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) stride: usize,
}

impl<'a> Strip<'a> {
    pub(super) fn new(bytes: &'a mut [u8], stride: usize) -> Self {
        Self { bytes, stride }
    }

    /// Splits off the first `rows`.
    #[inline(always)]
    pub(crate) fn take(&mut self, rows: usize) -> Self {
        let taken;
        (taken, self.bytes) = mem::take(&mut self.bytes).split_at_mut(rows * self.stride);
        Self::new(taken, self.stride)
    }

    #[inline(always)]
    pub(super) fn take_each<const ROWS: usize>(&mut self) -> [&'a mut [u8]; ROWS] {
        let mut rows = array::from_fn(|_| Default::default());
        for row in &mut rows {
            *row = self.take(1).bytes;
        }
        rows
    }

    pub(super) fn take_all(&mut self) -> Self {
        Self::new(mem::take(&mut self.bytes), self.stride)
    }

    pub(crate) fn rows(self) -> ChunksExactMut<'a, u8> {
        self.bytes.chunks_exact_mut(self.stride)
    }
}

/// Room in scratch space for a batch of rows, between the step that makes them and the next. Each
/// starts on a cache line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shelf {
    pub(super) rows: usize,
    pub(super) stride: usize,
}

impl Shelf {
    /// For rows of `len` bytes: as many as stay in the first cache, in multiples of `least` unless
    /// they are huge.
    pub(super) fn new(len: usize, least: usize) -> Self {
        const BYTES: usize = 8 << 10;
        const HUGE: usize = 256 << 10;
        let rows = (BYTES / len / least * least).clamp(least, MAX_BATCH);
        Self { rows: if len > HUGE { 1 } else { rows }, stride: len.next_multiple_of(LINE) }
    }

    pub(super) fn len(self) -> usize {
        self.rows.saturating_mul(self.stride)
    }

    pub(super) fn strip(self, scratch: &mut [u8], rows: Range<usize>) -> Strip<'_> {
        Strip::new(&mut scratch[rows.start * self.stride..rows.end * self.stride], self.stride)
    }

    pub(super) fn list<'a>(self, scratch: &'a [u8], rows: Range<usize>, list: &mut List<'a>) {
        list.extend(rows.map(|row| &scratch[row * self.stride..]));
    }

    /// Has `make` fill the first `rows`, and then `next` make `targets` from them.
    pub(super) fn relay(
        self,
        rows: usize,
        make: impl FnOnce(Strip<'_>, &mut [u8]),
        next: &dyn Pass,
        targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        let (room, scratch) = scratch.split_at_mut(self.len());
        make(self.strip(room, 0..rows), scratch);
        let mut list = List::new();
        self.list(room, 0..rows, &mut list);
        next.run(&list, targets, scratch);
    }
}

/// A pass that changes each element, or each pixel, on its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Map {
    pub(crate) level: Level,
    pub(crate) source_len: usize,
    pub(crate) target_len: usize,
    pub(crate) apply: Apply,
}

/// Makes a row from a row.
pub(crate) type Apply = fn(Level, &[u8], &mut [u8]);

impl Map {
    pub(super) fn copy(len: usize) -> Self {
        let apply = |_, source: &[u8], target: &mut [u8]| target.copy_from_slice(source);
        Self { level: Level::fallback(), source_len: len, target_len: len, apply }
    }

    pub(super) fn boxed(self) -> Box<dyn Pass> {
        Box::new(self)
    }
}

impl Pass for Map {
    fn target_len(&self) -> usize {
        self.target_len
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, _: &mut [u8]) {
        for (source, target) in sources.iter().zip(targets.rows()) {
            (self.apply)(self.level, &source[..self.source_len], &mut target[..self.target_len]);
        }
    }
}
