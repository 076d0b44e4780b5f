//! A worker's memory, which serves one sample after another.

use image_dataset::{FileBuffer, PixelBuffer};
use ndarray::ArrayViewMut3;
use sampling::Size;

use crate::Error;

pub(super) const PACKED: &str = "a canvas's picture is in row-major order";

#[derive(Default)]
pub(crate) struct Scratch {
    pub(super) file: FileBuffer,
    pub(super) decoded: PixelBuffer,
    pub(super) resized: Canvas,
    pub(super) turned: Canvas,
    pub(super) edited: Canvas,
}

#[derive(Default)]
pub(super) struct Canvas(Vec<u8>);

impl Canvas {
    /// A picture in row-major order, with any contents.
    pub(super) fn picture(
        &mut self,
        size: Size,
        channels: usize,
    ) -> Result<ArrayViewMut3<'_, u8>, Error> {
        let no_memory = || Error::OutOfMemory { samples: 1, size };
        let len = size.height.saturating_mul(size.width).saturating_mul(channels);
        if self.0.len() < len {
            self.0 = bytemuck::try_zeroed_vec(len).map_err(|()| no_memory())?;
        }
        let shape = (size.height, size.width, channels);
        ArrayViewMut3::from_shape(shape, &mut self.0[..len]).map_err(|_| no_memory())
    }
}
