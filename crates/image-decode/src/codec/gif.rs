//! Decodes the first frame of a GIF with the `gif` crate.

use std::io::Read;

use gif::{Decoder, DecodingError, Frame};

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::format::Format;
use crate::header::Header;
use crate::input::Input;
use crate::palette::Palette;
use crate::render::Samples;

pub(super) fn read_header(input: &mut impl Input) -> Result<Header> {
    let (decoder, frame) = first_frame(input)?;
    // As in Pillow, the canvas (GIF's "logical screen") grows to hold a frame that extends past it.
    let side =
        |screen: u16, start: u16, len: u16| (u32::from(start) + u32::from(len)).max(screen.into());
    let width = side(decoder.width(), frame.left, frame.width);
    Ok(Header::new(Format::Gif, width, side(decoder.height(), frame.top, frame.height)))
}

fn first_frame<R: Read>(input: R) -> Result<(Decoder<R>, Frame<'static>)> {
    let mut decoder = Decoder::new(input).map_err(convert_error)?;
    match decoder.next_frame_info().map_err(convert_error)?.cloned() {
        Some(frame) if frame.width > 0 && frame.height > 0 => Ok((decoder, frame)),
        _ => Err(DecodeError::damaged("it has no pixels")),
    }
}

pub(super) fn decode(bytes: &[u8], buffer: &mut PixelBuffer) -> Result<Samples> {
    let (mut decoder, frame) = first_frame(bytes)?;
    let mut palette =
        Palette::new(8, decoder.palette().map_err(convert_error)?.as_chunks().0.iter().copied());
    if let Some(clear) = frame.transparent {
        palette.alphas[usize::from(clear)] = 0;
    }

    let [left, top, width, height] =
        [frame.left, frame.top, frame.width, frame.height].map(usize::from);
    decoder.read_into_buffer(buffer.allocate_bytes(width * height)?).map_err(convert_error)?;
    let screen_width = buffer.size.1;
    buffer.rewrite(1, |indices, screen| {
        screen.fill(frame.transparent.unwrap_or(0));
        let rows = screen.chunks_exact_mut(screen_width).skip(top).take(height);
        for (row, indices) in rows.zip(indices.chunks_exact(width)) {
            row[left..][..width].copy_from_slice(indices);
        }
    })?;
    Ok(Samples::Indexed(palette))
}

fn convert_error(error: DecodingError) -> DecodeError {
    match error {
        DecodingError::UnexpectedEof => DecodeError::CutShort,
        DecodingError::OutOfMemory => DecodeError::OUT_OF_MEMORY,
        DecodingError::Io(cause) => DecodeError::from_io(cause),
        other => DecodeError::damaged(other),
    }
}
