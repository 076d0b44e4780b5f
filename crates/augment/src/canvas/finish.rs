//! The three ways of getting the image out of a canvas.

use ndarray::s;

use super::Canvas;
use crate::arrays::copy;
use crate::augmented::{pad_and_erase, padded_size};
use crate::{Augmented, AugmentedBytes, Error, Partner};

impl<'a> Canvas<'a> {
    /// Runs any pending resize or mosaic, and returns the result for a caller that stores it.
    ///
    /// # Errors
    /// If the image is too large, or there is no memory for it.
    pub fn finish(mut self) -> Result<Augmented<'a>, Error> {
        self.run_resize()?;
        self.pixels.pack()?;
        self.annotations.targets.drop_slivers();
        let Self { pixels, is_flipped, applied, matrix, annotations, .. } = self;
        Ok(Augmented { pixels: pixels.into_view(), is_flipped, applied, matrix, annotations })
    }

    /// Like [`finish`](Self::finish), but leaves no work to the caller. The pixels are the final
    /// 8-bit result, and are moved out of the canvas's buffer instead of being copied.
    ///
    /// # Errors
    /// The same as [`finish`](Self::finish).
    pub fn finish_as_bytes(mut self) -> Result<AugmentedBytes, Error> {
        self.run_flip()?;
        self.add_color()?;
        let valid = self.size();
        let size = padded_size(&self.applied, valid);
        if size != valid {
            self.pixels.render_with(size, self.channels, |from, to| {
                copy(from, &mut to.slice_mut(s![.., ..valid.width, ..]));
                Ok(())
            })?;
        }
        let mut pixels = self.pixels.take()?;
        pad_and_erase(&self.applied, valid.width, pixels.view_mut(), |value| value as u8);
        self.annotations.targets.drop_slivers();
        let Self { applied, matrix, annotations, .. } = self;
        Ok(AugmentedBytes { pixels, applied, matrix, annotations })
    }

    /// Saves the image and its state, so that other samples of the batch can use it, as in a
    /// mosaic.
    ///
    /// # Errors
    /// The same as [`finish`](Self::finish).
    pub fn into_partner(mut self) -> Result<Partner, Error> {
        self.run_flip()?;
        let pixels = self.pixels.take()?;
        let Self { annotations, applied, matrix, .. } = self;
        Ok(Partner { pixels, annotations, applied, matrix })
    }
}
