//! The canvas operations that text recognition uses: warping, faint noise and joining two images.

use ndarray::{ArrayRef3, s};
use resample_ops::Like;

use super::Canvas;
use crate::arrays::copy;
use crate::motion::resize;
use crate::{ControlPoint, Error, Generator, Size, kernels, moving_least_squares};

impl Canvas<'_> {
    /// Returns an error if the image has boxes or a mask, since `step` cannot transform them.
    pub(crate) fn check_no_targets(&self, step: &'static str) -> Result<(), Error> {
        if self.annotations.targets.kinds().any() {
            return Err(Error::CannotMoveTargets { step });
        }
        Ok(())
    }

    pub(super) fn warp_text(&mut self, points: &[ControlPoint]) -> Result<(), Error> {
        self.run_flip()?;
        self.matrix = None;
        let size = self.size();
        let warp = moving_least_squares(points, size)?;
        self.pixels
            .render_with(size, self.pixels.channels(), |from, to| Ok(warp.run_into(from, to)?))
    }

    /// Each channel gets independent noise, so a grey image is first expanded to three channels.
    pub(super) fn add_faint_noise(&mut self, seed: u64) -> Result<(), Error> {
        self.add_color()?;
        self.run_flip()?;
        self.map(self.pixels.channels(), |from, to| {
            kernels::decrement_half(Generator::for_sample(seed, 0, 0), from, to);
        })
    }

    /// Appends `image` on the right, resized to this image's height and to `width`.
    pub(crate) fn append(
        &mut self,
        image: &ArrayRef3<u8>,
        width: usize,
        like: Like,
    ) -> Result<(), Error> {
        self.run_flip()?;
        if image.dim().2 > self.pixels.channels() {
            self.add_color()?;
        }
        let own = self.size();
        let joined = Size { width: own.width + width, ..own };
        self.pixels.render_with(joined, self.pixels.channels(), |from, to| {
            copy(from, &mut to.slice_mut(s![.., ..own.width, ..]));
            let resized = resize(Size { width, ..own }, like).run(image)?;
            let mut right = to.slice_mut(s![.., own.width.., ..]);
            if resized.dim() == right.dim() {
                copy(&resized, &mut right);
            } else {
                // A grey image is broadcast over the channels.
                right.assign(&resized);
            }
            Ok(())
        })
    }
}
