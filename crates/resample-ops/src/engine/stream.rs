//! Writes results that are larger than the CPU caches with non-temporal stores. An ordinary store
//! first reads its cache line from memory, which doubles the traffic.

use std::mem;

use crate::simd::LINE;

/// Fills a target from start to end, bypassing the caches.
pub(super) struct Stream<'a> {
    rest: &'a mut [u8],
}

impl<'a> Stream<'a> {
    /// Whether it is faster to compute a target of `len` bytes in a staging buffer of `piece` bytes
    /// and stream it out, than to write it directly.
    pub(super) fn suits(len: usize, piece: usize) -> bool {
        cfg!(target_arch = "x86_64") && len >= 32 << 20 && (16 * LINE..=256 << 10).contains(&piece)
    }

    pub(super) fn new(target: &'a mut [u8]) -> Self {
        Self { rest: target }
    }

    pub(super) fn append(&mut self, piece: &[u8]) {
        let target;
        (target, self.rest) = mem::take(&mut self.rest).split_at_mut(piece.len());
        let start = (target.as_ptr().addr().wrapping_neg() % LINE).min(piece.len());
        let end = piece.len() - (piece.len() - start) % LINE;
        target[..start].copy_from_slice(&piece[..start]);
        write_lines(&piece[start..end], &mut target[start..end]);
        target[end..].copy_from_slice(&piece[end..]);
    }
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "it saves up to half the time on large results")]
fn write_lines(source: &[u8], target: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_stream_si128};

    let lines: &mut [[__m128i; 4]] = bytemuck::try_cast_slice_mut(target).unwrap_or_default();
    for (line, &source) in lines.iter_mut().zip(source.as_chunks::<LINE>().0) {
        for (target, source) in line.iter_mut().zip(bytemuck::cast::<_, [__m128i; 4]>(source)) {
            // SAFETY: the reference is valid and aligned. The `Stream` borrows this memory until it
            // is dropped, which issues the fence that non-temporal stores need.
            unsafe { _mm_stream_si128(target, source) };
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn write_lines(source: &[u8], target: &mut [u8]) {
    target.copy_from_slice(source);
}

#[cfg(target_arch = "x86_64")]
impl Drop for Stream<'_> {
    #[expect(unsafe_code, reason = "streamed stores need it")]
    fn drop(&mut self) {
        // SAFETY: every x86-64 processor has the instruction.
        unsafe { std::arch::x86_64::_mm_sfence() };
    }
}
