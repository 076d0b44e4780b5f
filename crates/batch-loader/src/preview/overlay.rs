//! Draws a sample's boxes and mask on its thumbnail, with one colour for each class.

use augment::{Boxes, Mask, Targets};
use ndarray::{Array3, aview1, s};
use sampling::Size;

const COLORS: [[u8; 3]; 10] = [
    [255, 225, 25],
    [230, 25, 75],
    [60, 220, 75],
    [0, 130, 255],
    [245, 130, 48],
    [170, 50, 230],
    [70, 240, 240],
    [240, 50, 230],
    [210, 245, 60],
    [250, 190, 212],
];

/// The thickness in pixels of a box's outline, which is drawn inside the box.
const LINE: usize = 2;

/// Draws `targets` on the RGB thumbnail `tile`. Their coordinates refer to an image of `size`.
pub(super) fn draw(targets: &Targets, size: Size, tile: &mut Array3<u8>) {
    if let Some(mask) = &targets.mask {
        tint(mask, tile);
    }
    if let Some(boxes) = &targets.boxes {
        outline(boxes, size, tile);
    }
}

fn color(class: i64) -> [u8; 3] {
    COLORS[class.rem_euclid(COLORS.len() as i64) as usize]
}

/// Blends each pixel with its class's colour. Class 0, which is the background by convention, and
/// the mask's fill value are left untinted.
fn tint(mask: &Mask, tile: &mut Array3<u8>) {
    let (numbers, (height, width, _)) = (mask.to_i32(), tile.dim());
    let nearest = |position: usize, len: usize, of: usize| (2 * position + 1) * of / (2 * len);
    for ((y, x, channel), level) in tile.indexed_iter_mut() {
        let class =
            numbers[[nearest(y, height, numbers.nrows()), nearest(x, width, numbers.ncols())]];
        if class != 0 && class != mask.fill() {
            *level = level.midpoint(color(class.into())[channel]);
        }
    }
}

fn outline(boxes: &Boxes, size: Size, tile: &mut Array3<u8>) {
    let (height, width, _) = tile.dim();
    let span = |start: f64, end: f64, len: usize, of: usize| {
        let [start, end] =
            [start, end].map(|edge| (edge * len as f64 / of as f64).round() as usize);
        let start = start.min(len - 1);
        start..end.clamp(start + 1, len)
    };
    for (number, &[left, top, right, bottom]) in boxes.edges().iter().enumerate() {
        let color = color(boxes.labels().map_or(0, |labels| labels[number]));
        let (rows, columns) =
            (span(top, bottom, height, size.height), span(left, right, width, size.width));
        let mut inside = tile.slice_mut(s![rows, columns, ..]);
        let [line_height, line_width] = [0, 1].map(|axis| inside.shape()[axis].min(LINE) as isize);
        for side in [
            s![..line_height, .., ..],
            s![-line_height.., .., ..],
            s![.., ..line_width, ..],
            s![.., -line_width.., ..],
        ] {
            inside.slice_mut(side).assign(&aview1(&color));
        }
    }
}
