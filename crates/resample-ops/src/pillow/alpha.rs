//! Pillow weighs colours by their alpha while resizing, so that invisible pixels do not bleed.

use ndarray::ArrayRef3;

use crate::memory;

pub(crate) fn premultiply(image: &mut ArrayRef3<u8>) {
    map_colours(image, |colour, alpha| {
        let product = colour * alpha + 128;
        (product + (product >> 8)) >> 8
    });
}

pub(crate) fn unpremultiply(image: &mut ArrayRef3<u8>) {
    map_colours(image, |colour, alpha| {
        (255 * colour).checked_div(alpha).unwrap_or(colour).min(255)
    });
}

/// The last of the 2 or 4 channels is alpha, and `image` is in row-major order.
fn map_colours(image: &mut ArrayRef3<u8>, change: impl Fn(u16, u16) -> u16) {
    fn each_pixel<const CHANNELS: usize>(bytes: &mut [u8], change: impl Fn(u16, u16) -> u16) {
        for pixel in bytes.as_chunks_mut::<CHANNELS>().0 {
            let alpha = pixel[CHANNELS - 1].into();
            for colour in &mut pixel[..CHANNELS - 1] {
                *colour = change((*colour).into(), alpha) as u8;
            }
        }
    }
    let channels = image.dim().2;
    let bytes = memory::elements_mut(image);
    if channels == 2 { each_pixel::<2>(bytes, change) } else { each_pixel::<4>(bytes, change) }
}
