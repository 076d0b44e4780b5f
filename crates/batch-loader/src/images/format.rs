//! The implementations of [`Format`], [`Unfinished`] and [`Finished`] for each pixel type.

use std::sync::Arc;

use augment::{Augmented, Mixing};
use batch_structure::{DType, Tensor};
use half::f16;
use image_dataset::Color;
use ndarray::{Array3, Array4, ArrayView4, ArrayViewMut3, ArrayViewMut4, Axis};
use resample_ops::Layout;
use sampling::Size;

use super::buffer::{Buffer, BufferPool, ShouldWait};
use super::normalize::Channel;
use super::rows::Rows;
use super::{Finished, Format, Images, Unfinished, mixing, store};
use crate::{Error, Normalize, Pixel};

const SHAPED: &str = "the buffer is at least as long as the shape needs";

/// The settings that say how a result is stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Output {
    pub(crate) dtype: DType,
    pub(crate) color: Color,
    pub(crate) normalize: Normalize,
    pub(crate) layout: Layout,
}

impl Output {
    pub(crate) const fn shape(&self, Size { height, width }: Size) -> [usize; 3] {
        match self.layout {
            Layout::Hwc => [height, width, self.color.channels()],
            Layout::Chw => [self.color.channels(), height, width],
        }
    }

    /// The number of elements in `count` images of `size`, saturating at `usize::MAX`.
    pub(crate) fn len(&self, count: usize, size: Size) -> usize {
        self.shape(size).into_iter().fold(count, usize::saturating_mul)
    }

    /// Writes a single result to `target`, which has exactly as many elements.
    pub(crate) fn store_one<T: Pixel>(&self, image: &Augmented<'_>, target: &mut [T]) {
        self.store(image, &self.normalize.channels(), target);
    }

    fn store<T: Pixel>(&self, image: &Augmented<'_>, channels: &[Channel<T>], target: &mut [T]) {
        let (channels, size) = (&channels[..self.color.channels()], image.size());
        store::store(image, channels, self.layout, size.width, target);
        let result = ArrayViewMut3::from_shape(self.shape(size), target).expect(SHAPED);
        image.pad_and_erase(result.permuted_axes(self.channels_last()), T::from_f32);
    }

    /// Whether a result has the same bytes, in the same order, as the image that the steps leave.
    pub(crate) fn is_interleaved_bytes(&self) -> bool {
        self.dtype == DType::U8 && (self.layout == Layout::Hwc || self.color == Color::Gray)
    }

    /// The axis permutation that turns this layout into (height, width, channels).
    const fn channels_last(&self) -> [usize; 3] {
        match self.layout {
            Layout::Hwc => [0, 1, 2],
            Layout::Chw => [1, 2, 0],
        }
    }
}

/// Creates the format for `output`. It keeps up to `spares` buffers for reuse by later batches.
pub(crate) fn format(output: Output, spares: usize) -> Arc<dyn Format> {
    fn typed<T: Pixel>(output: Output, spares: usize) -> Arc<dyn Format> {
        let spares = Arc::new(BufferPool::new(spares));
        Arc::new(TypedFormat::<T> { output, channels: output.normalize.channels(), spares })
    }
    match output.dtype {
        DType::U8 => typed::<u8>(output, spares),
        DType::F16 => typed::<f16>(output, spares),
        _ => typed::<f32>(output, spares),
    }
}

#[derive(Debug)]
struct TypedFormat<T> {
    output: Output,
    channels: [Channel<T>; 3],
    spares: Arc<BufferPool<T>>,
}

impl<T: Pixel> Format for TypedFormat<T> {
    fn allocate(
        self: Arc<Self>,
        count: usize,
        size: Size,
        should_wait: ShouldWait<'_>,
    ) -> Result<Box<dyn Unfinished>, Error> {
        let len = self.output.len(count, size);
        let buffer = self.spares.take(len, should_wait, || bytemuck::try_zeroed_vec(len));
        let buffer = buffer.map_err(|()| Error::OutOfMemory { samples: count, size })?;
        let rows = Rows::new(buffer, count, self.output.len(1, size));
        Ok(Box::new(TypedRows { format: self, size, rows }))
    }
}

struct TypedRows<T> {
    format: Arc<TypedFormat<T>>,
    size: Size,
    rows: Rows<T>,
}

impl<T: Pixel> Unfinished for TypedRows<T> {
    fn store(&self, row: usize, image: &Augmented<'_>) {
        let Some(target) = self.rows.claim(row) else { return };
        let TypedFormat { output, channels, .. } = &*self.format;
        output.store(image, channels, target);
    }

    fn keep(&mut self, rows: &[usize]) {
        self.rows.keep(rows);
    }

    fn mix(&self, row: usize, mixing: Mixing) {
        let partner = self.rows.len() - 1 - row;
        if let (Some(first), Some(second)) = (self.rows.claim(row), self.rows.claim(partner)) {
            let Output { layout, color, .. } = self.format.output;
            let per_pixel = if layout == Layout::Hwc { color.channels() } else { 1 };
            mixing::mix(mixing, self.size, per_pixel, first, second);
        }
    }

    fn finish(self: Box<Self>) -> Images {
        let output = self.format.output;
        let [first, second, third] = output.shape(self.size);
        let shape = [self.rows.len(), first, second, third];
        Images(Box::new(TypedImages { output, shape, buffer: self.rows.into_buffer() }))
    }
}

#[derive(Debug)]
pub(super) struct TypedImages<T> {
    output: Output,
    shape: [usize; 4],
    buffer: Buffer<T>,
}

impl<T: Pixel> TypedImages<T> {
    pub(super) fn view(&self) -> ArrayView4<'_, T> {
        ArrayView4::from_shape(self.shape, &self.buffer).expect(SHAPED)
    }

    pub(super) fn view_mut(&mut self) -> ArrayViewMut4<'_, T> {
        ArrayViewMut4::from_shape(self.shape, &mut self.buffer).expect(SHAPED)
    }

    pub(super) fn into_array(self) -> Array4<T> {
        let pixels = self.buffer.into_vec(self.shape.iter().product());
        Array4::from_shape_vec(self.shape, pixels).expect(SHAPED)
    }
}

impl<T: Pixel> Finished for TypedImages<T> {
    fn tensor(&self) -> Tensor<'_> {
        self.view().into()
    }

    fn into_tensor(self: Box<Self>) -> Tensor<'static> {
        self.into_array().into()
    }

    fn to_rgb(&self, row: usize) -> Result<Array3<u8>, Error> {
        let Output { color, normalize, .. } = self.output;
        let result = self.view().index_axis_move(Axis(0), row);
        let result = result.permuted_axes(self.output.channels_last());
        let channels = match color {
            Color::Rgb => [0, 1, 2],
            Color::Bgr => [2, 1, 0],
            Color::Gray => [0, 0, 0],
        };
        let (height, width, _) = result.dim();
        let no_memory = || Error::OutOfMemory { samples: 1, size: Size { height, width } };
        let values = bytemuck::try_zeroed_vec(height * width * 3).map_err(|()| no_memory())?;
        let mut image = Array3::from_shape_vec((height, width, 3), values).expect(SHAPED);
        for (mut plane, channel) in image.axis_iter_mut(Axis(2)).zip(channels) {
            let pixels = result.index_axis(Axis(2), channel);
            plane.zip_mut_with(&pixels, |value, &pixel| *value = normalize.undo(pixel, channel));
        }
        Ok(image)
    }
}
