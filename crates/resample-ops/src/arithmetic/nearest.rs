//! No arithmetic at all: each output is a copy of its one tap, whatever its type.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};

use super::permute::{Vector, permute, set_pick, shuffle};
use crate::Error;
use crate::engine::across::{self, MAX_WINDOWS, TOGETHER};
use crate::engine::down::MAX_TAPS;
use crate::engine::{Arithmetic, Down, Pass, direct};
use crate::simd::dispatch;
use crate::table::Table;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Nearest {
    pub(crate) level: Level,
    /// Bytes in an element.
    pub(crate) size: usize,
}

impl Arithmetic for Nearest {
    fn sizes(&self) -> (usize, usize) {
        (self.size, self.size)
    }

    fn passes_are_alike(&self) -> bool {
        true
    }

    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Pass>, Error> {
        let bytes = channels * self.size;
        if bytes.is_multiple_of(4) {
            return dispatch!(self.level, simd => plan_words(simd, table, bytes / 4));
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            return plan::<_, fearless_simd::u8x64<_>, 1>(simd, table, bytes);
        }
        // Elsewhere, bytes move freely only within 16.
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

    fn down(&self, _: &Table, _: usize) -> Result<Option<Box<dyn Down>>, Error> {
        Ok(None)
    }
}

/// For pixels of `LEN` bytes.
fn copy_directly<const LEN: usize>(table: &Table, _: usize, source: &[u8], target: &mut [u8]) {
    let (source, _) = source.as_chunks::<LEN>();
    for (pixel, run) in target.as_chunks_mut().0.iter_mut().zip(table.runs()) {
        *pixel = source[run.start];
    }
}

fn plan_words<S: Simd>(simd: S, table: &Table, words: usize) -> Result<Box<dyn Pass>, Error> {
    plan::<S, S::u8s, 4>(simd, table, words)
}

/// For pixels of `len` times `SIZE` bytes.
fn plan<S: Simd, V: Vector<S>, const SIZE: usize>(
    simd: S,
    table: &Table,
    len: usize,
) -> Result<Box<dyn Pass>, Error> {
    if across::fills_its_lanes::<Shuffle<S, V, SIZE, false>>(table, len) {
        across::plan(Shuffle::<S, V, SIZE, false>(simd, PhantomData), table, len)
    } else {
        across::plan(Shuffle::<S, V, SIZE, true>(simd, PhantomData), table, len)
    }
}

/// Picks `SIZE` bytes at a time from a window of one vector or, if `WIDE`, of two.
#[derive(Debug, Clone, Copy)]
struct Shuffle<S, V, const SIZE: usize, const WIDE: bool>(S, PhantomData<V>);

impl<S: Simd, V: Vector<S>, const SIZE: usize, const WIDE: bool> across::Kernel
    for Shuffle<S, V, SIZE, WIDE>
{
    type Simd = S;
    type Picks = V;
    type Group = ();
    type Weights = ();
    type Sums = V;
    type Results = [V; TOGETHER];

    const SIZES: (usize, usize) = (SIZE, SIZE);
    const TAPS: usize = 1;
    const LANES: usize = V::LEN / SIZE;
    const WINDOW: usize = if WIDE { 2 * Self::LANES } else { Self::LANES };

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn blank(self) -> (V, ()) {
        (self.start(), ())
    }

    fn set_picks(picks: &mut V, lane: usize, element: impl Fn(usize) -> usize) {
        set_pick(picks.as_mut_slice(), lane, element(0), SIZE);
    }

    fn pack(self, _: [f64; MAX_TAPS]) {}

    fn set_weights((): &mut (), _: usize, (): ()) {}

    #[inline(always)]
    fn start(self) -> V {
        V::splat(self.0, 0)
    }

    #[inline(always)]
    fn add(self, _: V, [window, _]: [&[u8]; MAX_WINDOWS], picks: V, (): ()) -> V {
        if const { SIZE == 1 } { shuffle(window, picks) } else { permute(window, picks) }
    }

    #[inline(always)]
    fn finish(self, sums: [V; TOGETHER]) -> [V; TOGETHER] {
        sums
    }

    #[inline(always)]
    fn row(results: &[V; TOGETHER], row: usize) -> &[u8] {
        results[row].as_slice()
    }
}
