//! Replaces the WebP codec when the Cargo feature `webp` is off, and reports that for every file.

use crate::buffer::PixelBuffer;
use crate::error::{DecodeError, Result};
use crate::header::Header;
use crate::input::Input;
use crate::render::Samples;

const DISABLED: DecodeError = DecodeError::FeatureDisabled { format: "WebP", feature: "webp" };

pub(super) fn read_header(_: &mut impl Input) -> Result<Header> {
    Err(DISABLED)
}

pub(super) fn decode(_: &[u8], _: &mut PixelBuffer) -> Result<Samples> {
    Err(DISABLED)
}
