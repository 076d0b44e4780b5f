//! Nearest-neighbour resizing: each output is a copy of one input, so it works for any element
//! type.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};

use super::permute::{Vector, permute, set_index, shuffle};
use crate::Error;
use crate::engine::groups::{Batch, Packed};
use crate::engine::horizontal::{self, MAX_WINDOWS, ROW_BATCH};
use crate::engine::{Arithmetic, Pass, VerticalPass, direct};
use crate::simd::dispatch;
use crate::table::Table;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Nearest {
    pub(crate) level: Level,
    /// The size of an element in bytes.
    pub(crate) size: usize,
}

impl Arithmetic for Nearest {
    fn sizes(&self) -> (usize, usize) {
        (self.size, self.size)
    }

    fn passes_round_alike(&self) -> bool {
        true
    }

    fn horizontal(&self, table: Table, channels: usize, _: bool) -> Result<Box<dyn Pass>, Error> {
        let bytes = channels * self.size;
        if bytes.is_multiple_of(4) {
            return dispatch!(self.level, simd => plan_words(simd, table, bytes / 4));
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            return plan::<_, fearless_simd::u8x64<_>, 1>(simd, table, bytes);
        }
        // Without AVX-512, byte shuffles only work within 16 bytes.
        dispatch!(self.level, simd => plan::<_, u8x16<_>, 1>(simd, table, bytes))
    }

    fn direct(&self, channels: usize) -> Option<direct::Apply> {
        match channels * self.size {
            1 => Some(copy_directly::<1>),
            2 => Some(copy_directly::<2>),
            4 => Some(copy_directly::<4>),
            8 => Some(copy_directly::<8>),
            _ => None,
        }
    }

    fn vertical(&self, _: &Table, _: usize) -> Result<Option<Box<dyn VerticalPass>>, Error> {
        Ok(None)
    }
}

/// Resizes one row of `LEN`-byte pixels with scalar code.
fn copy_directly<const LEN: usize>(table: &Table, _: usize, source: &[u8], target: &mut [u8]) {
    let (source, _) = source.as_chunks::<LEN>();
    for (pixel, &start) in target.as_chunks_mut().0.iter_mut().zip(table.starts()) {
        *pixel = source[start as usize];
    }
}

fn plan_words<S: Simd>(simd: S, table: Table, words: usize) -> Result<Box<dyn Pass>, Error> {
    plan::<S, S::u8s, 4>(simd, table, words)
}

/// Builds the horizontal pass for pixels that consist of `len` units of `SIZE` bytes.
fn plan<S: Simd, V: Vector<S>, const SIZE: usize>(
    simd: S,
    table: Table,
    len: usize,
) -> Result<Box<dyn Pass>, Error> {
    if horizontal::fills_its_lanes::<Shuffle<S, V, SIZE, false>>(&table, len) {
        horizontal::plan(Shuffle::<S, V, SIZE, false>(simd, PhantomData), table, len)
    } else {
        horizontal::plan(Shuffle::<S, V, SIZE, true>(simd, PhantomData), table, len)
    }
}

/// A kernel that selects units of `SIZE` bytes. A window is one vector, or two if `WIDE`.
#[derive(Debug, Clone, Copy)]
struct Shuffle<S, V, const SIZE: usize, const WIDE: bool>(S, PhantomData<V>);

impl<S: Simd, V: Vector<S>, const SIZE: usize, const WIDE: bool> horizontal::Kernel
    for Shuffle<S, V, SIZE, WIDE>
{
    type Simd = S;
    type Indices = V;

    type Word = u32;
    type Weights = ();
    type Sums = V;
    type Results = [V; ROW_BATCH];

    const SIZES: (usize, usize) = (SIZE, SIZE);
    const TAPS: usize = 1;
    const WORDS: usize = 0;
    const LANES: usize = V::LEN / SIZE;
    const WINDOW: usize = if WIDE { 2 * Self::LANES } else { Self::LANES };

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn blank(self) -> (V, ()) {
        (self.start(), ())
    }

    #[inline(always)]
    fn set_indices(indices: &mut V, lane: usize, element: impl Fn(usize) -> u32) {
        set_index(indices.as_mut_slice(), lane, element(0), SIZE);
    }

    fn pack(self, _: Batch<S>, _: &mut Packed<u32>) {}

    fn lanes((): &mut (), _: usize) -> &mut [u32] {
        &mut []
    }

    #[inline(always)]
    fn start(self) -> V {
        V::splat(self.0, 0)
    }

    #[inline(always)]
    fn add(self, _: V, [window, _]: [&[u8]; MAX_WINDOWS], indices: V, (): ()) -> V {
        if const { SIZE == 1 } { shuffle(window, indices) } else { permute(window, indices) }
    }

    #[inline(always)]
    fn finish(self, sums: [V; ROW_BATCH]) -> [V; ROW_BATCH] {
        sums
    }

    #[inline(always)]
    fn row(results: &[V; ROW_BATCH], row: usize) -> &[u8] {
        results[row].as_slice()
    }
}
