//! Dispatches to the codec for each format.
//!
//! Each codec has a `read_header`, and a `decode` that fills a buffer with the stored samples.
//! Those whose `decode` would alter a mask's class numbers also have a `decode_numbers`.

mod bmp;
mod gif;
mod jpeg;
mod png;
mod pnm;
mod tiff;
#[cfg_attr(not(feature = "webp"), path = "codec/webp_disabled.rs")]
mod webp;

use std::panic::{self, AssertUnwindSafe};

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::render::Samples;

pub(crate) fn read_header(input: &mut impl Input) -> Result<Header> {
    let format = Format::detect(input.fill_buf().map_err(DecodeError::from_io)?)?;
    let header = catch_panic(|| match format {
        Format::Jpeg => jpeg::read_header(input),
        Format::Png => png::read_header(input),
        Format::WebP => webp::read_header(input),
        Format::Tiff => tiff::read_header(input),
        Format::Bmp => bmp::read_header(input),
        Format::Gif => gif::read_header(input),
        Format::Pnm => pnm::read_header(input),
    })?;
    match header.stored {
        (0, _) | (_, 0) => Err(DecodeError::damaged("it has no pixels")),
        _ => Ok(header),
    }
}

/// Fills `buffer` with the samples as they are stored.
pub(crate) fn decode(bytes: &[u8], header: Header, buffer: &mut PixelBuffer) -> Result<Samples> {
    buffer.reset(header.stored);
    catch_panic(|| match header.format() {
        Format::Jpeg => jpeg::decode(bytes, buffer),
        Format::Png => png::decode(bytes, buffer),
        Format::WebP => webp::decode(bytes, buffer),
        Format::Tiff => tiff::decode(bytes, buffer),
        Format::Bmp => bmp::decode(bytes, buffer),
        Format::Gif => gif::decode(bytes, buffer),
        Format::Pnm => pnm::decode(bytes, buffer),
    })
}

/// Decodes a mask: fills `buffer` with the number that each pixel stores, and returns its bit
/// depth. Depths under 8 stay packed in each row. A depth of 16 takes two channels, high byte
/// first.
pub(crate) fn decode_numbers(bytes: &[u8], header: Header, buffer: &mut PixelBuffer) -> Result<u8> {
    buffer.reset(header.stored);
    catch_panic(|| match header.format() {
        Format::Png => png::decode_numbers(bytes, buffer),
        Format::Tiff => tiff::decode_numbers(bytes, buffer),
        Format::Bmp => bmp::decode_numbers(bytes, buffer),
        Format::Pnm => pnm::decode_numbers(bytes, buffer),
        Format::Jpeg | Format::WebP | Format::Gif => {
            decode(bytes, header, buffer)?;
            check_channels(buffer.channels).map(|()| 8)
        }
    })
}

/// Fails unless an image has one channel, as a mask must.
const fn check_channels(channels: usize) -> Result<()> {
    if channels == 1 { Ok(()) } else { Err(DecodeError::NotAMask { channels }) }
}

/// Turns a codec's panic into an error, so that one malformed file does not stop the program.
fn catch_panic<T>(codec: impl FnOnce() -> Result<T>) -> Result<T> {
    // Unwinding is safe: it can only leave the buffer half written, and the next decode resets
    // that.
    panic::catch_unwind(AssertUnwindSafe(codec)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref().copied()).unwrap_or("no reason given");
        Err(DecodeError::damaged(format_args!("the decoder panicked: {text}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_codec_is_an_error_that_gives_its_reason() {
        let error =
            catch_panic::<()>(|| panic!("row {}\x1b", std::hint::black_box(7))).unwrap_err();
        assert_eq!(error, DecodeError::Damaged("the decoder panicked: row 7\\u{1b}".to_owned()));
    }
}
