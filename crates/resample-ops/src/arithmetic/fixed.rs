//! Exact fixed-point arithmetic on `u8`, as in Pillow and PyTorch: weights are rounded to whole
//! multiples of `2^-precision`, and each pass's sums are rounded half up and clipped.
//!
//! Pillow's weights have 22 bits, more than any SIMD dot-product instruction accepts. So each
//! weight is split into signed 8-bit or 11-bit *digits* (limbs). Each digit position has its own
//! accumulator, and the accumulators are shifted and added at the end.

mod alpha;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod dot;
mod sum;
mod transposed;
#[cfg(target_arch = "x86_64")]
mod vnni;
mod wide;

use fearless_simd::{Fallback, Level};

use crate::Error;
use crate::engine::{Arithmetic, Map, Pass, VerticalPass, horizontal, vertical};
use crate::table::Table;
use dot::Dot;
use sum::Sum;
pub(crate) use wide::{Finish, WideSums};

/// Evaluates `$body` with `$dot` bound to the best [`Dot`] for the instruction set `$level`.
/// AVX-512 has a choice of group sizes, and uses `$taps`.
macro_rules! with_dot {
    ($level:expr, $taps:tt, $dot:ident => $body:expr) => {
        with_dot!(@ $level, $dot => $body;
            #[cfg(target_arch = "x86_64")] Avx512: vnni::Vnni::<$taps, false>,
            #[cfg(target_arch = "x86_64")] Avx2: avx2::Avx2Pairs::<2>,
            #[cfg(target_arch = "x86_64")] Sse4_2: dot::Pairs,
            #[cfg(target_arch = "aarch64")] Neon: dot::Pairs)
    };
    (@ $level:expr, $dot:ident => $body:expr; $(#[$only:meta] $variant:ident: $wrap:expr),*) => {
        match $level {
            $(#[$only] Level::$variant(simd) => {
                let $dot = $wrap(simd);
                $body
            })*
            _ => {
                let $dot = dot::Pairs(Fallback::new());
                $body
            }
        }
    };
}

/// Evaluates `$body` with the constant `$name` set to the number of digits in a weight: `$dot`'s
/// full count if `$long` is true, and one fewer for 16-bit weights.
macro_rules! with_digits {
    ($dot:ty, $long:expr, $name:ident => $body:expr) => {
        match const { <$dot>::DIGITS + $long as usize - 1 } {
            1 => {
                const $name: usize = 1;
                $body
            }
            2 => {
                const $name: usize = 2;
                $body
            }
            _ => {
                const $name: usize = 3;
                $body
            }
        }
    };
}

/// Fixed-point arithmetic. Weights must be below 1.99 in magnitude, and each precision (the number
/// of fractional bits) must be from 1 to 22.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fixed {
    pub(crate) level: Level,
    pub(crate) horizontal_precision: u32,
    pub(crate) vertical_precision: u32,
    /// The channel count, if colours are to be premultiplied by the alpha in the last channel.
    pub(crate) with_alpha: Option<usize>,
}

impl Arithmetic for Fixed {
    fn sizes(&self) -> (usize, usize) {
        (1, 1)
    }

    fn preprocess(&self, len: usize) -> Option<Map> {
        self.with_alpha.map(|channels| alpha::premultiply(self.level, channels, len))
    }

    fn postprocess(&self, len: usize) -> Option<Map> {
        self.with_alpha.map(|channels| alpha::unpremultiply(self.level, channels, len))
    }

    fn horizontal(&self, table: Table, channels: usize, _: bool) -> Result<Box<dyn Pass>, Error> {
        fn plan<D: Dot, const LONG: bool>(
            fixed: &Fixed,
            dot: D,
            table: Table,
            channels: usize,
        ) -> Result<Box<dyn Pass>, Error> {
            let Fixed { level, horizontal_precision: precision, .. } = *fixed;
            if const { D::TRANSPOSES } && transposed::suits(&table, channels) {
                return with_digits!(D, LONG, DIGITS => {
                    transposed::plan(Sum::<D, DIGITS, 1> { dot, precision }, table, channels)
                });
            }
            plan_windows::<LONG, 1, 4>(level, table, channels, precision)
        }
        with_dot!(self.level, 4, dot => if is_short(&table, self.horizontal_precision) {
            plan::<_, false>(self, dot, table, channels)
        } else {
            plan::<_, true>(self, dot, table, channels)
        })
    }

    fn vertical(&self, table: &Table, len: usize) -> Result<Option<Box<dyn VerticalPass>>, Error> {
        fn plan<D: Dot, const LONG: bool>(
            dot: D,
            table: &Table,
            len: usize,
            precision: u32,
        ) -> Result<Box<dyn VerticalPass>, Error> {
            let (weights, outputs) = (table.weights(), table.outputs());
            with_digits!(D, LONG, DIGITS => {
                vertical::plan(Sum::<D, DIGITS, 1> { dot, precision }, weights, outputs, len)
            })
        }
        let precision = self.vertical_precision;
        let pass = with_dot!(self.level, 4, dot => if is_short(table, precision) {
            plan::<_, false>(dot, table, len, precision)
        } else {
            plan::<_, true>(dot, table, len, precision)
        });
        pass.map(Some)
    }
}

/// Builds the vertical pass of [`WideSums`], for every [`Finish`] but `Truncate`.
fn plan_exact(sums: &WideSums, table: &Table, len: usize) -> Result<Box<dyn VerticalPass>, Error> {
    let (weights, outputs) = (table.weights(), table.outputs());
    with_dot!(sums.level, 4, dot => vertical::plan(sums.exact(dot), weights, outputs, len))
}

/// Whether every weight fits in two signed bytes, and so needs one digit fewer.
fn is_short(table: &Table, precision: u32) -> bool {
    table.greatest_weight() * f64::from(1 << precision) <= f64::from(0x7f7f)
}

/// Builds the window-based horizontal pass, with output elements of `SIZE` bytes. `LONG` says
/// whether weights need more than 16 bits, and `TAPS` is the group size to use with AVX-512.
fn plan_windows<const LONG: bool, const SIZE: usize, const TAPS: usize>(
    level: Level,
    table: Table,
    channels: usize,
    precision: u32,
) -> Result<Box<dyn Pass>, Error> {
    fn plan<D: Dot, const LONG: bool, const SIZE: usize>(
        dot: D,
        table: Table,
        channels: usize,
        precision: u32,
    ) -> Result<Box<dyn Pass>, Error> {
        with_digits!(D, LONG, DIGITS => horizontal::plan(Sum::<D, DIGITS, SIZE> { dot, precision }, table, channels))
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = level.as_avx512()
        && !horizontal::fills_its_lanes::<Sum<vnni::Vnni<TAPS, false>, 1, SIZE>>(&table, channels)
    {
        return plan::<_, LONG, SIZE>(vnni::Vnni::<TAPS, true>(simd), table, channels, precision);
    }
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx2(simd) = level
        && horizontal::fills_its_lanes::<Sum<avx2::Avx2Pairs<1>, 1, SIZE>>(&table, channels)
    {
        return plan::<_, LONG, SIZE>(avx2::Avx2Pairs::<1>(simd), table, channels, precision);
    }
    with_dot!(level, TAPS, dot => plan::<_, LONG, SIZE>(dot, table, channels, precision))
}
