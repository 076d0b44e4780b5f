//! A pair of pixel buffers. Each conversion reads one and writes the other.

use std::mem;

use fearless_simd::{Level, dispatch};
use ndarray::{Array3, ArrayView3};

use crate::error::{DecodeError, Result};
use crate::memory;

const HOLDS_ALL_PIXELS: &str = "every step allocates the whole image";

/// Reusable memory for the pixels of one image at a time.
#[derive(Debug, Default)]
pub struct PixelBuffer {
    /// The image's height and width.
    pub(crate) size: (usize, usize),
    /// The bytes per pixel: 1 for grey and 3 for RGB, or one more with alpha.
    pub(crate) channels: usize,
    /// The current pixels. It may be longer than the image needs.
    front: Vec<u8>,
    /// Where the next conversion writes, after which the two buffers are swapped.
    back: Vec<u8>,
}

impl PixelBuffer {
    /// Prepares for a new image of `size`, which is its height and width.
    pub(crate) fn reset(&mut self, size: (usize, usize)) {
        self.size = size;
        memory::release_if_huge(&mut self.front);
        memory::release_if_huge(&mut self.back);
    }

    /// Checks that the size a codec found equals the header's, because `max_pixels` was applied to
    /// that.
    pub(crate) fn check_size(&self, width: usize, height: usize) -> Result<()> {
        let agrees = (height, width) == self.size;
        if agrees { Ok(()) } else { Err(DecodeError::damaged("it states two different sizes")) }
    }

    const fn len(&self, channels: usize) -> usize {
        (self.size.0 * self.size.1).saturating_mul(channels)
    }

    /// Returns space for a codec's pixels, which it must overwrite.
    pub(crate) fn allocate(&mut self, channels: usize) -> Result<&mut [u8]> {
        self.channels = channels;
        self.allocate_bytes(self.len(channels))
    }

    /// Returns `len` bytes for data in a codec's own layout, such as packed bits. The codec then
    /// converts it to pixels with [`rewrite`](Self::rewrite).
    pub(crate) fn allocate_bytes(&mut self, len: usize) -> Result<&mut [u8]> {
        memory::allocate(&mut self.front, len)
    }

    /// Calls `write` with the current bytes and with space for the pixels that replace them.
    pub(crate) fn rewrite(
        &mut self,
        channels: usize,
        write: impl FnOnce(&[u8], &mut [u8]),
    ) -> Result<()> {
        let len = self.len(channels);
        write(&self.front, memory::allocate(&mut self.back, len)?);
        self.swap(channels);
        Ok(())
    }

    /// Makes the back buffer current. After a [`rewrite`](Self::rewrite), this undoes it.
    pub(crate) fn swap(&mut self, channels: usize) {
        mem::swap(&mut self.front, &mut self.back);
        self.channels = channels;
    }

    /// Replaces each pixel of `N` channels by what `change` returns for it.
    pub(crate) fn map<const N: usize, const M: usize>(
        &mut self,
        change: impl Fn([u8; N]) -> [u8; M],
    ) -> Result<()> {
        self.rewrite(M, |old, new| {
            let (old, new) = (old.as_chunks().0, new.as_chunks_mut().0);
            // The loop vectorises only with byte shuffles, which baseline x86-64 lacks, so select
            // the instruction set at run time.
            dispatch!(Level::new(), _ => map_pixels(old, new, &change));
        })
    }

    /// Whether every channel of every pixel equals `level`.
    pub(crate) fn is_uniform(&self, level: u8) -> bool {
        let uniform = [level; 1024];
        let mut blocks = self.front[..self.len(self.channels)].chunks(uniform.len());
        blocks.all(|block| uniform.starts_with(block))
    }

    pub(crate) fn view(&self) -> ArrayView3<'_, u8> {
        let shape = (self.size.0, self.size.1, self.channels);
        ArrayView3::from_shape(shape, &self.front).expect(HOLDS_ALL_PIXELS)
    }

    pub(crate) fn into_array(mut self) -> Array3<u8> {
        self.front.truncate(self.len(self.channels));
        self.front.shrink_to_fit();
        let shape = (self.size.0, self.size.1, self.channels);
        Array3::from_shape_vec(shape, self.front).expect(HOLDS_ALL_PIXELS)
    }
}

#[inline(always)]
fn map_pixels<Old: Copy, New>(old: &[Old], new: &mut [New], change: &impl Fn(Old) -> New) {
    for (new, &old) in new.iter_mut().zip(old) {
        *new = change(old);
    }
}
