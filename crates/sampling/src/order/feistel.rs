use std::array;

use rand::Rng;

use crate::Generator;

/// Values enciphered side by side, since one alone is a chain of dependent multiplications.
const LANES: usize = 32;

/// A keyed permutation of `0..len` that needs no table.
///
/// Values are cells of a near-square grid of `rows` by `2^column_bits`. Rounds take turns to move
/// the row by a hash of the column, and the column by a hash of the row. The grid has less than
/// one row to spare, and a value that lands there is enciphered again (cycle walking).
pub(super) struct Feistel {
    len: u64,
    rows: u64,
    column_bits: u32,
    keys: [[u32; 2]; 3],
}

impl Feistel {
    pub(super) fn new(len: u64, generator: &mut Generator) -> Self {
        let column_bits = len.ilog2() / 2 + 1;
        let rows = len.div_ceil(1 << column_bits);
        let keys = array::from_fn(|_| array::from_fn(|_| generator.next_u32()));
        Self { len, rows, column_bits, keys }
    }

    pub(super) fn permute(&self, values: &mut [usize]) {
        let (blocks, rest) = values.as_chunks_mut::<LANES>();
        for block in blocks {
            *block = self.encipher(block.map(|value| value as u64)).map(|cell| self.walk(cell));
        }
        for value in rest {
            *value = self.walk(self.encipher([*value as u64])[0]);
        }
    }

    fn walk(&self, mut cell: u64) -> usize {
        while cell >= self.len {
            [cell] = self.encipher([cell]);
        }
        cell as usize
    }

    #[inline]
    fn encipher<const N: usize>(&self, cells: [u64; N]) -> [u64; N] {
        let spare_bits = 32 - self.column_bits;
        let mut rows = cells.map(|cell| (cell >> self.column_bits) as u32);
        let mut columns = cells.map(|cell| cell as u32 & (u32::MAX >> spare_bits));
        for [row_key, column_key] in self.keys {
            for (row, column) in rows.iter_mut().zip(&mut columns) {
                let shift = (u64::from(hash(*column ^ row_key)) * self.rows) >> 32;
                let (moved, wrapped) = row.overflowing_sub(shift as u32);
                *row = if wrapped { moved.wrapping_add(self.rows as u32) } else { moved };
                *column ^= hash(*row ^ column_key) >> spare_bits;
            }
        }
        array::from_fn(|lane| u64::from(rows[lane]) << self.column_bits | u64::from(columns[lane]))
    }
}

/// Only the high bits of the result are well mixed, and only those are used.
#[inline]
fn hash(word: u32) -> u32 {
    let word = word.wrapping_mul(0x7feb_352d);
    (word ^ (word >> 15)).wrapping_mul(0x846c_a68b)
}
