//! Exact fixed-point arithmetic on `u8`, as in Pillow and PyTorch: weights are rounded to whole
//! multiples of `2^-precision`, and each pass's sums are rounded half up and clipped.
//!
//! Pillow's weights have 22 bits, more than any dot-product instruction takes. So each is split
//! into signed digits, each digit gets its own sum, and the sums are put together at the end.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod dot;
mod sum;
mod transposed;
#[cfg(target_arch = "x86_64")]
mod vnni;

use fearless_simd::{Fallback, Level};

use crate::Error;
use crate::engine::{Arithmetic, Down, Map, Pass, across, down};
use crate::pillow::alpha;
use crate::table::Table;
use dot::Dot;
use sum::Sum;

/// Evaluates `$body` with `$dot` as the best [`Dot`] that `$level` has.
macro_rules! with_dot {
    ($level:expr, $dot:ident => $body:expr) => {
        with_dot!(@ $level, $dot => $body;
            #[cfg(target_arch = "x86_64")] Avx512: vnni::Quads::<false>,
            #[cfg(target_arch = "x86_64")] Avx2: avx2::InHalves,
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

/// Evaluates `$body` with `$name` as the digits in a weight of `$dot`: one less unless it is
/// `$long`.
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
        fn plan<D: Dot, const LONG: bool>(
            fixed: &Fixed,
            dot: D,
            table: &Table,
            channels: usize,
        ) -> Result<Box<dyn Pass>, Error> {
            let Fixed { level, precision_across: precision, .. } = *fixed;
            if const { D::TRANSPOSES } && transposed::suits(table, channels) {
                return with_digits!(D, LONG, DIGITS => {
                    transposed::plan(Sum::<D, DIGITS, 1> { dot, precision }, table, channels)
                });
            }
            plan_windows::<LONG, 1>(level, table, channels, precision)
        }
        with_dot!(self.level, dot => if is_short(table, self.precision_across) {
            plan::<_, false>(self, dot, table, channels)
        } else {
            plan::<_, true>(self, dot, table, channels)
        })
    }

    fn down(&self, table: &Table, len: usize) -> Result<Option<Box<dyn Down>>, Error> {
        fn plan<D: Dot, const LONG: bool>(
            dot: D,
            table: &Table,
            len: usize,
            precision: u32,
        ) -> Result<Box<dyn Down>, Error> {
            with_digits!(D, LONG, DIGITS => down::plan(Sum::<D, DIGITS, 1> { dot, precision }, table, len))
        }
        let precision = self.precision_down;
        let pass = with_dot!(self.level, dot => if is_short(table, precision) {
            plan::<_, false>(dot, table, len, precision)
        } else {
            plan::<_, true>(dot, table, len, precision)
        });
        pass.map(Some)
    }
}

/// Whether every weight fits in two signed bytes, which saves a digit.
fn is_short(table: &Table, precision: u32) -> bool {
    table.greatest_weight() * f64::from(1 << precision) <= f64::from(0x7f7f)
}

/// The pass along the width, for weights that are `LONG` or short, to elements of `SIZE` bytes.
pub(super) fn plan_windows<const LONG: bool, const SIZE: usize>(
    level: Level,
    table: &Table,
    channels: usize,
    precision: u32,
) -> Result<Box<dyn Pass>, Error> {
    fn plan<D: Dot, const LONG: bool, const SIZE: usize>(
        dot: D,
        table: &Table,
        channels: usize,
        precision: u32,
    ) -> Result<Box<dyn Pass>, Error> {
        with_digits!(D, LONG, DIGITS => across::plan(Sum::<D, DIGITS, SIZE> { dot, precision }, table, channels))
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = level.as_avx512()
        && !across::fills_its_lanes::<Sum<vnni::Quads<false>, 1, SIZE>>(table, channels)
    {
        return plan::<_, LONG, SIZE>(vnni::Quads::<true>(simd), table, channels, precision);
    }
    with_dot!(level, dot => plan::<_, LONG, SIZE>(dot, table, channels, precision))
}
