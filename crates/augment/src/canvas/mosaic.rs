//! Four pictures that meet at a point. Drawing waits to learn which window is kept, since the warp
//! that usually follows shows only a third of a mosaic.

use std::array;

use fearless_simd::Level;
use ndarray::{ArrayRef3, ArrayView3, Axis};
use resample_ops::Rect;

use super::Canvas;
use crate::motion::{PACKED, size_of_rect};
use crate::{Error, Mask, Partner, Size, Targets, kernels};

/// The canvas's own pixels are the top left picture.
#[derive(Debug, Clone, Copy)]
pub(super) struct PendingMosaic<'a> {
    /// Top right, bottom left and bottom right.
    partners: [&'a Partner; 3],
    center: [usize; 2],
    fill: [u8; 4],
    pub(super) window: Rect<usize>,
}

impl<'a> Canvas<'a> {
    /// Lays the picture and three `partners` around the `center` (x, y) of a picture of `size`.
    pub(crate) fn make_mosaic(
        &mut self,
        partners: [&'a Partner; 3],
        center: [usize; 2],
        size: Size,
        fill: [u8; 3],
    ) -> Result<(), Error> {
        self.run_flip()?;
        let fill = self.fill_levels(fill)?;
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
        self.pixels.redraw(size_of_rect(mosaic.window), self.pixels.channels(), |own, target| {
            let [second, third, fourth] = mosaic.partners.map(|partner| partner.pixels.view());
            mosaic.draw(level, [own.view(), second, third, fourth], target);
            Ok(())
        })
    }
}

impl PendingMosaic<'_> {
    /// Where the top left corner of picture `number` lies, if it has this `size`.
    fn origin(&self, number: usize, size: Size) -> [isize; 2] {
        let [x, y] = self.center.map(usize::cast_signed);
        let (is_left, is_top) = (number.is_multiple_of(2), number < 2);
        [
            if is_left { x - size.width.cast_signed() } else { x },
            if is_top { y - size.height.cast_signed() } else { y },
        ]
    }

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
                    self.origin(number, picture_size(&partner.pixels)).map(|it| it as f64),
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
            first.redraw(size, |first, target, fill| {
                let pictures = [first.view(), second.bytes(), third.bytes(), fourth.bytes()];
                Self { fill, ..*self }.draw(level, pictures, target);
                Ok(())
            })?;
            own.mask = Some(first);
        }
        Ok(())
    }

    /// Draws the window row by row, and writes each byte once.
    fn draw(&self, level: Level, pictures: [ArrayView3<'_, u8>; 4], target: &mut ArrayRef3<u8>) {
        let (_, width, channels) = target.dim();
        let blank = self.fill[..channels].repeat(width);
        let origins: [_; 4] = array::from_fn(|it| self.origin(it, picture_size(&pictures[it])));
        let rows = target.as_slice_mut().expect(PACKED).chunks_exact_mut(blank.len());
        for (y, row) in (self.window.top.cast_signed()..).zip(rows) {
            let mut done = 0;
            for (picture, [left, top]) in pictures.iter().zip(origins) {
                let (height, own_width, own_channels) = picture.dim();
                let left = left - self.window.left.cast_signed();
                let [start, end] = [left, left + own_width.cast_signed()]
                    .map(|x| x.clamp(0, width.cast_signed()) as usize);
                if start == end || !(0..height.cast_signed()).contains(&(y - top)) {
                    continue;
                }
                let from = picture.index_axis(Axis(0), (y - top) as usize);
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

fn picture_size(picture: &ArrayRef3<u8>) -> Size {
    let (height, width, _) = picture.dim();
    Size { height, width }
}
