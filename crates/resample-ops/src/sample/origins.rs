//! Reading the image at each point of a block. One check for the block stands for one at each
//! point, which would cost as much as the read.

use std::array;
use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use fearless_simd::prelude::*;

use super::line::{BLOCK, CHUNK, Line};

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
    fn reader<'a, T: Pod, const ROWS: usize>(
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

    /// Copies the pixel at each origin to `target`, or `fill` for a point outside the image.
    pub(super) fn copy(&self, image: &[u8], edges: Edges<'_>, fill: &[u8], target: &mut [u8]) {
        let copied = match fill.len() {
            1 => self.copy_as::<u8>(image, edges, fill, target),
            2 => self.copy_as::<u16>(image, edges, fill, target),
            3 => self.copy_as::<[u8; 3]>(image, edges, fill, target),
            4 => self.copy_as::<u32>(image, edges, fill, target),
            8 => self.copy_as::<u64>(image, edges, fill, target),
            12 => self.copy_as::<[u32; 3]>(image, edges, fill, target),
            _ => None,
        };
        if copied.is_none() {
            for ((pixel, &origin), &covered) in
                target.chunks_exact_mut(fill.len()).zip(self.each.iter()).zip(edges.covered)
            {
                pixel.copy_from_slice(if covered == 1.0 {
                    &image[origin as usize..][..fill.len()]
                } else {
                    fill
                });
            }
        }
    }

    fn copy_as<T: Pod>(
        &self,
        image: &[u8],
        edges: Edges<'_>,
        fill: &[u8],
        target: &mut [u8],
    ) -> Option<()> {
        let (reader, fill) = (self.reader::<T, 1>([image])?, pod_read_unaligned::<T>(fill));
        let (whole, rest) =
            target.split_at_mut(target.len() / size_of::<[T; CHUNK]>() * size_of::<[T; CHUNK]>());
        let done = whole.len() / size_of::<T>();
        let read_or_fill = |point: usize| {
            select_unpredictable(edges.covered[point] == 1.0, reader.read(0, point), fill)
        };
        for (first, chunk) in
            (0..BLOCK).step_by(CHUNK).zip(whole.chunks_exact_mut(size_of::<[T; CHUNK]>()))
        {
            if edges.chunks >> (first / CHUNK) & 1 == 0 {
                write(chunk, first, |point| reader.read(0, point));
            } else {
                write(chunk, first, read_or_fill);
            }
        }
        write(rest, done, read_or_fill);
        Some(())
    }
}

/// Fills `target` with the pixels of the points from `first` on.
#[inline(always)]
fn write<T: Pod>(target: &mut [u8], first: usize, pixel: impl Fn(usize) -> T) {
    for (offset, slot) in target.chunks_exact_mut(size_of::<T>()).enumerate() {
        slot.copy_from_slice(bytes_of(&pixel(first + offset)));
    }
}

/// Where taps may lie outside the image.
#[derive(Clone, Copy)]
pub(super) struct Edges<'a> {
    /// A bit for each [`CHUNK`] of points.
    pub(super) chunks: u64,
    pub(super) covered: &'a [f32; BLOCK],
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
    fn read(&self, row: usize, point: usize) -> T {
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
