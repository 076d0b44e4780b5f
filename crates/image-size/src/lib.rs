//! Defines [`Size`]. It is a crate of its own so that the sampling and resizing crates can share
//! the type without depending on each other.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The size of an image. As text it is `48x320`, height first, or `224` for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// The height in pixels.
    pub height: usize,
    /// The width in pixels.
    pub width: usize,
}

impl Size {
    /// A size with equal sides.
    pub const fn square(side: usize) -> Self {
        Self { height: side, width: side }
    }

    /// Whether a side is 0.
    pub const fn is_empty(self) -> bool {
        self.height == 0 || self.width == 0
    }

    /// The number of pixels, in a type that cannot overflow.
    pub const fn area(self) -> u128 {
        self.height as u128 * self.width as u128
    }
}

impl From<usize> for Size {
    fn from(side: usize) -> Self {
        Self::square(side)
    }
}

/// Converts from `(height, width)`.
impl From<(usize, usize)> for Size {
    fn from((height, width): (usize, usize)) -> Self {
        Self { height, width }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.height, self.width)
    }
}

/// The error for text that cannot be parsed as a [`Size`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a size: expected a number such as 224, or HEIGHTxWIDTH such as 48x320")]
pub struct ParseSizeError(String);

impl FromStr for Size {
    type Err = ParseSizeError;

    fn from_str(text: &str) -> Result<Self, ParseSizeError> {
        let (height, width) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        match (height.trim().parse(), width.trim().parse()) {
            (Ok(height), Ok(width)) => Ok(Self { height, width }),
            _ => Err(ParseSizeError(text.to_owned())),
        }
    }
}
