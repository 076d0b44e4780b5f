use ndarray::{Array3, ArrayView3, s};

use super::{Color, Format, Header, PixelBuffer, bmp, gif, guarded, jpeg, png, tiff, webp};
use crate::DecodeError;

/// A rectangle of whole pixels. Its `right` and `bottom` lie just outside it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Region {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Region {
    pub(super) const fn whole((height, width): (usize, usize)) -> Self {
        Self { left: 0, top: 0, right: width, bottom: height }
    }
}

/// An image whose size is known, and whose pixels are yet to be decoded.
///
/// A worker that keeps its two buffers takes no new memory for files and pictures:
///
/// ```no_run
/// use image_dataset::{FileBuffer, ImageReader, PixelBuffer, Region};
///
/// let (mut file, mut pixels) = (FileBuffer::default(), PixelBuffer::default());
/// for path in ["a.jpg", "b.png"] {
///     let image = ImageReader::default().open(path, &mut file)?;
///     let whole = image.header().region();
///     let top = Region { bottom: whole.bottom.div_ceil(2), ..whole };
///     let crop = image.decode_region(top, &mut pixels).map_err(|cause| cause.in_file(path))?;
///     assert_eq!(crop.dim(), (top.bottom, top.right, 3));
/// }
/// # Ok::<(), image_dataset::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct EncodedImage<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) header: Header,
    pub(super) color: Color,
    pub(super) keep_gray: bool,
}

impl EncodedImage<'_> {
    /// The format and the displayed size.
    pub const fn header(&self) -> Header {
        self.header
    }

    /// Decodes all of it into memory of its own.
    ///
    /// # Errors
    /// If it is cut short or damaged.
    pub fn to_array(&self) -> Result<Array3<u8>, DecodeError> {
        let mut buffer = PixelBuffer::default();
        self.decode_in_frame(self.header.region(), &mut buffer)?;
        Ok(buffer.into_array())
    }

    /// Decodes a `region` of the displayed picture: the same pixels as a crop of the whole.
    ///
    /// Only the region is turned and converted, and a JPEG that ends in its end marker is not
    /// decoded past it. So damage further on may go unnoticed, but a file that is cut short fails.
    ///
    /// # Errors
    /// If it is cut short or damaged, or the region is empty or not within it.
    pub fn decode_region<'b>(
        &self,
        region: Region,
        buffer: &'b mut PixelBuffer,
    ) -> Result<ArrayView3<'b, u8>, DecodeError> {
        let frame = self.decode_in_frame(region, buffer)?;
        Ok(frame.slice_move(s![region.top..region.bottom, region.left..region.right, ..]))
    }

    /// As [`decode_region`](Self::decode_region), but leaves the region at its place in an array of
    /// the whole picture's shape, for a resize that reads only a window. The rest is left over from
    /// earlier work.
    ///
    /// # Errors
    /// As [`decode_region`](Self::decode_region).
    pub fn decode_in_frame<'b>(
        &self,
        region: Region,
        buffer: &'b mut PixelBuffer,
    ) -> Result<ArrayView3<'b, u8>, DecodeError> {
        let Self { bytes, header, .. } = *self;
        let (width, height) = (header.width(), header.height());
        let Region { left, top, right, bottom } = region;
        if left >= right || top >= bottom || right > width || bottom > height {
            return Err(DecodeError::BadRegion { region, width, height });
        }
        buffer.expect(header.stored, header.turn.source(region, header.stored));
        guarded(|| match header.format() {
            Format::Jpeg => jpeg::decode(bytes, buffer),
            Format::Png => png::decode(bytes, buffer),
            Format::WebP => webp::decode(bytes, buffer),
            Format::Tiff => tiff::decode(bytes, buffer),
            Format::Bmp => bmp::decode(bytes, buffer),
            Format::Gif => gif::decode(bytes, buffer),
        })?;
        buffer.lay_over_white()?;
        buffer.turn(header.turn, region)?;
        buffer.convert(self.color, self.keep_gray)?;
        Ok(buffer.view())
    }
}
