mod codes;
mod scans;
mod segments;

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::header::Input;
use super::picture::Outcome;
use super::turn::Turn;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;
use segments::Segment;

/// The codec's own way to the size builds its tables too, which is most of a small picture's time.
pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    let (mut header, mut turn) = (None, None);
    loop {
        match segments::next(input)? {
            (Segment::Frame, len @ 5..) => {
                let [_, size @ ..] = input.array::<5>()?;
                let [height, width] = [0, 2].map(|at| u16::from_be_bytes([size[at], size[at + 1]]));
                header.get_or_insert(Header::new(Format::Jpeg, width.into(), height.into()));
                input.pass(u64::from(len) - 5)?;
            }
            (Segment::Exif, len) if turn.is_none() => turn = input.exif(len.into())?,
            (Segment::Scan | Segment::End, _) => {
                let header = header.ok_or_else(|| DecodeError::damaged("it states no size"))?;
                return Ok(header.turned(turn.unwrap_or(Turn::NONE)));
            }
            (_, len) => input.pass(len.into())?,
        }
    }
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Some cameras leave stray bytes between the headers, which strict mode would refuse.
    let options = options.set_strict_mode(false).jpeg_set_max_scans(scans::MAX_SCANS);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(explain)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    picture.confirm_size(width, height)?;

    let is_gray = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colors = if is_gray { ColorSpace::Luma } else { ColorSpace::RGB };
    // From here on, anything less would turn a file that is cut short into a partly grey picture.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colors));
    if decoder.buffers_all_coefficients() == Some(true) {
        scans::check(bytes)?;
    }
    // Damage near the top may show only at the scan's end, so even a crop needs every row.
    decoder.decode_into(picture.pixels(colors.num_components())?).map_err(explain)
}

fn explain(error: DecodeErrors) -> DecodeError {
    if error.is_recoverable_eof() { DecodeError::CutShort } else { DecodeError::damaged(error) }
}
