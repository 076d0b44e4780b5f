use std::io::{self, Write};

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use ndarray::{Array3, ArrayRef4, ArrayViewMut3, s};
use sampling::Size;

use crate::transform::{Pipeline, Scratch, resize};
use crate::{Error, Pixel};

const SHEET_WIDTH: usize = 1400;
/// Larger pictures are shrunk to fit this.
const TILE: Size = Size { height: 128, width: 680 };
const TILES_PER_BATCH: usize = 20;
const GAP: usize = 8;
/// Unlike white, black or grey, it shows where a scan or its padding ends.
const BACKGROUND: [u8; 3] = [44, 62, 92];

/// A contact sheet, on which each batch starts a new row.
#[derive(Default)]
pub(super) struct Preview {
    /// Each with its top and its left edge.
    tiles: Vec<(usize, usize, Array3<u8>)>,
    height: usize,
}

impl Preview {
    /// How many batches it is meant for.
    pub(super) const BATCHES: usize = 4;

    pub(super) fn add<T: Pixel>(
        &mut self,
        pipeline: &Pipeline<T>,
        images: &ArrayRef4<T>,
    ) -> Result<(), Error> {
        let (top, mut scratch) = (self.height + GAP, Scratch::default());
        for (number, image) in images.outer_iter().take(TILES_PER_BATCH).enumerate() {
            let picture = pipeline.to_rgb(image, &mut scratch)?;
            let size = shrunk(picture.dim().0, picture.dim().1);
            let columns = (SHEET_WIDTH - GAP) / (size.width + GAP);
            let top = top + number / columns * (size.height + GAP);
            let left = GAP + number % columns * (size.width + GAP);
            self.tiles.push((top, left, resize(size).run(&picture)?));
            self.height = top + size.height + 2 * GAP;
        }
        Ok(())
    }

    pub(super) fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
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

fn shrunk(height: usize, width: usize) -> Size {
    let scale = (TILE.height as f64 / height as f64).min(TILE.width as f64 / width as f64).min(1.0);
    let side = |len: usize| ((len as f64 * scale).round() as usize).max(1);
    Size { height: side(height), width: side(width) }
}
