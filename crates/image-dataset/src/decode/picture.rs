use std::mem;

use fearless_simd::{Level, dispatch};
use ndarray::{Array3, ArrayView3};

use super::levels::{Palette, luma, over_white};
use super::turn::Turn;
use super::{Color, buffers};
use crate::DecodeError;

/// A step can find damage, or run out of memory.
pub(super) type Outcome = Result<(), DecodeError>;

const WHOLE: &str = "every step leaves room for all the pixels";

/// Memory for the pixels of one image after another.
#[derive(Debug, Default)]
pub struct PixelBuffer {
    /// Height and width.
    size: (usize, usize),
    /// Grey or RGB, either with or without alpha.
    channels: usize,
    bytes: Vec<u8>,
    /// Each step writes here, and then the two change places.
    spare: Vec<u8>,
}

impl PixelBuffer {
    pub(super) fn expect(&mut self, size: (usize, usize)) {
        self.size = size;
        buffers::release_if_huge(&mut self.bytes);
        buffers::release_if_huge(&mut self.spare);
    }

    pub(super) const fn size(&self) -> (usize, usize) {
        self.size
    }

    /// The limit on pixels was checked against the header, so the codec must agree with that.
    pub(super) fn confirm_size(&self, width: usize, height: usize) -> Outcome {
        let agrees = (height, width) == self.size;
        if agrees { Ok(()) } else { Err(DecodeError::damaged("it states two different sizes")) }
    }

    const fn len(&self, channels: usize) -> usize {
        (self.size.0 * self.size.1).saturating_mul(channels)
    }

    const fn out_of_memory(&self) -> DecodeError {
        DecodeError::OutOfMemory { width: self.size.1, height: self.size.0 }
    }

    /// Room for a codec's pixels, which it must overwrite.
    pub(super) fn pixels(&mut self, channels: usize) -> Result<&mut [u8], DecodeError> {
        self.channels = channels;
        self.raw(self.len(channels))
    }

    /// Room for a codec's own layout, from which [`rewrite`](Self::rewrite) then makes pixels.
    pub(super) fn raw(&mut self, len: usize) -> Result<&mut [u8], DecodeError> {
        let error = self.out_of_memory();
        buffers::room(&mut self.bytes, len).ok_or(error)
    }

    /// Replaces the bytes by the pixels of `channels` that `write` makes of them.
    pub(super) fn rewrite(
        &mut self,
        channels: usize,
        write: impl FnOnce(&[u8], &mut [u8]),
    ) -> Outcome {
        let (len, error) = (self.len(channels), self.out_of_memory());
        write(&self.bytes, buffers::room(&mut self.spare, len).ok_or(error)?);
        mem::swap(&mut self.bytes, &mut self.spare);
        self.channels = channels;
        Ok(())
    }

    /// Replaces each pixel of `N` channels by what `change` makes of it.
    pub(super) fn map<const N: usize, const M: usize>(
        &mut self,
        change: impl Fn([u8; N]) -> [u8; M],
    ) -> Outcome {
        self.rewrite(M, |old, new| {
            let (old, new) = (old.as_chunks().0, new.as_chunks_mut().0);
            // The baseline processor cannot shuffle bytes, so it would go a pixel at a time.
            dispatch!(Level::new(), _ => map_pixels(old, new, &change));
        })
    }

    /// Replaces indices by their colours, or by one channel if all those are grey.
    pub(super) fn look_up(&mut self, palette: &Palette) -> Outcome {
        match palette.grays() {
            Some(grays) => self.map(|[index]| [grays[usize::from(index)]]),
            None => self.map(|[index]| palette.0[usize::from(index)]),
        }
    }

    pub(super) fn lay_over_white(&mut self) -> Outcome {
        match self.channels {
            2 => self.map(|[gray, alpha]| [over_white(gray, alpha)]),
            4 => self.map(|[red, green, blue, alpha]| {
                [over_white(red, alpha), over_white(green, alpha), over_white(blue, alpha)]
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn turn(&mut self, turn: Turn) -> Outcome {
        if turn == Turn::NONE {
            return Ok(());
        }
        let (stored, channels) = (self.size, self.channels);
        self.size = turn.size(stored);
        self.rewrite(channels, |old, new| match channels {
            1 => turn.apply::<1>(old, stored, new),
            _ => turn.apply::<3>(old, stored, new),
        })
    }

    pub(super) fn convert(&mut self, color: Color, keep_gray: bool) -> Outcome {
        match (self.channels, color) {
            (1, Color::Rgb | Color::Bgr) if !keep_gray => self.map(|[gray]| [gray; 3]),
            (3, Color::Bgr) => self.map(|[red, green, blue]| [blue, green, red]),
            (3, Color::Gray) => self.map(|pixel| [luma(pixel)]),
            _ => Ok(()),
        }
    }

    pub(super) fn view(&self) -> ArrayView3<'_, u8> {
        ArrayView3::from_shape((self.size.0, self.size.1, self.channels), &self.bytes).expect(WHOLE)
    }

    pub(super) fn into_array(mut self) -> Array3<u8> {
        self.bytes.truncate(self.len(self.channels));
        self.bytes.shrink_to_fit();
        Array3::from_shape_vec((self.size.0, self.size.1, self.channels), self.bytes).expect(WHOLE)
    }
}

#[inline(always)]
fn map_pixels<Old: Copy, New>(old: &[Old], new: &mut [New], change: &impl Fn(Old) -> New) {
    for (new, &old) in new.iter_mut().zip(old) {
        *new = change(old);
    }
}
