//! Look-up tables.

use std::array;

use fearless_simd::Level;

/// A look-up table from bytes to bytes.
pub(crate) type Table = [u8; 256];

/// Whether [`look_up`] is faster than a few floating-point operations on each value.
pub(crate) const fn has_fast_look_up(level: Level) -> bool {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => true,
        _ => false,
    }
}

/// Maps each byte of `source` through a table. There is one table, or one for each of 3 channels.
pub(crate) fn look_up(level: Level, tables: &[Table], source: &[u8], target: &mut [u8]) {
    debug_assert!(matches!(tables.len(), 1 | 3));
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(simd) => x86::look_up::<_, x86::Permutes>(simd, tables, source, target),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(simd) => x86::look_up::<_, x86::Shuffles>(simd, tables, source, target),
        // With 16-byte vectors a look-up takes 16 shuffles, which is no faster than scalar code.
        _ => match tables {
            [first, second, third] => look_up_bytes([first, second, third], source, target),
            _ => look_up_bytes([&tables[0]], source, target),
        },
    }
}

fn look_up_bytes<const CHANNELS: usize>(
    tables: [&Table; CHANNELS],
    source: &[u8],
    target: &mut [u8],
) {
    for (from, to) in source.as_chunks::<CHANNELS>().0.iter().zip(target.as_chunks_mut().0) {
        *to =
            array::from_fn::<_, CHANNELS, _>(|channel| tables[channel][usize::from(from[channel])]);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, Avx512, u8x16, u8x32, u8x64};

    use super::Table;
    use crate::kernels::lanes::{Planes, load, store, three};

    /// The 128 entries of half a table, laid out for an instruction set.
    pub(super) trait HalfTable<S: Simd> {
        fn new(simd: S, entries: &[u8]) -> Self;

        /// The entries at `indices`, which are below 128.
        fn get(&self, indices: S::u8s) -> S::u8s;
    }

    pub(super) fn look_up<S: Simd, H: HalfTable<S>>(
        simd: S,
        tables: &[Table],
        source: &[u8],
        target: &mut [u8],
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                if let [table] = tables {
                    let table = halves::<S, H>(simd, table);
                    let block = 3 * S::u8s::LEN;
                    for (from, to) in source.chunks(block).zip(target.chunks_mut(block)) {
                        let [a, b, c] = load(simd, from);
                        store::<S, 3>([get(&table, a), get(&table, b), get(&table, c)], to);
                    }
                } else {
                    let tables = three(
                        #[inline(always)]
                        |channel| halves::<S, H>(simd, &tables[channel]),
                    );
                    Planes::new(simd).map(
                        source,
                        target,
                        #[inline(always)]
                        |[a, b, c]| [get(&tables[0], a), get(&tables[1], b), get(&tables[2], c)],
                    );
                }
            },
        );
    }

    #[inline(always)]
    fn halves<S: Simd, H: HalfTable<S>>(simd: S, table: &Table) -> [H; 2] {
        [H::new(simd, &table[..128]), H::new(simd, &table[128..])]
    }

    #[inline(always)]
    fn get<S: Simd, H: HalfTable<S>>([low, high]: &[H; 2], values: S::u8s) -> S::u8s {
        let indices = values & 127;
        values.cast_signed().simd_lt(0).select(high.get(indices), low.get(indices))
    }

    /// AVX-512's `vpermt2b` looks up 128 entries, held in two vectors, with one instruction.
    pub(super) struct Permutes([u8x64<Avx512>; 2]);

    impl HalfTable<Avx512> for Permutes {
        #[inline(always)]
        fn new(simd: Avx512, entries: &[u8]) -> Self {
            Self(load(simd, entries))
        }

        #[inline(always)]
        fn get(&self, indices: u8x64<Avx512>) -> u8x64<Avx512> {
            self.0[0].concat_swizzle_dyn(self.0[1], indices)
        }
    }

    /// AVX2's `vpshufb` looks up a row of 16 entries by an index's low four bits, and returns zero
    /// for a negative index. Each row is stored as its XOR with the previous row, so an entry is
    /// the XOR of the look-ups in all rows up to the index's own.
    pub(super) struct Shuffles([u8x32<Avx2>; 8]);

    impl HalfTable<Avx2> for Shuffles {
        #[inline(always)]
        fn new(simd: Avx2, entries: &[u8]) -> Self {
            let mut previous = u8x32::splat(simd, 0);
            let mut differences = [previous; 8];
            for (difference, row) in differences.iter_mut().zip(entries.chunks_exact(16)) {
                let row = u8x32::block_splat(u8x16::from_slice(simd, row));
                *difference = row ^ previous;
                previous = row;
            }
            Self(differences)
        }

        #[inline(always)]
        fn get(&self, indices: u8x32<Avx2>) -> u8x32<Avx2> {
            let mut entries = self.0[0].swizzle_dyn_within_blocks(indices);
            for row in 1..8 {
                entries ^= self.0[row].swizzle_dyn_within_blocks(indices - 16 * row as u8);
            }
            entries
        }
    }
}
