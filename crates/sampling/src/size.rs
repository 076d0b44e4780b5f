use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The size of the pictures in a batch. As text it is `48x320`, height first, or `224` for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// Rows of pixels.
    pub height: usize,
    /// Columns of pixels.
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

    pub(crate) const fn area(self) -> u128 {
        self.height as u128 * self.width as u128
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.height, self.width)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (height, width) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        match (height.trim().parse(), width.trim().parse()) {
            (Ok(height), Ok(width)) => Ok(Self { height, width }),
            _ => Err(Error::SizeSyntax { text: text.to_owned() }),
        }
    }
}
