//! Reading the image at each point of a block. One check for the block stands for one at each
//! point, which would cost as much as the read.

use std::array;

use fearless_simd::prelude::*;

use super::line::{BLOCK, Line};

/// Where each point's cell starts in the image, in bytes.
pub(super) struct Origins {
    each: Line<u32>,
    /// None of `each` is greater.
    furthest: u32,
}

impl Origins {
    pub(super) fn new() -> Self {
        Self { each: Line([0; BLOCK]), furthest: 0 }
    }

    /// Sets them all to 0, and has `add` add to that.
    #[inline(always)]
    pub(super) fn replace(&mut self, add: impl FnOnce(&mut [u32; BLOCK])) {
        self.each.fill(0);
        self.furthest = u32::MAX;
        add(&mut self.each);
        self.furthest = self.each.iter().fold(0, |furthest, &origin| furthest.max(origin));
    }

    /// Gives the `N` bytes at each point's origin, unless some would lie past the end.
    #[inline(always)]
    #[expect(unsafe_code, reason = "checking each read makes sampling a third slower")]
    fn reader<const N: usize>(&self, bytes: &[u8]) -> Option<impl Fn(usize) -> [u8; N]> {
        (self.furthest as usize <= bytes.len().checked_sub(N)?).then_some(
            #[inline(always)]
            move |point: usize| {
                let origin = self.each[point] as usize;
                // SAFETY: `origin <= furthest <= bytes.len() - N`, and bytes need no alignment.
                unsafe { bytes.as_ptr().add(origin).cast::<[u8; N]>().read() }
            },
        )
    }

    /// The word at each origin from point `first` on. Plain loads beat a gather instruction.
    #[inline(always)]
    pub(super) fn words<S: Simd>(&self, simd: S, bytes: &[u8], first: usize) -> S::u64s {
        match self.reader(bytes) {
            Some(read) => S::u64s::from_fn(
                simd,
                #[inline(always)]
                |lane| u64::from_le_bytes(read(first + lane)),
            ),
            None => {
                S::u64s::from_slice(simd, &self.words_near_the_end(bytes, first)[..S::u64s::LEN])
            }
        }
    }

    /// Bytes past the end are zeros. They belong to no channel, or to a tap that has no weight.
    #[cold]
    #[inline(never)]
    fn words_near_the_end(&self, bytes: &[u8], first: usize) -> [u64; 8] {
        let mut end = [0; 16];
        let tail = bytes.len().saturating_sub(8);
        end[..bytes.len() - tail].copy_from_slice(&bytes[tail..]);
        array::from_fn(|lane| {
            let origin = self.each[(first + lane) % BLOCK] as usize;
            let from =
                if origin < tail { &bytes[origin..] } else { &end[(origin - tail).min(8)..] };
            from.first_chunk().map_or(0, |&word| u64::from_le_bytes(word))
        })
    }

    /// Copies the pixel at each origin to as many pixels of `len` bytes as `target` has.
    pub(super) fn copy(&self, image: &[u8], len: usize, target: &mut [u8]) {
        let copied = match len {
            1 => self.copy_as::<1>(image, target),
            2 => self.copy_as::<2>(image, target),
            3 => self.copy_as::<3>(image, target),
            4 => self.copy_as::<4>(image, target),
            8 => self.copy_as::<8>(image, target),
            12 => self.copy_as::<12>(image, target),
            16 => self.copy_as::<16>(image, target),
            _ => None,
        };
        if copied.is_none() {
            for (pixel, &origin) in target.chunks_exact_mut(len).zip(self.each.iter()) {
                pixel.copy_from_slice(&image[origin as usize..][..len]);
            }
        }
    }

    fn copy_as<const N: usize>(&self, image: &[u8], target: &mut [u8]) -> Option<()> {
        let read = self.reader::<N>(image)?;
        for (point, pixel) in (0..BLOCK).zip(target.as_chunks_mut().0) {
            *pixel = read(point);
        }
        Some(())
    }
}
