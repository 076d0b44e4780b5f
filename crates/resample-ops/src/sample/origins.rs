//! Gathers: reading the image at each point of a block. The bounds are checked once per block,
//! against the largest offset, because a check per point would cost as much as the read.

use std::array;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::line::{BLOCK, Line};

/// The byte offset in the image at which each point's cell (the pixels around it) starts.
pub(super) struct Origins {
    offsets: Line<u32>,
    /// An upper bound on the first [`BLOCK`] offsets. The unchecked reads rely on it.
    max: u32,
}

impl Origins {
    pub(super) fn new() -> Self {
        Self { offsets: Line([0; _]), max: 0 }
    }

    /// Lets `change` rewrite the offsets, and then recomputes their upper bound.
    #[inline(always)]
    pub(super) fn update(&mut self, change: impl FnOnce(&mut [u32; BLOCK])) {
        // The bound must stay valid even if `change` panics.
        self.max = u32::MAX;
        change(self.offsets.first_chunk_mut().expect("a line holds a block"));
        self.max = self.offsets().iter().fold(0, |max, &offset| max.max(offset));
    }

    #[inline(always)]
    pub(super) fn offsets(&self) -> &[u32; BLOCK] {
        self.offsets.first_chunk().expect("a line holds a block")
    }

    /// The range from the first point's offset to the largest offset.
    pub(super) fn extent(&self) -> Range<usize> {
        self.offsets[0] as usize..self.max as usize
    }

    /// A reader of one `T` per point from each of `rows`, or `None` if a read would be out of
    /// bounds.
    pub(super) fn reader<'a, T: Pod, const ROWS: usize>(
        &'a self,
        rows: [&'a [u8]; ROWS],
    ) -> Option<Reader<'a, T, ROWS>> {
        let fits = |row: &&[u8]| (self.max as usize).saturating_add(size_of::<T>()) <= row.len();
        rows.iter().all(fits).then_some(Reader { offsets: self.offsets(), rows, item: PhantomData })
    }

    /// A reader of one 64-bit word per point from each of two rows. Bytes past the end of a row
    /// read as zeros, which is harmless: they belong to no channel, or to a tap whose weight is 0.
    pub(super) fn words<'a>(
        &'a self,
        rows: [&'a [u8]; 2],
        copies: &'a mut Option<Box<WordCopies>>,
    ) -> Reader<'a, u64, 2> {
        self.reader(rows)
            .unwrap_or_else(|| copies.get_or_insert_with(WordCopies::new).copy(self, rows))
    }
}

/// Reads a `T` at each point's offset, in any of several rows. Every such read is in bounds.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a, T, const ROWS: usize> {
    offsets: &'a [u32],
    rows: [&'a [u8]; ROWS],
    item: PhantomData<T>,
}

impl<T: Pod, const ROWS: usize> Reader<'_, T, ROWS> {
    /// A reader of only the `count` points from `first` on. Reading those needs no more bounds
    /// checks, which would keep the compiler from loading straight into vector registers.
    #[inline(always)]
    pub(super) fn points(self, first: usize, count: usize) -> Self {
        Self { offsets: &self.offsets[first..first + count], ..self }
    }

    /// Reads at the offset of `point` in each row. The reads are volatile so that the compiler does
    /// not merge them into a gather instruction, which is slower on AMD processors.
    #[inline(always)]
    #[expect(unsafe_code, reason = "checking each read would cost as much as the read")]
    pub(super) fn read(&self, point: usize) -> [T; ROWS] {
        #[repr(C, packed)]
        struct Unaligned<T>(T);
        let offset = self.offsets[point] as usize;
        let mut values = [T::zeroed(); ROWS];
        for (value, row) in values.iter_mut().zip(self.rows) {
            // SAFETY: `Origins::reader` has checked that the largest offset leaves room for a `T`
            // in this row. Any bytes are a valid `T`, and `Unaligned` needs no alignment.
            *value = unsafe { row.as_ptr().add(offset).cast::<Unaligned<T>>().read_volatile().0 };
        }
        values
    }
}

impl Reader<'_, u64, 2> {
    /// Gathers a vector of words from each row, with the `point` that belongs in each lane.
    #[inline(always)]
    pub(super) fn vectors<S: Simd>(&self, simd: S, point: impl Fn(usize) -> usize) -> [S::u64s; 2] {
        let [mut upper, mut lower] = [S::u64s::splat(simd, 0); 2];
        for lane in 0..S::u64s::LEN {
            let words = self.read(point(lane));
            (upper[lane], lower[lane]) = (u64::from_le(words[0]), u64::from_le(words[1]));
        }
        [upper, lower]
    }
}

/// Zero-padded copies of a block's words, for blocks in which a word crosses the end of the image.
pub(super) struct WordCopies {
    words: [[[u8; 8]; BLOCK]; 2],
    origins: Origins,
}

impl WordCopies {
    fn new() -> Box<Self> {
        let mut origins = Origins::new();
        origins.update(|offsets| *offsets = array::from_fn(|point| 8 * point as u32));
        Box::new(Self { words: [[[0; 8]; BLOCK]; 2], origins })
    }

    fn copy(&mut self, origins: &Origins, rows: [&[u8]; 2]) -> Reader<'_, u64, 2> {
        for (words, row) in self.words.iter_mut().zip(rows) {
            let tail = row.len().saturating_sub(8);
            let mut end = [0; 16];
            end[..row.len() - tail].copy_from_slice(&row[tail..]);
            for (word, &offset) in words.iter_mut().zip(origins.offsets()) {
                let offset = offset as usize;
                let from =
                    if offset < tail { &row[offset..] } else { &end[(offset - tail).min(8)..] };
                *word = *from.first_chunk().unwrap_or(&[0; 8]);
            }
        }
        let rows = self.words.each_ref().map(|words| words.as_flattened());
        self.origins.reader(rows).expect("each offset is that of a word")
    }
}
