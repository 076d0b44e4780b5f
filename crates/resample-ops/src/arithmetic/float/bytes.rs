//! A horizontal kernel that reads `u8` and sums in `f32`, for OpenCV's 8-bit `area`.
//!
//! Converting whole rows to floats first would take longer than the sums, because they are four
//! times as large and overflow the L1 cache. A window of bytes also reaches four times as far.

use fearless_simd::prelude::*;

use crate::arithmetic::permute::shuffle;
use crate::element::{Number, Real};
use crate::engine::groups::{Batch, MAX_TAPS, Packed};
use crate::engine::horizontal::{Kernel, MAX_WINDOWS, ROW_BATCH};

/// The kernel. Each lane gathers four taps as the bytes of one word. Sums are not compensated.
#[derive(Debug, Clone, Copy)]
pub(super) struct ByteSum<S>(pub(super) S);

impl<S: Simd> Kernel for ByteSum<S> {
    type Simd = S;
    type Indices = S::u32s;
    type Word = f32;
    type Weights = [S::f32s; MAX_TAPS];
    type Sums = S::f32s;
    type Results = [S::f32s; ROW_BATCH];

    const SIZES: (usize, usize) = (1, size_of::<f32>());
    const TAPS: usize = MAX_TAPS;
    const WORDS: usize = MAX_TAPS;
    const LANES: usize = S::f32s::LEN;
    const WINDOW: usize = S::u8s::LEN;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn blank(self) -> (S::u32s, Self::Weights) {
        (S::u32s::splat(self.0, 0), [self.start(); MAX_TAPS])
    }

    #[inline(always)]
    fn set_indices(indices: &mut S::u32s, lane: usize, element: impl Fn(usize) -> u32) {
        indices[lane] = element(0) | element(1) << 8 | element(2) << 16 | element(3) << 24;
    }

    #[inline(always)]
    fn pack(self, weights: Batch<S>, packed: &mut Packed<f32>) {
        for (words, weights) in packed.iter_mut().zip(weights) {
            *words = weights.to_array().map(f32::from_f64);
        }
    }

    #[inline(always)]
    fn lanes(weights: &mut Self::Weights, word: usize) -> &mut [f32] {
        weights[word].as_mut_slice()
    }

    #[inline(always)]
    fn start(self) -> S::f32s {
        S::f32s::splat(self.0, -0.0)
    }

    #[inline(always)]
    fn add(
        self,
        mut sums: S::f32s,
        [window, _]: [&[u8]; MAX_WINDOWS],
        indices: S::u32s,
        weights: Self::Weights,
    ) -> S::f32s {
        let taps = shuffle::<S, S::u8s>(window, indices.bitcast()).bitcast();
        for (tap, &weights) in (0..).zip(&weights) {
            sums += u8::unpack::<S>(taps, 8 * tap) * weights;
        }
        sums
    }

    #[inline(always)]
    fn finish(self, sums: [S::f32s; ROW_BATCH]) -> Self::Results {
        sums
    }

    #[inline(always)]
    fn row(results: &Self::Results, row: usize) -> &[u8] {
        bytemuck::cast_slice(results[row].as_slice())
    }
}
