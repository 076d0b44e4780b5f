//! Draws a grid of thumbnails of some batches, so that a person can check the augmentation by eye.

mod overlay;

use std::io::{self, Write};
use std::mem;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use ndarray::{Array3, ArrayViewMut3, s};
use resample_ops::ImageResize;
use sampling::Size;

use crate::{Batch, Error};

const SHEET_WIDTH: usize = 1400;
/// The maximum size of a thumbnail. Larger images are scaled down to fit.
const TILE: Size = Size { height: 128, width: 680 };
const TILE_WITH_TARGETS: Size = Size { height: 256, ..TILE };
const TILES_PER_BATCH: usize = 20;
const GAP: usize = 8;
/// The background is dark blue. White, black or grey would hide the edge of a scan or of its
/// padding.
const BACKGROUND: [u8; 3] = [44, 62, 92];

/// A grid of thumbnails. Each batch starts a new row, and a sample's views are side by side. Boxes
/// are outlined and masks are tinted.
#[derive(Debug, Clone, Default)]
pub struct Preview {
    /// Each thumbnail as (top, left, RGB pixels).
    tiles: Vec<(usize, usize, Array3<u8>)>,
    height: usize,
}

impl Preview {
    /// How many batches a preview shows.
    pub(crate) const BATCHES: usize = 4;

    pub(crate) fn add<T, L>(&mut self, batch: &Batch<T, L>) -> Result<(), Error> {
        let views = &batch.contents.views;
        let (mut top, mut left, mut bottom) = (self.height + GAP, GAP, 0);
        for row in 0..batch.indices().len().min(TILES_PER_BATCH.div_ceil(views.len().max(1))) {
            let targets = Some(&batch.annotations()[row].targets)
                .filter(|targets| batch.contents.targets.were_transformed && targets.kinds().any());
            let images =
                views.iter().map(|view| view.to_rgb(row)).collect::<Result<Vec<_>, _>>()?;
            let sizes = |image: &Array3<u8>| {
                let whole = Size { height: image.dim().0, width: image.dim().1 };
                (
                    whole,
                    scale_to_fit(whole, if targets.is_some() { TILE_WITH_TARGETS } else { TILE }),
                )
            };
            // A sample starts a new row unless all its views fit on the current one.
            let mut needed: usize = images.iter().map(|it| sizes(it).1.width + GAP).sum();
            for image in images {
                let (whole, size) = sizes(&image);
                if left + mem::take(&mut needed).max(size.width + GAP) > SHEET_WIDTH && left > GAP {
                    (top, left) = (bottom + GAP, GAP);
                }
                let mut tile = ImageResize::to(size).parallel(false).run(&image)?;
                if let Some(targets) = targets {
                    overlay::draw(targets, whole, &mut tile);
                }
                self.tiles.push((top, left, tile));
                left += size.width + GAP;
                bottom = bottom.max(top + size.height);
                self.height = bottom + 2 * GAP;
            }
        }
        Ok(())
    }

    /// Writes the preview in PNG format.
    ///
    /// # Errors
    /// If writing to `out` fails.
    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let width =
            self.tiles.iter().map(|(_, left, tile)| left + tile.dim().1).max().unwrap_or(0) + GAP;
        let height = self.height.max(2 * GAP) - GAP;
        let mut bytes = BACKGROUND.repeat(height * width);
        let mut sheet =
            ArrayViewMut3::from_shape((height, width, 3), &mut bytes).map_err(io::Error::other)?;
        for (top, left, tile) in &self.tiles {
            let (rows, columns, _) = tile.dim();
            sheet.slice_mut(s![*top..top + rows, *left..left + columns, ..]).assign(tile);
        }
        let encoder = PngEncoder::new(out);
        encoder
            .write_image(&bytes, width as u32, height as u32, ExtendedColorType::Rgb8)
            .map_err(io::Error::other)
    }
}

/// Scales a size down to fit within `tile`, keeping its aspect ratio.
fn scale_to_fit(Size { height, width }: Size, tile: Size) -> Size {
    let scale = (tile.height as f64 / height as f64).min(tile.width as f64 / width as f64).min(1.0);
    let side = |len: usize| ((len as f64 * scale).round() as usize).max(1);
    Size { height: side(height), width: side(width) }
}
