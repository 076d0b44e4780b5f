//! Exact fixed-point arithmetic on `u8`: weights are rounded to whole multiples of `2^-precision`,
//! and each sum is rounded half up and clipped.
//!
//! Pillow's weights have 22 bits, more than any dot-product instruction takes. So each is split
//! into signed digits, each digit gets its own sum, and the sums are put together at the end.

mod across;
mod dot;
mod down;
#[cfg(target_arch = "x86_64")]
mod vnni;

use fearless_simd::{Level, dispatch};

use crate::Error;
use crate::engine::{Across, Arithmetic, Down};
use crate::table::Table;

/// Weights must be below 1.99 in magnitude, and `precision` from 1 to 22.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fixed {
    pub(crate) level: Level,
    pub(crate) precision: u32,
}

impl Arithmetic<u8> for Fixed {
    fn across(&self, table: &Table, channels: usize) -> Result<Box<dyn Across<u8>>, Error> {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            // One vector spans the taps of 16 outputs up to a reduction of about 3.5.
            return if 2 * crate::table::span(table.runs()).len() <= 7 * table.runs().len() {
                across::plan(vnni::Quads::<false>(simd), table, channels, self.precision)
            } else {
                across::plan(vnni::Quads::<true>(simd), table, channels, self.precision)
            };
        }
        dispatch!(self.level, simd => {
            across::plan(dot::Pairs(simd), table, channels, self.precision)
        })
    }

    fn down(&self, table: &Table) -> Result<Box<dyn Down<u8>>, Error> {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = self.level.as_avx512() {
            return down::plan(vnni::Quads::<false>(simd), table, self.precision);
        }
        dispatch!(self.level, simd => down::plan(dot::Pairs(simd), table, self.precision))
    }
}
