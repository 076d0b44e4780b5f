//! A pseudorandom permutation that is computed one position at a time, by a Feistel network.

use std::array;

use fearless_simd::{Level, dispatch};

use crate::Generator;

/// How many values are enciphered together. A single value is a chain of dependent multiplications,
/// so SIMD and pipelining need many at once.
const LANES: usize = 256;

/// Up to this many values, scalar code is faster than setting up the SIMD loop.
const MAX_SCALAR: usize = 3;

/// A keyed permutation of `0..len` that needs no table.
///
/// A value is treated as a cell of a nearly square grid with `2^column_bits` columns. The rounds
/// alternate between shifting the row by a hash of the column, and flipping bits of the column by a
/// hash of the row. Both are invertible, so the result is a permutation of the grid. The last row
/// may have cells of `len` or more, and a value that lands on one is enciphered again (cycle
/// walking).
pub(super) struct Feistel {
    len: u64,
    rows: u64,
    /// The number of possible row shifts: `rows`, capped to 32 bits because wider SIMD
    /// multiplications are slow.
    shifts: u32,
    column_bits: u32,
    keys: [[u32; 2]; 4],
    level: Level,
}

impl Feistel {
    pub(super) fn new(len: u64, generator: &mut Generator) -> Self {
        let column_bits = len.ilog2() / 2 + 1;
        let rows = len.div_ceil(1 << column_bits);
        let keys = array::from_fn(|_| array::from_fn(|_| generator.next_u64() as u32));
        let shifts = u32::try_from(rows).unwrap_or(u32::MAX);
        Self { len, rows, shifts, column_bits, keys, level: Level::new() }
    }

    pub(super) fn permute(&self, values: &mut [usize]) {
        if values.len() <= MAX_SCALAR {
            values.chunks_mut(1).for_each(|cell| self.encipher::<1>(cell));
            return self.cycle_walk(values);
        }
        // The compiler turns the plain loops below into each instruction set's vector code.
        dispatch!(self.level, _ => {
            for block in values.chunks_mut(LANES) {
                self.encipher::<LANES>(block);
                if block.iter().fold(false, |any, &cell| any | self.is_out_of_range(cell)) {
                    std::hint::cold_path();
                    self.cycle_walk(block);
                }
            }
        });
    }

    #[inline(always)]
    fn is_out_of_range(&self, cell: usize) -> bool {
        cell as u64 >= self.len
    }

    /// Enciphers each out-of-range cell again, until it is in range.
    fn cycle_walk(&self, cells: &mut [usize]) {
        for cell in cells.chunks_mut(1) {
            while self.is_out_of_range(cell[0]) {
                self.encipher::<1>(cell);
            }
        }
    }

    /// Runs all the rounds on `cells`, of which there are at most `N`.
    #[inline(always)]
    fn encipher<const N: usize>(&self, cells: &mut [usize]) {
        let spare_bits = 32 - self.column_bits;
        let shifts = u64::from(self.shifts);
        let (mut rows, mut columns) = ([0; N], [0; N]);
        for ((row, column), &cell) in rows.iter_mut().zip(&mut columns).zip(&*cells) {
            *row = (cell >> self.column_bits) as u32;
            *column = cell as u32 & (u32::MAX >> spare_bits);
        }
        // Rounding up to whole SIMD vectors avoids a scalar loop for the remainder.
        let lanes = cells.len().next_multiple_of(16).min(N);
        let (rows, columns) = (&mut rows[..lanes], &mut columns[..lanes]);
        for [row_key, column_key] in self.keys {
            for (row, column) in rows.iter_mut().zip(&*columns) {
                let shift = ((u64::from(hash(*column ^ row_key)) * shifts) >> 32) as u32;
                let wrap = if *row < shift { self.rows as u32 } else { 0 };
                *row = row.wrapping_sub(shift).wrapping_add(wrap);
            }
            for (row, column) in rows.iter().zip(&mut *columns) {
                *column ^= hash(*row ^ column_key) >> spare_bits;
            }
        }
        for ((row, column), cell) in rows.iter().zip(&*columns).zip(cells) {
            *cell = (*row as usize) << self.column_bits | *column as usize;
        }
    }
}

/// The round function. Only the high bits of its result are well mixed, so callers use only those.
#[inline(always)]
fn hash(word: u32) -> u32 {
    let word = word.wrapping_mul(0x7feb_352d);
    (word ^ (word >> 15)).wrapping_mul(0x846c_a68b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_code_agrees_with_one_cell_at_a_time() {
        for len in [65_537, 1 << 32, usize::MAX] {
            let mut network = Feistel::new(len as u64, &mut Generator::for_sample(1, 2, 3));
            let mut expected: Vec<_> = (len - 1000..len).collect();
            expected.chunks_mut(1).for_each(|cell| network.encipher::<1>(cell));
            network.cycle_walk(&mut expected);
            for level in [Level::new(), Level::fallback()] {
                network.level = level;
                let mut found: Vec<_> = (len - 1000..len).collect();
                network.permute(&mut found);
                assert_eq!(found, expected);
            }
        }
    }
}
