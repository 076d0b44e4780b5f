//! [`Layout`], which says which axes of an array are an image's height, width and channels.

use ndarray::{ArrayBase, Dimension, RawData};
use serde::{Deserialize, Serialize};

use crate::geometry::checked;
use crate::names::parse_by_name;
use crate::{Error, Size, memory};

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

parse_by_name!(Layout: "layout");

impl Layout {
    /// Returns the index of the height axis in an array with `rank` axes. The width follows it.
    const fn height_axis(self, rank: usize) -> usize {
        rank.saturating_sub(if matches!(self, Self::Hwc) { 3 } else { 2 })
    }

    /// Moves the third axis from the end to the end.
    pub(crate) fn channels_last<S: RawData, D: Dimension>(
        mut array: ArrayBase<S, D>,
    ) -> ArrayBase<S, D> {
        for axis in array.ndim() - 2..array.ndim() {
            array.swap_axes(axis - 1, axis);
        }
        array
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
        Ok((checked(Size { height, width })?, channels))
    }

    /// Returns `shape` with its height and width replaced by `size`.
    pub(crate) fn resized<D: Dimension>(self, mut shape: D, size: Size) -> Result<D, Error> {
        self.image(shape.slice())?;
        let height_axis = self.height_axis(shape.ndim());
        shape[height_axis] = checked(size)?.height;
        shape[height_axis + 1] = size.width;
        memory::check_possible(shape.slice())?;
        Ok(shape)
    }
}
