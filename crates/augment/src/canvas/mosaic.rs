//! A mosaic of four images that meet at one point. Rendering is deferred until the crop window is
//! known, because the warp that usually follows shows only about a third of the mosaic.

use std::array;

use fearless_simd::Level;
use ndarray::{ArrayRef3, ArrayView3, Axis};
use resample_ops::Rect;

use super::Canvas;
use crate::arrays::PACKED;
use crate::rects::size_of_rect;
use crate::{Error, Mask, Partner, Size, Targets, kernels};

/// A mosaic that has not been rendered yet. The canvas's own pixels are its top left image.
#[derive(Debug, Clone, Copy)]
pub(super) struct PendingMosaic<'a> {
    /// The top right, bottom left and bottom right images.
    partners: [&'a Partner; 3],
    center: [usize; 2],
    fill: [u8; 4],
    pub(super) window: Rect<usize>,
}

impl<'a> Canvas<'a> {
    /// Starts a mosaic of `size`, in which this image and three `partners` meet at `center` (x, y).
    pub(crate) fn make_mosaic(
        &mut self,
        partners: [&'a Partner; 3],
        center: [usize; 2],
        size: Size,
        fill: [u8; 3],
    ) -> Result<(), Error> {
        self.run_flip()?;
        let fill = self.fill_values(fill)?;
        if partners.iter().any(|partner| partner.pixels.dim().2 > 1) {
            self.add_color()?;
        }
        self.pixels.pack_rows()?;
        let (own_size, level) = (self.size(), self.level);
        let pending = PendingMosaic { partners, center, fill, window: size.into() };
        pending.join_targets(&mut self.annotations.targets, own_size, level)?;
        self.mosaic = Some(pending);
        self.matrix = None;
        Ok(())
    }

    pub(super) fn run_mosaic(&mut self) -> Result<(), Error> {
        let Some(mosaic) = self.mosaic.take() else { return Ok(()) };
        let level = self.level;
        self.pixels.render_with(
            size_of_rect(mosaic.window),
            self.pixels.channels(),
            |own, target| {
                let [second, third, fourth] = mosaic.partners.map(|partner| partner.pixels.view());
                mosaic.render(level, [own.view(), second, third, fourth], target);
                Ok(())
            },
        )
    }
}

impl PendingMosaic<'_> {
    /// The position (x, y) in the mosaic of the top left corner of image `number`, which has this
    /// `size`.
    fn origin(&self, number: usize, size: Size) -> [isize; 2] {
        let [x, y] = self.center.map(usize::cast_signed);
        let (is_left, is_top) = (number.is_multiple_of(2), number < 2);
        [
            if is_left { x - size.width.cast_signed() } else { x },
            if is_top { y - size.height.cast_signed() } else { y },
        ]
    }

    /// Merges the four images' boxes and masks into `own`.
    fn join_targets(&self, own: &mut Targets, own_size: Size, level: Level) -> Result<(), Error> {
        let others = self.partners.map(|partner| &partner.annotations.targets);
        if others.iter().any(|other| other.kinds() != own.kinds()) {
            return Err(Error::UnlikeTargets);
        }
        let size = size_of_rect(self.window);
        if let Some(boxes) = &mut own.boxes {
            boxes.shift(self.origin(0, own_size).map(|it| it as f64), size);
            for (number, partner) in (1..).zip(self.partners) {
                let Some(mut more) = partner.annotations.targets.boxes.clone() else { continue };
                more.shift(
                    self.origin(number, image_size(&partner.pixels)).map(|it| it as f64),
                    size,
                );
                boxes.append(more);
            }
        }
        let masks = others.iter().filter_map(|other| other.mask.clone());
        let mut masks: Vec<_> = own.mask.take().into_iter().chain(masks).collect();
        if masks.iter().any(|mask| mask.as_u8().is_none()) {
            masks = masks.into_iter().map(Mask::widen).collect();
        }
        if let Ok([mut first, second, third, fourth]) = <[Mask; 4]>::try_from(masks) {
            first.render_with(size, |first, target, fill| {
                let images = [first.view(), second.bytes(), third.bytes(), fourth.bytes()];
                Self { fill, ..*self }.render(level, images, target);
                Ok(())
            })?;
            own.mask = Some(first);
        }
        Ok(())
    }

    /// Renders the window row by row, so that each output byte is written only once.
    fn render(&self, level: Level, images: [ArrayView3<'_, u8>; 4], target: &mut ArrayRef3<u8>) {
        let (_, width, channels) = target.dim();
        let blank = self.fill[..channels].repeat(width);
        let origins: [_; 4] = array::from_fn(|it| self.origin(it, image_size(&images[it])));
        let rows = target.as_slice_mut().expect(PACKED).chunks_exact_mut(blank.len());
        for (y, row) in (self.window.top.cast_signed()..).zip(rows) {
            let mut done = 0;
            for (image, [left, top]) in images.iter().zip(origins) {
                let (height, own_width, own_channels) = image.dim();
                let left = left - self.window.left.cast_signed();
                let [start, end] = [left, left + own_width.cast_signed()]
                    .map(|x| x.clamp(0, width.cast_signed()) as usize);
                if start == end || !(0..height.cast_signed()).contains(&(y - top)) {
                    continue;
                }
                let from = image.index_axis(Axis(0), (y - top) as usize);
                let skipped = (start.cast_signed() - left) as usize;
                let from = &from.as_slice().expect(PACKED)[skipped * own_channels..];
                let from = &from[..(end - start) * own_channels];
                row[done..start * channels].copy_from_slice(&blank[done..start * channels]);
                done = end * channels;
                let to = &mut row[start * channels..done];
                if own_channels == channels {
                    to.copy_from_slice(from);
                } else {
                    kernels::from_gray(level, from, to);
                }
            }
            row[done..].copy_from_slice(&blank[done..]);
        }
    }
}

fn image_size(image: &ArrayRef3<u8>) -> Size {
    let (height, width, _) = image.dim();
    Size { height, width }
}
