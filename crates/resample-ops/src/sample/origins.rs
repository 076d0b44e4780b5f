//! Reading the image at each point of a block. One check for the block stands for one at each
//! point, which would cost as much as the read.

use std::array;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::line::{BLOCK, Line};

/// Where each point's cell starts in the image, in bytes.
pub(super) struct Origins {
    each: Line<u32>,
    /// None of `each` is greater.
    furthest: u32,
}

impl Origins {
    pub(super) fn new() -> Self {
        Self { each: Line([0; BLOCK]), furthest: 0 }
    }

    #[inline(always)]
    pub(super) fn update(&mut self, change: impl FnOnce(&mut [u32; BLOCK])) {
        // This holds even if `change` panics.
        self.furthest = u32::MAX;
        change(&mut self.each);
        self.furthest = self.each.iter().fold(0, |furthest, &origin| furthest.max(origin));
    }

    /// The first point's, and the furthest.
    pub(super) fn extent(&self) -> Range<usize> {
        self.each[0] as usize..self.furthest as usize
    }

    /// `None` if some point's `T` would lie past the end of one of the `rows`.
    pub(super) fn reader<'a, T: Pod, const ROWS: usize>(
        &'a self,
        rows: [&'a [u8]; ROWS],
    ) -> Option<Reader<'a, T, ROWS>> {
        let fits =
            |row: &&[u8]| (self.furthest as usize).saturating_add(size_of::<T>()) <= row.len();
        rows.iter().all(fits).then_some(Reader { origins: &self.each, rows, item: PhantomData })
    }

    /// Reads the 64-bit word at each origin in two rows. Bytes past the end are zeros: they belong
    /// to no channel, or to a tap that has no weight.
    pub(super) fn words<'a>(
        &'a self,
        rows: [&'a [u8]; 2],
        spare: &'a mut Option<Box<Spare>>,
    ) -> Reader<'a, u64, 2> {
        self.reader(rows).unwrap_or_else(|| spare.get_or_insert_with(Spare::new).copy(self, rows))
    }

    /// Each point's.
    pub(super) fn each(&self) -> &[u32; BLOCK] {
        &self.each
    }
}

/// Each origin leaves room for a `T` in each of the rows.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a, T, const ROWS: usize> {
    origins: &'a [u32; BLOCK],
    rows: [&'a [u8]; ROWS],
    item: PhantomData<T>,
}

impl<T: Pod, const ROWS: usize> Reader<'_, T, ROWS> {
    /// Being volatile keeps the compiler from merging reads into a gather instruction, which takes
    /// nearly twice as long.
    #[inline(always)]
    #[expect(unsafe_code, reason = "checking each read would cost as much as the read")]
    fn read_at(&self, row: usize, origin: u32) -> T {
        #[repr(C, packed)]
        struct Unaligned<T>(T);
        // SAFETY: `Origins::reader` has checked that the furthest origin leaves room in this row.
        // Any bytes are a `T`, and `Unaligned` needs no alignment.
        unsafe {
            self.rows[row].as_ptr().add(origin as usize).cast::<Unaligned<T>>().read_volatile().0
        }
    }

    #[inline(always)]
    pub(super) fn read(&self, row: usize, point: usize) -> T {
        self.read_at(row, self.origins[point])
    }
}

impl Reader<'_, u64, 2> {
    /// A vector of words from each row, from point `first` on.
    #[inline(always)]
    pub(super) fn vectors<S: Simd>(&self, simd: S, first: usize) -> [S::u64s; 2] {
        let mut vectors = [S::u64s::splat(simd, 0); 2];
        for (lane, &origin) in self.origins[first..first + S::u64s::LEN].iter().enumerate() {
            vectors[0][lane] = u64::from_le(self.read_at(0, origin));
            vectors[1][lane] = u64::from_le(self.read_at(1, origin));
        }
        vectors
    }
}

/// Copies of a block's words, for when some lie partly past the end of the image.
pub(super) struct Spare {
    words: [[[u8; 8]; BLOCK]; 2],
    origins: Origins,
}

impl Spare {
    fn new() -> Box<Self> {
        let mut origins = Origins::new();
        origins.update(|each| *each = array::from_fn(|point| 8 * point as u32));
        Box::new(Self { words: [[[0; 8]; BLOCK]; 2], origins })
    }

    fn copy(&mut self, origins: &Origins, rows: [&[u8]; 2]) -> Reader<'_, u64, 2> {
        for (words, row) in self.words.iter_mut().zip(rows) {
            let (mut end, tail) = ([0; 16], row.len().saturating_sub(8));
            end[..row.len() - tail].copy_from_slice(&row[tail..]);
            for (word, &origin) in words.iter_mut().zip(origins.each.iter()) {
                let origin = origin as usize;
                let from =
                    if origin < tail { &row[origin..] } else { &end[(origin - tail).min(8)..] };
                *word = *from.first_chunk().unwrap_or(&[0; 8]);
            }
        }
        let rows = self.words.each_ref().map(|words| words.as_flattened());
        self.origins.reader(rows).expect("each word has its origin")
    }
}
