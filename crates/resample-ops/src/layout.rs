use ndarray::{ArrayView3, ArrayViewD, ArrayViewMut3, ArrayViewMutD, Axis, Dimension};
use serde::{Deserialize, Serialize};

use crate::{Error, Size};

/// The meaning of an array's last three axes. Any before them count images, and an array of two
/// axes is one grey image.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Height, width, channels.
    #[default]
    Hwc,
    /// Channels, height, width.
    Chw,
}

impl Layout {
    /// Where the height stands among `rank` axes. The width comes next.
    const fn height_axis(self, rank: usize) -> usize {
        rank.saturating_sub(if matches!(self, Self::Hwc) { 3 } else { 2 })
    }

    /// The size and the channel count of the images in an array of `shape`.
    pub(crate) fn image(self, shape: &[usize]) -> Result<(Size, usize), Error> {
        let (height, width, channels) = match (self, shape) {
            (Self::Hwc, &[.., height, width, channels])
            | (Self::Chw, &[.., channels, height, width]) => (height, width, channels),
            (_, &[height, width]) => (height, width, 1),
            _ => (0, 0, 0),
        };
        if height.min(width).min(channels) == 0 {
            return Err(Error::NotAnImage { shape: shape.to_vec() });
        }
        Ok((Size { height, width }.checked()?, channels))
    }

    /// `shape` with its images at another `size`.
    pub(crate) fn resized<D: Dimension>(self, mut shape: D, size: Size) -> Result<D, Error> {
        self.image(shape.slice())?;
        let height_axis = self.height_axis(shape.ndim());
        shape[height_axis] = size.checked()?.height;
        shape[height_axis + 1] = size.width;
        Ok(shape)
    }

    /// Calls `visit` on each pair of images, seen as height, width and channels. With `planes`,
    /// each channel is an image of its own.
    pub(crate) fn for_each_image<T>(
        self,
        mut source: ArrayViewD<'_, T>,
        mut target: ArrayViewMutD<'_, T>,
        planes: bool,
        visit: &mut impl FnMut(ArrayView3<'_, T>, ArrayViewMut3<'_, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if target.is_empty() {
            return Ok(());
        }
        let rank = source.ndim();
        if rank > 2 && planes == (self == Self::Hwc) {
            // Moves the channels to the other side of the height and the width.
            let swaps = if planes { [rank - 1, rank - 2] } else { [rank - 2, rank - 1] };
            for axis in swaps {
                source.swap_axes(axis - 1, axis);
                target.swap_axes(axis - 1, axis);
            }
        }
        if rank == 2 || planes {
            source.insert_axis_inplace(Axis(rank));
            target.insert_axis_inplace(Axis(rank));
        }
        visit_last_three_axes(source, target, visit)
    }
}

fn visit_last_three_axes<T>(
    source: ArrayViewD<'_, T>,
    mut target: ArrayViewMutD<'_, T>,
    visit: &mut impl FnMut(ArrayView3<'_, T>, ArrayViewMut3<'_, T>) -> Result<(), Error>,
) -> Result<(), Error> {
    match (source.view().into_dimensionality(), target.view_mut().into_dimensionality()) {
        (Ok(source), Ok(target)) => visit(source, target),
        _ => (source.into_outer_iter().zip(target.outer_iter_mut()))
            .try_for_each(|(source, target)| visit_last_three_axes(source, target, visit)),
    }
}
