//! Exact fixed-point arithmetic on `u8`, as in Pillow and PyTorch: weights are rounded to whole
//! multiples of `2^-precision`, and each pass's sums are rounded half up and clipped.
//!
//! Pillow's weights have 22 bits, more than any dot-product instruction takes. So each is split
//! into signed digits, each digit gets its own sum, and the sums are put together at the end.

mod dot;
mod sum;
#[cfg(target_arch = "x86_64")]
mod vnni;

use fearless_simd::{Level, dispatch};

use crate::Error;
use crate::engine::{Arithmetic, Down, Map, Pass, across, down};
use crate::pillow::alpha;
use crate::table::Table;
use dot::Dot;
use sum::Sum;

/// Weights must be below 1.99 in magnitude, and precisions from 1 to 22.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fixed {
    pub(crate) level: Level,
    pub(crate) precision_across: u32,
    pub(crate) precision_down: u32,
    /// The channel count, if colours are to be weighed by the last channel.
    pub(crate) with_alpha: Option<usize>,
}

impl Arithmetic for Fixed {
    fn sizes(&self) -> (usize, usize) {
        (1, 1)
    }

    fn enter(&self, len: usize) -> Option<Map> {
        self.with_alpha.map(|channels| alpha::premultiply(self.level, channels, len))
    }

    fn leave(&self, len: usize) -> Option<Map> {
        self.with_alpha.map(|channels| alpha::unpremultiply(self.level, channels, len))
    }

    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Pass>, Error> {
        if is_short(table, self.precision_across) {
            plan_across::<false, 1>(self.level, table, channels, self.precision_across)
        } else {
            plan_across::<true, 1>(self.level, table, channels, self.precision_across)
        }
    }

    fn down(&self, table: &Table, len: usize) -> Result<Option<Box<dyn Down>>, Error> {
        fn plan<D: Dot>(
            dot: D,
            table: &Table,
            len: usize,
            precision: u32,
        ) -> Result<Box<dyn Down>, Error> {
            if is_short(table, precision) {
                down::plan(Sum::<D, false, 1> { dot, precision }, table, len)
            } else {
                down::plan(Sum::<D, true, 1> { dot, precision }, table, len)
            }
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            return plan(vnni::Quads::<false>(simd), table, len, self.precision_down).map(Some);
        }
        dispatch!(self.level, simd => plan(dot::Pairs(simd), table, len, self.precision_down).map(Some))
    }
}

/// Whether every weight fits in two signed bytes, which saves a digit.
fn is_short(table: &Table, precision: u32) -> bool {
    table.greatest_weight() * f64::from(1 << precision) <= f64::from(0x7f7f)
}

/// The pass along the width, for weights that are `LONG` or short, to elements of `SIZE` bytes.
pub(super) fn plan_across<const LONG: bool, const SIZE: usize>(
    level: Level,
    table: &Table,
    channels: usize,
    precision: u32,
) -> Result<Box<dyn Pass>, Error> {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = level.as_avx512() {
        use vnni::Quads;
        return if across::fills_its_lanes::<Sum<Quads<false>, LONG, SIZE>>(table, channels) {
            across::plan(
                Sum::<_, LONG, SIZE> { dot: Quads::<false>(simd), precision },
                table,
                channels,
            )
        } else {
            across::plan(
                Sum::<_, LONG, SIZE> { dot: Quads::<true>(simd), precision },
                table,
                channels,
            )
        };
    }
    dispatch!(level, simd => {
        across::plan(Sum::<_, LONG, SIZE> { dot: dot::Pairs(simd), precision }, table, channels)
    })
}
