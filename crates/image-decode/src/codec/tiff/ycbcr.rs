//! Converts YCbCr to RGB, as section 21 of TIFF 6.0 defines it and with libtiff's rounding.

use std::array;

use tiff::tags::Tag;

use super::tags::Tags;
use crate::buffer::PixelBuffer;
use crate::error::Result;
use crate::input::Input;

const COEFFICIENTS: Tag = Tag::Unknown(529);
const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);

/// The default weights of red, green and blue in luma, from ITU-R BT.601.
const BT_601: [f32; 3] = [0.299, 0.587, 0.114];

/// libjpeg's weights: of Cr in red and in green, and of Cb in green and in blue.
const JPEG_WEIGHTS: [f32; 4] = [1.402, 0.714_14, 0.344_14, 1.772];

/// The default `ReferenceBlackWhite`: the values for black and white in Y, and for zero and the
/// maximum in Cb and in Cr.
const FULL_RANGE: [f32; 6] = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];

pub(super) fn to_rgb(
    tags: &mut Tags<impl Input>,
    buffer: &mut PixelBuffer,
    is_jpeg: bool,
) -> Result<()> {
    let (mut weights, mut codes) = (JPEG_WEIGHTS, FULL_RANGE);
    // libtiff has libjpeg convert JPEG data, and libjpeg ignores the two tags that are read here.
    if !is_jpeg {
        let [red, green, blue] = tags.rationals(COEFFICIENTS)?.unwrap_or(BT_601);
        let [cr, cb] = [red, blue].map(|weight| 2.0 - 2.0 * weight);
        weights = [cr, red * cr / green, blue * cb / green, cb];
        codes = tags.rationals(REFERENCE_BLACK_WHITE)?.unwrap_or(FULL_RANGE);
    }
    let [luma, cb, cr] = [(0, 255.0), (2, 127.0), (4, 127.0)].map(|(at, range)| -> [i32; 256] {
        let scale = |code| (code as f32 - codes[at].trunc()) * range / (codes[at + 1] - codes[at]);
        array::from_fn(|code| scale(code).clamp(-4096.0, 4096.0) as i32)
    });
    let [to_red, green_from_red, green_from_blue, to_blue] =
        weights.map(|weight| (weight.clamp(0.0, 2.0) * 65536.0).round() as i32);
    buffer.map(|pixel: [u8; 3]| {
        let [y, u, v] = pixel.map(usize::from);
        [to_red * cr[v], -green_from_blue * cb[u] - green_from_red * cr[v], to_blue * cb[u]]
            .map(|chroma| (luma[y] + ((chroma + 0x8000) >> 16)).clamp(0, 255) as u8)
    })
}
