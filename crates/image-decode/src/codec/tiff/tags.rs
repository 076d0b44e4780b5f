//! Reads a TIFF's tags with the `tiff` crate.

use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::decoder::ifd::Value;
use tiff::tags::{ByteOrder, Tag};

use crate::error::{DecodeError, Result};
use crate::input::Input;

/// The tags of a TIFF's first page.
pub(super) struct Tags<R: Input>(Decoder<R>);

impl<R: Input> Tags<R> {
    /// Parses the first page's tags. Fails unless it has a size, and an offset and a length for
    /// each strip or tile.
    pub(super) fn read(input: R) -> Result<Self> {
        Decoder::new(input).map(Self).map_err(convert_error)
    }

    pub(super) fn is_big_endian(&self) -> bool {
        self.0.byte_order() == ByteOrder::BigEndian
    }

    /// Returns the values of a tag, or none if it is absent.
    pub(super) fn integers(&mut self, tag: Tag) -> Result<Vec<usize>> {
        Ok(self.0.find_tag_unsigned_vec(tag).map_err(convert_error)?.unwrap_or_default())
    }

    /// Returns the first value of a tag, or `default` if it is absent.
    pub(super) fn first(&mut self, tag: Tag, default: usize) -> Result<usize> {
        Ok(self.integers(tag)?.first().copied().unwrap_or(default))
    }

    /// Returns the values of a tag that holds `N` fractions.
    pub(super) fn rationals<const N: usize>(&mut self, tag: Tag) -> Result<Option<[f32; N]>> {
        let Some(value) = self.0.find_tag(tag).map_err(convert_error)? else { return Ok(None) };
        let number = |value| match value {
            Value::Rational(numerator, denominator) => Some(numerator as f32 / denominator as f32),
            other => other.into_u32().ok().map(|it| it as f32),
        };
        let values = if let Value::List(values) = value { values } else { Vec::new() };
        let numbers: Vec<_> =
            values.into_iter().filter_map(number).filter(|it| it.is_finite()).collect();
        let malformed =
            |_| DecodeError::damaged(format_args!("its tag {} is malformed", tag.to_u16()));
        numbers.try_into().map(Some).map_err(malformed)
    }
}

fn convert_error(error: TiffError) -> DecodeError {
    match error {
        TiffError::IoError(cause) => DecodeError::from_io(cause),
        other => DecodeError::damaged(other),
    }
}
