//! No arithmetic at all: each output is a copy of its one tap, whatever its type.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use fearless_simd::{Level, u8x16};

use crate::Error;
use crate::engine::across::{self, MAX_WINDOWS, TOGETHER};
use crate::engine::{Arithmetic, Down, Pass};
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
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            return plan::<_, fearless_simd::u8x64<_>>(simd, table, channels * self.size);
        }
        // Elsewhere, bytes move freely only within 16.
        dispatch!(self.level, simd => plan::<_, u8x16<_>>(simd, table, channels * self.size))
    }

    fn down(&self, _: &Table, _: usize) -> Result<Option<Box<dyn Down>>, Error> {
        Ok(None)
    }
}

trait Vector<S: Simd>: SimdBase<S, Element = u8, ByteVector = Self> {}

impl<S: Simd, V: SimdBase<S, Element = u8, ByteVector = Self>> Vector<S> for V {}

fn plan<S: Simd, V: Vector<S>>(
    simd: S,
    table: &Table,
    bytes: usize,
) -> Result<Box<dyn Pass>, Error> {
    if across::fills_its_lanes::<Shuffle<S, V, false>>(table, bytes) {
        across::plan(Shuffle::<S, V, false>(simd, PhantomData), table, bytes)
    } else {
        across::plan(Shuffle::<S, V, true>(simd, PhantomData), table, bytes)
    }
}

/// Picks bytes from a window of one vector or, if `WIDE`, of two.
#[derive(Debug, Clone, Copy)]
struct Shuffle<S, V, const WIDE: bool>(S, PhantomData<V>);

impl<S: Simd, V: Vector<S>, const WIDE: bool> across::Kernel for Shuffle<S, V, WIDE> {
    type Simd = S;
    type Picks = V;
    type Group = ();
    type Weights = ();
    type Sums = V;
    type Results = [V; TOGETHER];

    const SIZES: (usize, usize) = (1, 1);
    const TAPS: usize = 1;
    const LANES: usize = V::LEN;
    const WINDOW: usize = if WIDE { 2 * V::LEN } else { V::LEN };

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn blank(self) -> (V, ()) {
        (self.start(), ())
    }

    fn set_picks(picks: &mut V, lane: usize, element: impl Fn(usize) -> usize) {
        picks[lane] = element(0) as u8;
    }

    fn pack(self, _: impl Fn(usize) -> f64) {}

    fn set_weights((): &mut (), _: usize, (): ()) {}

    #[inline(always)]
    fn start(self) -> V {
        V::splat(self.0, 0)
    }

    #[inline(always)]
    fn add(self, _: V, [window, _]: [&[u8]; MAX_WINDOWS], picks: V, (): ()) -> V {
        shuffle(window, picks)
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

/// The bytes that `picks` number, from a `window` as long as one vector or two.
#[inline(always)]
pub(super) fn shuffle<S: Simd, V>(window: &[u8], picks: V) -> V
where
    V: SimdBase<S, Element = u8, ByteVector = V>,
{
    let (low, high) = window.split_at(V::LEN);
    let low = V::from_slice(picks.token(), low);
    if high.is_empty() {
        low.swizzle_dyn(picks)
    } else {
        low.concat_swizzle_dyn(V::from_slice(picks.token(), high), picks)
    }
}
