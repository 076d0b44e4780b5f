use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Decoded, Picture, scans};
use crate::DecodeError;

pub(super) fn decode(bytes: &[u8], max_pixels: usize) -> Result<Decoded, DecodeError> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    // Some cameras leave stray bytes between the headers, which strict mode would refuse.
    let options = options.set_strict_mode(false);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(explain)?;

    let is_gray = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colors = if is_gray { ColorSpace::Luma } else { ColorSpace::RGB };
    // From here on, anything less would turn a file that is cut short into a partly grey picture.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colors));
    let (width, height) = decoder.dimensions().unwrap_or_default();
    Picture::check_size(width, height, max_pixels)?;
    let mut picture = Picture::blank(width, height, colors.num_components())?;
    decoder.decode_into(picture.bytes_mut()).map_err(explain)?;
    if decoder.info().is_some_and(|it| {
        it.sof.is_progressive() && !scans::are_complete(bytes, it.components.into())
    }) {
        return Err(DecodeError::CutShort);
    }
    Ok((picture, decoder.exif().cloned()))
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn explain(error: DecodeErrors) -> DecodeError {
    if error.is_recoverable_eof() {
        return DecodeError::CutShort;
    }
    DecodeError::Damaged(error.to_string().trim_matches('"').to_owned())
}
