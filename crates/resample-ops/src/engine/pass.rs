//! The interfaces of the passes that make up a resize, and the buffers between them.
//!
//! A source row that is given to a pass may be longer than its contents, extending into padding or
//! into the next row. Kernels can then load whole vectors at the end of a row without a slow path.

use std::array;
use std::fmt::Debug;
use std::mem;
use std::ops::Range;
use std::slice::ChunksExactMut;

use fearless_simd::Level;
use smallvec::SmallVec;

use crate::simd::LINE;

/// The maximum number of rows that one pass hands to the next at a time.
pub(super) const MAX_BATCH: usize = 32;

/// How many rows ahead of its position a pass may prefetch.
pub(super) const LOOKAHEAD: usize = 4;

/// The number of rows that a [`List`] holds without allocating, not counting those to prefetch.
pub(super) const LISTED: usize = 128;

pub(super) type List<'a> = SmallVec<[&'a [u8]; LISTED + LOOKAHEAD]>;

/// A step that turns each source row into one target row, such as a horizontal resize.
pub(crate) trait Pass: Debug + Send + Sync {
    /// Returns the length in bytes of an output row.
    fn target_len(&self) -> usize;

    /// Returns the number of rows that the pass processes together. It is fastest on multiples of
    /// this.
    fn batch_rows(&self) -> usize {
        1
    }

    fn scratch_len(&self) -> usize {
        0
    }

    /// Returns the memory used by the pass's tables, in bytes.
    fn footprint(&self) -> usize {
        0
    }

    /// Asks the pass to write each output row twice, for 2× nearest-neighbour upscaling. Returns
    /// whether it will. If so, [`target_len`](Self::target_len) doubles, and target rows must have
    /// no padding.
    fn double(&mut self) -> bool {
        false
    }

    /// Computes each of `targets` from one of `sources`. Any further `sources` are the rows that
    /// the next call will read, and are only there to be prefetched.
    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, scratch: &mut [u8]);
}

/// A step that computes each output row as a weighted sum of input rows.
pub(crate) trait VerticalPass: Debug + Send + Sync {
    /// Returns the length in bytes of an output row.
    fn target_len(&self) -> usize;

    /// Returns the memory used by the pass's tables, in bytes.
    fn footprint(&self) -> usize;

    /// Computes one output row for each of `runs`, starting with output number `first`. `rows[0]`
    /// is input row number `first_row`.
    fn run(
        &self,
        first: usize,
        runs: &[Range<usize>],
        first_row: usize,
        rows: &[&[u8]],
        targets: Strip<'_>,
    );

    /// Returns the maximum number of taps that [`run`](Self::run) accepts. Outputs with more are
    /// summed in chunks by [`add`](Self::add).
    fn max_taps(&self) -> usize;

    /// Returns the size in bytes of the partial sums of one row.
    fn sums_len(&self) -> usize;

    /// Adds `rows`, weighted as taps `first..` of `output`, to the partial `sums`. `first` must be
    /// a multiple of 4, and the chunk must not straddle a multiple of
    /// [`COMPENSATION_INTERVAL`](super::COMPENSATION_INTERVAL).
    fn add(&self, output: usize, first: usize, rows: &[&[u8]], sums: &mut [u8]);

    /// Rounds the partial `sums` of a row into `target`.
    fn finish(&self, sums: &[u8], target: &mut [u8]);
}

/// Consecutive output rows, `stride` bytes apart.
#[derive(Debug)]
pub(crate) struct Strip<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) stride: usize,
}

impl<'a> Strip<'a> {
    pub(super) fn new(bytes: &'a mut [u8], stride: usize) -> Self {
        Self { bytes, stride }
    }

    /// Returns the number of rows.
    pub(crate) fn count(&self) -> usize {
        self.bytes.len() / self.stride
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

/// The layout of a buffer in scratch space that holds a batch of rows between two passes. Each row
/// starts on a cache line.
#[derive(Debug, Clone, Copy)]
pub(super) struct RowBuffer {
    pub(super) rows: usize,
    pub(super) stride: usize,
}

impl RowBuffer {
    /// Lays out a buffer for rows of `len` bytes. It holds as many as fit comfortably in the L1
    /// cache, in multiples of `multiple`, or a single row if rows are huge.
    pub(super) fn new(len: usize, multiple: usize) -> Self {
        const BYTES: usize = 8 << 10;
        const HUGE: usize = 256 << 10;
        let rows = (BYTES / len / multiple * multiple).clamp(multiple, MAX_BATCH);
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

    /// Calls `make` to fill the first `rows` rows of this buffer, then runs `next` on them to
    /// produce `targets`.
    pub(super) fn pipe(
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

/// A pass that converts each element or pixel independently of its neighbours.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Map {
    pub(crate) level: Level,
    pub(crate) source_len: usize,
    pub(crate) target_len: usize,
    pub(crate) apply: Apply,
}

/// A function that converts one source row into one target row.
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

/// Splits the range `all` into consecutive ranges of at most `len`.
pub(super) fn batches(all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(len).map(move |start| start..all.end.min(start + len))
}
