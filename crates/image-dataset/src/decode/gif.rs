use std::io::Read;

use gif::{Decoder, DecodingError, Frame};

use super::header::Input;
use super::levels::Palette;
use super::picture::Outcome;
use super::{Format, Header, PixelBuffer};
use crate::DecodeError;

pub(super) fn header(input: &mut impl Input) -> Result<Header, DecodeError> {
    let (decoder, frame) = first_frame(input)?;
    // As in Pillow, the screen grows to hold a frame that sticks out.
    let side =
        |screen: u16, start: u16, len: u16| (u32::from(start) + u32::from(len)).max(screen.into());
    let width = side(decoder.width(), frame.left, frame.width);
    Ok(Header::new(Format::Gif, width, side(decoder.height(), frame.top, frame.height)))
}

fn first_frame<R: Read>(input: R) -> Result<(Decoder<R>, Frame<'static>), DecodeError> {
    let mut decoder = Decoder::new(input).map_err(explain)?;
    match decoder.next_frame_info().map_err(explain)?.cloned() {
        Some(frame) if frame.width > 0 && frame.height > 0 => Ok((decoder, frame)),
        _ => Err(DecodeError::damaged("it has no pixels")),
    }
}

pub(super) fn decode(bytes: &[u8], picture: &mut PixelBuffer) -> Outcome {
    let (mut decoder, frame) = first_frame(bytes)?;
    let mut palette =
        Palette::new(decoder.palette().map_err(explain)?.as_chunks().0.iter().copied());
    frame.transparent.inspect(|&clear| palette.set_alpha(clear, 0));

    let [left, top, width, height] =
        [frame.left, frame.top, frame.width, frame.height].map(usize::from);
    decoder.read_into_buffer(picture.raw(width * height)?).map_err(explain)?;
    let screen_width = picture.size().1;
    picture.rewrite(1, |indices, screen| {
        screen.fill(frame.transparent.unwrap_or(0));
        let rows = screen.chunks_exact_mut(screen_width).skip(top).take(height);
        for (row, indices) in rows.zip(indices.chunks_exact(width)) {
            row[left..][..width].copy_from_slice(indices);
        }
    })?;
    picture.look_up(&palette)
}

fn explain(error: DecodingError) -> DecodeError {
    match error {
        DecodingError::UnexpectedEof => DecodeError::CutShort,
        DecodingError::Io(cause) => DecodeError::unread(cause),
        other => DecodeError::damaged(other),
    }
}
