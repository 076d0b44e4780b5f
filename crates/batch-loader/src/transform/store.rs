//! The last step, in one pass: flip, normalise, lay out and pad, straight into the batch's memory.

use ndarray::Array3;
use resample_ops::Layout;

use crate::Pixel;

/// `picture` is in row-major order, with one channel or as many as there are `levels`. `target`
/// has as many rows, each `width` pixels wide.
pub(super) fn store<T: Pixel>(
    picture: &Array3<u8>,
    flipped: bool,
    levels: &[[T; 256]],
    layout: Layout,
    width: usize,
    target: &mut [T],
) {
    let (_, valid_width, channels) = picture.dim();
    let bytes = picture.as_slice().expect("a new array is in row-major order");
    let rows = Rows { bytes, valid_width, width, flipped };
    match (layout, channels, levels.len()) {
        (Layout::Hwc, 1, 3) => {
            rows.map(target, |[gray]| [0, 1, 2].map(|it| levels[it][usize::from(gray)]));
        }
        (Layout::Hwc, 3, _) => rows
            .map(target, |pixel: [u8; 3]| [0, 1, 2].map(|it| levels[it][usize::from(pixel[it])])),
        _ => {
            let planes = target.chunks_exact_mut(target.len() / levels.len());
            for (channel, (plane, levels)) in planes.zip(levels).enumerate() {
                match channels {
                    1 => rows.map(plane, |[gray]| [levels[usize::from(gray)]]),
                    _ => rows.map(plane, |pixel: [u8; 3]| [levels[usize::from(pixel[channel])]]),
                }
            }
        }
    }
}

struct Rows<'a> {
    bytes: &'a [u8],
    valid_width: usize,
    width: usize,
    flipped: bool,
}

impl Rows<'_> {
    /// Converts pixels of `FROM` channels to ones of `TO`.
    fn map<T: Pixel, const FROM: usize, const TO: usize>(
        &self,
        target: &mut [T],
        convert: impl Fn([u8; FROM]) -> [T; TO],
    ) {
        let sources = self.bytes.as_chunks().0.chunks_exact(self.valid_width);
        for (source, row) in sources.zip(target.as_chunks_mut().0.chunks_exact_mut(self.width)) {
            let (valid, padding) = row.split_at_mut(self.valid_width);
            if self.flipped {
                valid
                    .iter_mut()
                    .zip(source.iter().rev())
                    .for_each(|(slot, &it)| *slot = convert(it));
            } else {
                valid.iter_mut().zip(source).for_each(|(slot, &it)| *slot = convert(it));
            }
            padding.fill([T::zeroed(); TO]);
        }
    }
}
